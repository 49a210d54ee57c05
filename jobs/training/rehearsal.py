"""Run labelled documents through the linking steps in memory, to learn from the pairs that they really produce."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from statistics import median_high

import numpy as np
import pyarrow as pa

from indexer.encoding.encoder import Encoded
from indexer.encoding.features import Features
from indexer.engine.worker import Worker
from indexer.graph.edges import edges_of
from indexer.graph.filling import Part
from indexer.linking import shards
from indexer.linking.assignment import assign
from indexer.linking.corpus import Corpus
from indexer.linking.evidence import evidence
from indexer.linking.neighbours import nearest_articles
from indexer.linking.scoring import candidate_pairs
from indexer.linking.shards import Shard
from indexer.linking.signatures import sign
from indexer.linking.weighting import TermCounts
from jobs.evaluation.corpus import Document, GoldMention
from jobs.training.examples import draft_of

_BATCH = 48
_CROWDED_DAY = date(2026, 1, 1).toordinal()


@dataclass(slots=True)
class Labelled:
    """A document, encoded with its gold mentions as given spans."""

    document: Document
    blob: bytes
    events: list[str]
    names: dict[str, set[str]]  # the words of its participants, and of its places


def linkable(document: Document) -> list[GoldMention]:
    kept = (m for m in document.mentions if not m.labels.get("empty") and not m.labels.get("unlinked"))
    return sorted(kept, key=lambda mention: (mention.start, mention.end))


def encode_labelled(worker: Worker, documents: list[Document]) -> list[Labelled]:
    labelled = []
    for start in range(0, len(documents), _BATCH):
        batch = documents[start : start + _BATCH]
        encoded = worker.encode([draft_of(document, n, linkable(document)) for n, document in enumerate(batch)])
        for document, blob, names in zip(batch, encoded.features.to_blobs(), _names(encoded, batch), strict=True):
            labelled.append(Labelled(document, blob, [mention.event for mention in linkable(document)], names))
    return labelled


def _names(encoded: Encoded, documents: list[Document]) -> list[dict[str, set[str]]]:
    names: list[dict[str, set[str]]] = [{"participant": set(), "place": set()} for _ in documents]
    for row in encoded.arguments.to_pylist():
        words = documents[row["article_id"]].text[row["start_char"] : row["end_char"]].split()
        names[row["article_id"]][row["role"]].update(word for word in words if word.isalpha() and word.istitle())
    return names


class Rehearsal:
    """One stream of documents: its mentions, their gold chains and the candidate pairs."""

    def __init__(self, stream: list[Labelled], *, count_terms: bool = True) -> None:
        self.stream = stream
        self.blobs: dict[int, bytes] = {}
        counts, stored, nearest = TermCounts(), [], []  # type: ignore[var-annotated]
        for start in range(0, len(stream), _BATCH):
            features = Features.from_blobs([item.blob for item in stream[start : start + _BATCH]])
            if count_terms:
                counts.add(features)
            counts.weigh(features)
            batch = Shard.of(start + np.arange(len(features.articles)), sign(features))
            nearest.append(nearest_articles(batch, stored))
            stored = shards.with_added(stored, batch)
            self.blobs.update(enumerate(features.to_blobs(), start))
        self.corpus = Corpus(self.blobs)
        self.a, self.b, _ = candidate_pairs(self.corpus, np.arange(len(stream)), np.concatenate(nearest))
        self.gold = np.unique([event for item in stream for event in item.events], return_inverse=True)[1]

    @cached_property
    def evidence(self) -> np.ndarray:
        return np.ascontiguousarray(evidence(self.corpus, self.a, self.b)[1])

    @property
    def same_event(self) -> np.ndarray:
        return self.gold[self.a] == self.gold[self.b]

    def streamed(self, scores: np.ndarray, thresholds: dict[str, float]) -> tuple[np.ndarray, np.ndarray]:
        """Each mention's event as it streams in, and the edges that the index would store."""
        mentions = pa.table({"mention_id": np.arange(len(self.gold)), "event_id": pa.nulls(len(self.gold), pa.int64())})
        unknown = pa.nulls(len(scores), pa.int64())
        pairs = pa.table(
            {"mention_a": self.a, "mention_b": self.b, "score": scores, "event_a": unknown, "size_a": unknown}
        )
        events, _, keep = assign(mentions, pairs, 0, thresholds)
        return events, edges_of(self.a[keep], self.b[keep], scores[keep])

    def part(self, edges: np.ndarray) -> Part:
        return Part(self.blobs, *self.corpus.names(np.arange(len(self.gold))), edges)


def in_arrival_order(items: list[Labelled], seed: int) -> list[Labelled]:
    """By date, and shuffled where that says nothing."""
    shuffled = [items[n] for n in np.random.default_rng(seed).permutation(len(items))]
    return sorted(
        shuffled, key=lambda item: Features.from_blobs([item.blob]).articles["day"][0] if item.document.published else 0
    )


def crowded(items: list[Labelled]) -> list[Labelled]:
    """Every story moved into one week, as in a live feed, where sharing a day says little."""
    days = defaultdict(list)
    for item in items:
        days[item.document.story].append(int(Features.from_blobs([item.blob]).articles["day"][0]))
    moved = []
    for item in items:
        features = Features.from_blobs([item.blob])
        features.articles, features.mentions = features.articles.copy(), features.mentions.copy()
        shift = (_CROWDED_DAY - median_high(days[item.document.story])) // 7 * 7 if item.document.published else 0
        for column in (features.articles["day"], features.articles["first_day"], features.mentions["first_day"]):
            column[column > 0] += shift
        moved.append(replace(item, blob=features.to_blobs()[0]))
    return moved
