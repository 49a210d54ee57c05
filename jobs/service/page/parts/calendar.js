// The period of the front page, and the way from one day or week to the next. Days are `2026-03-02`.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { DAY, dayText, hasClock, period, timeZone } from "../lib/format.js";
import { link } from "../lib/router.js";
import { tabs } from "./controls.js";

const LENGTHS = { day: 1, week: 7 };
const TABS = { "": "48 hours", day: "Day", week: "Week", all: "All time" };

/** `{kind, filters}`, and for a day or a week its `first` and `last` day. Without a date it is the index's latest. */
export async function periodOf(query, signal) {
  const kind = Object.hasOwn(TABS, query.period) ? query.period : "";
  if (!LENGTHS[kind]) return { kind, filters: { all: kind === "all" } };
  const day = isDay(query.date) ? query.date : dayOf((await get("status", {}, signal)).latest ?? Date.now());
  const first = kind === "week" ? shifted(day, -((new Date(day).getUTCDay() + 6) % 7)) : day;
  const last = shifted(first, LENGTHS[kind] - 1);
  return { kind, day, first, last, filters: { since: first, until: last, timezone: timeZone } };
}

export function periodTabs({ kind, day }) {
  const tab = ([own, label]) => [label, link("/", { period: own, date: LENGTHS[own] && day }), own === kind];
  return tabs("Period", Object.entries(TABS).map(tab));
}

export function periodSteps({ kind, first, last }) {
  const step = (direction, label) =>
    h("a.button.small", { href: link("/", { period: kind, date: shifted(first, direction * LENGTHS[kind]) }) }, label);
  const days = kind === "day" ? dayText(first, "day") : period(first, last);
  return h("nav.actions.steps", { "aria-label": "Step" }, step(-1, "← Earlier"), h("strong", days), step(1, "Later →"));
}

const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));

const shifted = (day, days) => new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);

function dayOf(moment) {
  const time = new Date(moment);
  return new Date(time - (hasClock(moment) ? time.getTimezoneOffset() * 60_000 : 0)).toISOString().slice(0, 10);
}
