"""Builds a large index in bulk, from perturbed copies of a real one. The real one comes last, so its news can go on."""

import re
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from indexer.encoding.features import Features
from indexer.engine.known_events import KnownEvents, worthiest
from indexer.linking.article_memory import records, stored_blobs
from indexer.linking.search import KEY, keys_of
from indexer.linking.signatures import sign
from indexer.recluster.job import mark_reclustered
from jobs.benchmark.perturbation import Perturbation, common_terms
from storage.encodings import StoredEncodings, load_model, save_encodings
from storage.event_keys import drop_keys, save_keys
from storage.schema import private_tables
from storage.session import Transaction
from storage.store import Store
from storage.summaries import summarise
from storage.tables import count_rows, empty_table, read_table

# The columns that hold ids, by the counter that hands them out.
_IDS = {
    "article": re.compile(r"(.*_)?article_(id|a|b)|duplicate_of"),
    "mention": re.compile(r"(.*_)?mention_(id|a|b)"),
    "event": re.compile(r"(.*_)?event_id"),
    "story": re.compile(r"(.*_)?story_id"),
    "change": re.compile(r"seq"),
    "placement": re.compile(r"placement"),
}
# The most reported events are the same in every copy.
SPANNING_EVENTS = 10
_MENTIONS_PER_TRANSACTION = 500_000
_LONGEST_HISTORY_DAYS = 365
_ODD = 0x9E3779B97F4A7C15


@dataclass(slots=True, frozen=True)
class LargeIndex:
    path: Path
    articles: int
    mentions: int
    events_in_a_copy: int  # ids, of which some are unused
    perturbations: list[Perturbation]


@dataclass(slots=True, frozen=True)
class _Copies:
    counts: dict[str, int]  # the ids of each kind in one copy
    perturbations: list[Perturbation]
    spanning: pa.Array

    def ids(self, kind: str, ids: pa.ChunkedArray, place: int) -> pa.ChunkedArray:
        own, last = (pc.add(ids, number * self.counts[kind]) for number in (place, len(self.perturbations) - 1))
        return pc.if_else(pc.is_in(ids, self.spanning), last, own) if kind == "event" else own

    def rows(self, table: str, rows: pa.Table, place: int) -> pa.Table:
        change, columns = self.perturbations[place], []
        if change.number and table == "passages":  # an index keeps those of its latest articles only
            rows = rows[:0]
        if change.number and table in ("events", "changes"):
            rows = rows.filter(~pc.field("event_id").isin(self.spanning))
        for name, values in zip(rows.column_names, rows.columns, strict=True):
            if kind := _kind_of_id(name):
                values = self.ids(kind, values, place)
            elif name.endswith("_key") and values.type == pa.int64():
                values = pc.bit_wise_xor(values, change.number * _ODD % (1 << 63))
            elif pa.types.is_timestamp(values.type):
                values = pc.add(values, pa.scalar(timedelta(change.days)))
            elif pa.types.is_date32(values.type):
                values = pc.add(values.cast(pa.int32()), pa.scalar(change.days, pa.int32())).cast(values.type)
            elif name == "title" and table != "articles" and change.number:
                # Repeated strings would take less room than real ones.
                values = pc.binary_join_element_wise(values, str(change.number), " ")
            columns.append(values)
        return pa.table(columns, names=rows.column_names)


