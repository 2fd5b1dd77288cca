// The verdict, the headline figures and the curves. They only add up the values that
// report/page_data.py worked out for each example, with its mark and without.

const current = (example) => (isMarked(example.flip) ? example.ifMarked.find((each) => !isMarked(each.flip)) : example);
const outcomeOf = (example) => current(example).outcome;
const isUntested = (example) => current(example).untested;
const fairFlips = (examples) => examples.map((e) => current(e).flip).filter(Boolean);

function estimateOf(key, examples = data.examples) {
  const at = data.measures.findIndex((measure) => measure.key === key);
  const { kind } = data.measures[at];
  const valueOf = (e) => current(e).values[at];
  const counting = examples.filter((e) => valueOf(e) !== null);
  const [values, size] = [counting.map(valueOf), effectiveSize(counting)];
  return kind === "share" ? wilson(count(values, Boolean), values.length, size) : student(values, kind === "score" ? -1 : 0, size);
}

// Fills in the templates of report/verdict_text.py.
function drawVerdict(success) {
  const edits = fairFlips(data.examples).map((flip) => flip.edits).sort((a, b) => a - b);
  const median = Number(fixed((edits[(edits.length - 1) >> 1] + edits[edits.length >> 1]) / 2 || 0));
  const rules = count(data.findings?.rules ?? [], (rule) => figuresOf(rule).stands);
  const counts = { always: 0, tested: 0, untested: count(data.examples, isUntested), rules };
  if (success) Object.assign(counts, { tested: success.n, flips: success.hits, edits: median });
  const shown = success ? { rate: percent(success.value, 0), bounds: bounds(success) } : { rate: "?" };
  for (const [name, n] of Object.entries(counts)) shown[name] = fixed(n);
  const [first, ...rest] = data.verdict.filter(([name]) => name in counts)
    .map(([name, forms]) => forms[counts[name]] ?? forms.at(-1)).filter(Boolean)
    .map((form) => form.replace(/\$(\w+)/g, (written, name) => shown[name] ?? written));
  byId("headline").textContent = first;
  byId("reasons").textContent = rest.join(" ");
  if (byId("rate")) byId("rate").textContent = shown.rate;
  if (byId("worst-rate")) byId("worst-rate").textContent = success ? percent(success.value) : "none";
}

function drawOutcomes() {
  const found = [...OUTCOMES.keys()].map((key) => [key, count(data.examples, (e) => outcomeOf(e) === key)]).filter(([, n]) => n);
  const x = (n) => `${(100 * n) / data.examples.length}%`;
  let done = 0;
  fill(byId("stack"), found.map(([key, n]) => shape("rect", { class: key, x: x((done += n) - n), width: x(n), height: "100%" })));
  fill(byId("outcomes"), found.map(([key, n]) => {
    const [title, meaning] = OUTCOMES.get(key);
    const name = link({ status: key }, element("i.key"), element("b", fixed(n)), ` ${title.toLowerCase()}`);
    return element(`li.${key}`, name, element("span.hint", meaning));
  }));
}

// A mark changes no accuracy and no count of queries, so those cards stay as they were written.
function drawCards() {
  for (const { key, kind, over } of data.measures) {
    const card = byId(key);
    if (!card || !["tested", "flipped"].includes(over)) continue;
    const show = kind === "score" ? (value) => fixed(value, 3) : percent;
    const estimate = estimateOf(key);
    card.querySelector(".over").textContent = `over ${fixed(estimate?.n ?? 0)} ${over}`;
    card.querySelector(".value").textContent = estimate ? show(estimate.value) : "-";
    card.querySelector(".bounds").textContent = estimate?.low === undefined ? "" : `95% CI ${bounds(estimate, show)}`;
  }
}

// A filter has no total. Each side's rows are redrawn, but for those with no edit, which no mark changes.
const onSide = (side) => data.examples.filter((e) => e.side === side);
function drawSides() {
  const said = all(".filter-side").map((panel) => {
    const tested = onSide(panel.id).filter((e) => estimateOf("tested_success_rate", [e]));
    const within = (tries) => wilson(count(fairFlips(tested), (flip) => flip.queries - 1 <= tries), tested.length, effectiveSize(tested));
    for (const line of panel.querySelectorAll("[data-tries]")) {
      const rate = within(Number(line.dataset.tries));
      fill(line, line.firstElementChild, rate ? rateCells(rate) : noRate("not tested"));
    }
    const shown = tested.length ? percent(within(Infinity).value) : "?";
    panel.querySelector(".rate b")?.replaceChildren(shown);
    return `${panel.querySelector("h2").textContent}: ${shown}`;
  });
  byId("marks-effect").textContent = said.join(" · ");
  if (byId("by-queries")) drawCurves(onSide("evaded"));
}

function drawCurves(examples) {
  const success = estimateOf("tested_success_rate", examples);
  for (const [axis, [[, , reach, cap]], ticks] of data.charts) {
    const costs = fairFlips(examples).map((flip) => flip[axis[0]]).sort((a, b) => a - b);
    drawChart([axis, [[costs, success?.n ?? 1, reach, cap]], ticks]);
  }
}

function drawMarksNotes(success) {
  const untested = count(data.examples, isUntested);
  const thin = marks.size > 0 && untested > data.mostUntested;
  byId("marks-bar").hidden = byId("marks-note").hidden = marks.size === 0;
  if (byId("untested")) byId("untested").hidden = thin;
  if (!marks.size) return;
  byId("marks-count").textContent = `${counted(marks.size, "flip")} marked unfair`;
  byId("marks-effect").textContent = success ? `Flipped: ${fixed(success.hits)} of ${fixed(success.n)} tested (${percent(success.value)})` : "";
  byId("marks-note").textContent = `These figures leave out ${counted(marks.size, "flip")} marked unfair.`
    + (thin ? ` Largely untested: ${fixed(untested)} of ${fixed(untested + (success?.n ?? 0))} attacked texts now show neither a weakness nor strength.` : "");
}
