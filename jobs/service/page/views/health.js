import { get, post, remove } from "../lib/api.js";
import { h, outsideLink } from "../lib/dom.js";
import { bytes, capitalised, count, duration, number, period, time } from "../lib/format.js";
import { keptFresh } from "../lib/live.js";
import { link, refresh } from "../lib/router.js";
import { may } from "../lib/session.js";
import { actionButton, badge, facts, field, heading, section } from "../parts/controls.js";
import { openDialog } from "../parts/dialog.js";
import { empty, toast } from "../parts/states.js";
import { table } from "../parts/table.js";

const TONES = { ok: "good", done: "good", quiet: "warn", interrupted: "warn", failing: "bad", failed: "bad" };
const WORST_FIRST = ["failing", "quiet", "new", "ok"];

export default async function healthView({ signal }) {
  const load = () => Promise.all(["status", "feeds", "runs"].map((path) => get(path, {}, signal)));
  const actions = may("admin") && [
    h("button", { onclick: addFeed }, "Add a feed"),
    actionButton("Recluster now", recluster),
  ];
  return [heading({ title: "Health", actions }), await keptFresh(signal, load, report)];
}

function report([status, feeds, runs]) {
  return [
    verdict(status, feeds),
    h(
      "dl.tiles",
      ["articles", "mentions", "events", "outlets"].map((name) => tile(name, status[name])),
    ),
    h(
      ".columns",
      h("div", section("Feeds", feedTable(feeds)), section("Recent jobs", runTable(runs))),
      h("aside", section("The index", indexFacts(status))),
    ),
  ];
}

function verdict(status, feeds) {
  const failing = feeds.filter((feed) => feed.health === "failing").length;
  const troubles = [
    status.indexing_problem && `Indexing is held up: ${status.indexing_problem}.`,
    failing && `${count(failing, "feed is", "feeds are")} failing.`,
  ].filter(Boolean);
  if (troubles.length) return h("p.problem", troubles.join(" "));
  const waiting = status.inbox_waiting;
  if (!waiting) return h("p.notice.good", "Up to date: no articles are waiting.");
  const lag = duration(status.inbox_lag_seconds * 1000);
  return h("p.notice", `Indexing: ${count(waiting, "article")} waiting, the oldest for ${lag}.`);
}

const tile = (name, value) => h(".card", h("dt", capitalised(name)), h("dd", number(value)));

function indexFacts(status) {
  const rejects = link("/sql", { q: "FROM rejects ORDER BY rejected DESC LIMIT 100" });
  return facts([
    ["Covers", period(status.earliest, status.latest)],
    ["Last article", time(status.last_ingested)],
    ["Last recluster", time(status.last_recluster) ?? "Never"],
    ["Next recluster", time(status.next_recluster) ?? "Not scheduled"],
    ["Next snapshot", time(status.next_snapshot)],
    ["Copies", number(status.copies)],
    ["Rejected", status.rejects ? h("a", { href: rejects }, count(status.rejects, "record")) : "None"],
    ["Model", status.model],
    ["On disk", bytes(status.bytes)],
  ]);
}

function feedTable(feeds) {
  if (!feeds.length)
    return empty("No feeds yet", "Add an RSS, Atom or JSON feed, and its articles are indexed as they appear.");
  const name = (feed) => [
    h("strong", feed.title ?? feed.source),
    h("small.line", outsideLink(feed.url, feed.url)),
    (feed.error ?? feed.page_error) && h("small.line.bad", feed.error ?? feed.page_error),
  ];
  const columns = [
    { name: "Feed", cell: name },
    { name: "Health", cell: (feed) => badge(feed.health, TONES[feed.health]) },
    { name: "Articles", cell: (feed) => number(feed.articles), numeric: true },
    { name: "Last article", cell: (feed) => time(feed.last_article) },
    { name: "Next poll", cell: (feed) => time(feed.next_poll) },
    may("admin") && { name: "", cell: (feed) => h("button.link", { onclick: () => removeFeed(feed) }, "Remove") },
  ];
  const rank = (feed) => WORST_FIRST.indexOf(feed.health);
  return table(
    "Feeds",
    columns.filter(Boolean),
    feeds.toSorted((a, b) => rank(a) - rank(b)),
  );
}

function runTable(runs) {
  if (!runs.length) return empty("No jobs yet", "Each ingest, recluster, backup and export is listed here.");
  const columns = [
    { name: "Job", cell: (run) => capitalised(run.job) },
    { name: "Outcome", cell: (run) => badge(run.outcome, TONES[run.outcome]) },
    { name: "Started", cell: (run) => time(run.started) },
    { name: "Took", cell: (run) => run.ended && duration(new Date(run.ended) - new Date(run.started)), numeric: true },
    { name: "Result", cell: (run) => h("span", run.error ?? countsText(run.counts)) },
  ];
  return table("Recent jobs", columns, runs);
}

function countsText(counts) {
  const entries = Object.entries(counts ?? {});
  const told = entries.filter(([name, value]) => value && typeof value === "number" && name !== "seconds");
  return told.map(([name, value]) => `${name.replaceAll("_", " ")} ${number(value)}`).join(", ");
}

async function recluster() {
  toast("Reclustering. You can keep reading meanwhile.");
  const counts = await post("recluster");
  await refresh();
  toast(`Reclustered: ${countsText(counts) || "nothing needed to change"}.`);
}

function addFeed() {
  const fields = [
    field("Address", h("input", { name: "url", type: "url", required: true, placeholder: "https://…" })),
    field("Outlet", h("input", { name: "source" }), "Optional. By default, the domain of each article."),
  ];
  openDialog("Add a feed", fields, {
    confirm: "Add",
    async action({ url, source }) {
      await post("feeds", { url, source: source.trim() || null });
      await refresh();
    },
  });
}

function removeFeed(feed) {
  openDialog("Stop following this feed?", h("p", `The articles of ${feed.title ?? feed.url} stay in the index.`), {
    confirm: "Remove",
    async action() {
      await remove(`feeds/${feed.feed_id}`);
      await refresh();
    },
  });
}
