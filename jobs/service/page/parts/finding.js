// Fields that ask the service while the reader types.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { field } from "./controls.js";
import { problem } from "./states.js";

const TYPING_PAUSE_MILLISECONDS = 250;

/** Calls `ask(text, signal)` when the typing in `input` pauses. The signal aborts when the text has changed again. */
function whileTyping(input, ask) {
  let [timer, asking] = [0, new AbortController()];
  const now = () => {
    asking.abort();
    return ask(input.value.trim(), (asking = new AbortController()).signal);
  };
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(now, TYPING_PAUSE_MILLISECONDS);
  });
  return now;
}

export function withOutletSuggestions(input) {
  const list = h("datalist", { id: "outlets" });
  const option = ({ outlet, articles }) => h("option", { value: outlet }, count(articles, "article"));
  const suggest = whileTyping(input, async (q, signal) => {
    const outlets = await get("outlets", { q }, signal).catch(() => null); // the field works without them
    if (outlets) fill(list, outlets.map(option));
  });
  input.setAttribute("list", list.id);
  input.addEventListener("focus", suggest, { once: true });
  return [input, list];
}

/**
 * A field that finds events or stories by words, number or address, and a list of them to choose from.
 * `likeliest(signal)` gives the list before anything is typed. What is chosen stays in it from search to search.
 */
export function chooser({ noun, path, except, several = false, likeliest, describe }) {
  const key = `${noun}_id`;
  const chosen = new Map();
  const list = h(".choices", { role: "group", "aria-label": "Choices" });
  const input = h("input", { type: "search", placeholder: "Words, a number or a link" });

  async function find(typed, signal) {
    if (!typed) return likeliest(signal);
    const id = typed.match(new RegExp(`^(?:#|${noun}[: ]|.*#/${noun}/)?(\\d{1,18})(?:\\?.*)?$`, "i"))?.[1];
    const unknown = (error) => (error.status === 404 ? [] : Promise.reject(error));
    const [byId, byWords] = await Promise.all([
      id ? get(`${path}/${id}`, { mentions: 0, articles: 0 }, signal).catch(unknown) : [],
      !id || id === typed ? get(path, { q: typed, fold: "false" }, signal) : [], // a bare number may be a year
    ]);
    return [byId, byWords].flat();
  }

  function option(row) {
    const onchange = ({ target }) => {
      if (!several) chosen.clear();
      if (target.checked) chosen.set(row[key], row);
      else chosen.delete(row[key]);
    };
    const box = { type: several ? "checkbox" : "radio", name: "chosen", checked: chosen.has(row[key]), onchange };
    return h("label", h("input", box), describe(row));
  }

  whileTyping(input, async (typed, signal) => {
    try {
      const found = await find(typed, signal);
      const rows = new Map([...chosen, ...found.map((row) => [row[key], row])]);
      rows.delete(except);
      fill(list, rows.size ? [...rows.values()].map(option) : h("p.quiet", `No other ${noun} is found.`));
    } catch (error) {
      if (!signal.aborted) fill(list, problem(error));
    }
  })();
  return { nodes: [field(`Find the other ${noun}`, input), list], chosen: () => [...chosen.keys()] };
}
