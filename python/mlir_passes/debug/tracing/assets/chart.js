// Operations per dialect along the pipeline, as stacked bars.

const COLOURS = [
  "#4e79a7", "#f28e2b", "#59a14f", "#e15759", "#76b7b2", "#edc948",
  "#b07aa1", "#ff9da7", "#9c755f", "#86bcf5", "#b5d96b", "#a5a5a5",
];

function svgElement(tag, attributes) {
  const node = document.createElementNS(byId("chart").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Each dialect's count after each step. The rarest share the last colour.
function dialectSeries(parts) {
  const series = new Map();
  steps.forEach((step, x) => {
    for (const [name, count] of parts[step.after].ops) {
      const [dialect] = name.split(".");
      if (!series.has(dialect)) series.set(dialect, steps.map(() => 0));
      series.get(dialect)[x] += count;
    }
  });
  if (series.size <= COLOURS.length) return [...series];
  const rare = [...series].sort((a, b) => sum(b[1]) - sum(a[1])).slice(COLOURS.length - 1);
  for (const [dialect] of rare) series.delete(dialect);
  const others = steps.map((_, x) => sum(rare.map(([, counts]) => counts[x])));
  return [...series, [`${rare.length} others`, others]];
}

// Draws the chart of each listing's part, and returns a function that moves its cursor to a step.
function drawChart(parts, chosen, onSelect) {
  const chart = byId("chart");
  chart.replaceChildren();
  const series = dialectSeries(parts);
  const totals = steps.map((_, x) => sum(series.map(([, counts]) => counts[x])));
  const peak = Math.max(1, ...totals);
  const gap = steps.length <= 100 ? 0.05 : 0;
  chart.setAttribute("viewBox", `0 0 ${steps.length} 100`);
  // Lowering multiplies the operations, which would flatten the early steps out of sight.
  const steep = peak > 8 * Math.min(...totals.filter(Boolean));
  const heights = totals.map((total) => 98 * (total / peak) ** (steep ? 0.5 : 1));
  const scale = `peak ${number(peak)}${steep ? ", heights on a square-root scale" : ""}`;
  const where = chosen === null ? "" : ` in @${report.functions[chosen]}`;
  byId("plot-title").textContent = `Operations per dialect${where} after each step (${scale})`;

  const floor = steps.map(() => 100);
  series.forEach(([, counts], index) => {
    const bars = counts.map((count, x) => {
      const bottom = floor[x];
      floor[x] -= count && (heights[x] * count) / totals[x];
      return count ? `M${x + gap} ${bottom}V${floor[x]}H${x + 1 - gap}V${bottom}Z` : "";
    });
    chart.append(svgElement("path", { d: bars.join(""), fill: COLOURS[index] }));
  });
  steps.forEach((step, x) => {
    const column = svgElement("rect", { class: "column", x, y: 0, width: 1, height: 100 });
    const tip = svgElement("title", {});
    tip.textContent = `${step.label}: ${plural(totals[x], "operation")}`;
    column.append(tip);
    column.addEventListener("click", () => onSelect(x));
    chart.append(column);
  });
  const cursor = svgElement("rect", { class: "cursor", y: 1, width: 1, height: 98 });
  chart.append(cursor);

  return (x) => {
    cursor.setAttribute("x", x);
    byId("legend").replaceChildren(
      ...series.map(([dialect, counts], index) => {
        const swatch = element("i");
        swatch.style.background = COLOURS[index];
        const name = element("span", "name", dialect);
        return element("div", counts[x] ? "" : "dim", swatch, name, number(counts[x]));
      }),
    );
  };
}
