// Numbers, times and names as a reader expects them.

import { h } from "./dom.js";

const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const LOCALE = navigator.language.startsWith("en") ? navigator.language.split("@")[0] : "en-GB";
const dates = (options) => new Intl.DateTimeFormat(LOCALE, options);
const DATE = { day: "numeric", month: "short", year: "numeric" };
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
// A date without a time is stored as midnight UTC. In another zone it would slip to the day before.
const BY_PRECISION = {
  year: dates({ year: "numeric", timeZone: "UTC" }),
  month: dates({ month: "long", year: "numeric", timeZone: "UTC" }),
  day: dates({ ...DATE, timeZone: "UTC" }),
};
const WITH_CLOCK = dates({ ...DATE, ...CLOCK });
const LOCAL_DAY = dates(DATE);
const numbers = new Intl.NumberFormat(LOCALE);
const languages = new Intl.DisplayNames(["en"], { type: "language" });

export const timeZone = WITH_CLOCK.resolvedOptions().timeZone;

export const number = (value) => numbers.format(value);

export const scoreText = (score) => score.toFixed(2);

export function count(value, noun, plural = `${noun}s`) {
  return `${number(value)} ${value === 1 ? noun : plural}`;
}

export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function language(code) {
  return /^[a-z]{2,3}$/.test(code ?? "") ? languages.of(code) : code;
}

export function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(value, 1)) / 3));
  return `${numbers.format(Number((value / 1000 ** power).toPrecision(3)))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(milliseconds) {
  if (milliseconds < 1000) return `${Math.round(milliseconds)} ms`;
  if (milliseconds < MINUTE) return `${Math.round(milliseconds / 1000)} s`;
  const minutes = Math.round(milliseconds / MINUTE);
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 600 && minutes % 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} h` : count(Math.round(milliseconds / DAY), "day");
}

/** Summaries of several articles carry no precision; there, midnight UTC to the second stands for a bare date. */
export function hasClock(moment, precision) {
  return precision ? !(precision in BY_PRECISION) : new Date(moment).getTime() % DAY !== 0;
}

export function dateText(moment, precision) {
  const format = hasClock(moment, precision) ? WITH_CLOCK : BY_PRECISION[precision ?? "day"];
  return format.format(new Date(moment));
}

/** The date alone, on the reader's own calendar if the moment has a time of day. */
export function shortDayText(moment) {
  return (hasClock(moment) ? LOCAL_DAY : BY_PRECISION.day).format(new Date(moment));
}

export function dayText(moment, precision) {
  if (!moment) return "Undated";
  if (precision === "month" || precision === "year") return dateText(moment, precision);
  const zone = hasClock(moment, precision) ? undefined : "UTC";
  return dates({ ...DATE, weekday: "long", month: "long", timeZone: zone }).format(new Date(moment));
}

export function clockText(moment, precision) {
  return moment && hasClock(moment, precision) ? dates(CLOCK).format(new Date(moment)) : "";
}

/** A `<time>`: "12 min ago" within a day of now, else the date. */
export function time(moment, precision) {
  if (!moment) return null;
  const age = Date.now() - new Date(moment);
  const exact = dateText(moment, precision);
  const near = hasClock(moment, precision) && Math.abs(age) < DAY;
  return h("time", { datetime: moment, title: near && exact }, near ? relative(age) : exact);
}

function relative(age) {
  if (Math.abs(age) < MINUTE) return age < 0 ? "in a moment" : "just now";
  const rounded = Math.abs(age) < HOUR ? Math.abs(age) : Math.round(Math.abs(age) / HOUR) * HOUR;
  return age < 0 ? `in ${duration(rounded)}` : `${duration(rounded)} ago`;
}

export function period(first, last) {
  if (!first) return null;
  if (first === last) return time(first);
  const [start, end] = [new Date(first), new Date(last)];
  if (!hasClock(first) || !hasClock(last)) return h("span", BY_PRECISION.day.formatRange(start, end));
  const exact = WITH_CLOCK.formatRange(start, end);
  if (Math.abs(Date.now() - end) < DAY) return h("span", { title: exact }, "updated ", time(last));
  const oneDay = start.toDateString() === end.toDateString();
  return oneDay ? h("span", exact) : h("span", { title: exact }, LOCAL_DAY.formatRange(start, end));
}
