import { fill, h } from "../lib/dom.js";

/**
 * Check boxes, and a bar that appears once any is ticked.
 * `describe(items)` gives the bar's content for the ticked items.
 */
export function selection(describe) {
  const ticked = new Map();
  const bar = h(".selection", { hidden: true, role: "group", "aria-label": "Selection" });

  function show() {
    bar.hidden = !ticked.size;
    if (ticked.size) fill(bar, describe([...ticked.values()]), h("button.link", { onclick: clear }, "Clear"));
  }

  function clear() {
    for (const input of ticked.keys()) input.checked = false;
    ticked.clear();
    show();
  }

  function box(item, label) {
    const onchange = ({ target }) => {
      if (target.checked) ticked.set(target, item);
      else ticked.delete(target);
      show();
    };
    return h("label.tick", h("input", { type: "checkbox", "aria-label": `Select ${label}`, onchange }));
  }

  return { box, bar };
}
