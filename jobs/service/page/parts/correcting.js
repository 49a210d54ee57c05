// Merging, splitting, moving and undoing, wherever they are offered.

import { get, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, time } from "../lib/format.js";
import { refresh } from "../lib/router.js";
import { may } from "../lib/session.js";
import { actionButton, badge, field, meta } from "./controls.js";
import { openDialog } from "./dialog.js";
import { chooser } from "./finding.js";
import { eventAddress, eventTitle, storyAddress, summary } from "./rows.js";
import { toast } from "./states.js";
import { quote } from "./text.js";

const QUOTED_MENTIONS = 3;

export const noteField = () =>
  field("Note", h("input", { name: "note", maxlength: 500 }), "Optional. Kept with the correction.");
export const LASTING = "This holds through later reclustering, and can be undone.";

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
  const action = ({ note }) => sendMerges(first, [second.event_id], note);
  openDialog("Merge these events?", body, { confirm: "Merge", action });
}

function eventChooser(event, several) {
  return chooser({
    noun: "event",
    path: "events",
    except: event.event_id,
    several,
    likeliest: (signal) => get(`events/${event.event_id}/duplicates`, {}, signal),
    describe: eventSummary,
  });
}

export function chooseMove(event, mentions) {
  const { nodes, chosen } = eventChooser(event, false);
  openDialog("Move to another event", [nodes, noteField()], {
    confirm: "Move",
    async action({ note }) {
      const [other] = chosen();
      if (!other) throw new Error("Choose the event to move to.");
      const wanted = { mentions: mentions.map((mention) => mention.mention_id), event: other, note };
      await announce("Moved to the other event.", await post("move", wanted));
    },
  });
}

export function chooseMerge(event) {
  const { nodes, chosen } = eventChooser(event, true);
  openDialog("Merge with other events", [nodes, noteField()], {
    confirm: "Merge",
    action: ({ note }) => sendMerges(event, chosen(), note),
  });
}

const eventSummary = (event) => summary(eventTitle(event), event.event_id, event);

function sendMerges(event, others, note) {
  return mergeEach("event", others, (other) => post("merge", { events: [event.event_id, other], note }));
}

/** Each merge is a correction of its own. If one is refused, none stays. */
export async function mergeEach(noun, others, send) {
  if (!others.length) throw new Error(`Choose the ${noun} to merge with.`);
  const made = [];
  try {
    for (const other of others) made.push(await send(other));
  } catch (error) {
    await undoAll(made);
    throw error;
  }
  await announce(`Merged into one ${noun}.`, ...made);
}

export async function announce(message, ...corrections) {
  await refresh();
  const { event_id: event, story_id: story } = corrections.at(-1);
  const address = event ? eventAddress(event) : storyAddress(story);
  const open = location.hash.split("?")[0] !== address;
  toast(message, open && h("a", { href: address }, "Open it"), undoButton(...corrections));
}

async function undoAll(corrections) {
  for (const { correction_id: id } of corrections.toReversed()) await remove(`corrections/${id}`);
}

function undoButton(...corrections) {
  const undo = async () => {
    await undoAll(corrections);
    await refresh();
    toast("Undone.");
  };
  return actionButton("Undo", undo, "button.link");
}

export function correctionRow(correction) {
  const { author, made, note, undone, undone_by: undoer } = correction;
  return h(
    "li.row.compact",
    { class: undone && "undone" },
    h("p", decision(correction)),
    note && h("p.quiet", { dir: "auto" }, h("q", note)),
    meta(
      `No. ${correction.correction_id}`,
      author,
      time(made),
      undone
        ? [badge(undoer ? `undone by ${undoer}` : "undone"), time(undone)]
        : may("correct") && undoButton(correction),
    ),
  );
}

/** Each side under the title that it had then. */
function decision(correction) {
  const { kind, moved_articles: moved, other_articles: others } = correction;
  const [noun, address] = correction.event_id ? ["event", eventAddress] : ["story", storyAddress];
  const side = (prefix) => (articles) => {
    const id = correction[`${prefix}${noun}_id`];
    const size = articles ? `, ${count(articles, "article")}` : "";
    const title = correction[`${prefix}title`] ?? `${noun} ${id}`;
    return [h("a", { href: address(id), "data-item": true }, title), h("small", ` (#${id}${size})`)];
  };
  const [subject, other] = [side(""), side("other_")];
  const verb = (text) => h("strong", `${text} `);
  if (kind === "split") return [verb("Split"), subject(moved), " from ", other(others)];
  if (kind === "merge") return [verb("Merged"), other(moved), " into ", subject(others)];
  if (kind === "merge_stories") return [verb("Merged the story"), other(moved), " into ", subject(others)];
  const what = noun === "story" ? count(moved, "article") : count(correction.moved_mentions?.length ?? 0, "mention");
  return [verb("Moved"), what, " from ", other(), " to ", subject()];
}
