"""Each event's row: its counts, its times, its title and its card."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storage.cards import card_days, card_names
from storage.furniture import as_read
from storage.large_events import counted, large_among
from storage.session import Ids, Transaction
from storage.shared_titles import Card, shared_titles
from storage.titles import Candidate, best_candidate, candidate_of, is_sound_headline, loses_words

_EVENTS_PER_PASS = 100_000
_PLACE = ["article_id", "sentence_start", "sentence_end", "start_char", "end_char", "main", "in_title"]
_NEVER = np.iinfo(np.int64).max
_CANDIDATES = 12
# Older texts lie far apart in the file, and each costs as much to fetch as a thousand that lie together.
_RECENT_ARTICLES = 4096
Told = dict[int, str | None]  # the titles that old mentions have given their events
_TIME = pa.timestamp("us", "UTC")

# `weight` is a mention's claim to give the event its title.
_MENTIONS = """
SELECT event_id, mention_id, article_id, ordinal, in_title, start_char, end_char, sentence_start, sentence_end, leads,
       hash(left(lower(phrase), 5)) AS wording, happened, hinted, naming,
       1.5 * leads::DOUBLE + coalesce(salience, 0)::DOUBLE - 9 * (phrase IS NULL)::INT AS weight
FROM _store.mentions
"""
# A report is an article together with its copies.
_ARTICLES = """
SELECT article_id, dated, ingested, coalesce(outlet_id, 0) AS outlet_id, coalesce(duplicate_of, article_id) AS report,
       coalesce(main_mention_id, 0) AS main_mention_id, _store.report_time(dated, published_precision) AS report_time,
       lang, hash(lang) AS language
FROM _store.articles WHERE article_id IN (FROM reporting)
"""


def summarise(transaction: Transaction, event_ids: Ids, intact: Ids = ()) -> np.ndarray:
    """Rewrite these events' rows from their mentions. Returns those that still have any.

    No article of the `intact` ones has been changed or forgotten, so an old title need not be read again.
    """
    ids = np.unique(np.asarray(event_ids, np.int64))
    known = ids[ids <= transaction.counter("event")]
    large, alive = large_among(transaction, known) if len(known) else known, [ids[:0]]
    query = "SELECT title_mention_id, title FROM _store.events WHERE event_id IN (FROM intact) AND title_article_id < ?"
    old_until = transaction.counter("article") - _RECENT_ARTICLES
    told = transaction.mapping(query, [old_until], intact=np.intersect1d(known, intact)) if old_until > 0 else {}
    # An update in place would have every checkpoint rewrite all the titles around it.
    transaction.delete("events", known, "event_id")
    for rows in _rows(transaction, np.setdiff1d(ids, large), large, told):
        transaction.insert("events", rows)
        alive.append(rows["event_id"].to_numpy())
    return np.concatenate(alive)


def _rows(transaction: Transaction, usual: np.ndarray, large: np.ndarray, told: Told) -> Iterator[pa.Table]:
    for start in range(0, len(usual), _EVENTS_PER_PASS):
        touched = usual[start : start + _EVENTS_PER_PASS]
        if len(members := transaction.table(f"{_MENTIONS} WHERE event_id IN (FROM touched)", touched=touched)):
            yield _summaries(transaction, _with_articles(transaction, members), told)
    if len(large):
        counts, ends = counted(transaction, large)
        # With a filter on one column, the scan passes over the articles in between.
        near = f"({_MENTIONS} WHERE article_id IN (SELECT article_id FROM ends) OFFSET 0)"
        if len(members := transaction.table(f"FROM {near} SEMI JOIN ends USING (event_id, article_id)", ends=ends)):
            cards = _summaries(transaction, _with_articles(transaction, members), told)
            cards = cards.select([name for name in cards.column_names if name not in counts.column_names])
            yield pa.table(counts.columns + cards.columns, counts.column_names + cards.column_names)


def _with_articles(transaction: Transaction, members: pa.Table) -> pa.Table:
    """Joined here, because DuckDB would build its hash table on all the articles."""
    members = members.sort_by([("event_id", "ascending"), ("mention_id", "ascending")])
    articles = transaction.table(_ARTICLES, reporting=np.unique(members["article_id"].to_numpy()))
    articles = articles.take(pc.index_in(members["article_id"], value_set=articles["article_id"]))
    for name in articles.column_names[1:]:
        members = members.append_column(name, articles[name])
    return members.append_column("main", pc.equal(members["mention_id"], members["main_mention_id"]))


def _summaries(transaction: Transaction, members: pa.Table, told: Told) -> pa.Table:
    event_ids, starts, event, sizes = np.unique(
        members["event_id"].to_numpy(), return_index=True, return_inverse=True, return_counts=True
    )
    article, report, outlet, leads = (
        members[name].to_numpy() for name in ("article_id", "report", "outlet_id", "leads")
    )

    def within_event(values: np.ndarray) -> np.ndarray:
        return event << 32 | np.unique(values, return_inverse=True)[1]

    def distinct(values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.bincount(np.unique(within_event(values)[rows]) >> 32, minlength=len(event_ids))

    def alike(column: str) -> np.ndarray:
        """For each mention, the share of its event's mentions that have the same value."""
        _, group, uses = np.unique(within_event(members[column].to_numpy()), return_inverse=True, return_counts=True)
        return uses[group] / sizes[event]

    def extreme(column: str, sign: int) -> pa.Array:
        times = pc.multiply(members[column].cast(pa.int64()), sign).fill_null(_NEVER).to_numpy()
        least = np.minimum.reduceat(times, starts)
        return pa.array(least * sign, _TIME, mask=least == _NEVER)

    # A report speaks for the outlet that carried it first.
    by_arrival = np.argsort(article, kind="stable")
    by_arrival = by_arrival[outlet[by_arrival] != 0]
    voices = by_arrival[np.unique(within_event(report)[by_arrival], return_index=True)[1]]
    in_time = np.lexsort((article, members["report_time"].to_numpy(), event))
    first, lateness = in_time[starts], (np.argsort(in_time) - starts[event]) / sizes[event]
    articles, reports, wording = distinct(article), distinct(report), alike("wording")
    # Later reports tell it as background.
    claims = _claims_to_title(members, wording, alike("language")) - 1.5 * lateness
    claims += 0.75 * (leads & (article == article[first][event]))
    card, shares = card_names(transaction, members, event_ids, articles)
    card["happened"] = card_days(members, event, reports)
    first_seen, lead_articles = extreme("dated", 1), distinct(article, leads)
    facts = [card[name].to_pylist() for name in ("participants", "places", "happened")]
    counts = [reports.tolist(), (lead_articles / articles).tolist(), pc.year(first_seen).to_pylist()]
    cards = list(map(Card._make, zip(*facts, shares, *counts, strict=True)))
    titles, titled = _titles(transaction, members, event, claims, cards, told)
    return pa.table(
        {
            "event_id": event_ids,
            **card,
            "first_article_id": article[first],
            "first_outlet_id": outlet[first],
            "title": titles,
            "title_mention_id": titled["mention_id"],
            "title_article_id": titled["article_id"],
            "first_seen": first_seen,
            "last_seen": extreme("dated", -1),
            "last_ingested": extreme("ingested", -1),
            "mentions": sizes,
            "articles": articles,
            "reports": reports,
            "lead_articles": lead_articles,
            "sources": distinct(outlet, voices),
        }
    )


