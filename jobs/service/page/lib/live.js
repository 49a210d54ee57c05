// Tells a view when the index changes.

import { request } from "./api.js";

const RETRY_MILLISECONDS = 3000;
const CALM_MILLISECONDS = 2000;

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
