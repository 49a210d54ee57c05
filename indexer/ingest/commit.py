"""Gives a linked batch its ids and events, and writes it. This is the one serial step of ingestion."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.alerts.raising import raise_alerts
from indexer.batches import LinkedBatch
from indexer.corrections.enforcing import enforce_corrections
from indexer.ingest.admission import Entry
from indexer.ingest.copies import find_originals, find_twins
from indexer.ingest.edits import Inheritance, retire_old_revisions
from indexer.outlets import Outlets
from indexer.search.names import names_of, surname_of
from indexer.stories.placing import place_in_stories
from storage.adjacency import edge_table
from storage.articles import follow_originals
from storage.encodings import save_encodings
from storage.events import NO_EVENT, Moves, larger_events, record_moves
from storage.links import add_neighbours
from storage.mentions import mentions_of_articles
from storage.session import Session, Transaction
from storage.words import save_words

Assign = Callable[[pa.Table, pa.Table, int], tuple[np.ndarray, np.ndarray, np.ndarray]]

_ORDINAL_BITS = 24


def commit_batch(transaction: Transaction, entries: list[Entry], linked: LinkedBatch, assign: Assign) -> Counter[str]:
    mentions = linked.mentions
    inherited = retire_old_revisions(transaction, entries, mentions)
    mention_ids = inherited.mention_ids.copy()
    fresh = mention_ids == 0
    mention_ids[fresh] = transaction.new_ids("mention", int(fresh.sum()))

    pairs = resolve_pairs(transaction, linked, mention_ids, inherited.settled)
    settled_events = pa.array(inherited.old_events, mask=~inherited.settled)
    event_ids, is_link, keep = assign(
        pa.table({"mention_id": mention_ids, "article_id": mentions["article_id"], "event_id": settled_events}),
        pairs,
        transaction.counter("event") + 1,
    )
    event_ids = event_ids.astype(np.int64)
    edges = edge_table(*(pairs[column].to_numpy()[keep] for column in ("mention_a", "mention_b", "score")))
    edges = edges.append_column("linked", [is_link[keep]])

    # The same sentence in a copy means the same event, whatever the scores say.
    mentions = mentions.append_column("mention_id", [mention_ids])
    originals = find_originals(transaction, entries, linked.neighbours)
    twins = find_twins(transaction, entries, mentions.append_column("event_id", [event_ids]), originals)
    rows, twin_ids, twin_events = twins[~inherited.settled[twins[:, 0]]].T
    event_ids[rows] = twin_events
    edges = _with_certain_links(edges, twin_ids, mention_ids[rows])

    mentions = mentions.append_column("event_id", [event_ids])
    _write_articles(transaction, entries, linked, mentions, inherited, originals)
    _write_mentions(transaction, entries, mentions, linked.arguments)
    transaction.insert("pairs", edges)
    save_encodings(transaction, linked.encodings)
    save_words(transaction, ((entry.article_id, entry.article.title, entry.article.text) for entry in entries))

    gone = np.array(list(inherited.gone.items()), np.int64).reshape(-1, 2)
    moves = Moves(
        np.append(mention_ids, gone[:, 0]),
        np.append(inherited.old_events, gone[:, 1]),
        np.append(event_ids, np.full(len(gone), NO_EVENT)),
    )
    changes = record_moves(transaction, moves, "ingest")
    if inherited.touches_corrections:
        enforce_corrections(transaction)
    article_ids = [entry.article_id for entry in entries]
    place_in_stories(transaction, article_ids, originals, linked.neighbours)
    raise_alerts(transaction, article_ids)
    return Counter(
        added=len(entries) - len(inherited.replaced),
        updated=len(inherited.replaced),
        copies=len(originals.keys() - inherited.replaced.keys()),
        mentions=int(fresh.sum()),
        events=changes.get("created", 0),
    )


def _keys(table: pa.Table, article: str = "article_id", ordinal: str = "ordinal") -> np.ndarray:
    return table[article].to_numpy() << _ORDINAL_BITS | table[ordinal].to_numpy()


def _rows_of(wanted: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Where each wanted key stands in `keys`; -1 if it does not."""
    return pc.index_in(wanted, value_set=pa.array(keys)).fill_null(-1).to_numpy()


