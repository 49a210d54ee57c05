"""The articles that meet all of a search, and the events and stories that they tell.

A match is a row `id, article_id, report, outlet_id, leads, mentions, dated, relevance`: one article, for one event or
story. `relevance` is 1 for words in a headline and 0 for words in the text, or the similarity of a search by meaning.
"""

import pyarrow as pa

from storage.criteria import Criteria, Words
from storage.session import Ids, Session

_OF_ARTICLE = "article_id, report, outlet_id"
# The events of more lie all over the file, and it is quicker to read every title than to pick theirs.
FEW_ARTICLES = 10_000


def matching_articles(session: Session, criteria: Criteria, period: str, nearest: pa.Table | None) -> pa.Table:
    """Names are not looked at yet. `nearest` holds the `article_id, relevance` that a search by meaning found."""
    hits = nearest if criteria.words is None else articles_with(session, criteria.words)
    relevance, join = ("1", "") if hits is None else ("relevance", "JOIN hits USING (article_id)")
    return session.table(
        f"""
        SELECT article_id, coalesce(duplicate_of, article_id) AS report, outlet_id, main_event_id, dated,
               {relevance}::FLOAT AS relevance
        FROM _store.articles {join} WHERE {" AND ".join([period, *criteria.on_articles()])}
        """,
        **({} if hits is None else {"hits": hits}),
    )


def articles_with(session: Session, words: Words) -> pa.Table:
    """`article_id, relevance` of those whose headline and text meet a search."""
    terms = "".join(f", {term.strength()} AS term{number}" for number, term in enumerate(words.terms))
    anywhere, in_headline = (words.sql(f"(term{{}} >= {least})".format) for least in (1, 2))
    # OFFSET keeps DuckDB from working a term out again for each of its uses.
    return session.table(
        f"SELECT article_id, ({in_headline})::FLOAT AS relevance"
        f" FROM (SELECT article_id{terms} FROM _store.words OFFSET 0) WHERE {anywhere}"
    )


def story_matches(session: Session, articles: pa.Table, criteria: Criteria) -> pa.Table:
    """A person is in a story whenever its text names them. A place must be where something happened."""
    required = ["true"]
    for (role, name), wanted in zip(criteria.names.items(), criteria.on_mentions(), strict=True):
        named = f"SELECT article_id FROM _store.mentions WHERE {wanted}"
        if role == "participant":
            in_text = name.named_in(lambda term: f"{term.strength()} > 0", "_store.arguments", "_store.mentions")
            named += f" UNION ALL SELECT article_id FROM _store.words WHERE {in_text}"
        required.append(f"article_id IN ({named})")
    return session.table(
        f"""
        SELECT story_id AS id, {_OF_ARTICLE}, true AS leads, 0 AS mentions, dated, relevance
        FROM found JOIN _store.story_members USING (article_id) WHERE {" AND ".join(required)}
        """,
        found=articles,
    )


def story_tellings(session: Session, story_ids: Ids, period: str) -> pa.Table:
    """Every article of the period in one of these stories, whether or not it matches."""
    return session.table(
        f"""
        SELECT story_id AS id, article_id, coalesce(duplicate_of, article_id) AS report, outlet_id, true AS leads,
               0 AS mentions
        FROM _store.story_members JOIN _store.articles USING (article_id) WHERE story_id IN (FROM chosen) AND {period}
        """,
        chosen=story_ids,
    )


def event_matches(session: Session, articles: pa.Table, criteria: Criteria, events: str, by_meaning: bool) -> pa.Table:
    """Of the events that meet the condition `events`. A name must belong to the article's mentions of the event.

    An article's words speak for the event that it is mainly about, and for those whose title has them too.
    """
    mentioned = "article_id IN (SELECT article_id FROM found)"
    chosen = f"SELECT event_id FROM _store.events WHERE {events}"
    relevance, about = "relevance", "event_id = main_event_id" if by_meaning else "true"
    tables = {"found": articles}
    if words := criteria.words:
        in_title = words.sql(lambda term: f"coalesce({words.terms[term].found_in('title')}, false)")
        if len(articles) <= FEW_ARTICLES:
            events += f" AND event_id IN (SELECT event_id FROM _store.mentions WHERE {mentioned})"
        titles = f"(SELECT event_id, title FROM _store.events WHERE {events} OFFSET 0)"
        tables["titled"] = session.table(f"SELECT event_id FROM {titles} WHERE {in_title}", found=articles)
        chosen += " AND event_id IN (FROM titled UNION ALL SELECT main_event_id FROM found)"
        relevance = "if(event_id IN (FROM titled), 1, relevance)"
        about = "event_id IN (FROM titled) OR event_id = main_event_id"
    named = "".join(
        f" SEMI JOIN (SELECT event_id, article_id FROM _store.mentions WHERE {wanted}) USING (event_id, article_id)"
        for wanted in criteria.on_mentions()
    )
    return session.table(
        f"""
        SELECT event_id AS id, {_OF_ARTICLE}, leads, mentions, dated, {relevance}::FLOAT AS relevance
        FROM (SELECT event_id, article_id, bool_or(leads) AS leads, count(*) AS mentions FROM _store.mentions {named}
              WHERE {mentioned} AND event_id IN ({chosen}) GROUP BY ALL)
        JOIN found USING (article_id) WHERE {about}
        """,
        **tables,
    )


def event_tellings(session: Session, event_ids: Ids, period: str) -> pa.Table:
    """Every article of the period that mentions one of these events, whether or not it matches."""
    return session.table(
        f"""
        SELECT event_id AS id, article_id, coalesce(duplicate_of, article_id) AS report, outlet_id,
               bool_or(leads) AS leads, count(*) AS mentions
        FROM _store.mentions JOIN _store.articles USING (article_id)
        WHERE event_id IN (FROM chosen) AND {period} GROUP BY ALL
        """,
        chosen=event_ids,
    )


def best_matches(session: Session, matches: pa.Table, ids: list[int], most: int) -> pa.Table:
    """`id, matching_articles`: for each, a few articles to show. Headlines and leads come first, then the latest."""
    best = session.table(
        f"""
        SELECT id, unnest(best) AS article_id, generate_subscripts(best, 1) AS place FROM (
            SELECT id, min_by(article_id, (-relevance, NOT leads, report != article_id, -epoch_us(dated), article_id),
                              {most}) AS best
            FROM matches WHERE id IN (FROM shown) GROUP BY id)
        """,
        matches=matches,
        shown=ids,
    )
    columns = "article_id, coalesce(headline, title) AS title, url, outlet_id, published, published_precision"
    return session.table(
        """
        SELECT id, list({'article_id': article_id, 'title': title, 'url': url, 'outlet': name, 'published': published,
                         'published_precision': published_precision} ORDER BY place) AS matching_articles
        FROM best JOIN headlines USING (article_id) LEFT JOIN _store.outlets USING (outlet_id) GROUP BY id
        """,
        best=best,
        headlines=session.by_article("articles", columns, best["article_id"].to_numpy()),
    )
