// An event's mentions and the links between them.

import { h, svg } from "../lib/dom.js";
import { count, scoreText } from "../lib/format.js";
import { legend } from "./charts.js";
import { eventAddress, outletName, whyAddress } from "./rows.js";

const ORIGINS = { pair: "Linked by the model", graph: "Merged by the graph", user: "Made by a person" };

const [WIDTH, HEIGHT, MARGIN_X, MARGIN_Y] = [380, 230, 42, 22];
const ROUNDS = 120;
const MOST_MODEL_LINKS = 600;
const LABEL_CHARACTERS = 14;

export function linkGraph({ event_id: eventId, nodes, edges, truncated }) {
  const points = new Map(nodes.map((node) => [node.mention_id, { node }]));
  const links = edges
    .map((edge) => ({ ...edge, a: points.get(edge.mention_a), b: points.get(edge.mention_b) }))
    .filter(({ a, b }) => a && b);
  spread([...points.values()], links);

  // The weakest of the model's links are left out of a dense graph. The others are drawn last, on top.
  const byModel = links.filter(({ origin }) => origin === "pair").sort((a, b) => b.score - a.score);
  const drawn = [...byModel.slice(0, MOST_MODEL_LINKS), ...links.filter(({ origin }) => origin !== "pair")];
  const line = ({ a, b, origin, score, mention_a, mention_b }) => {
    const d = `M${a.x} ${a.y}L${b.x} ${b.y}`;
    const title = svg("title", `${a.node.phrase} – ${b.node.phrase}: ${ORIGINS[origin]}, ${scoreText(score)}`);
    const href = whyAddress(mention_a, mention_b);
    return svg("a", { href, tabindex: -1 }, title, svg("path.target", { d }), svg(`path.${origin}`, { d }));
  };
  const radius = nodes.length > 40 ? 3.5 : 5.5;
  const dot = ({ node, x, y }, place) =>
    svg(
      "a",
      { href: eventAddress(eventId, node.mention_id), tabindex: -1 },
      svg("title", `“${node.phrase}”, ${outletName(node)}`),
      svg("circle.node", { cx: x, cy: y, r: radius, class: place === 0 && "first" }),
    );
  const merges = links.filter(({ origin }) => origin === "graph").length;
  const summary = `${count(nodes.length, "mention")} and ${count(links.length, "link")}, ${merges} made by the graph`;
  const picture = svg(
    "svg.chart",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": summary, class: drawn.length > 80 && "dense" },
    drawn.map(line),
    [...points.values()].map(dot),
    labels([...points.values()]),
  );
  const shown = Object.entries(ORIGINS).filter(
    ([kind]) => kind !== "user" || links.some(({ origin }) => origin === kind),
  );
  return h(
    "figure",
    picture,
    legend(Object.fromEntries(shown)),
    truncated && h("small", `The first ${nodes.length} mentions.`),
  );
}

/** Points push each other away and links pull them together. No chance is involved, so the picture never changes. */
function spread(points, links) {
  points.forEach((point, place) => {
    const [distance, angle] = [Math.sqrt(place + 0.5), place * 2.4];
    Object.assign(point, { x: distance * Math.cos(angle), y: distance * Math.sin(angle), degree: 0 });
  });
  for (const { a, b } of links) for (const end of [a, b]) end.degree += 1;
  for (let round = 0; round < ROUNDS; round++) {
    for (const point of points) {
      [point.dx, point.dy] = [-0.25 * point.x, -0.5 * point.y];
      for (const other of points) {
        const [dx, dy] = [point.x - other.x, point.y - other.y];
        const push = 1 / (dx * dx + dy * dy + 0.01);
        point.dx += dx * push;
        point.dy += dy * push;
      }
    }
    for (const { a, b } of links) {
      const pull = 1.5 / Math.sqrt(a.degree * b.degree);
      const [dx, dy] = [(b.x - a.x) * pull, (b.y - a.y) * pull];
      a.dx += dx;
      a.dy += dy;
      b.dx -= dx;
      b.dy -= dy;
    }
    for (const point of points) {
      const step = Math.min(0.3, (1 - round / ROUNDS) / (Math.hypot(point.dx, point.dy) || 1));
      point.x += point.dx * step;
      point.y += point.dy * step;
    }
  }
  fit(points, "x", MARGIN_X, WIDTH - MARGIN_X);
  fit(points, "y", MARGIN_Y + 6, HEIGHT - MARGIN_Y);
}

function fit(points, axis, low, high) {
  const values = points.map((point) => point[axis]);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const scale = (high - low) / Math.max(most - least, 1.5);
  for (const point of points) point[axis] = (low + high) / 2 + (point[axis] - (least + most) / 2) * scale;
}

/** A label for each point that has room for one. In a crowd, each wording is labelled once. */
function labels(points) {
  const placed = [];
  for (const { node, x, y } of points) {
    const characters = [...(node.phrase ?? "")];
    const text = characters.slice(0, LABEL_CHARACTERS).join("") + (characters.length > LABEL_CHARACTERS ? "…" : "");
    const collides = (other) =>
      Math.abs(other.y - y) < 13 && Math.abs(other.x - x) < 3.3 * (other.text.length + text.length);
    const repeats = (other) => points.length > 16 && other.text.toLowerCase() === text.toLowerCase();
    if (!placed.some((other) => collides(other) || repeats(other))) placed.push({ text, x, y });
  }
  return placed.map(({ text, x, y }) => svg("text.label", { x, y: y - 10, "text-anchor": "middle" }, text));
}
