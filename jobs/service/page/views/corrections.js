import { download, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { actionButton, gradually, heading } from "../parts/controls.js";
import { correctionRow } from "../parts/correcting.js";
import { empty } from "../parts/states.js";

const AT_A_TIME = 50;

export default async function correctionsView({ signal }) {
  const corrections = await get("corrections", {}, signal);
  const save = () => download("corrections.jsonl", "corrections/export");
  return [
    heading({
      title: "Corrections",
      below: h("p.quiet", "Decisions made by people. The index keeps to them until they are undone."),
      actions: corrections.some(({ undone }) => !undone) && actionButton("Download as training data", save),
    }),
    corrections.length
      ? gradually(h("ol.ruled"), corrections, correctionRow, AT_A_TIME)
      : empty(
          "No corrections yet",
          "If a mention is in the wrong event, open that event, tick the mention and choose “Split out”.",
          "If one event is listed twice, open either and choose “Merge with…”.",
          "If an article is in the wrong story, open it and choose “Move to…”.",
        ),
  ];
}
