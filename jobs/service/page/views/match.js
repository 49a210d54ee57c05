import { post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { capitalised, scoreText } from "../lib/format.js";
import { field, heading, section, submitOnControlEnter } from "../parts/controls.js";
import { eventAddress, eventRow, eventTitle } from "../parts/rows.js";
import { empty, problem } from "../parts/states.js";
import { withSpans } from "../parts/text.js";

// Kept in memory for the way back from an event. A draft never goes into the address or the browser's storage.
let latest = { text: "", published: "" };

export default function matchView({ signal }) {
  const placeholder = "A draft, a press release, a tip…";
  const text = h(
    "textarea",
    { name: "text", rows: 7, required: true, dir: "auto", placeholder, onkeydown: submitOnControlEnter },
    latest.text,
  );
  const date = h("input", { name: "published", type: "date", value: latest.published });
  const output = h(".results", { "aria-live": "polite" }, latest.found && result(latest));

  async function submit(submission) {
    submission.preventDefault();
    const asked = (latest = { text: text.value, published: date.value });
    fill(output, h("p.quiet", "Reading…"));
    try {
      asked.found = await post("match", { text: asked.text, published: asked.published || null }, signal);
      if (asked === latest) fill(output, result(asked));
    } catch (error) {
      if (asked === latest) fill(output, problem(error));
    }
  }

  return [
    heading({
      title: "Match a text",
      below: h("p.quiet", "See which known events a text mentions, in any language. Nothing is stored."),
    }),
    h(
      "form.stack",
      { onsubmit: submit },
      field("Text", text),
      h(
        ".bar.level",
        field("Written on (optional)", date),
        h(".actions", h("kbd.hint", "Ctrl Enter"), h("button.primary", "Find its events")),
      ),
    ),
    output,
  ];
}

function result({ text, found: { mentions, events } }) {
  if (!events.length) {
    const why = mentions.length
      ? "The text speaks of events, but of none that the index holds."
      : "No event was found in the text.";
    return empty("Nothing known", why, "Names, places and a date make a match more likely.");
  }
  const titles = new Map(events.map((event) => [event.event_id, eventTitle(event)]));
  const span = ({ event_id: id, cueOf }, phrase) => {
    if (cueOf) return h("mark", { title: `Led to: ${titles.get(cueOf)}` }, phrase);
    return id
      ? h("a.span.shared", { href: eventAddress(id), title: titles.get(id) }, phrase)
      : h("span.span", { title: "Not in the index" }, phrase);
  };
  const isApart = (cue) => !mentions.some((one) => one.start_char < cue.end_char && cue.start_char < one.end_char);
  const cues = events.flatMap((event) => event.cues.filter(isApart).map((cue) => ({ ...cue, cueOf: event.event_id })));
  return h(
    ".columns",
    section(
      "Your text",
      h(
        ".prose",
        { dir: "auto" },
        withSpans(
          text,
          [...mentions, ...cues].filter(({ field }) => field === "text"),
          span,
        ),
      ),
    ),
    h(
      "aside",
      section("Known events", h("ol", events.map(matchedRow))),
    ),
  );
}

function matchedRow(event) {
  const row = eventRow(event, `score ${scoreText(event.score)}`);
  const reasons = event.evidence.filter(({ reason }) => reason).map(({ name, reason }) => `${name}: ${reason}`);
  if (event.cues.length) reasons.unshift(`from: ${event.cues.map(({ phrase }) => phrase).join(", ")}`);
  row.append(...reasons.map((reason) => h("p.meta", { dir: "auto" }, capitalised(reason))));
  return row;
}
