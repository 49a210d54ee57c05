import { get } from "../lib/api.js";
import { h, outsideLink } from "../lib/dom.js";
import { count, language } from "../lib/format.js";
import { may } from "../lib/session.js";
import { copyButton, gradually, heading, meta, section } from "../parts/controls.js";
import { moveArticles } from "../parts/correcting-stories.js";
import * as rows from "../parts/rows.js";
import { withSpans } from "../parts/text.js";

const SIDE_ITEMS = 12;

export default async function articleView({ id, query, signal }) {
  const article = await get(`articles/${id}`, {}, signal);
  const mentionLink = (mention, phrase) => {
    const others = mention.event_articles - 1;
    const attributes = {
      href: rows.eventAddress(mention.event_id, mention.mention_id),
      title: `${mention.event_title ?? "Event"} (${others ? `also in ${count(others, "other article")}` : "only here"})`,
      "data-reveal": String(mention.mention_id) === query.mention,
    };
    return h(others ? "a.span.shared" : "a.span", attributes, phrase);
  };
  const marked = (field) =>
    withSpans(
      article[field],
      article.mention_list.filter((one) => one.field === field),
      mentionLink,
    );
  const story =
    article.story_id && h("a", { href: rows.storyAddress(article.story_id) }, article.story_title ?? "See the story");
  const original =
    article.duplicate_of && h("a", { href: rows.articleAddress(article.duplicate_of) }, "an earlier article");
  return [
    heading({
      kicker: [h("b", "Article"), story && ["in the story ", story]],
      title: article.title ? marked("title") : rows.articleTitle(article),
      lang: article.lang,
      below: rows.byline(article, language(article.lang), outsideLink(article.url, "Original")),
      actions: [
        may("correct") && h("button", { onclick: () => moveArticles([article], article.story_id) }, "Move to…"),
        copyButton(),
      ],
    }),
    h(
      ".columns",
      h(
        "article.stack",
        original && h("p.notice", "This is a copy of ", original, "."),
        ["teaser", "unfetched"].includes(article.text_status) &&
          h("p.notice", "The index has only this article’s teaser."),
        article.text
          ? h(".prose", { lang: article.lang, dir: "auto" }, marked("text"))
          : h("p.quiet", "The index holds no text for this article."),
      ),
      h("aside", section("Also reported elsewhere", sharedEvents(article.mention_list)), key()),
    ),
  ];
}

function sharedEvents(mentions) {
  const shared = mentions.filter((mention) => mention.event_articles > 1);
  if (!shared.length) return h("p.quiet", "No other article reports any of this article’s events.");
  // Events of one sentence may have one title. They share a row, which leads to the most reported.
  shared.sort((a, b) => b.event_articles - a.event_articles);
  const events = [...Map.groupBy(shared, (mention) => mention.event_title ?? mention.event_id).values()];
  const row = (own) => {
    const [{ event_id, event_title: title, event_articles: articles, mention_id: mention }] = own;
    const phrases = [...new Set(own.map(({ phrase }) => `“${phrase}”`))].slice(0, 4).join(", ");
    const headline = rows.headline(rows.eventAddress(event_id, mention), rows.eventTitle({ event_id, title }));
    return h("li.row.compact", headline, meta(h("strong", count(articles, "article")), phrases));
  };
  return gradually(h("ol"), events, row, SIDE_ITEMS);
}

function key() {
  const entry = (selector, sample, meaning) => h("li", h("small", h(selector, sample), meaning));
  return section(
    "Key",
    h(
      "ul.plain",
      entry("span.span.shared", "Marked", ": other articles report it too"),
      entry("span.span", "Dotted", ": only this article does"),
    ),
  );
}
