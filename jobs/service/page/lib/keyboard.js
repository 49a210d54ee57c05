// Shortcuts. Everything can also be reached with Tab.

import { openDialog } from "../parts/dialog.js";
import { h } from "./dom.js";

const SHORTCUTS = {
  "/": ["Search", () => document.querySelector("#search input").select()],
  j: ["Next item in the list", () => step(1)],
  k: ["Previous item in the list", () => step(-1)],
  "?": ["Show these shortcuts", showShortcuts],
};

export function listenForShortcuts() {
  addEventListener("keydown", (press) => {
    const typing = press.target.closest("input:not([type=checkbox]), textarea, select, dialog");
    if (typing || press.ctrlKey || press.metaKey || press.altKey || !Object.hasOwn(SHORTCUTS, press.key)) return;
    press.preventDefault();
    SHORTCUTS[press.key][1]();
  });
}

export function showShortcuts() {
  const rows = Object.entries(SHORTCUTS).map(([key, [what]]) => [key, what]);
  rows.push(["Enter", "Open the item"], ["Ctrl Enter", "Run the query, or match the text"]);
  openDialog(
    "Keyboard",
    h(
      "dl.facts",
      rows.map(([key, what]) => [h("dt", h("kbd", key)), h("dd", what)]),
    ),
  );
}

function step(direction) {
  const items = [...document.querySelectorAll("main [data-item]")].filter((item) => item.checkVisibility());
  const next = items[items.indexOf(document.activeElement) + direction] ?? (direction > 0 ? items[0] : items.at(-1));
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "center" });
}
