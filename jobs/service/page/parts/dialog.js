import { fill, h } from "../lib/dom.js";
import { problem } from "./states.js";

/** A modal dialog. With `confirm`, its button runs `action(fields)`; a refusal is shown and keeps it open. */
export function openDialog(title, body, { confirm, action } = {}) {
  const trouble = h("div");
  const button = confirm && h("button.primary", confirm);
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, confirm ? "Cancel" : "Close");
  const form = h("form.stack", { onsubmit: submit }, h("h2", title), body, trouble, h(".actions.end", cancel, button));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);

  async function submit(submission) {
    submission.preventDefault();
    button.disabled = true;
    try {
      await action(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      fill(trouble, problem(error));
      button.disabled = false;
    }
  }

  addEventListener("hashchange", () => dialog.close(), { once: true });
  document.body.append(dialog);
  dialog.showModal();
}
