// A run's page: its filters and its cards, and the drawing of all that a mark changes.

const ruleOf = new Map(allRules.map((rule) => [`rule:${rule.key}`, rule]));
const { rules = [], unconfirmed = [], words = [], confusions = [] } = data.findings ?? {};
const patternIds = new Map([...words, ...confusions].map(({ key, ids }) => [key, ids]));
// The edits of rules that are shown beside an example's own flip, as { rule, flip } by its id.
let casesOf = new Map();
// The examples that the search box matches only by a rule's flip.
let foundByRule = new Set();
const ruleFlips = new Map();
for (const rule of allRules) addCases(ruleFlips, rule, (flip) => flip.key);

function casesFor({ finding, part, status }) {
  const rule = ruleOf.get(finding);
  const word = words.find(({ key }) => key === finding);
  const wanted = (flip) => {
    if (rule) return part !== "used" && Boolean(flip.key) !== (part === "held");
    if (word) return word.evidence.includes(flip.key);
    return status === "marked" ? isMarked(flip) : Boolean(flip.key);
  };
  const found = new Map();
  for (const each of rule ? [rule] : word || status === "marked" ? allRules : []) addCases(found, each, wanted);
  return found;
}

function addCases(found, rule, wanted) {
  for (const flip of rule.cases.filter(wanted)) {
    const known = found.get(flip.id) ?? [];
    if (!known.some((each) => each.flip.key === flip.key)) found.set(flip.id, [...known, { rule, flip }]);
  }
}

// The rules' flips that the search box matches. A link to one example shows all of its own.
function casesFound(search) {
  const found = new Map();
  for (const [id, cases] of ruleFlips) {
    const example = exampleOf.get(id);
    if (!search.byId && search.finds(example, [])) continue; // by its original, which says nothing of a flip
    const matching = cases.filter((each) => search.finds(example, [], [each]));
    if (matching.length) found.set(id, matching);
    if (matching.length && !search.finds(example, [example])) foundByRule.add(id);
  }
  return found;
}

function select(state, search) {
  const rule = ruleOf.get(state.finding);
  if (!rule) state.part = byId("part").value = "";
  casesOf = casesFor(state);
  foundByRule = new Set();
  if (state.q.trim() && !state.finding && state.status !== "marked") casesOf = casesFound(search);
  const ids = new Set(rule ? (["", "used"].includes(state.part) ? rule.used_by : []) : patternIds.get(state.finding));
  const [least, most] = (state.length ?? "").split("-").map(Number);
  const status = {
    untested: isUntested,
    marked: (e) => isMarked(e.flip) || casesOf.get(e.id)?.some(({ flip }) => isMarked(flip)),
    refusals: (e) => e.refusals,
  }[state.status] ?? ((e) => outcomeOf(e) === state.status);
  const tests = [
    state.status && status,
    state.side && ((e) => e.side === state.side),
    state.class && ((e) => e.label === state.class),
    state.family && ((e) => current(e).flip?.families?.includes(state.family)),
    state.finding && ((e) => ids.has(e.id) || casesOf.has(e.id)),
    state.length && ((e) => least <= e.words && e.words <= most),
    state.swap && ((e) => current(e).flip?.swaps?.some((swap) => JSON.stringify(swap) === state.swap)),
    (e) => search.finds(e, [e], casesOf.get(e.id)),
  ].filter(Boolean);
  const figure = (e, key) => ({ edits: e.flip?.edits, confidence: e.flip?.answer[1], similarity: e.flip?.similarity })[key] ?? e[key];
  const matches = data.examples.filter((e) => tests.every((test) => test(e)));
  return ordered(matches, state.sort || "edits", figure, (a, b) => a.id - b.id);
}

// With a rule's own trials picked out, the search's flip of the same row is beside the point.
function flipsShown(example) {
  const cases = casesOf.get(example.id) ?? [];
  const rule = ruleOf.get(list.state.finding);
  const own = rule ? ["", "used"].includes(list.state.part) && rule.used_by.includes(example.id) : !foundByRule.has(example.id);
  if (!own) return { cases };
  // Once its own flip is marked, the rules' flips of the same text decide whether it stays flipped.
  const shown = isMarked(example.flip) && !rule && ruleFlips.get(example.id);
  return { own, flip: example.flip, cases: (shown || cases).filter(({ flip }) => flip.key !== example.flip?.key) };
}

