// What a view shows when it has nothing, or when something went wrong.

import { h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { refresh } from "../lib/router.js";

const TOAST_MILLISECONDS = 10_000;

export function empty(title, ...advice) {
  return h(
    ".state",
    h("h2", title),
    advice.map((line) => (typeof line === "string" ? h("p", line) : line)),
  );
}

export function problem(error) {
  return h("p.problem", { role: "alert" }, capitalised(error.message));
}

export function failure(error) {
  const titles = { 0: "No connection", 400: "That cannot be shown", 404: "Not found", 422: "That cannot be shown" };
  const wrongAddress = [400, 404, 422].includes(error.status);
  return h(
    ".state",
    h("h1", titles[error.status] ?? "Something went wrong"),
    h("p", { role: "alert" }, capitalised(error.message)),
    error.status === 0 && h("p", "Check that ", h("code", "corefeed serve"), " is running and that you are online."),
    h(
      ".actions",
      !wrongAddress && h("button.primary", { onclick: refresh }, "Try again"),
      h("a.button", { href: "#/" }, "Go to the news"),
    ),
  );
}

export function toast(message, ...actions) {
  const close = h("button.link", { "aria-label": "Dismiss" }, "✕");
  const note = h(".toast", { onclick: () => note.remove() }, h("span", message), actions, close);
  document.getElementById("toasts").replaceChildren(note);
  setTimeout(() => note.matches(":hover, :focus-within") || note.remove(), TOAST_MILLISECONDS);
}
