// The intervals of report/intervals.py, for figures that change in the page. Null is "no figure".

const Z = 1.959963984540054;

function wilson(hits, n, z = Z) {
  if (!n) return null;
  const middle = (hits + (z * z) / 2) / (n + z * z);
  const reach = (z * Math.sqrt((hits * (n - hits)) / n + (z * z) / 4)) / (n + z * z);
  return { value: hits / n, low: hits ? middle - reach : 0, high: hits < n ? middle + reach : 1, hits, n };
}

// Past the table, the Cornish-Fisher series.
function quantile(df) {
  const terms = [(Z ** 3 + Z) / 4, (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / 96, (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / 384];
  return data.quantiles[df - 1] ?? terms.reduce((sum, term, at) => sum + term / df ** (at + 1), Z);
}

function student(values, least) {
  const n = values.length;
  if (!n) return null;
  const value = values.reduce((sum, each) => sum + each) / n;
  if (n === 1) return { value, n };
  const variance = values.reduce((sum, each) => sum + (each - value) ** 2, 0) / (n - 1);
  const reach = quantile(n - 1) * Math.sqrt(variance / n);
  return { value, low: Math.max(value - reach, least), high: value + reach, n };
}

const bounds = (estimate, show = percent) => `${show(estimate.low)} to ${show(estimate.high)}`;

// A share from 0 to `full` with its interval.
function bar(estimate, full = 1) {
  const x = (share) => `${(100 * share) / full}%`;
  const [low, high] = [x(estimate.low), x(estimate.high)];
  return shape("svg", { class: "bar series-0", role: "img", "aria-label": `95% interval ${bounds(estimate)}` },
    shape("title", {}, `95% interval ${bounds(estimate)}`),
    shape("rect", { class: "track", y: 3, width: "100%", height: 8, rx: 2 }),
    shape("rect", { class: "fill", y: 3, width: x(estimate.value), height: 8, rx: 2 }),
    shape("line", { x1: low, x2: high, y1: 7, y2: 7 }),
    [low, high].map((end) => shape("line", { x1: end, x2: end, y1: 2, y2: 12 })));
}
