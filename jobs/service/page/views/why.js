import { ApiError, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { capitalised, scoreText } from "../lib/format.js";
import { may } from "../lib/session.js";
import { actionButton, badge, copyButton, heading, section } from "../parts/controls.js";
import { correctionRow, merge, split } from "../parts/correcting.js";
import * as rows from "../parts/rows.js";
import { quote } from "../parts/text.js";

// In log-odds. Bars are drawn to at least this scale, so that slight evidence looks slight.
const STRONG_WEIGHT = 2;
const SLIGHT_WEIGHT = 0.05;
const RULES = {
  copy: "The same sentence in a copy",
  article: "One happening in one article",
  event: "Event model",
  graph: "Merged by the graph",
  user: "Made by a person",
  earlier: "An earlier release's model",
};

export default async function whyView({ query, signal }) {
  if (!query.a || !query.b) throw new ApiError(400, "This address must name two mentions.");
  const why = await get("why", { a: query.a, b: query.b }, signal);
  const { a, b, joined, corrections } = why;
  const mergeBoth = async () =>
    merge(...(await Promise.all([a, b].map((one) => get(`events/${one.event_id}`, { mentions: 0 })))));
  return [
    heading({
      kicker: [
        h("b", "Evidence"),
        joined && h("a", { href: rows.eventAddress(a.event_id, b.mention_id) }, "Back to the event"),
      ],
      title: joined ? "Why these are one event" : "Why these are separate events",
      actions: [!joined && may("correct") && actionButton("Merge the two events", mergeBoth), copyButton()],
    }),
    h(
      ".stack",
      h(
        ".halves",
        [a, b].map((mention) => mentionCard(mention, joined)),
      ),
      h(joined ? "p.notice.good" : "p.notice.warn", capitalised(why.verdict)),
    ),
    h(
      ".halves.results",
      section("What the event model weighed", weighing(why)),
      h(
        "div",
        joined ? path(why.path) : closest(why),
        corrections.length > 0 && section("Corrections", h("ol", corrections.map(correctionRow))),
      ),
    ),
  ];
}

function mentionCard(mention, joined) {
  const { article_id: article, event_id: event, mention_id: id } = mention;
  const actions = [
    h("a.button.small", { href: rows.articleAddress(article, id) }, "Read the article"),
    !joined && h("a.button.small", { href: rows.eventAddress(event, id) }, "See its event"),
    joined && may("correct") && h("button.small", { onclick: () => split([mention]) }, "Split this out"),
  ];
  return h(".card.exhibit", rows.byline(mention), quote(mention), h(".actions", actions));
}

function weighing({ score, evidence, joined }) {
  if (score === null) return h("p.quiet", "The model cannot compare these.");
  const scale = Math.max(STRONG_WEIGHT, ...evidence.map(({ weight }) => Math.abs(weight)));
  const row = ({ name, weight, reason }) => {
    const side = Math.abs(weight) < SLIGHT_WEIGHT ? "neutral" : weight > 0 ? "for" : "against";
    const bar = h(`span.${side}`, { "--share": Math.abs(weight) / scale, title: `${weight.toFixed(2)} in log-odds` });
    const told = h("span", capitalised(name), reason && h("small.line", { dir: "auto" }, capitalised(reason)));
    return h("li", told, h("span.balance", bar), h("small", side));
  };
  return [
    h("p.quiet", joined ? "The later mention, against the rest of its event." : "The two events, each as a whole."),
    h("p.score", h("strong", scoreText(score)), " on a scale from 0 (different) to 1 (the same)"),
    h("ul.evidence", evidence.map(row)),
  ];
}

function path(steps) {
  if (!steps.length)
    return section("Path of links", h("p.quiet", "No chain of stored links runs between these two mentions."));
  const stop = (mention) => h("li.stop", rows.byline(mention), quote(mention));
  const step = ({ from, to, origin, rule, score }) => [
    h(
      `li.step.${origin}`,
      badge(RULES[rule], origin),
      !["user", "copy"].includes(rule) && h("small", scoreText(score)),
      steps.length > 1 &&
        h("a.why", { href: rows.whyAddress(from.mention_id, to.mention_id), "data-item": true }, "Why?"),
    ),
    stop(to),
  ];
  return section("Path of links", h("ol.path", stop(steps[0].from), steps.map(step)));
}

function closest({ closest: pair, a, b }) {
  if (!pair)
    return section("Nearest miss", h("p.quiet", "No mention of one event came close to a mention of the other."));
  const ids = [pair.mention_a, pair.mention_b];
  const thisPair = ids.includes(a.mention_id) && ids.includes(b.mention_id);
  const which = thisPair ? "This is that pair." : h("a", { href: rows.whyAddress(...ids) }, "See that pair");
  return section(
    "Nearest miss",
    h("p", `The best pair of mentions across the two events scored ${scoreText(pair.score)}. `, which),
  );
}
