// Stories, events and articles as they appear in lists.

import { h, joined } from "../lib/dom.js";
import { count, dayText, number, period, time } from "../lib/format.js";
import { link } from "../lib/router.js";
import { badge, meta } from "./controls.js";

export const storyTitle = (story) => story.title || `Story ${story.story_id}`;
export const eventTitle = (event) => event.title || `Event ${event.event_id}`;
export const articleTitle = (article) => article.title || "Untitled article";
export const outletName = (report) => report.outlet ?? report.source ?? "Unknown outlet";

export const storyAddress = (id) => link(`/story/${id}`);
export const eventAddress = (id, mention) => link(`/event/${id}`, { mention });
export const articleAddress = (id, mention) => link(`/article/${id}`, { mention });
export const whyAddress = (a, b) => link("/why", { a, b });

export function headline(href, title, lang) {
  return h("h3.headline", { dir: "auto", lang }, h("a", { href, "data-item": true }, title));
}

/** The counts that head the facts of a story or an event. */
export function reach({ sources, articles, total_articles: total }) {
  const counted =
    total > articles ? `${number(articles)} of its ${count(total, "article")}` : count(articles, "article");
  return [sources > 0 && h("strong", count(sources, "source")), counted];
}

/** An event or a story in a dialog. */
export function summary(title, id, row) {
  return h("div", h("strong", title), meta(`#${id}`, reach(row), period(row.first_seen, row.last_seen)));
}

/** Adds the articles for which a list found this event or story to its row. */
export function withMatches(row, { matches, matching_articles: articles }) {
  const line = (article) =>
    h("li", h("a", { href: articleAddress(article.article_id), dir: "auto" }, articleTitle(article)), byline(article));
  const unlisted = matches - articles.length;
  row.append(h("ul.matches", articles.map(line), unlisted > 0 && h("li.meta", count(unlisted, "more article"))));
  return row;
}

export function storyRow(story) {
  const unnamed = story.sources - story.outlets?.length;
  return h(
    "li.row",
    headline(storyAddress(story.story_id), storyTitle(story)),
    story.summary && h("p.summary", { dir: "auto" }, story.summary),
    meta(reach(story), period(story.first_seen, story.last_seen)),
    story.outlets?.length > 0 &&
      h(
        "p.chips",
        story.outlets.map((outlet) => badge(outlet)),
        unnamed > 0 && badge(`+${number(unnamed)} more`),
      ),
  );
}

export function eventRow(event, ...more) {
  return h(
    "li.row.compact",
    headline(eventAddress(event.event_id), eventTitle(event)),
    meta(reach(event), period(event.first_seen, event.last_seen), more),
  );
}

/** Who published an article, and when. */
export function byline(article, ...more) {
  const copy = article.duplicate_of && badge("copy", "plain", "Repeats another article, and counts as no new source");
  return meta(h("strong", outletName(article)), time(article.published, article.published_precision), copy, more);
}

/** Who, where and when of an event or a story, as rows for `facts`. */
export function card({ participants, places, region, country, happened }) {
  const around = [region, country].filter((name) => name && !places.includes(name)).join(", ");
  return [
    ["Who", participants.length > 0 && searchLinks("participant", participants)],
    ["Where", places.length > 0 && [searchLinks("place", places), around && h("small.line", around)]],
    ["When", happened && dayText(happened, "day")],
  ];
}

/** Participants or places, each leading to its other events. */
function searchLinks(filter, names) {
  const search = (name) => h("a", { href: link("/search", { [filter]: name }) }, name);
  return joined(names.map(search), ", ");
}
