"""Adds to a batch's mentions what the cards need from their articles' text."""

from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any

import pyarrow as pa

from indexer.ingest.arguments import named_arguments
from indexer.ingest.contexts import context_of
from indexer.ingest.days import is_own_day, opening_day
from storage.furniture import as_read
from storage.phrases import LANGUAGES

Row = dict[str, Any]

_READ = ["article_id", "mention_id", "event_id", "in_title", "leads", "happened"]
_SPAN = ["sentence_start", "sentence_end", "start_char", "end_char"]
_FOLLOW_UP_DAYS = 60
_CONTEXTS_PER_EVENT = 2
_MADE = {"phrase": pa.string(), "naming": pa.string(), "happened": pa.date32(), "hinted": pa.date32()}


def annotate(articles: list[Row], mentions: pa.Table, spans: pa.Table, known_events: int) -> tuple[pa.Table, list[Row]]:
    """The mentions with their `phrase`, `naming` and `hinted` day, and the rows of their named arguments.

    A mention loses a `happened` that is another happening's.
    `articles` are stored rows. `spans` are the model's arguments, with their mention's `mention_id` and `in_title`.
    Events up to the id `known_events` are older than the batch.
    """
    by_id = {article["article_id"]: article for article in articles}
    main: dict[int, list[Row]] = {article_id: [] for article_id in by_id}
    days: dict[int, Counter[date]] = {article_id: Counter() for article_id in by_id}
    rows = mentions.select(_READ + _SPAN).to_pylist()
    for row in rows:
        article = by_id[row["article_id"]]
        field = article["title" if row["in_title"] else "text"]
        row["phrase"] = field[row["start_char"] : row["end_char"]]
        if row["happened"] and (published := _day_of(article)):
            sentence = field[row["sentence_start"] : row["sentence_end"]]
            if not is_own_day(row["happened"], sentence, article["lang"], published, row["phrase"]):
                row["happened"] = None
        if row["happened"]:
            days[row["article_id"]][row["happened"]] += 1
        if row["event_id"] == article["main_event_id"]:
            main[row["article_id"]].append(row)
    for row in _wanted_for_titles(rows, known_events):
        if (article := by_id[row["article_id"]])["lang"] in LANGUAGES:
            row["naming"] = context_of(article["text"], *(row[name] for name in _SPAN))
    spans_of: dict[int, list[Row]] = {article_id: [] for article_id in by_id}
    for span in spans.to_pylist():
        spans_of[span["article_id"]].append(span)

    arguments: list[Row] = []
    for article_id, article in by_id.items():
        title, text, own = as_read(article, "title"), as_read(article, "text"), main[article_id]
        arguments += named_arguments(title, text, spans_of[article_id], [row["mention_id"] for row in own])
        if own and (published := _day_of(article)):
            _date_main_event(text, article["lang"], published, own, days[article_id])
    mentions = mentions.drop_columns("happened")
    for name, kind in _MADE.items():
        mentions = mentions.append_column(name, pa.array([row.get(name) for row in rows], kind))
    return mentions, arguments


def _wanted_for_titles(rows: list[Row], known_events: int) -> Iterator[Row]:
    """An article's first mentions of an event that it leads with or shares. Most others are never reported again."""
    opened_by: dict[int, int] = {}
    told: Counter[tuple[int, int]] = Counter()
    for row in rows:
        event_id, article_id = row["event_id"], row["article_id"]
        is_shared = event_id <= known_events or opened_by.setdefault(event_id, article_id) != article_id
        if (is_shared or row["leads"]) and not row["in_title"] and told[article_id, event_id] < _CONTEXTS_PER_EVENT:
            told[article_id, event_id] += 1
            yield row


def _date_main_event(text: str, lang: str, published: date, own: list[Row], days: Counter[date]) -> None:
    """`own` are its mentions, and `days` counts the days of all the article's mentions."""
    if dated := [row for row in own if row["happened"]]:
        # An article dwells on the day of its news. One stray mention that names another is most likely misplaced.
        if len(dated) == 1 and not dated[0]["leads"] and days[dated[0]["happened"]] < max(days.values()):
            dated[0]["happened"] = None
        return
    phrases = [row["phrase"] for row in own]
    hint = opening_day(text, lang, published, phrases)
    # A follow-up opens with the day of the latest turn, so there the day must stand beside the event.
    if hint and any(0 < (hint - day).days < _FOLLOW_UP_DAYS for day in days):
        sentences = {text[row["sentence_start"] : row["sentence_end"]] for row in own if not row["in_title"]}
        if not any(opening_day(sentence, lang, published, phrases) == hint for sentence in sentences):
            return
    own[0]["hinted"] = hint


def _day_of(article: Row) -> date | None:
    return article["dated"].date() if article["dated"] and article["dated"].year > 1000 else None
