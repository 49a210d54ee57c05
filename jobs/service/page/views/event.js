import { get } from "../lib/api.js";
import { h, outsideLink } from "../lib/dom.js";
import { DAY, count, duration, hasClock, number, period, time } from "../lib/format.js";
import { go, link, rewrite } from "../lib/router.js";
import { may } from "../lib/session.js";
import { coverageChart } from "../parts/charts.js";
import { badge, copyButton, disclosure, facts, gradually, heading, meta, section } from "../parts/controls.js";
import { chooseMerge, chooseMove, correctionRow, split } from "../parts/correcting.js";
import { linkGraph } from "../parts/link-graph.js";
import * as rows from "../parts/rows.js";
import { selection } from "../parts/selection.js";
import { quote } from "../parts/text.js";
import { watchButton } from "../parts/watching.js";

const FIRST_MENTIONS = 200;
const MOST_MENTIONS = 2000;
const MENTIONS_PER_ARTICLE = 2;
const SIDE_ITEMS = 10;

export default async function eventView({ id, query, signal }) {
  const limit = query.mentions === "all" ? MOST_MENTIONS : FIRST_MENTIONS;
  const [event, coverage, graph, history, corrections] = await Promise.all([
    get(`events/${id}`, { mentions: limit }, signal),
    ...["coverage", "graph", "history"].map((part) => get(`events/${id}/${part}`, {}, signal)),
    get("corrections", { event: id }, signal),
  ]);
  const address = (more) => link(`/event/${event.event_id}`, { ...query, ...more });
  if (String(event.event_id) !== id) rewrite(address());

  const title = rows.eventTitle(event);
  const story =
    event.story_id && h("a", { href: rows.storyAddress(event.story_id) }, event.story_title ?? "See the whole story");
  const figures = [
    coverage.over_time.length > 1 && section("Coverage over time", coverageChart(coverage.over_time)),
    graph.nodes.length > 1 && section("Link graph", linkGraph(graph)),
  ];
  const showAll = () => go(address({ mentions: "all" }), { stay: true });
  const unlisted = event.mentions - event.mention_list.length;
  return [
    heading({
      kicker: [h("b", "Event"), story && ["in the story ", story]],
      title,
      below: meta(rows.reach(event), count(event.mentions, "mention"), period(event.first_seen, event.last_seen)),
      actions: [
        watchButton("Watch", { event_id: event.event_id, name: title.slice(0, 200) }),
        may("correct") && h("button", { onclick: () => chooseMerge(event) }, "Merge with…"),
        copyButton(),
      ],
    }),
    h(
      ".columns.dossier",
      h("aside.key-facts", section("At a glance", keyFacts(event, coverage))),
      h(
        ".dossier-body",
        figures.some(Boolean) && h(".halves.figures", figures),
        section(
          "Mentions",
          mentionList(event, Number(query.mention)),
          unlisted > 0 &&
            limit < MOST_MENTIONS &&
            h("button.more", { onclick: showAll }, `Show more (${number(unlisted)} left)`),
          unlisted > 0 &&
            limit === MOST_MENTIONS &&
            h("p.notice", `${count(unlisted, "later mention")} can be read in SQL.`),
        ),
      ),
      h(
        "aside",
        outlets(coverage, event),
        event.story_list.length > 1 && section("In these stories", h("ol", event.story_list.map(storyRow))),
        corrections.length > 0 && section("Corrections", h("ol", corrections.map(correctionRow))),
        changes(history),
      ),
    ),
  ];
}

function keyFacts(event, { reported }) {
  // The first report may name no outlet, and is then not in `reported`.
  const isFirst = (report) => report.first_article_id === event.first_article_id;
  const opening = reported.find(isFirst) ?? { first_article_id: event.first_article_id };
  const isTied = (report) => report.first_report && report.first_report === opening.first_report && report.independent;
  const first = [opening, ...reported.filter((report) => !isFirst(report) && isTied(report))];
  const firstLink = (report) => h("a", { href: rows.articleAddress(report.first_article_id) }, rows.outletName(report));
  const tied = first.length > 1 && h("small.line", `tied with ${count(first.length - 1, "other outlet")}`);
  return facts([
    ...rows.card(event),
    [
      "First report",
      [firstLink(first[0]), h("small.line", time(first[0].first_report, first[0].published_precision)), tied],
    ],
    ["Number", `#${event.event_id}`],
  ]);
}

