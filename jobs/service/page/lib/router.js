// The address after `#` says all that a view shows, so every view can be bookmarked and shared.

import { withQuery } from "./api.js";
import { fill } from "./dom.js";
import { keep, recall } from "./memory.js";

const main = document.getElementById("main");
let render;
let showing = new AbortController();

export const link = (path, query) => `#${withQuery(path, query)}`;

export function currentPlace() {
  const [path, ...query] = location.hash.slice(1).split("?");
  return { path: path || "/", query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

/** `renderPlace({path, query, signal})` resolves to the view's nodes. The signal aborts when the reader leaves. */
export function startRouter(renderPlace) {
  render = renderPlace;
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => show({ scroll: recall("scroll") ?? 0, focus: true }));
  addEventListener("click", rememberScroll, true);
  addEventListener("submit", rememberScroll, true);
  return show({ scroll: recall("scroll") ?? 0 });
}

/** With `stay`, the address takes the place of this one and the reader keeps their position. */
export function go(address, { stay = false } = {}) {
  if (stay) rewrite(address);
  if (address === location.hash) refresh();
  else location.hash = address;
}

/** Changes the address without drawing again or adding to the history. */
export function rewrite(address) {
  history.replaceState(history.state, "", address);
}

export function refresh() {
  return show({ scroll: scrollY, focus: true });
}

function rememberScroll() {
  keep("scroll", scrollY);
}

async function show({ scroll, focus = false }) {
  showing.abort();
  const { signal } = (showing = new AbortController());
  main.setAttribute("aria-busy", "true");
  const view = await render({ ...currentPlace(), signal });
  if (signal.aborted) return;
  fill(main, view).removeAttribute("aria-busy");
  document.title = `${main.querySelector("h1").textContent} · corefeed`;
  scrollTo(0, scroll);
  const wanted = main.querySelector("[data-focus]");
  if (wanted || focus) (wanted ?? main).focus({ preventScroll: true });
  if (!scroll) main.querySelector("[data-reveal]")?.scrollIntoView({ block: "center" });
}