def build(original: Path, path: Path, articles: int) -> LargeIndex:
    """It is as if it had just been reclustered."""
    with closing(Store(original, read_only=True)) as source:
        with source.read() as session:
            tables = {name: read_table(session, name) for name in private_tables(session)}
            counts = {kind: session.counter(kind) for kind in _IDS}
        article_ids = np.sort(tables.pop("signatures")["article_id"].to_numpy())
        blobs = stored_blobs(StoredEncodings(source), article_ids)
        keys = tables.pop("event_keys").sort_by("event_id")
        _, profiles = KnownEvents(StoredEncodings(source)).profiles(keys["event_id"].to_numpy())
    features = Features.from_blobs([blobs[article_id] for article_id in article_ids.tolist()])
    del tables["features"]

    count = max(1, round(articles / len(article_ids)))
    days, common = features.articles["day"][features.articles["day"] > 0], common_terms(features)
    step = min(int(np.ptp(days)) + 1 if len(days) else 0, _LONGEST_HISTORY_DAYS / count)
    perturbations = [Perturbation(age, -int(age * step), common) for age in reversed(range(count))]
    largest = tables["events"].sort_by([("articles", "descending")])["event_id"]
    copies = _Copies(counts, perturbations, largest[: min(SPANNING_EVENTS, len(largest) // 100)].combine_chunks())
    repeated = {name: rows for name, rows in tables.items() if any(map(_kind_of_id, rows.column_names))}
    mentions = count * len(features.mentions)

    with closing(Store(path, draft=True)) as store:
        with store.write() as transaction:
            for name in tables.keys() - repeated.keys():
                empty_table(transaction, name)
                transaction.insert(name, tables[name])
        for places in np.array_split(np.arange(count), min(count, -(-mentions // _MENTIONS_PER_TRANSACTION))):
            with store.write() as transaction:
                for name, rows in repeated.items():
                    transaction.insert(name, pa.concat_tables(copies.rows(name, rows, int(place)) for place in places))
                encodings = (
                    _encodings(article_ids + place * counts["article"], perturbations[place].apply(features))
                    for place in places
                )
                save_encodings(transaction, pa.concat_tables(encodings))
        with store.write() as transaction:
            for kind, each in counts.items():
                transaction.set_counter(kind, each * count)
            _save_keys(transaction, copies, keys, profiles)
            summarise(transaction, copies.ids("event", pa.chunked_array([copies.spanning]), 0).to_numpy())
            mark_reclustered(transaction, transaction.counter("change"), transaction.counter("mention"))
            transaction.set_counter("reclustered_stories", transaction.counter("placement"))
        store.checkpoint()
    return LargeIndex(path, count * len(article_ids), mentions, counts["event"], perturbations)


def bytes_per_article(path: Path) -> float:
    """Of the whole file but the model's weights."""
    with closing(Store(path, read_only=True)) as store, store.read() as session:
        return (path.stat().st_size - sum(map(len, load_model(session).values()))) / count_rows(session, "articles")


def _kind_of_id(column: str) -> str | None:
    return next((kind for kind, pattern in _IDS.items() if pattern.fullmatch(column)), None)


def _encodings(article_ids: np.ndarray, features: Features) -> pa.Table:
    signatures = [row.tobytes() for row in sign(features)]
    return pa.table({"article_id": article_ids, "signature": signatures, "features": features.to_blobs()})


def _save_keys(transaction: Transaction, copies: _Copies, keys: pa.Table, profiles: np.ndarray) -> None:
    """Those that an index of this size would have kept."""
    count = len(copies.perturbations)
    standing = np.tile(records(keys["key"], KEY)["standing"], (count, 1))
    standing["newest"] += (copies.counts["article"] * np.arange(count, dtype=np.uint32))[:, None]
    exists = np.ones(standing.shape, bool)
    exists[:-1, np.isin(keys["event_id"], copies.spanning)] = False
    kept = np.zeros(standing.shape, bool)
    kept[exists] = worthiest(standing[exists])
    event_ids, made = [], []
    for place, (change, own) in enumerate(zip(copies.perturbations, kept, strict=True)):
        event_ids.append(copies.ids("event", keys["event_id"], place).to_numpy()[own])
        made.append(keys_of(change.apply_to_profiles(profiles[own]), standing["newest"][place, own]))
    save_keys(transaction, np.concatenate(event_ids), np.concatenate(made))
    drop_keys(transaction, event_ids[0][:0], int(standing["newest"][exists & ~kept].max(initial=0)))
