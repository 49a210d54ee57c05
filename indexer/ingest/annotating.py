"""Adds to a batch's mentions what the cards need from their articles' text."""

from typing import Any

import pyarrow as pa

from indexer.ingest.arguments import named_arguments
from indexer.ingest.opening_day import opening_day
from indexer.search.namings import naming_of
from storage.furniture import as_read

Row = dict[str, Any]

_READ = ["article_id", "mention_id", "event_id", "in_title", "happened"]
_SPAN = ["sentence_start", "sentence_end", "start_char", "end_char"]


def annotate(articles: list[Row], mentions: pa.Table, spans: pa.Table) -> tuple[pa.Table, list[Row]]:
    """The mentions with their `phrase`, `naming` and `hinted` day, and the rows of their named arguments.

    `articles` are stored rows. `spans` are the model's arguments, with their mention's `mention_id` and `in_title`.
    """
    by_id = {article["article_id"]: article for article in articles}
    main: dict[int, list[Row]] = {article_id: [] for article_id in by_id}
    rows = mentions.select(_READ + _SPAN).to_pylist()
    for row in rows:
        article = by_id[row["article_id"]]
        field = article["title" if row["in_title"] else "text"]
        row["phrase"] = field[row["start_char"] : row["end_char"]]
        if not row["in_title"]:
            row["naming"] = naming_of(field, *(row[name] for name in _SPAN))
        if row["event_id"] == article["main_event_id"]:
            main[row["article_id"]].append(row)
    spans_of: dict[int, list[Row]] = {article_id: [] for article_id in by_id}
    for span in spans.to_pylist():
        spans_of[span["article_id"]].append(span)

    arguments: list[Row] = []
    for article_id, article in by_id.items():
        title, text, own = as_read(article, "title"), as_read(article, "text"), main[article_id]
        arguments += named_arguments(title, text, spans_of[article_id], [row["mention_id"] for row in own])
        if own and article["dated"] and article["dated"].year > 1000 and not any(row["happened"] for row in own):
            own[0]["hinted"] = opening_day(text, article["lang"], article["dated"].date())
    for name, kind in (("phrase", pa.string()), ("naming", pa.string()), ("hinted", pa.date32())):
        mentions = mentions.append_column(name, pa.array([row.get(name) for row in rows], kind))
    return mentions, arguments
