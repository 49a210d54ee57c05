import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { clockText, count, dayText, hasClock, number, period, time } from "../lib/format.js";
import { go, rewrite } from "../lib/router.js";
import { may } from "../lib/session.js";
import { actionButton, badge, copyButton, facts, gradually, heading, meta, section } from "../parts/controls.js";
import { merge } from "../parts/correcting.js";
import { chooseStoryMerge, moveArticles } from "../parts/correcting-stories.js";
import * as rows from "../parts/rows.js";
import { selection } from "../parts/selection.js";
import { empty } from "../parts/states.js";
import { watchButton } from "../parts/watching.js";

const EVENTS_AT_A_TIME = 60;
const SIDE_ITEMS = 12;

export default async function storyView({ id, signal }) {
  const story = await get(`stories/${id}`, {}, signal);
  if (String(story.story_id) !== id) rewrite(rows.storyAddress(story.story_id));

  const title = rows.storyTitle(story);
  const [central] = story.timeline.toSorted((a, b) => b.story_articles - a.story_articles);
  return [
    heading({
      kicker: h("b", "Story"),
      title,
      below: meta(rows.reach(story), period(story.first_seen, story.last_seen)),
      actions: [
        central && watchButton("Watch", { event_id: central.event_id, name: title.slice(0, 200) }),
        may("correct") && h("button", { onclick: () => chooseStoryMerge(story) }, "Merge with…"),
        copyButton(),
      ],
    }),
    facts(rows.card(story)),
    h(
      ".columns",
      timeline(story.timeline),
      h(
        "aside",
        section("Articles", articleList(story)),
        story.outlets.length > 0 &&
          section("Outlets, first to last", gradually(h("ol.ledger"), story.outlets, outletRow, SIDE_ITEMS)),
      ),
    ),
  ];
}

function timeline(events) {
  if (!events.length) return section("Timeline", empty("No events", "None was found in this story’s articles."));
  const { box, bar } = selection(selectedEvents);
  const list = (name, listed) => {
    const entry = (event, place) => {
      const startsDay = place === 0 || event.day !== listed[place - 1].day;
      const title = rows.eventTitle(event);
      const told = meta(event.major && events.length > 1 && badge("main event"), rows.reach(event), firstReport(event));
      return h(
        "li",
        startsDay && h("h3.day", dayText(event.day, "day")),
        h(
          ".moment",
          { class: event.major && "major" },
          h("div", rows.headline(rows.eventAddress(event.event_id), title), told),
          box(event, title),
        ),
      );
    };
    return gradually(h("ol.timeline"), listed, entry, EVENTS_AT_A_TIME, name);
  };
  const background = events.filter((event) => event.background);
  return h(
    "div",
    section("Timeline", list("timeline", events.filter((event) => !event.background))),
    background.length > 0 && section("Background", list("background", background)),
    events.length > 1 && h("p.tip", "Tick two events to see why they are apart, or to merge them."),
    bar,
  );
}

function firstReport({ first_outlet: outlet, first_seen: seen, day, sources }) {
  const sameDay = seen && dayText(seen) === dayText(day, "day");
  const when = sameDay ? clockText(seen) : time(seen);
  // Bare dates cannot tell which of several outlets was first.
  if (!outlet || (sources > 1 && !(seen && hasClock(seen)))) return when;
  return h("span", sources > 1 ? `first in ${outlet}` : outlet, when && [", ", when]);
}

function selectedEvents(events) {
  const told = h("span", count(events.length, "event"));
  if (events.length !== 2) return [told, h("small", "Select two to compare or merge.")];
  return [
    told,
    actionButton("Why apart?", () => compare(events)),
    may("correct") && h("button.primary", { onclick: () => merge(...events) }, "Merge"),
  ];
}

async function compare(events) {
  const found = await Promise.all(events.map((event) => get(`events/${event.event_id}`, { mentions: 1 })));
  go(rows.whyAddress(...found.map((event) => event.mention_list[0].mention_id)));
}

function articleList(story) {
  const { box, bar } = selection((chosen) => [
    h("span", count(chosen.length, "article")),
    h("button.primary", { onclick: () => moveArticles(chosen, story.story_id) }, "Move to…"),
  ]);
  const articleRow = (article) => {
    const title = rows.articleTitle(article);
    const told = h(
      "div",
      rows.headline(rows.articleAddress(article.article_id), title, article.lang),
      rows.byline(article),
    );
    return h("li.row.compact.tickable", told, may("correct") && box(article, title));
  };
  return [gradually(h("ol"), story.article_list, articleRow, SIDE_ITEMS), bar];
}

function outletRow({ outlet, first_report: first, published_precision: precision, articles }) {
  const name = h("span", outlet, articles > 1 && h("small", ` ×${number(articles)}`));
  return h("li", name, h("small", time(first, precision)));
}
