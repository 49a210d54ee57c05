import { h, svg } from "../lib/dom.js";
import { clockText, count, dateText, number, shortDayText } from "../lib/format.js";

const SIZE = { width: 380, height: 230, left: 30, right: 12, top: 14, bottom: 38 };

/** Small bars, oldest first. The later half, which the trend is measured on, stands out. */
export function sparkline(values) {
  const top = Math.max(1, ...values);
  const bar = (value, place) => {
    const height = Math.max(1, (24 * value) / top);
    const recent = value > 0 && place >= values.length / 2;
    return svg("rect", { x: place * 5, y: 24 - height, width: 3.5, height, rx: 0.8, class: recent && "recent" });
  };
  return svg("svg.sparkline", { viewBox: `0 0 ${values.length * 5} 24`, "aria-hidden": "true" }, values.map(bar));
}

/** Running totals `{time, articles, sources}` as steps. */
export function coverageChart(points) {
  const { width, height, left, right, top, bottom } = SIZE;
  const [first, last] = [points[0], points.at(-1)];
  const [start, end] = [first, last].map((point) => new Date(point.time).getTime());
  const [floor, edge] = [height - bottom, width - right];
  const most = Math.ceil(last.articles / 2) * 2;
  const x = (point) => left + 10 + ((new Date(point.time) - start) / (end - start || 1)) * (edge - left - 26);
  const y = (value) => floor - (value / most) * (floor - top);
  const steps = (name) =>
    `M${x(first)} ${floor}${points.map((point) => `H${x(point)}V${y(point[name])}`).join("")}H${edge}`;
  const gridLine = (value) => [
    svg("path.grid", { d: `M${left} ${y(value)}H${edge}` }),
    svg("text", { x: left - 7, y: y(value) + 4, "text-anchor": "end" }, number(value)),
  ];
  const told = (point) =>
    `${count(point.sources, "source")} and ${count(point.articles, "article")} by ${dateText(point.time)}`;
  const dot = (point) => svg("circle.dot", { cx: x(point), cy: y(point.sources), r: 3.5 }, svg("title", told(point)));
  const tick = ({ time }, at, anchor) =>
    [shortDayText(time), clockText(time)].map((text, line) =>
      svg("text", { x: at, y: floor + 17 + 14 * line, "text-anchor": anchor }, text),
    );
  const chart = svg(
    "svg.chart",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": told(last) },
    [0, most / 2, most].map(gridLine),
    svg("path.area", { d: `${steps("sources")}V${floor}Z` }),
    svg("path.articles", { d: steps("articles") }),
    svg("path.sources", { d: steps("sources") }),
    points.length <= 40 && points.map(dot),
    tick(first, left, "start"),
    end > start && tick(last, edge, "end"),
  );
  return h("figure", chart, legend({ sources: "Independent sources", articles: "Articles" }));
}

export function legend(entries) {
  const entry = ([kind, label]) =>
    h("span", svg("svg", { viewBox: "0 0 22 6" }, svg(`path.${kind}`, { d: "M0 3H22" })), label);
  return h("figcaption.legend", Object.entries(entries).map(entry));
}
