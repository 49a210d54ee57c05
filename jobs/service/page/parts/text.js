// Mentions inside their text. The index counts code points, where JavaScript's strings count UTF-16 units.

import { h } from "../lib/dom.js";

const CONTEXT_CHARACTERS = 220;

/** The text, with `wrap(span, phrase)` in place of each span. Of spans that overlap, the later keeps what is left. */
export function withSpans(text, spans, wrap) {
  const characters = [...text];
  const parts = [];
  let done = 0;
  for (const span of spans.toSorted((a, b) => a.start_char - b.start_char || a.end_char - b.end_char)) {
    const start = Math.max(done, span.start_char);
    if (span.end_char <= start) continue;
    parts.push(characters.slice(done, start).join(""), wrap(span, characters.slice(start, span.end_char).join("")));
    done = span.end_char;
  }
  return [...parts, characters.slice(done).join("")];
}

/** A mention's sentence with its phrase marked. */
export function quote(mention) {
  const attributes = { lang: mention.lang, dir: "auto" };
  if (!mention.sentence) return h("q.sentence", attributes, h("mark", mention.phrase ?? "(text deleted)"));
  const characters = [...mention.sentence];
  const [start, end] = [mention.start_char, mention.end_char].map((offset) => offset - mention.sentence_start);
  const cut = (from, to) => characters.slice(Math.max(0, from), to).join("");
  let [before, after] = [cut(start - CONTEXT_CHARACTERS, start), cut(end, end + CONTEXT_CHARACTERS)];
  if (start > CONTEXT_CHARACTERS) before = before.replace(/^\S{0,20}/u, "…");
  if (characters.length > end + CONTEXT_CHARACTERS) after = after.replace(/\S{0,20}$/u, "…");
  return h(
    "q.sentence",
    { ...attributes, class: mention.field === "title" && "in-title" },
    before,
    h("mark", cut(start, end)),
    after,
  );
}
