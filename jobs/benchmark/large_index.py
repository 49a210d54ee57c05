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
from indexer.linking.article_memory import stored_blobs
from indexer.linking.profiles import combined, named_profiles
from indexer.linking.search import keys_of
from indexer.linking.signatures import sign
from jobs.benchmark.perturbation import Perturbation
from storage.encodings import StoredEncodings, save_encodings
from storage.event_keys import save_keys
from storage.schema import private_tables
from storage.status import bytes_of_text_and_model
from storage.store import Store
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
_MENTIONS_PER_TRANSACTION = 500_000
_LONGEST_HISTORY_DAYS = 15_000
_ODD = 0x9E3779B97F4A7C15


@dataclass(slots=True, frozen=True)
class LargeIndex:
    path: Path
    articles: int
    mentions: int
    events_in_a_copy: int  # ids, of which some are unused
    perturbations: list[Perturbation]


def build(original: Path, path: Path, mentions: int) -> LargeIndex:
    source = Store(original, read_only=True)
    with source.read() as session:
        tables = {name: read_table(session, name) for name in private_tables(session)}
        counts = {kind: session.counter(kind) for kind in _IDS}
    article_ids = np.sort(tables.pop("signatures")["article_id"].to_numpy())
    blobs = stored_blobs(StoredEncodings(source), article_ids)
    source.close()
    features = Features.from_blobs([blobs[article_id] for article_id in article_ids.tolist()])
    del tables["features"], tables["event_keys"]

    each = max(len(features.mentions), 1)
    copies = max(1, round(mentions / each))
    days = features.articles["day"][features.articles["day"] > 0]
    step = min(int(np.ptp(days)) + 1 if len(days) else 0, _LONGEST_HISTORY_DAYS / copies)
    perturbations = [Perturbation(age, -int(age * step)) for age in reversed(range(copies))]
    repeated = {name: rows for name, rows in tables.items() if any(map(_kind_of_id, rows.column_names))}

    with closing(Store(path)) as store:
        with store.write() as transaction:
            for name in tables.keys() - repeated.keys():
                empty_table(transaction, name)
                transaction.insert(name, tables[name])
            for kind, count in counts.items():
                transaction.set_counter(kind, count * copies)
        for group in np.array_split(np.arange(copies), min(copies, -(-copies * each // _MENTIONS_PER_TRANSACTION))):
            places = [(int(place), perturbations[place]) for place in group]
            with store.write() as transaction:
                for name, rows in repeated.items():
                    transaction.insert(name, pa.concat_tables(_copy(name, rows, counts, *place) for place in places))
                for place, change in places:
                    encodings = _encodings(article_ids + place * counts["article"], change.apply(features))
                    save_encodings(transaction, encodings)
                    members = _copy("mentions", tables["mentions"], counts, place, change)
                    save_keys(transaction, *_event_keys(members, encodings))
        store.checkpoint()
    return LargeIndex(path, copies * len(article_ids), copies * len(features.mentions), counts["event"], perturbations)


def bytes_beside_text(path: Path) -> float:
    """The file's size for each mention, without the articles' text and the model's weights."""
    with closing(Store(path, read_only=True)) as store, store.read() as session:
        return (path.stat().st_size - bytes_of_text_and_model(session)) / max(count_rows(session, "mentions"), 1)


def _kind_of_id(column: str) -> str | None:
    return next((kind for kind, pattern in _IDS.items() if pattern.fullmatch(column)), None)


def _copy(table: str, rows: pa.Table, counts: dict[str, int], place: int, change: Perturbation) -> pa.Table:
    columns = []
    for name, values in zip(rows.column_names, rows.columns, strict=True):
        if kind := _kind_of_id(name):
            values = pc.add(values, place * counts[kind])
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


def _encodings(article_ids: np.ndarray, features: Features) -> pa.Table:
    signatures = [row.tobytes() for row in sign(features)]
    return pa.table({"article_id": article_ids, "signature": signatures, "features": features.to_blobs()})


def _event_keys(mentions: pa.Table, encodings: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    blobs = dict(zip(encodings["article_id"].to_pylist(), encodings["features"].to_pylist(), strict=True))
    articles, ordinals, events = (mentions[name].to_numpy() for name in ("article_id", "ordinal", "event_id"))
    event_ids, event = np.unique(events, return_inverse=True)
    newest = np.zeros_like(event_ids)
    np.maximum.at(newest, event, articles)
    return event_ids, keys_of(combined(named_profiles(blobs, articles, ordinals), event), newest)
