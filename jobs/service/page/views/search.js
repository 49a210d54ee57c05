import { get } from "../lib/api.js";
import { h, present } from "../lib/dom.js";
import { timeZone } from "../lib/format.js";
import { go, link } from "../lib/router.js";
import { choice, copyButton, field, heading, section } from "../parts/controls.js";
import { withOutletSuggestions } from "../parts/finding.js";
import { eventRow, storyRow, withMatches } from "../parts/rows.js";
import { empty, problem } from "../parts/states.js";
import { watchButton } from "../parts/watching.js";

const FILTERS = {
  participant: ["Participant"],
  place: ["Place"],
  source: ["Outlet", { autocomplete: "off" }],
  lang: ["Language", { placeholder: "en, nl, …" }],
  since: ["From", { type: "date" }],
  until: ["Until", { type: "date" }],
};
const PAGE = 20;
const MOST = 500;

export default async function searchView({ query, signal }) {
  const given = ["q", "meaning", ...Object.keys(FILTERS)].filter((name) => query[name]);
  const search = Object.fromEntries(given.map((name) => [name, query[name]]));
  const asked = given.some((name) => name !== "meaning");
  const { q: words, participant, place, source, lang } = search;
  const subject = present([words, participant, place, source]).join(", ");
  const watchable = !search.meaning && (words || participant || place);
  const actions = asked && [
    watchable && watchButton("Watch this search", { words, participant, place, source, lang }),
    copyButton(),
  ];
  return [
    heading({ kicker: subject && h("b", "Search"), title: subject || "Search", actions }),
    searchForm(search),
    asked
      ? await results(search, Math.min(Number(query.limit) || PAGE, MOST), signal)
      : advice("What are you looking for?"),
  ];
}

function searchForm(search) {
  const onsubmit = (submission) => {
    submission.preventDefault();
    go(link("/search", Object.fromEntries(new FormData(submission.target))));
  };
  const filter = ([name, [label, more]]) => {
    const input = h("input", { name, value: search[name], maxlength: 300, ...more });
    return field(label, name === "source" ? withOutletSuggestions(input) : input);
  };
  const mode = choice("meaning", { "": "By words", true: "By meaning" }, search.meaning);
  mode.ariaLabel = "How to search";
  return h(
    "form.finder.card.stack",
    { onsubmit },
    h(
      ".finder-row",
      h("input", { name: "q", type: "search", value: search.q, maxlength: 300, "aria-label": "Words" }),
      mode,
      h("button.primary", "Search"),
    ),
    h(
      "details",
      { open: Object.keys(FILTERS).some((name) => search[name]) },
      h("summary", "Filters"),
      h(".fields", Object.entries(FILTERS).map(filter)),
    ),
  );
}

async function results(search, limit, signal) {
  let stories, events;
  try {
    const wanted = { ...search, timezone: timeZone, all: true, limit };
    [stories, events] = await Promise.all([get("stories", wanted, signal), get("events", wanted, signal)]);
  } catch (error) {
    if (![400, 422].includes(error.status)) throw error;
    return problem(error);
  }
  if (!stories.length && !events.length) {
    const byMeaning = h(
      "a.button.primary",
      { href: link("/search", { ...search, meaning: true }) },
      "Search by meaning",
    );
    return advice("Nothing matches", search.q && !search.meaning && byMeaning);
  }
  const list = (rows, draw, none) =>
    rows.length
      ? h(
          "ol",
          rows.map((row) => withMatches(draw(row), row)),
        )
      : h("p.quiet", none);
  const mayBeMore = limit < MOST && Math.max(stories.length, events.length) === limit;
  return [
    h(
      ".halves.results",
      section("Stories", list(stories, storyRow, "No story matches.")),
      section("Events", list(events, eventRow, "No event matches.")),
    ),
    mayBeMore &&
      h(
        "button.more",
        { onclick: () => go(link("/search", { ...search, limit: limit + 2 * PAGE }), { stay: true }) },
        "Show more",
      ),
  ];
}

function advice(title, action) {
  const example = (text) => h("code", text);
  return empty(
    title,
    h("p", "Combine words as in ", example('"general strike" OR walkout'), " or ", example("fire -forest"), "."),
    "A search by meaning also finds reports in other words and other languages.",
    action,
  );
}