function mentionList(event, revealed) {
  const mentions = event.mention_list;
  const { box, bar } = selection((chosen) => selectedMentions(chosen, event));
  const mentionRow = (mention) => {
    const other = mentions[mention === mentions[0] ? 1 : 0];
    const why = other && {
      href: rows.whyAddress(other.mention_id, mention.mention_id),
      title: "Why this mention is in this event",
    };
    return h(
      "li.mention",
      { "data-reveal": mention.mention_id === revealed },
      (other || may("correct")) && box(mention, `“${mention.phrase}” in ${rows.outletName(mention)}`),
      h(
        "a.context",
        { href: rows.articleAddress(mention.article_id, mention.mention_id), "data-item": true },
        quote(mention),
      ),
      why && h("a.why", why, "Why?"),
    );
  };
  const report = (own) => {
    const [first] = own;
    const headline = !own.some((mention) => mention.field === "title") && first.title;
    return h(
      "li.report",
      rows.byline(first, headline, outsideLink(first.url, "Original")),
      own.length > MENTIONS_PER_ARTICLE + 1 && !own.some((mention) => mention.mention_id === revealed)
        ? [
            h("ul", own.slice(0, MENTIONS_PER_ARTICLE).map(mentionRow)),
            disclosure(
              "details.rest",
              first.article_id,
              h("summary", `${number(own.length - MENTIONS_PER_ARTICLE)} more in this article`),
              h("ul", own.slice(MENTIONS_PER_ARTICLE).map(mentionRow)),
            ),
          ]
        : h("ul", own.map(mentionRow)),
    );
  };
  return [
    h("ol", [...Map.groupBy(mentions, (mention) => mention.article_id).values()].map(report)),
    mentions.length > 1 && h("p.tip", "Tick mentions to compare them, move them or split them out."),
    bar,
  ];
}

function selectedMentions(chosen, event) {
  const whole = chosen.length === event.mentions;
  return [
    h("span", count(chosen.length, "mention")),
    chosen.length === 2 &&
      h("a.button", { href: rows.whyAddress(chosen[0].mention_id, chosen[1].mention_id) }, "Why joined?"),
    may("correct") && h("button", { onclick: () => chooseMove(event, chosen) }, "Move to…"),
    may("correct") && !whole && h("button.primary", { onclick: () => split(chosen) }, "Split out"),
  ];
}

function storyRow(story) {
  const title = rows.headline(rows.storyAddress(story.story_id), rows.storyTitle(story));
  return h("li.row.compact", title, meta(`mentioned in ${count(story.articles, "article")}`));
}

function outlets({ reported, silent }, event) {
  const reportRow = (report) =>
    h(
      "li",
      h(
        "span",
        h("a", { href: rows.articleAddress(report.first_article_id) }, rows.outletName(report)),
        " ",
        !report.independent && badge("copy"),
      ),
      h("small", delay(report, event, reported[0])),
    );
  const silentRow = ({ outlet }) => h("li", badge(outlet));
  return [
    reported.length > 0 && section("Reported by", gradually(h("ol.ledger"), reported, reportRow, SIDE_ITEMS)),
    silent.length > 0 &&
      section(
        "Not reported by",
        gradually(h("ul.chips"), silent, silentRow, 2 * SIDE_ITEMS),
        h("p.tip", "They published as it broke, and this index holds no sign of it from them."),
      ),
  ];
}

function delay(report, event, first) {
  if (!report.first_report) return "undated";
  if (report.first_article_id === event.first_article_id) return time(report.first_report, report.published_precision);
  const gap = report.delay_seconds * 1000;
  if ([report, first].every((one) => hasClock(one.first_report, one.published_precision))) {
    return gap ? `${duration(gap)} later` : "at the same time";
  }
  return gap < DAY ? "the same day" : `${count(Math.floor(gap / DAY), "day")} later`;
}

function changes(history) {
  const causes = { ingest: "as articles arrived", recluster: "by reclustering", reindex: "by a new model" };
  const told = ({ kind, event_id: id, other_event_id: otherId }) => {
    const other = (eventId) => h("a", { href: rows.eventAddress(eventId) }, `#${eventId}`);
    if (kind === "merged") return `#${id} merged into #${otherId}`;
    if (kind === "split") return [other(otherId), " split from ", other(id)];
    return `#${id} ${kind}`;
  };
  const row = (change) =>
    h(
      "li",
      h("span", told(change), h("small.line", causes[change.cause] ?? "by a person")),
      h("small", time(change.changed)),
    );
  return history.length > 0 && section("History", gradually(h("ol.ledger"), history, row, SIDE_ITEMS / 2));
}