def resolve_pairs(session: Session, linked: LinkedBatch, mention_ids: np.ndarray, settled: np.ndarray) -> pa.Table:
    """Name the pairs' mentions by id, and drop those that are gone or whose links are settled."""
    pairs = linked.pairs
    elsewhere = np.setdiff1d(pairs["article_a"].to_numpy(), linked.encodings["article_id"].to_numpy())
    stored = mentions_of_articles(session, elsewhere, "article_id, ordinal, mention_id, event_id")
    sizes = larger_events(session, np.unique(stored["event_id"].to_numpy()))
    size = sizes["mentions"].take(pc.index_in(stored["event_id"], value_set=sizes["event_id"])).fill_null(1)
    # The stored mentions come first, then the batch's; -1 is one that is gone.
    keys = np.append(_keys(stored), _keys(linked.mentions))
    a = _rows_of(_keys(pairs, "article_a", "ordinal_a"), keys)
    b = _rows_of(_keys(pairs, "article_b", "ordinal_b"), keys)
    is_settled = np.append(np.ones(len(stored), bool), settled)
    usable = np.flatnonzero((a >= 0) & (a < b))
    usable = usable[~(is_settled[a[usable]] & is_settled[b[usable]])]
    a, b = a[usable], b[usable]
    ids = np.append(stored["mention_id"].to_numpy(), mention_ids)
    stored_rows = pa.array(a, mask=a >= len(stored))
    return pa.table(
        {
            "mention_a": ids[a],
            "mention_b": ids[b],
            "score": pairs["score"].take(usable),
            "event_a": stored["event_id"].take(stored_rows),
            "size_a": size.take(stored_rows),
        }
    )


def _with_certain_links(edges: pa.Table, one_end: np.ndarray, other_end: np.ndarray) -> pa.Table:
    if not len(one_end):
        return edges
    certain = edge_table(one_end, other_end, np.ones(len(one_end))).append_column(
        "linked", [np.ones(len(one_end), bool)]
    )
    others = edges.join(certain, ["mention_a", "mention_b"], join_type="left anti", use_threads=False)
    return pa.concat_tables([others, certain]).sort_by([("mention_b", "ascending"), ("mention_a", "ascending")])


def _write_articles(
    transaction: Transaction,
    entries: list[Entry],
    linked: LinkedBatch,
    mentions: pa.Table,
    inherited: Inheritance,
    originals: dict[int, int],
) -> None:
    languages = dict(zip(*linked.encodings.select(["article_id", "lang"]).to_pydict().values(), strict=True))
    # Later rows win: the most salient mention, and of equals the first.
    ranked = mentions.sort_by([("salience", "ascending", "at_start"), ("ordinal", "descending")])
    columns = ranked.select(["article_id", "mention_id", "event_id"]).to_pydict().values()
    main = {article_id: ids for article_id, *ids in zip(*columns, strict=True)}
    outlet_ids = Outlets(transaction).resolve([entry.article for entry in entries])
    articles, revisions = [], []
    for entry, outlet_id in zip(entries, outlet_ids, strict=True):
        article, article_id = entry.article, entry.article_id
        main_mention_id, main_event_id = main.get(article_id, (None, None))
        identity = {"article_id": article_id, "revision": entry.revision}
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
    transaction.set_counter("article", max(transaction.counter("article"), *languages))
    add_neighbours(transaction, linked.neighbours, list(languages))
    if inherited.copies:
        follow_originals(transaction, inherited.copies)


def _write_mentions(transaction: Transaction, entries: list[Entry], mentions: pa.Table, arguments: pa.Table) -> None:
    fields = {entry.article_id: (entry.article.text or "", entry.article.title or "") for entry in entries}
    spans = _rows(mentions, "article_id", "in_title", "start_char", "end_char")
    phrases = pa.array([fields[article_id][in_title][start:end] for article_id, in_title, start, end in spans], "str")
    salience = pc.round(mentions["salience"].cast(pa.float64()), 2)
    rounded = mentions.drop_columns("salience").append_column("salience", salience)
    transaction.insert("mentions", rounded.append_column("phrase", phrases))

    arguments = arguments.sort_by([("article_id", "ascending"), ("start_char", "ascending")])
    owners = mentions.select(["mention_id", "in_title"]).take(_rows_of(_keys(arguments), _keys(mentions)))
    arguments = arguments.append_column("in_title", owners["in_title"])
    names: list[str | None] = []
    for article_id, rows in groupby(
        _rows(arguments, "article_id", "role", "in_title", "start_char", "end_char"), itemgetter(0)
    ):
        text, title = fields[article_id]
        names += names_of(title, text, [row[1:] for row in rows])
    transaction.insert(
        "arguments",
        arguments.select(["role", "start_char", "end_char"])
        .append_column("mention_id", owners["mention_id"])
        .append_column("name", pa.array(names, "str"))
        .append_column("surname", pa.array([name and surname_of(name) for name in names], "str"))
        .filter(pa.array([name is not None for name in names], pa.bool_()))
        .sort_by("mention_id"),
    )


def _rows(table: pa.Table, *columns: str) -> Iterator[tuple]:
    return zip(*(table[column].to_numpy().tolist() for column in columns), strict=True)
