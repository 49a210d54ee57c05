import { get, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, time } from "../lib/format.js";
import { keptFresh } from "../lib/live.js";
import { go, link, refresh } from "../lib/router.js";
import { may, session } from "../lib/session.js";
import { badge, copyButton, heading, meta, section } from "../parts/controls.js";
import { openDialog } from "../parts/dialog.js";
import { eventAddress, headline, storyAddress } from "../parts/rows.js";
import { empty } from "../parts/states.js";
import { watchButton } from "../parts/watching.js";

const DELIVERY = {
  waiting: ["webhook waiting", "warn"],
  failed: ["webhook failed", "bad"],
  delivered: ["sent", "good"],
};
const PAGE = 100;
const MOST_PER_REQUEST = 1000;

export default function alertsView({ query, signal }) {
  const limit = Math.max(PAGE, Number.parseInt(query.limit) || 0);
  const showMore = () => go(link("/alerts", { ...query, limit: limit + PAGE }), { stay: true });
  async function load() {
    const watches = await get("watches", {}, signal);
    const chosen = watches.find((watch) => String(watch.watch_id) === query.watch);
    return { watches, chosen, alerts: await latestAlerts(chosen?.watch_id, limit + 1, signal) };
  }
  return keptFresh(signal, load, ({ watches, chosen, alerts }) => {
    const more = alerts.length > limit && h("button.more", { onclick: showMore }, "Show more");
    return overview(watches, chosen, alerts.slice(0, limit), more);
  });
}

async function latestAlerts(watch, wanted, signal) {
  const alerts = [];
  while (alerts.length < wanted) {
    const limit = Math.min(wanted - alerts.length, MOST_PER_REQUEST);
    const page = await get("alerts", { watch, limit, before: alerts.at(-1)?.alert_id }, signal);
    alerts.push(...page);
    if (page.length < limit) break;
  }
  return alerts;
}

function overview(watches, chosen, alerts, more) {
  const top = heading({
    title: "Alerts",
    below: h("p.quiet", "A story alerts once, and again only when something new happens in it."),
    actions: [chosen && h("a.button", { href: link("/alerts") }, "All watches"), watchButton("New watch")],
  });
  if (!watches.length) {
    const how = may("correct")
      ? "Choose “Watch” on any search, story or event."
      : "Your token can read alerts, but not save a watch.";
    return [
      top,
      empty("Nothing is watched yet", how, "Alerts appear here, in an Atom feed and, if you wish, at a webhook."),
    ];
  }
  const none = empty("No alerts yet", "The first comes when a matching story arrives.");
  return [
    top,
    h(
      ".columns",
      section(chosen ? chosen.name : "Latest", alerts.length ? h("ol", alerts.map(alertRow)) : none, more),
      h("aside", section("Watches", h("ol", watches.map(watchRow)))),
    ),
  ];
}

function alertRow(alert) {
  const isStory = alert.kind === "story";
  const delivery = DELIVERY[alert.delivery] && badge(...DELIVERY[alert.delivery]);
  return h(
    "li.row.compact",
    headline(isStory ? storyAddress(alert.story_id) : eventAddress(alert.event_id), alert.title ?? "Untitled"),
    meta(h("strong", isStory ? "New story" : "New event"), alert.outlet, time(alert.raised), alert.watch, delivery),
  );
}

function watchRow(watch) {
  const { words, participant, place, source, lang, event_id: event, min_sources: least } = watch;
  const subject = event
    ? h("a", { href: eventAddress(event) }, "The event")
    : h("a", { href: link("/search", { q: words, participant, place, source, lang }) }, "The search");
  return h(
    "li.row.compact",
    h("p", h("strong", watch.name)),
    meta(
      h("a", { href: link("/alerts", { watch: watch.watch_id }) }, count(watch.alerts, "alert")),
      least > 1 && `from ${least} sources`,
      watch.webhook && `posts to ${watch.webhook}`,
    ),
    watch.undelivered > 0 &&
      watch.last_error &&
      h("small.bad", `${watch.undelivered} not delivered: ${watch.last_error}`),
    meta(
      subject,
      h("button.link", { onclick: () => showFeed(watch) }, "Atom feed"),
      may("correct") && h("button.link", { onclick: () => stopWatching(watch) }, "Remove"),
    ),
  );
}

/** A feed's address holds a token and is handed to other software, so it never gets one that can change anything. */
function showFeed(watch) {
  const safe = !may("correct");
  const address = new URL(`.${watch.feed}?token=${safe ? encodeURIComponent(session.token) : "TOKEN"}`, location.href)
    .href;
  const advice = [
    "In place of TOKEN, put one that can only read: ",
    h("code", "corefeed tokens add reader --scope read"),
  ];
  openDialog("Follow in a feed reader", [
    h("input.code", { value: address, readonly: true, "aria-label": "The feed’s address" }),
    h("p.quiet", safe ? "This address holds your token. Keep it to yourself." : advice),
    h(
      ".actions",
      copyButton("Copy the address", () => address),
    ),
  ]);
}

function stopWatching(watch) {
  openDialog("Remove this watch?", h("p", `“${watch.name}” raises no more alerts.`), {
    confirm: "Remove",
    async action() {
      await remove(`watches/${watch.watch_id}`);
      await refresh();
    },
  });
}
