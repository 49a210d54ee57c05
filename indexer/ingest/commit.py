"""Gives a chained batch its ids and events, and writes it. This is the one serial step of ingestion."""

import json
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.alerts.raising import raise_alerts
from indexer.corrections.enforcing import enforce_corrections
from indexer.furniture.headlines import headline_key, headline_of
from indexer.ingest.admission import Entry
from indexer.ingest.annotating import annotate
from indexer.ingest.assigning import assign_events
from indexer.ingest.copies import find_originals, find_twins
from indexer.ingest.edits import Inheritance, retire_old_revisions
from indexer.ingest.identity import is_fetched
from indexer.ingest.listings import find_listed
from indexer.outlets import place_publishers
from indexer.stories.grouping import Rules
from indexer.stories.placing import place_in_stories
from storage.articles import follow_originals
from storage.encodings import save_encodings
from storage.entities import save_arguments
from storage.events import NO_EVENT, Moves, record_moves
from storage.furniture import remember_passages
from storage.large_events import add_to_counts
from storage.links import add_neighbours
from storage.session import Transaction
from storage.words import save_words

if TYPE_CHECKING:
    from indexer.engine.chaining import ChainedBatch
    from indexer.engine.engine import Engine

_ORDINAL_BITS = 24


def commit_batch(
    transaction: Transaction, entries: list[Entry], chained: "ChainedBatch", engine: "Engine"
) -> Counter[str]:
    inherited = retire_old_revisions(transaction, entries, chained.mentions)
    mention_ids = inherited.mention_ids.copy()
    fresh = mention_ids == 0
    mention_ids[fresh] = transaction.new_ids("mention", int(fresh.sum()))
    mentions = chained.mentions.append_column("mention_id", [mention_ids])

    listed = find_listed(transaction, entries)
    originals = find_originals(transaction, entries, chained.neighbours, listed)
    twins = find_twins(transaction, entries, mentions, originals)
    known_articles, known_events = transaction.counter("article"), transaction.counter("event")
    event_ids, edges = assign_events(transaction, engine, chained, mention_ids, inherited, twins)

    mentions = mentions.append_column("event_id", [event_ids])
    articles = _write_articles(transaction, entries, chained, mentions, inherited, originals)
    _write_mentions(transaction, articles, mentions, chained.arguments, known_events)
    transaction.insert("pairs", edges)
    save_encodings(transaction, chained.encodings)
    save_words(transaction, ((entry.article_id, entry.article.title, entry.article.text) for entry in entries))

    gone = np.array(list(inherited.gone.items()), np.int64).reshape(-1, 2)
    moves = Moves(
        np.append(mention_ids, gone[:, 0]),
        np.append(inherited.old_events, gone[:, 1]),
        np.append(event_ids, np.full(len(gone), NO_EVENT)),
    )
    edited = np.append(moves.old, event_ids[mentions["article_id"].to_numpy() <= known_articles])
    grown = add_to_counts(transaction, np.setdiff1d(event_ids, edited), known_articles)
    changes = record_moves(transaction, moves, "ingest", summarised=grown)
    if inherited.touches_corrections:
        enforce_corrections(transaction)
    article_ids = [entry.article_id for entry in entries]
    place_in_stories(transaction, article_ids, originals, chained.neighbours, Rules.of(engine.thresholds))
    reread = {entry.article_id for entry in entries if entry.is_reread} & inherited.replaced.keys()
    raise_alerts(transaction, [article_id for article_id in article_ids if article_id not in reread], list(listed))
    return Counter(
        added=len(entries) - len(inherited.replaced),
        updated=len(inherited.replaced) - len(reread),
        copies=len(originals.keys() - inherited.replaced.keys()),
        mentions=int(fresh.sum()),
        events=changes.get("created", 0),
    )


def _keys(table: pa.Table) -> np.ndarray:
    return table["article_id"].to_numpy() << _ORDINAL_BITS | table["ordinal"].to_numpy()


def _write_articles(
    transaction: Transaction,
    entries: list[Entry],
    chained: "ChainedBatch",
    mentions: pa.Table,
    inherited: Inheritance,
    originals: dict[int, int],
) -> list[dict[str, Any]]:
    languages = dict(zip(*chained.encodings.select(["article_id", "lang"]).to_pydict().values(), strict=True))
    # Later rows win: the most salient mention, and of equals the first.
    ranked = mentions.sort_by([("salience", "ascending", "at_start"), ("ordinal", "descending")])
    columns = ranked.select(["article_id", "mention_id", "event_id"]).to_pydict().values()
    main = {article_id: ids for article_id, *ids in zip(*columns, strict=True)}
    outlet_ids = place_publishers(transaction, [entry.article for entry in entries])
    articles, revisions = [], []
    for entry, outlet_id in zip(entries, outlet_ids, strict=True):
        article, article_id = entry.article, entry.article_id
        main_mention_id, main_event_id = main.get(article_id, (None, None))
        identity = {"article_id": article_id, "revision": entry.revision}
        if not (entry.is_reread and article_id in inherited.replaced):
            revisions.append(identity | {name: getattr(entry.version, name) for name in entry.version.__slots__})
        articles.append(
            {
                **identity,
                "external_id": article.id,
                "url": article.url,
                "source": article.source,
                "outlet_id": outlet_id,
                "lang": article.lang or languages[article_id],
                "title": article.title,
                "text": article.text,
                "furniture": json.dumps(entry.furniture) if entry.furniture else None,
                "headline": headline_of(article.title, entry.as_read()[0]),
                "headline_key": headline_key(article.title),
                "text_status": article.text_status,
                "spans": None if article.mentions is None else json.dumps(article.mentions),
                "extra": json.dumps(article.extra, ensure_ascii=False),
                "published": article.published,
                "published_precision": article.published_precision,
                "dated": entry.dated,
                "ingested": inherited.replaced.get(article_id, {}).get("ingested", transaction.now),
                "updated": transaction.now,
                "duplicate_of": originals.get(article_id),
                "main_mention_id": main_mention_id,
                "main_event_id": main_event_id,
            }
        )
    transaction.insert("articles", articles)
    transaction.insert("revisions", revisions)
    fetched = [entry.article_id for entry in entries if not entry.replaces and is_fetched(entry.article)]
    transaction.insert("fetched", [{"article_id": article_id} for article_id in fetched])
    if traces := [asdict(entry.trace) for entry in entries if entry.trace]:
        remember_passages(transaction, traces)
    transaction.set_counter("article", max(transaction.counter("article"), *languages))
    add_neighbours(transaction, chained.neighbours, list(languages))
    if inherited.copies:
        follow_originals(transaction, inherited.copies)
    return articles


def _write_mentions(
    transaction: Transaction, articles: list[dict[str, Any]], mentions: pa.Table, spans: pa.Table, known_events: int
) -> None:
    owners = mentions.take(pc.index_in(_keys(spans), value_set=pa.array(_keys(mentions))))
    for name in ("mention_id", "in_title"):
        spans = spans.append_column(name, owners[name])
    mentions, arguments = annotate(articles, mentions, spans, known_events)
    salience = pc.round(mentions["salience"].cast(pa.float64()), 2)
    transaction.insert("mentions", mentions.drop_columns("salience").append_column("salience", salience))
    save_arguments(transaction, arguments)
