// The tables by family, class, length and substitution. Each row leads to its examples.

const SWAPS = 10;
const FEW = 5; // a bar over fewer texts is drawn pale
const LONGEST_SWAP = 60;
const rowHead = (...children) => having(element("th", ...children), { scope: "row" });
const spanning = (columns, text) => having(element("td.hint.absent", text), { colspan: columns });

function rateCells(rate, full = 1) {
  const counts = `${fixed(rate.hits)} of ${fixed(rate.n)}`;
  return [
    having(element("td.number", element("b", percent(rate.value))), { "data-counts": counts }),
    element(`td.grow${rate.n < FEW ? ".few" : ""}`, bar(rate, full)),
    element("td.number.hint.roomy", counts),
  ];
}
const noRate = (why) => [spanning(2, why), element("td.roomy")];

function drawFamilies() {
  const flips = fairFlips(data.examples);
  const rows = data.families.map((name) => {
    const using = flips.filter((flip) => flip.families?.includes(name));
    const chance = data.chance[name];
    const side = data.filter && (data.filter.senderFamilies.includes(name) ? "evaded" : "wrongly_blocked");
    const success = estimateOf("tested_success_rate", side ? onSide(side) : data.examples);
    const worst = wilson(using.length, chance === null && !using.length ? 0 : success?.n);
    return { name, side, chance, worst, alone: count(using, (flip) => flip.families.length === 1) };
  });
  rows.sort((a, b) => alphabetical(a.side, b.side) || (b.worst?.value ?? -1) - (a.worst?.value ?? -1));
  const full = Math.ceil(10 * Math.max(0.1, ...rows.flatMap((row) => [row.chance?.high ?? 0, row.worst?.high ?? 0]))) / 10;
  byId("family-scale").textContent = `Bars run to ${percent(full, 0)}.`;
  fill(byId("family-rows"), rows.map(({ name, side, chance, worst, alone }) => element("tr",
    rowHead(link({ family: name }, name), side && element("span.hint.under", side.replace("_", " "))),
    data.findings && (chance ? rateCells(chance, full) : noRate(side === "evaded" ? "see the tactics" : "nothing to edit")),
    worst ? rateCells(worst, full) : noRate("not tested"),
    element("td.number.roomy", worst && fixed(alone)))));
}

// A group in which no text was put to the test has no rate: 0% would read as strength.
function group(name, state, examples) {
  const [rate, before, after] = ["tested_success_rate", "original_accuracy", "attacked_accuracy"].map((key) => estimateOf(key, examples));
  const untested = count(examples, isUntested);
  const accuracy = before && `${percent(before.value, 0)} → ${after && (rate || !untested) ? percent(after.value, 0) : "?"}`;
  const node = element("tr",
    rowHead(link(state, breakable(name))),
    rate ? rateCells(rate) : noRate(untested ? "not tested" : "none attacked"),
    element(`td.number.untested${untested ? "" : ".hint"}`, fixed(untested)),
    data.labelled && element("td.number.roomy", accuracy));
  return { name, node, rate: rate?.value, flips: rate?.hits, untested, accuracy: before?.value };
}

const classes = new Map(distinct(data.examples.map((e) => e.label)).map((name) => [name, []]));
for (const example of data.examples) classes.get(example.label)?.push(example);

// Rows that lack the figure come last in either direction.
function ordered(items, choice, figure, tie) {
  const sign = choice.startsWith("-") ? -1 : 1;
  const rank = (item) => sign * (figure(item, choice.replace("-", "")) ?? sign * 1e15);
  return items.map((item) => [rank(item), item]).sort((a, b) => a[0] - b[0] || tie(a[1], b[1])).map(([, item]) => item);
}

function drawGroups(choice) {
  const rows = [...classes].map(([name, examples], place) => ({ place, ...group(name, { class: name }, examples) }));
  const sorted = ordered(rows, choice, (row, key) => row[key], (a, b) => (b.flips ?? 0) - (a.flips ?? 0));
  fill(byId("class-rows"), sorted.map((row) => row.node));
  for (const { dataset, parentNode } of all("[data-order]")) {
    const active = dataset.order.replace("-", "") === choice.replace("-", "");
    having(parentNode, { "aria-sort": !active ? "none" : choice.startsWith("-") ? "descending" : "ascending" });
  }
  fill(byId("length-rows"), data.lengths.map(([least, most]) => {
    const examples = data.examples.filter((e) => least <= e.words && e.words <= most);
    return group(lengthName([least, most]), { length: `${least}-${most}` }, examples).node;
  }));
}

function drawLanguages() {
  for (const { dataset, cells } of all("[data-language]")) {
    const rate = estimateOf("tested_success_rate", data.examples.filter((e) => (e.language ?? "en") === dataset.language));
    cells[2].textContent = `${rate?.hits ?? 0} of ${rate?.n ?? 0}`;
  }
}

const lengthName = ([least, most]) => (least < most ? `${fixed(least)} to ${fixed(most)}` : fixed(most));

function drawSwaps() {
  const found = new Map();
  for (const flip of fairFlips(data.examples)) {
    for (const swap of flip.swaps ?? []) {
      const key = swap.join("\0");
      if (!found.has(key)) found.set(key, { key, swap, flips: 0, alone: 0 });
      found.get(key).flips += 1;
      found.get(key).alone += flip.edits === 1;
    }
  }
  const ranked = [...found.values()].filter(({ key }) => key.length <= 2 * LONGEST_SWAP)
    .sort((a, b) => b.flips - a.flips || b.alone - a.alone || (a.key < b.key ? -1 : 1));
  // Swaps seen once are no pattern, so they only fill up a short list.
  const most = Math.min(SWAPS, Math.max(SWAPS / 2, count(ranked, (each) => each.flips > 1)));
  byId("swaps").hidden = ranked.length === 0;
  fill(byId("swap-rows"), ranked.slice(0, most).map(({ swap: [old, now], flips, alone }) => element("tr",
    rowHead(link({ swap: JSON.stringify([old, now]) },
      old ? [element("del", spelledOut(old)), " → "] : "add ", element("ins", spelledOut(now)))),
    element("td.number", fixed(flips)),
    element("td.number", fixed(alone)))));
}
