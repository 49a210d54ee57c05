// Buttons, fields and frames that several views share.

import { h, present } from "../lib/dom.js";
import { capitalised, number } from "../lib/format.js";
import { keep, recall } from "../lib/memory.js";
import { openDialog } from "./dialog.js";
import { toast } from "./states.js";

/** A button that waits for its action, and reports a refusal. */
export function actionButton(label, action, selector = "button") {
  const button = h(selector, { type: "button", onclick: run }, label);
  async function run() {
    if (button.hasAttribute("aria-disabled")) return;
    button.setAttribute("aria-disabled", "true"); // `disabled` would drop the keyboard's focus
    try {
      await action();
    } catch (error) {
      toast(capitalised(error.message));
    }
    button.removeAttribute("aria-disabled");
  }
  return button;
}

export function copyButton(label = "Copy link", text = () => location.href) {
  return actionButton(label, async () => {
    // Browsers give the clipboard only to HTTPS and to localhost.
    if (!navigator.clipboard)
      return openDialog(label, h("input", { value: text(), readonly: true, "aria-label": label }));
    await navigator.clipboard.writeText(text());
    return toast("Copied.");
  });
}

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

export function choice(name, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", { name }, Object.entries(options).map(option));
}

/** Ctrl+Enter submits the text area's form. */
export function submitOnControlEnter(press) {
  if (press.key === "Enter" && (press.ctrlKey || press.metaKey)) press.target.form.requestSubmit();
}

/** Each tab is `[label, address, isCurrent]`. */
export function tabs(label, entries) {
  const tab = ([text, href, current]) => h("a", { href, "aria-current": current && "true" }, text);
  return h("nav.tabs", { "aria-label": label }, entries.map(tab));
}

export function heading({ kicker, title, lang, below, actions }) {
  return h(
    "header.heading",
    h("div", kicker && h("p.kicker", kicker), h("h1", { lang, dir: "auto" }, title), below),
    actions && h(".actions", actions),
  );
}

export function section(title, ...content) {
  return h("section", h("h2.rubric", title), content);
}

/** A line of small facts, with dots between them. */
export function meta(...items) {
  return h(
    "p.meta",
    present(items).map((item) => h("span", item)),
  );
}

/** `[name, value]` rows; those without a value are left out. */
export function facts(rows) {
  const known = rows.filter(([, value]) => present([value]).length);
  return h(
    "dl.facts",
    known.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

export function badge(text, tone = "plain", title = null) {
  return h(`span.badge.${tone}`, { title }, text);
}

/** Draws the first `step` items into `list`, and more at each press of a button. Back finds it by `name` as it was. */
export function gradually(list, items, draw, step, name = draw.name) {
  const more = h("button.more", { type: "button", onclick: showMore });
  let shown = 0;
  function extend(count) {
    const added = items.slice(shown, shown + count).map((item, place) => draw(item, shown + place));
    list.append(...added);
    shown += added.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown === items.length;
    return added[0];
  }
  function showMore() {
    extend(step).querySelector("a")?.focus();
    keep(`shown ${name}`, shown);
  }
  extend(Math.max(step, recall(`shown ${name}`) ?? 0));
  return [list, more];
}

/** `<details>` that Back finds by `name` as they were. */
export function disclosure(selector, name, ...content) {
  const ontoggle = ({ target }) => target.isConnected && keep(`open ${name}`, target.open);
  return h(selector, { open: recall(`open ${name}`), ontoggle }, content);
}
