"""Labelled articles put through the product's own linker without an index, to learn from the choices that it meets."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from indexer.encoding.encoder import Encoded
from indexer.encoding.features import Features
from indexer.graph.cross_encoder import Passage
from indexer.graph.regrouping import nodes_of, pieces_of
from indexer.linking.event_memory import EventMemory
from indexer.linking.linker import chains_of, link
from indexer.linking.merging import LINK, Judge, Merged, Threshold, ends
from indexer.linking.profiles import PROFILE, profiles_of
from indexer.linking.search import keys_of
from indexer.linking.weighting import TermCounts
from jobs.evaluation.corpus import Document, GoldMention
from jobs.evaluation.stream_scores import gold_event
from jobs.training.sources import linkable

ARTICLES_AT_ONCE = 16


class Replay:
    """`encoded` holds `documents` in order of arrival, numbered from 0. Mentions are numbered through all of them."""

    def __init__(self, documents: list[Document], encoded: Encoded, *, count_terms: bool = True) -> None:
        self.documents = documents
        batches = weighed_batches(encoded.features, count_terms=count_terms)
        self.profiles = np.concatenate([np.zeros(0, PROFILE), *(profiles_of(batch, ids) for ids, batch in batches)])
        self.profiles["mention"] = np.arange(len(self.profiles))
        table = encoded.mentions
        articles, in_title = table["article_id"].to_numpy(), table["in_title"].to_numpy(zero_copy_only=False)
        shifts = np.array([document.body_start for document in documents])[articles] * ~in_title
        self.spans = np.stack([table[end].to_numpy() + shifts for end in ("start_char", "end_char")], axis=1)
        self.sentences = np.stack([table[f"sentence_{end}"].to_numpy() + shifts for end in ("start", "end")], axis=1)
        self._read_labels()

    def _read_labels(self) -> None:
        """Each label's mention, event and scope. Two labels can be compared if they share a scope."""
        edges = np.searchsorted(self.profiles["article_id"], np.arange(len(self.documents) + 1))
        numbers: dict[str, dict[object, int]] = defaultdict(dict)
        open_files = {m.labels["file"] for d in self.documents for m in d.mentions if m.labels.get("unnamed")}
        rows, mentions = [], []
        self.word_events: list[str | None] = []  # of every labelled word, found or not
        for document, first, end in zip(self.documents, edges, edges[1:], strict=False):
            starts, stops = self.spans[first:end].T
            for gold in linkable(document):
                overlap = np.minimum(stops, gold.end) - np.maximum(starts, gold.start)
                fit = overlap / (np.maximum(stops, gold.end) - np.minimum(starts, gold.start))
                mentions.append(first + fit.argmax() if fit.max(initial=0) > 0 else -1)
                self.word_events.append(gold_event(gold))
                for scope in _scopes(document, gold, open_files) if mentions[-1] >= 0 else ():
                    event = numbers["event"].setdefault((scope, gold.event), len(numbers["event"]))
                    number = numbers["scope"].setdefault(scope, len(numbers["scope"]))
                    rows.append((mentions[-1], event, number, gold.labels.get("unnamed", False)))
        self.word_mentions = np.array(mentions, np.int64)
        self.labelled, self.events, self.scopes, self.unnamed = np.array(rows, np.int64).reshape(-1, 4).T

    def keep(self, chosen: np.ndarray) -> None:
        """Drop the mentions outside this mask."""
        self.profiles, self.spans, self.sentences = self.profiles[chosen], self.spans[chosen], self.sentences[chosen]
        self.profiles["mention"] = np.arange(len(self.profiles))
        self._read_labels()

    def passage(self, mention: int) -> Passage:
        article, (first, last), (start, end) = (
            self.profiles["article_id"][mention],
            self.sentences[mention],
            self.spans[mention],
        )
        return Passage(article, self.documents[article].text[first:last], start - first, end - first)

    def stream(
        self, judge: Judge, thresholds: dict[str, float], articles_at_once: int = ARTICLES_AT_ONCE
    ) -> "Streamed":
        kept = np.zeros(len(self.profiles) + 1, PROFILE)
        memory, next_id = EventMemory(lambda ids: (ids, kept[ids])), 1
        events, ties, links = [np.zeros(0, np.int64)], [np.zeros(0, LINK)], [np.zeros(0, LINK)]
        cuts = np.searchsorted(self.profiles["article_id"], np.arange(0, len(self.documents), articles_at_once))
        for batch in filter(len, np.split(self.profiles, cuts[1:])):
            chains = chains_of(batch, judge, thresholds["chain"])
            linked = link(
                chains, np.ones(len(chains.keys), bool), memory, judge, Threshold.named("join", thresholds), next_id
            )
            memory.file(linked.changed_ids, keys_of(linked.profiles, batch["article_id"][-1]), linked.profiles)
            kept[linked.changed_ids], next_id = linked.profiles, max(next_id, linked.changed_ids.max() + 1)
            events.append(linked.event_ids[chains.of_mention])
            ties.append(chains.links)
            links += [linked.links, linked.near_misses]
        return Streamed(np.concatenate(events), self.profiles, *(ends(np.concatenate(part)) for part in (ties, links)))


