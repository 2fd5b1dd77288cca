// A comparison's examples: those that got worse or better than in the first run.

const WAYS = ["worse", "better", "unclear"];
const wayOf = (shift) => data.shifts[shift]?.[0];

function select(state, search) {
  const shifts = (e) => e.shifts.filter((shift, at) => shift && (!state.run || data.names[at] === state.run));
  const wanted = (shift) => [shift, wayOf(shift), ""].includes(state.change);
  const rank = (e) => Math.min(...shifts(e).map((shift) => WAYS.indexOf(wayOf(shift))));
  return data.examples
    .filter((e) => shifts(e).some(wanted) && (!state.class || e.label === state.class) && search.finds(e, e.runs))
    .sort((a, b) => rank(a) - rank(b) || a.id - b.id);
}

function card(example, look) {
  const about = hint(example.label !== undefined && `class ${example.label}`, counted(example.words, "word"));
  const runs = example.runs.map((attempt, at) => {
    const [way, title] = data.shifts[example.shifts[at]] ?? [];
    const head = element("div.head",
      element("b", data.names[at]),
      outcomeTag(attempt.outcome),
      way && element(`span.tag.${way}`, `${capital(way)}: ${title.toLowerCase()}`),
      !attempt.flip && hint(OUTCOMES.get(attempt.outcome)[1]));
    return element("div.case", head,
      original(example, attempt.answer, attempt.flip, look),
      attempt.flip && flipped(example, attempt.flip, look),
      attempt.note && row(".reason", "", drawText(attempt.note, look)),
      refusals(example, attempt, look));
  });
  return element("li.example", element("div.head", idLink(example.id), about, element("span.actions")), runs, extras(example, look));
}

const present = new Set(data.examples.flatMap((e) => e.shifts));
addOptions(byId("change"), WAYS.flatMap((way) => [
  [way, capital(way)],
  ...Object.keys(data.shifts).filter((key) => wayOf(key) === way && present.has(key))
    .map((key) => [key, `${capital(way)}: ${data.shifts[key][1].toLowerCase()}`]),
]));
addOptions(byId("run"), data.names.slice(1).map((name) => [name, name]));
addOptions(byId("class"), distinct(data.examples.map((e) => e.label)).map((name) => [name, name]));
byId("run").parentNode.hidden = data.names.length < 3;
exampleList({ select, card }).start();
