// Merging, splitting, moving and undoing, wherever they are offered.

import { get, post, remove } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, period, time } from "../lib/format.js";
import { refresh } from "../lib/router.js";
import { may } from "../lib/session.js";
import { actionButton, badge, field, meta } from "./controls.js";
import { openDialog } from "./dialog.js";
import { eventAddress, eventTitle, reach } from "./rows.js";
import { problem, toast } from "./states.js";
import { quote } from "./text.js";

const TYPING_PAUSE_MILLISECONDS = 250;
const QUOTED_MENTIONS = 3;

const noteField = () =>
  field("Note", h("input", { name: "note", maxlength: 500 }), "Optional. Kept with the correction.");
const LASTING = "This holds through later reclustering, and can be undone.";

export function split(mentions) {
  const body = [
    h(
      "ul.plain",
      mentions.slice(0, QUOTED_MENTIONS).map((mention) => h("li", quote(mention))),
    ),
    h("p.quiet", `${count(mentions.length, "mention moves", "mentions move")} into a new event. ${LASTING}`),
    noteField(),
  ];
  openDialog("Split from this event?", body, {
    confirm: "Split",
    async action({ note }) {
      const made = await post("split", { mentions: mentions.map((mention) => mention.mention_id), note: note || null });
      await announce("Split into an event of its own.", made);
    },
  });
}

export function merge(first, second) {
  const body = [
    h(
      "ul.plain",
      [first, second].map((event) => h("li", eventSummary(event))),
    ),
    h("p.quiet", `They become one event. ${LASTING}`),
    noteField(),
  ];
  const action = ({ note }) => sendMerge(first.event_id, second.event_id, note);
  openDialog("Merge these events?", body, { confirm: "Merge", action });
}

export function chooseMerge(event) {
  const send = (other, note) => sendMerge(event.event_id, other, note);
  chooseEvent(event, "Merge with another event", "Merge", "Choose the event to merge with.", send);
}

export function chooseMove(event, mentions) {
  const send = async (other, note) => {
    const wanted = { mentions: mentions.map((mention) => mention.mention_id), event: other, note: note || null };
    await announce("Moved to the other event.", await post("move", wanted));
  };
  chooseEvent(event, "Move to another event", "Move", "Choose the event to move to.", send);
}

/** Asks for another event. Before anything is typed, it offers those nearest in meaning. */
function chooseEvent(event, title, confirm, reminder, send) {
  const candidates = h(".choices", { role: "radiogroup", "aria-label": "Events" });
  let [timer, asking] = [0, new AbortController()];

  async function offer(words) {
    asking.abort();
    const { signal } = (asking = new AbortController());
    try {
      const others = (await findEvents(words, event, signal)).filter((other) => other.event_id !== event.event_id);
      const option = (other) =>
        h(
          "label",
          h("input", { type: "radio", name: "other", value: other.event_id, required: true }),
          eventSummary(other),
        );
      fill(candidates, others.length ? others.map(option) : h("p.quiet", "No other event matches."));
    } catch (error) {
      if (!signal.aborted) fill(candidates, problem(error));
    }
  }

  const oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(offer, TYPING_PAUSE_MILLISECONDS, target.value.trim());
  };
  const search = field(
    "Find the other event",
    h("input", { type: "search", placeholder: "Words, or #number", oninput }),
  );
  offer("");
  openDialog(title, [search, candidates, noteField()], {
    confirm,
    action({ other, note }) {
      if (!other) throw new Error(reminder);
      return send(Number(other), note);
    },
  });
}

async function findEvents(words, near, signal) {
  const id = words.match(/^#(\d+)$/)?.[1];
  if (id) return [await get(`events/${id}`, { mentions: 0 }, signal)];
  return get("events", { q: words || eventTitle(near).slice(0, 300), meaning: !words, limit: 12 }, signal);
}

function eventSummary(event) {
  return h("div", h("strong", eventTitle(event)), meta(reach(event), period(event.first_seen, event.last_seen)));
}

async function sendMerge(first, second, note) {
  await announce("Merged into one event.", await post("merge", { events: [first, second], note: note || null }));
}

async function announce(message, correction) {
  await refresh();
  const open = location.hash.split("?")[0] !== eventAddress(correction.event_id);
  toast(message, open && h("a", { href: eventAddress(correction.event_id) }, "Open it"), undoButton(correction));
}

function undoButton(correction) {
  const undo = async () => {
    await remove(`corrections/${correction.correction_id}`);
    await refresh();
    toast("Undone.");
  };
  return actionButton("Undo", undo, "button.link");
}

export function correctionRow(correction) {
  const { kind, title, other_title, event_id, other_event_id, author, made, note, undone } = correction;
  const named = (id, text) => h("a", { href: eventAddress(id), "data-item": true }, text || `event ${id}`);
  const [subject, other] = [named(event_id, title), named(other_event_id, other_title)];
  const told = {
    merge: [h("strong", "Merged "), other, " into ", subject],
    split: [h("strong", "Split "), subject, " from ", other],
    move: [h("strong", "Moved "), "from ", other, " to ", subject],
  };
  return h(
    "li.row.compact",
    { class: undone && "undone" },
    h("p", told[kind]),
    note && h("p.quiet", { dir: "auto" }, h("q", note)),
    meta(
      `No. ${correction.correction_id}`,
      author,
      time(made),
      undone ? badge("undone") : may("correct") && undoButton(correction),
    ),
  );
}