class Streamed:
    """What an index would hold after a stream, ready for reclustering."""

    def __init__(self, events: np.ndarray, mentions: np.ndarray, ties: np.ndarray, links: np.ndarray) -> None:
        self.events = events
        ids, articles = mentions["mention"], mentions["article_id"]
        self.node, self.nodes, self.pairs = nodes_of(ids, articles, mentions.take, ties, links)

    def pieces(self, judge: Judge, threshold: float) -> Merged:
        return pieces_of(self.nodes, self.pairs, judge, threshold)

    def leaders(self, merged: Merged | None = None) -> np.ndarray:
        """For each mention, the one that stands for its chain, or for its group."""
        return self.nodes["mention"][self.node if merged is None else merged.groups[self.node]]


class Answers:
    """Follows one run of the linker, and says how far the labels of two of its groups agree."""

    def __init__(self, replay: Replay, leaders: np.ndarray | None = None) -> None:
        self._replay = replay
        # For each label, the mention that stands for its group.
        self._leaders = replay.labelled if leaders is None else leaders[replay.labelled]

    def __call__(
        self, profiles: np.ndarray, small: np.ndarray, large: np.ndarray, groups: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each pair: the share of comparable labels that name one event, and how many are comparable."""
        replay, standing = self._replay, profiles["mention"]
        renamed = np.arange(len(replay.profiles))
        renamed[standing] = standing[groups]
        self._leaders = renamed[self._leaders]
        same, comparable = np.zeros((2, len(small)))
        is_labelled = np.bincount(self._leaders, minlength=len(renamed))[standing] > 0
        both = np.flatnonzero(is_labelled[small] & is_labelled[large])

        def agreeing(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
            shape = (len(renamed), values.max(initial=0) + 1)
            counts = sparse.csr_array((weights.astype(float), (self._leaders, values)), shape=shape)
            return counts[standing[small[both]]].multiply(counts[standing[large[both]]]).sum(axis=1)

        if len(both):
            every = np.ones(len(self._leaders))
            # Two words that are none of the named events may still mean the same.
            comparable[both] = agreeing(replay.scopes, every) - agreeing(replay.scopes, replay.unnamed)
            same[both] = agreeing(replay.events, every)
        return same / np.maximum(comparable, 1), comparable


def _scopes(document: Document, gold: GoldMention, open_files: set[int]) -> list[object]:
    if "twin_of" in document.extra:
        return [("document", document.extra["twin_of"])]
    if "file" not in gold.labels:
        return ["", ("document", document.id)]
    # A word that is none of its file's named events may well be one that another file names.
    own_file = [gold.labels["file"]] if gold.labels["file"] in open_files else []
    return own_file if gold.labels["unnamed"] else [gold.labels["scope"], *own_file]


def weighed_batches(features: Features, *, count_terms: bool = True) -> Iterator[tuple[np.ndarray, Features]]:
    """The articles' numbers and features, with their terms weighed as an index would on their arrival."""
    blobs, counts = features.to_blobs(), TermCounts()
    for start in range(0, len(blobs), ARTICLES_AT_ONCE):
        batch = Features.from_blobs(blobs[start : start + ARTICLES_AT_ONCE])
        if count_terms:
            counts.add(batch)
        counts.weigh(batch)
        yield start + np.arange(len(batch.articles)), batch


def move_days(features: Features, shifts: np.ndarray, delays: np.ndarray | int = 0) -> None:
    """`shifts` move all the days of each article, and `delays` only its publication."""
    features.articles, features.mentions = features.articles.copy(), features.mentions.copy()
    for days, shift in (
        (features.articles["day"], shifts + delays),
        (features.articles["first_day"], shifts),
        (features.mentions["first_day"], shifts[features.owners("mentions")]),
    ):
        days += (days > 0) * shift.astype(days.dtype)
