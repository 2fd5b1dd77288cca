// An audit's rules, fragile words and confused classes.

const MOST_INLINE = 3; // with more changes than these, before and after are easier to read apart

// A rule without its marked flips.
function standing(rule) {
  const gone = count(rule.cases, isMarked);
  const rate = wilson(rule.flipped - gone, rule.total, rule.z);
  const stands = !gone || (rate.hits >= data.fewestFlips && rate.hits > rule.background * rate.n);
  const sentence = !gone ? rule.sentence : `${capital(rule.phrase)} flips ${percent(rate.value, 0)} of the texts that it applies to (${rate.hits} of ${rate.n}), apart from ${gone} marked unfair.`;
  return { rate, stands, sentence };
}

function proof(rule, flip) {
  const example = exampleOf.get(flip.id);
  const sides = flip.changes.length > MOST_INLINE ? [[BEFORE], [AFTER]] : [[BEFORE, AFTER]];
  const texts = sides.map((shown) => drawText(example.text, { changes: flip.changes, sides: shown }));
  const after = element("span.after", answerOf(flip.answer, "another answer"));
  const about = element("div.head", idLink(flip.id), answerOf(example.answer), "→", after);
  return element(`li.proof${isMarked(flip) ? ".unfair" : ""}`, about, element("div.texts", texts), markButton(flip, rule.key));
}

function finding(rule) {
  const { rate, stands, sentence } = standing(rule);
  const finding = `rule:${rule.key}`;
  const used = count(rule.usedBy, (id) => !isMarked(exampleOf.get(id)?.flip));
  const cases = rule.shown.map((id) => rule.cases.find((each) => each.id === id && each.key)).filter(Boolean);
  const opening = sentence.startsWith(capital(rule.phrase)) ? capital(rule.phrase) : "";
  const way = (rule.leaves ?? rule.reaches) !== undefined && [rule.leaves, rule.reaches].map((name) => className(name ?? "any class")).join(" → ");
  const figure = element("div.figure",
    element("p.value", percent(rate.value, 0)),
    bar(rate),
    element("p.bounds", `95% CI ${bounds(rate)}`),
    element("p.hint", `Ordinary edits: ${percent(rule.background)}`));
  const tags = element("p.tags",
    !stands && element("span.tag.significant", "Withdrawn by the marks"),
    way && element("span.tag", way),
    element("span.tag", rule.family),
    link({ finding, part: "flipped" }, `Its ${counted(rule.flipped, "flip")}`),
    used > 0 && link({ finding, part: "used" }, `Part of ${counted(used, "flip")} that the search found`));
  const body = element("div",
    element("h3.sentence", element("b", opening), sentence.slice(opening.length)),
    tags,
    element("ul.proofs", cases.map((flip) => proof(rule, flip))),
    rule.merged.length > 0 && element("p.hint", `Says the same: ${rule.merged.join("; ")}.`));
  return element(`li.panel.finding${stands ? "" : ".withdrawn"}`, figure, body);
}

const fragileIds = (word) => word.ids.filter((id) => !word.evidence.some((key) => marks.has(key) && parseInt(key, 10) === id));
const confusedIds = (pair) => pair.ids.filter((id) => !isMarked(exampleOf.get(id)?.flip));
const pairKey = (pair) => `classes:${pair.from}>${pair.to}`;

function drawPatterns(id, patterns, idsOf, sentence) {
  const left = patterns.map((each) => [each, idsOf(each).length]).filter(([, n]) => n >= data.fewestTexts);
  byId(id).hidden = left.length === 0;
  fill(byId(id).querySelector("ul"), left.map(([each, n]) => element("li", sentence(each, n))));
}

function drawFindings() {
  const { rules, unconfirmed, words, confusions } = data.findings;
  const top = Number(byId("rules").dataset.most);
  fill(byId("rules"), rules.slice(0, top).map(finding));
  if (rules.length > top) fill(byId("more-rules"), rules.slice(top).map(finding));
  if (unconfirmed.length) {
    fill(byId("unconfirmed"), unconfirmed.map((rule) =>
      element("tr", rowHead(link({ finding: `rule:${rule.key}`, part: "flipped" }, capital(rule.phrase))), rateCells(standing(rule).rate))));
  }
  drawPatterns("words", words, fragileIds, (word, n) =>
    ["Changing only “", link({ finding: `word:${word.word}` }, word.word), `” flipped ${n} of the ${word.texts} texts that have it.`]);
  drawPatterns("confusions", confusions, confusedIds, (pair, n) =>
    [link({ finding: pairKey(pair) }, `${n} of the ${pair.texts} texts`), ` of class “${pair.from}” were flipped to “${pair.to}”.`]);
}
