import { h } from "../lib/dom.js";
import { gradually } from "./controls.js";

const ROWS_AT_A_TIME = 200;

/** Each column is `{name, cell(row), numeric}`. */
export function table(label, columns, rows) {
  const head = columns.map(({ name, numeric }) => h("th", { scope: "col", class: numeric && "numeric" }, name));
  const draw = (row) =>
    h(
      "tr",
      columns.map(({ cell, numeric }) => h("td", { class: numeric && "numeric" }, cell(row))),
    );
  const [body, more] = gradually(h("tbody"), rows, draw, ROWS_AT_A_TIME, label);
  const frame = { tabindex: 0, role: "region", "aria-label": label };
  return [h(".table", frame, h("table", h("thead", h("tr", head)), body)), more];
}
