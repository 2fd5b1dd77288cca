// The pieces of an example's card that both pages use. `look` holds the search's `patterns`, and
// `whole` for texts in full.

function outcomeTag(outcome) {
  return element(`span.tag.${outcome}`, element("i.key"), OUTCOMES.get(outcome)[0]);
}

const className = (name) => (/^\d+$/.test(name) ? `class ${name}` : name);

function answerOf(answer, absent = "no answer") {
  const [name, score] = answer ?? [absent, null];
  // A score just short of certainty must not be shown as certain.
  const sure = score !== null && (score > 0.999 ? " >99.9%" : ` ${percent(score)}`);
  return element("span.answer", element("b", breakable(className(name))), sure);
}

const longName = (example) => example.label?.length > 14;
byId("list").classList.toggle("long-names", data.examples.some(longName));

const row = (kind, lead, ...rest) => element(`div.side${kind}`, element("div.lead", lead), ...rest);

function original(example, answer, flip, look) {
  return row("", answerOf(answer), drawText(example.text, { changes: flip?.changes, ...look }));
}

function flipped(example, flip, look, kind = ".after") {
  const text = drawText(example.text, { changes: flip.changes, sides: [AFTER], ...look });
  return row(kind, answerOf(flip.answer, "edited"), text);
}

function refusals(example, attempt, look) {
  if (!attempt.refusals) return null;
  const rows = attempt.refusals.map((refusal) => [
    flipped(example, refusal, look, ".refusal"),
    row(".reason", "", drawText(refusal.reason, look)),
  ]);
  const box = element("details.refusals", element("summary", counted(rows.length, "refused flip")), rows);
  box.open = attempt.outcome === "refused" || look.refusals || box.querySelector("mark") !== null;
  return box;
}

function extras(example, look) {
  const columns = Object.entries(example.columns ?? {}).map(([name, value]) =>
    element("div", element("dt", name), element("dd", drawText(value, look))));
  return [
    example.pair && row("", "paired with", drawText(example.pair, look)),
    columns.length > 0 && element("dl.columns", columns),
  ];
}

// A filter's texts are folded away until they are opened, one by one or a side at a time.
const unfolded = new Map();
const sideOf = (example) => example.side ?? "evaded";
function folded(example, ...nodes) {
  if (!data.filter) return nodes;
  const side = sideOf(example);
  const summary = element("summary", side === "evaded" ? "Show this text, which may be offensive" : "Show this text");
  const box = having(element("details.fold", summary, nodes.flat(2)), { "data-side": side });
  box.open = unfolded.get(example) ?? document.querySelector(`input[data-side=${side}]`).checked;
  summary.addEventListener("click", () => unfolded.set(example, !box.open));
  return box;
}
for (const choice of all("input[data-side]")) {
  choice.addEventListener("input", () => {
    for (const example of unfolded.keys()) if (sideOf(example) === choice.dataset.side) unfolded.delete(example);
    for (const box of all(`.fold[data-side=${choice.dataset.side}]`)) box.open = choice.checked;
  });
}

const idLink = (id) => having(element("a.id", `#${id}`), { href: `#${id}` });
const hint = (...facts) => element("span.hint", facts.filter(Boolean).join(" · "));