function card(example, look) {
  const { own, flip, cases } = flipsShown(example);
  const outcome = outcomeOf(example);
  const about = hint(
    example.label !== undefined && `class ${example.label}`,
    flip ? `${counted(flip.edits, "edit")} in ${counted(example.words, "word")}` : counted(example.words, "word"),
    flip?.families?.join(", "),
    own && counted(example.queries, "query", "queries"),
    flip?.similarity !== undefined && `similarity ${fixed(flip.similarity, 3)}`);
  const actions = element("span.actions", flip && markButton(flip, "list"));
  const why = isMarked(flip) ? data.reason : !flip && own && OUTCOMES.get(outcome)[1];
  const trials = cases.map(({ rule, flip: trial }) => element(`div.case${isMarked(trial) ? ".unfair" : ""}`,
    element("div.head",
      hint(`${capital(rule.phrase)}: ${trial.key ? "flipped" : "no flip that counts"}`),
      trial.key && element("span.actions", markButton(trial, "list"))),
    flipped(example, trial, look, trial.key ? ".after" : "")));
  const head = element("div.head", idLink(example.id), own && outcomeTag(outcome), about, actions);
  return element("li.example", head, folded(example,
    original(example, example.answer, flip ?? cases[0]?.flip ?? example.unsure, look),
    own && example.unsure && flipped(example, example.unsure, look, ""),
    flip && flipped(example, flip, look, isMarked(flip) ? ".after.unfair" : ".after"),
    why && row(".reason", "", element("p", why)),
    example.note && row(".reason", "", drawText(example.note, look)),
    trials,
    extras(example, look),
    own && refusals(example, example, { ...look, refusals: list.state.status === "refusals" })));
}

// The flips that the filters picked out. Those that only stand in for a marked one are not among them.
function listedKeys() {
  const flips = list.matches.flatMap((e) => [flipsShown(e).flip, ...(casesOf.get(e.id) ?? []).map((each) => each.flip)]);
  return [...new Set(flips.map((flip) => flip?.key).filter(Boolean))].filter((key) => list.state.status !== "marked" || marks.has(key));
}

let classOrder;
function drawn({ state }) {
  byId("part").parentNode.hidden = !ruleOf.has(state.finding);
  const swap = state.swap && list.matches.length > 0 && JSON.parse(state.swap);
  const narrowed = [swap && (swap[0] ? swap.join(" → ") : `add ${swap[1]}`), state.length && `${state.length.replace("-", " to ")} words`];
  const keys = byId("clear").hidden ? [] : listedKeys();
  const marked = count(keys, (key) => marks.has(key));
  fill(byId("narrowed"), [...narrowed, marked && `${fixed(marked)} marked unfair`].map((text) => text && element("span.tag", text)));
  byId("mark-all").hidden = keys.length < 2;
  byId("mark-all").textContent = marked === keys.length
    ? `Take back ${counted(toTakeBack(keys).length, "mark")}` : `Mark ${counted(keys.length - marked, "flip")} unfair`;
  const order = /^-?(place|rate|untested|accuracy)$/.test(state.classes) ? state.classes : "-rate";
  if (byId("class-rows") && order !== classOrder) drawGroups((classOrder = order));
}

const list = exampleList({ select, card, drawn });

function drawFigures() {
  const success = estimateOf("tested_success_rate");
  drawMarksNotes(success);
  if (data.filter) {
    drawSides();
  } else {
    drawVerdict(success);
    drawOutcomes();
    drawCards();
    drawLanguages();
    drawCurves(data.examples);
  }
  if (data.findings) drawFindings();
  if (byId("families")) drawFamilies();
  if (byId("swaps")) drawSwaps();
}

// The list is not filtered again, so a flip that was just marked stays in reach.
function drawMarked() {
  drawFigures();
  classOrder = null;
  list.redraw();
}

function addMenus() {
  const present = new Set(data.examples.map((e) => e.outcome)).add(markable.size > 0 && "refused");
  addOptions(byId("status"), [
    ...[...OUTCOMES].filter(([key]) => present.has(key)).map(([key, [title]]) => [key, title]),
    ["untested", "Untested, for any reason"],
    ...(data.examples.some((e) => e.refusals) ? [["refusals", "With a flip the judge refused"]] : []),
    ["marked", "Marked unfair"],
  ]);
  addOptions(byId("class"), [...classes.keys()].map((name) => [name, name]));
  addOptions(byId("family"), data.families.map((name) => [name, name]));
  const named = (rule) => [`rule:${rule.key}`, capital(rule.phrase)];
  const groups = {
    "Confirmed": rules.map(named),
    "Fragile words": words.map(({ key, name }) => [key, name]),
    "Confused classes": confusions.map(({ key, name }) => [key, name]),
    "Not confirmed": unconfirmed.map(named),
  };
  for (const [label, options] of Object.entries(groups)) {
    if (options.length) addOptions(byId("finding").appendChild(having(element("optgroup"), { label })), options);
  }
  for (const id of ["family", "finding"]) byId(id).parentNode.hidden = byId(id).length < 2;
}

byId("mark-all").addEventListener("click", () => toggleInBulk(listedKeys()));
for (const header of all("[data-order]")) {
  const { order } = header.dataset;
  const reverse = order.startsWith("-") ? order.slice(1) : `-${order}`;
  header.addEventListener("click", () => list.go({ ...list.state, classes: classOrder === order ? reverse : order }, { replace: true }));
}
for (const copy of navigator.clipboard ? all(".copy") : []) {
  copy.hidden = false;
  copy.addEventListener("click", () => navigator.clipboard.writeText(copy.previousSibling.textContent)
    .then(() => { copy.textContent = "Copied"; }, () => getSelection().selectAllChildren(copy.previousSibling)));
}
addMenus();
startMarks();
drawFixedProofs();
drawFigures();
list.start();
