// Keeps views up to date.

import { request } from "./api.js";
import { fill, h } from "./dom.js";

const RETRY_MILLISECONDS = 3000;
const CALM_MILLISECONDS = 2000;
const LOOK_EVERY_MILLISECONDS = 4000;

/**
 * Calls `changed()` after changes, one call at a time and with pauses between, and `connected(yes)` as that changes.
 * A browser allows six connections to a host, so a hidden tab gives its stream up.
 */
export async function followChanges(signal, { changed, connected }) {
  const report = calmed(changed, signal);
  while (!signal.aborted) {
    if (document.hidden) await nextEvent(document, "visibilitychange", signal);
    const hidden = new AbortController();
    const listening = AbortSignal.any([signal, hidden.signal]);
    document.addEventListener("visibilitychange", () => hidden.abort(), { signal: listening });
    try {
      const options = { query: { after: -1 }, accept: "text/event-stream", signal: listening };
      const stream = (await request("changes", options)).body.pipeThrough(new TextDecoderStream()).getReader();
      connected(true);
      report(); // for what happened before the stream opened
      for (let part = await stream.read(); !part.done; part = await stream.read()) {
        if (part.value.includes("data:")) report();
      }
    } catch {
      // However the stream ended, the remedy is to open it again.
    }
    if (listening.aborted) continue;
    hidden.abort();
    connected(false);
    await pause(RETRY_MILLISECONDS);
  }
}

/** `draw(await load())`, drawn again whenever that differs. For what no change of events announces, such as a feed's health. */
export async function keptFresh(signal, load, draw) {
  let shown = await load();
  const trouble = h("p.problem", { hidden: true }, "The service does not answer, so this may be out of date.");
  const body = h("div", draw(shown));
  (async () => {
    for (await pause(LOOK_EVERY_MILLISECONDS); !signal.aborted; await pause(LOOK_EVERY_MILLISECONDS)) {
      if (document.hidden) continue;
      const latest = await load().catch(() => null);
      trouble.hidden = Boolean(latest);
      if (!latest || JSON.stringify(latest) === JSON.stringify(shown) || !getSelection().isCollapsed) continue;
      redraw(body, draw((shown = latest)));
    }
  })();
  return [trouble, body];
}

/** The keyboard's focus passes to the same control, if that can be told from its like. */
function redraw(body, content) {
  const alike = (one) => [...body.querySelectorAll("a, button")].filter((other) => other.isEqualNode(one));
  const focused = document.activeElement;
  const before = alike(focused);
  fill(body, content);
  const after = alike(focused);
  if (after.length === before.length) after[before.indexOf(focused)]?.focus({ preventScroll: true });
}

function calmed(action, signal) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted && !signal.aborted) {
      wanted = false;
      // A failed update leaves the view as it is; the stream's own failure is what the reader is told of.
      await action().catch(() => {});
      await pause(CALM_MILLISECONDS);
    }
    running = false;
  };
}

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

const nextEvent = (target, name, signal) =>
  new Promise((resolve) => target.addEventListener(name, resolve, { once: true, signal }));