def _claims_to_title(members: pa.Table, wording: np.ndarray, language: np.ndarray) -> np.ndarray:
    """A title should come from a mention that leads its article, in the event's usual language and wording."""
    weight, in_title, main, opening, end, closing = (
        members[name].to_numpy()
        for name in ("weight", "in_title", "main", "sentence_start", "end_char", "sentence_end")
    )
    # A headline describes its article's main event. Other events are better told by a sentence of the text.
    # What it says first is its news, and the rest is often the occasion: "Police fired after death in custody".
    claims = weight + in_title * (2 * main - 0.5 - 0.75 * members["ordinal"].to_numpy())
    claims -= 0.5 * loses_words(closing - opening, end - opening)
    return claims + np.log(wording) + 4 * np.log(language)


def _titles(
    transaction: Transaction,
    members: pa.Table,
    event: np.ndarray,
    claims: np.ndarray,
    cards: list[Card],
    told: Told,
) -> tuple[pa.Array, pa.Table]:
    """Each event's title, and its best mention. Only a few mentions are read, however large the event is."""
    shared = shared_titles(members, event, cards)
    ranked = np.lexsort((-claims, event))
    rank = np.arange(len(event)) - np.searchsorted(event, event)
    in_text = ~members["in_title"].to_numpy()[ranked]
    earlier_texts = np.cumsum(in_text) - in_text
    # Fetching a text costs far more than a headline, so only the best is read, and none beside a shared phrase.
    has_name = np.array([phrase is not None for phrase in shared])[event]
    is_settled = np.array([phrase is not None and phrase.beats_headline for phrase in shared])[event]
    is_read = in_text & ~has_name & (earlier_texts == earlier_texts[np.searchsorted(event, event)])
    is_old = members["article_id"].to_numpy()[ranked] < transaction.counter("article") - _RECENT_ARTICLES
    is_told = in_text & ~has_name & np.isin(members["mention_id"].to_numpy()[ranked], list(told))
    is_read &= ~is_told & ((rank == 0) | ~is_old)
    is_candidate = (rank == 0) | ((rank < _CANDIDATES) & ~is_settled & (is_read | is_told | ~in_text))
    rows = ranked[is_candidate]
    mentions = members.select(_PLACE).take(rows)
    article_ids = mentions["article_id"].to_numpy()
    fields = [
        _field(transaction, name, article_ids[wanted[is_candidate]])
        for name, wanted in (("text", is_read), ("title", ~in_text & ~is_settled))
    ]
    places = zip(*(mentions[column].to_numpy().tolist() for column in _PLACE), strict=True)
    candidates: list[list[Candidate]] = [[] for _ in cards]
    for owner, claim, (article_id, *place) in zip(event[rows].tolist(), claims[rows].tolist(), places, strict=True):
        candidates[owner].append(candidate_of(fields[place[-1]].get(article_id), tuple(place), claim))
    first = np.searchsorted(event[rows], np.arange(len(cards)))
    for at in np.flatnonzero(is_told[is_candidate]).tolist():
        row = rows[at]
        title = told[members["mention_id"][row].as_py()]
        candidates[event[row]][at - first[event[row]]] = Candidate(title, claims[row], is_headline=False)
    chosen = [
        best_candidate(own, card.participants[:1] + card.places[:1])
        for own, card in zip(candidates, cards, strict=True)
    ]
    titles = [
        phrase.words if phrase and (phrase.beats_headline or not is_sound_headline(own[place])) else own[place].title
        for own, place, phrase in zip(candidates, chosen, shared, strict=True)
    ]
    return pa.array(titles, pa.string()), members.take(rows[first + np.array(chosen, int)])


def _field(transaction: Transaction, name: str, article_ids: np.ndarray) -> dict[int, str | None]:
    found = transaction.by_article("articles", f"article_id, {name}, furniture", article_ids).to_pylist()
    return {row["article_id"]: row[name] and as_read(row, name) for row in found}
