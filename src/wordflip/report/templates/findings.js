// An audit's rules, fragile words and confused classes, and the shortcuts in the data.

const MOST_INLINE = 3; // with more changes than these, before and after are easier to read apart
const WORST = 3; // the faults that the page opens with

const anchorOf = (rule) => `finding-${data.findings.rules.indexOf(rule) + 1}`;
const figuresOf = (rule) => rule.figures[count(rule.cases, isMarked)];

function proof(flip, action) {
  const example = exampleOf.get(flip.id);
  const sides = flip.changes.length > MOST_INLINE ? [[BEFORE], [AFTER]] : [[BEFORE, AFTER]];
  const texts = sides.map((shown) => drawText(example.text, { changes: flip.changes, sides: shown }));
  const after = element("span.after", answerOf(flip.answer, "another answer"));
  const about = element("div.head", idLink(flip.id), answerOf(example.answer), "→", after);
  return element(`li.proof${isMarked(flip) ? ".unfair" : ""}`, about, element("div.texts", folded(example, texts)), action);
}

// A group's rate is that of one of its edits drawn at random. Other merged rules only say the same.
function similarEdits({ members, merged }) {
  const listed = `${capital(merged.join("; "))}.`;
  if (!members.length) return element("p.hint", `Says the same: ${listed}`);
  return element("details.more", element("summary", "The similar edits, which were measured together"), element("p.hint", listed));
}

function finding(rule) {
  const { stands, sentence, stake, ...rate } = figuresOf(rule);
  const marked = count(rule.cases, isMarked);
  const finding = `rule:${rule.key}`;
  const used = count(rule.used_by, (id) => !isMarked(exampleOf.get(id)?.flip));
  const cases = rule.shown.map((id) => rule.cases.find((each) => each.id === id && each.key)).filter(Boolean);
  const opening = sentence.startsWith(capital(rule.phrase)) ? capital(rule.phrase) : "";
  const way = (rule.from_class ?? rule.to_class) !== null && [rule.from_class, rule.to_class].map((name) => className(name ?? "any class")).join(" → ");
  const chance = rule.key !== rule.family && data.chance[rule.family];
  const figure = element("div.figure",
    element("p.value", percent(rate.value, 0)),
    bar(rate),
    element("p.bounds", `95% CI ${bounds(rate)}`),
    chance && element("p.hint", `Any ${rule.family} edit: ${percent(chance.value)}`));
  const tags = element("p.tags",
    !stands && element("span.tag.significant", "Withdrawn by the marks"),
    way && element("span.tag", way),
    element("span.tag", rule.family),
    stands && !data.filter && element("span.tag", `${data.labelled ? "Accuracy" : "Answers"} at stake: ${stake[0]}`),
    link({ finding, part: "flipped" }, `Its ${counted(rate.hits, "flip")}${marked ? `, and ${fixed(marked)} marked unfair` : ""}`),
    used > 0 && link({ finding, part: "used" }, `Part of ${counted(used, "flip")} that the search found`));
  const body = element("div",
    element("h3.sentence", element("b", opening), sentence.slice(opening.length)),
    tags,
    element("ul.proofs", cases.map((flip) => proof(flip, markButton(flip, rule.key)))),
    rule.merged.length > 0 && similarEdits(rule));
  return having(element(`li.panel.finding${stands ? "" : ".withdrawn"}`, figure, body), { id: anchorOf(rule) });
}

function drawWorstFaults() {
  const standing = data.findings.rules.filter((rule) => figuresOf(rule).stands);
  const rows = standing.slice(0, WORST).map((rule) => {
    const { stake, ...rate } = figuresOf(rule);
    return element("tr",
      rowHead(having(element("a", capital(rule.phrase)), { href: `#${anchorOf(rule)}` })),
      element("td.number", element("b", percent(rate.value, 0)), element("span.hint.under", bounds(rate, (end) => percent(end, 0)))),
      element("td.number.stake", element("b", stake[0]), element("span.hint.under", stake[1])));
  });
  fill(byId("fault-rows"), rows);
  fill(byId("more-faults"), standing.length > WORST && counted(standing.length - WORST, "more fault"));
  byId("more-faults").href = `#${anchorOf(standing[WORST])}`;
  [byId("faults").hidden, byId("no-faults").hidden] = [!rows.length, rows.length > 0];
}

function drawPatterns(id) {
  const items = data.findings[id].map(({ key, evidence, sentences }) => {
    const marked = new Set(evidence.filter((each) => marks.has(each)).map((each) => parseInt(each, 10)));
    return sentences[marked.size] && element("li", sentences[marked.size], " ", link({ finding: key }, "Examples"));
  });
  byId(id).hidden = !items.some(Boolean);
  fill(byId(id).querySelector("ul"), items);
}

// The examples that no mark changes.
function drawFixedProofs() {
  for (const [selector, lists] of [[".shortcut", data.shortcuts], [".style", data.styles]]) {
    all(`${selector} .proofs`).forEach((list, at) => fill(list, lists[at].map((flip) => proof(flip))));
  }
}

function drawFindings() {
  const { rules, unconfirmed } = data.findings;
  const top = Number(byId("rules").dataset.most);
  fill(byId("rules"), rules.slice(0, top).map(finding));
  if (rules.length > top) fill(byId("more-rules"), rules.slice(top).map(finding));
  if (unconfirmed.length) {
    fill(byId("unconfirmed"), unconfirmed.map((rule) =>
      element("tr", rowHead(link({ finding: `rule:${rule.key}`, part: "flipped" }, capital(rule.phrase))), rule.figures[0].n ? rateCells(figuresOf(rule)) : noRate("not tested"))));
  }
  if (byId("faults")) drawWorstFaults();
  ["words", "confusions"].forEach(drawPatterns);
}
