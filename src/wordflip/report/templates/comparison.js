// A comparison's examples: those that got worse or better than in the first run.

const TRENDS = ["worse", "better", "unclear"];
const trendName = (trend) => (trend === "unclear" ? "Unknown" : capital(trend));
const trendOf = (key) => data.transitions[key]?.[0];

function select(state, search) {
  const transitions = (e) => e.transitions.filter((key, at) => key && (!state.run || data.names[at] === state.run));
  const wanted = (key) => [key, trendOf(key), ""].includes(state.change);
  const rank = (e) => Math.min(...transitions(e).map((key) => TRENDS.indexOf(trendOf(key))));
  return data.examples
    .filter((e) => transitions(e).some(wanted) && (!state.class || e.label === state.class) && search.finds(e, e.runs))
    .sort((a, b) => rank(a) - rank(b) || a.id - b.id);
}

function card(example, look) {
  const about = hint(example.label !== undefined && `class ${example.label}`, counted(example.words, "word"));
  const runs = example.runs.map((attempt, at) => {
    const [trend, title] = data.transitions[example.transitions[at]] ?? [];
    const head = element("div.head",
      element("b", data.names[at]),
      outcomeTag(attempt.outcome),
      trend && element(`span.tag.${trend}`, `${trendName(trend)}: ${title.toLowerCase()}`),
      !attempt.flip && hint(OUTCOMES.get(attempt.outcome)[1]));
    return element("div.case", head,
      original(example, attempt.answer, attempt.flip, look),
      attempt.flip && flipped(example, attempt.flip, look),
      attempt.note && row(".reason", "", drawText(attempt.note, look)),
      refusals(example, attempt, look));
  });
  return element("li.example", element("div.head", idLink(example.id), about, element("span.actions")), folded(example, runs, extras(example, look)));
}

const present = new Set(data.examples.flatMap((e) => e.transitions));
addOptions(byId("change"), TRENDS.flatMap((trend) => [
  [trend, trendName(trend)],
  ...Object.keys(data.transitions).filter((key) => trendOf(key) === trend && present.has(key))
    .map((key) => [key, `${trendName(trend)}: ${data.transitions[key][1].toLowerCase()}`]),
]));
addOptions(byId("run"), data.names.slice(1).map((name) => [name, name]));
addOptions(byId("class"), distinct(data.examples.map((e) => e.label)).map((name) => [name, name]));
byId("run").parentNode.hidden = data.names.length < 3;
for (const chart of data.charts) drawChart(chart, data.names);
exampleList({ select, card }).start();
