import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { followChanges } from "../lib/live.js";
import { link } from "../lib/router.js";
import { periodOf, periodSteps, periodTabs } from "../parts/calendar.js";
import { sparkline } from "../parts/charts.js";
import { heading, meta, section } from "../parts/controls.js";
import { eventRow, headline, storyAddress, storyRow, storyTitle, withMatches } from "../parts/rows.js";
import { empty } from "../parts/states.js";

const STORIES = 30;
const SIDE_ITEMS = 6;
const READING_SCROLL = 200;

export default async function newsView({ query, signal }) {
  const period = await periodOf(query, signal);
  const load = () =>
    Promise.all([
      get("stories", { ...period.filters, limit: STORIES }, signal),
      !period.first && get("trending", { limit: SIDE_ITEMS }, signal),
      get("events", { ...period.filters, limit: SIDE_ITEMS }, signal),
    ]);
  let shown = await load();
  const body = h("div", front(shown, period));
  const state = h("span.live", "Connecting");
  const offer = h("button.primary.fresh", { hidden: true }, "Show the latest news");

  function show(news) {
    shown = news;
    offer.hidden = true;
    fill(body, front(news, period));
  }

  followChanges(signal, {
    async changed() {
      const news = await load();
      if (JSON.stringify(news) === JSON.stringify(shown)) return;
      // The list never moves under a reader who is somewhere in it.
      const reading = scrollY > READING_SCROLL || body.matches(":focus-within") || body.querySelector("a:hover");
      if (!reading) return show(news);
      offer.hidden = false;
      offer.onclick = () => (show(news), scrollTo(0, 0));
    },
    connected(yes) {
      state.textContent = yes ? "Live" : "Offline, retrying";
      state.className = `live ${yes ? "good" : "bad"}`;
    },
  });

  const below = period.first && periodSteps(period);
  return [heading({ title: "The news", below, actions: [state, periodTabs(period)] }), offer, body];
}

function front([stories, trending, events], period) {
  if (!stories.length && !events.length) {
    return period.first ? empty(`Nothing was reported that ${period.kind}`) : nothingYet(period.kind === "all");
  }
  return h(
    ".columns",
    section("Top stories", h("ol.stories", stories.map(topStoryRow))),
    h(
      "aside.beside-news",
      trending &&
        section(
          "Trending",
          trending.length ? h("ol.trends", trending.map(trendRow)) : h("p.quiet", "No story is gaining sources."),
        ),
      events.length > 0 &&
        section(
          "Most reported events",
          h(
            "ol",
            events.map((event) => eventRow(event)),
          ),
        ),
    ),
  );
}

/** A story that reaches beyond the period shows what the period adds to it, in place of its old opening. */
function topStoryRow(story) {
  return story.total_articles > story.articles
    ? withMatches(storyRow({ ...story, summary: null }), story)
    : storyRow(story);
}

function trendRow(story) {
  const gain = h("strong.gain", `+${count(story.new_sources, "source")}`);
  return h(
    "li.row.compact.trend",
    h("div", headline(storyAddress(story.story_id), storyTitle(story)), meta([gain], "in 24 hours")),
    sparkline(story.activity),
  );
}

function nothingYet(all) {
  return empty(
    "No stories yet",
    "A story appears here as soon as two articles report the same event. Follow a feed, or index some files:",
    h("pre", "corefeed feeds add https://…/rss\ncorefeed ingest articles.jsonl"),
    h(
      ".actions",
      h("a.button.primary", { href: link("/health") }, "Feeds and health"),
      !all && h("a.button", { href: link("/", { period: "all" }) }, "Look further back"),
    ),
  );
}
