"""Detectors and pair scorers that a model may name in place of its own.

`model.json` then holds `"detector": {"system": NAME, …}` or `"pair_scorer": {…}`. NAME is an entry point of the group
`corefeed.systems`, which is called with those settings, the bundle and the device.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from indexer.batches import Draft, EncodingSource, LinkedBatch
from indexer.errors import CorefeedError
from indexer.model.bundle import ModelBundle

GROUP = "corefeed.systems"
DETECTOR, PAIR_SCORER = "detector", "pair_scorer"
Name = tuple[int, int]  # a mention's article and ordinal


class Passage(NamedTuple):
    """A mention in its sentence."""

    article_id: int
    sentence: str
    start: int
    end: int

    @property
    def phrase(self) -> str:
        return self.sentence[self.start : self.end]


class Detector(Protocol):
    def with_spans(self, drafts: list[Draft]) -> list[Draft]: ...


class PairScorer(Protocol):
    def score(self, passages: list[Passage], a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """For each pair of positions in `passages`, the chance that it is one event."""


def registered(system: str) -> Any:
    from importlib.metadata import entry_points

    found = entry_points(group=GROUP, name=system)
    if not found:
        raise CorefeedError(f"The model needs the system {system!r}, which no installed package provides.")
    try:
        return found[system].load()
    except ModuleNotFoundError as error:
        raise CorefeedError(f"The system {system} needs {error.name}: pip install 'corefeed[research]'") from error


def load(bundle: ModelBundle, role: str, device: str) -> Detector | PairScorer:
    settings = bundle.settings[role]
    return registered(settings["system"])(settings, bundle, device)


class Plugins:
    """Applies a bundle's plug-ins, in this process. With none, everything passes through untouched."""

    def __init__(self, bundle: ModelBundle, source: EncodingSource, device: Callable[[], str]) -> None:
        self._bundle, self._source, self._device = bundle, source, device
        self._loaded: dict[str, Any] = {}
        # Plug-ins need not be thread-safe.
        self._lock = threading.Lock()

    @contextmanager
    def _using(self, role: str) -> Iterator[Any]:
        with self._lock:
            if role not in self._loaded:
                self._loaded[role] = load(self._bundle, role, self._device())
            yield self._loaded[role]

    def detect(self, drafts: list[Draft]) -> list[Draft]:
        if DETECTOR not in self._bundle.settings:
            return drafts
        with self._using(DETECTOR) as detector:
            found = iter(detector.with_spans([draft for draft in drafts if draft.spans is None]))
        return [next(found) if draft.spans is None else draft for draft in drafts]

    def rescore(self, linked: LinkedBatch, drafts: list[Draft]) -> LinkedBatch:
        if PAIR_SCORER not in self._bundle.settings or not len(linked.pairs):
            return linked
        pairs = linked.pairs
        a, b = (_names(pairs, f"article_{side}", f"ordinal_{side}") for side in "ab")
        scores = self.scores(a, b, _own_passages(linked.mentions, drafts))
        pairs = pairs.set_column(pairs.schema.get_field_index("score"), pairs.schema.field("score"), [scores])
        return replace(linked, pairs=pairs.filter(~np.isnan(scores)))

    def scores(self, a: list[Name], b: list[Name], uncommitted: dict[Name, Passage]) -> np.ndarray:
        """NaN where a mention is gone, or there is no scorer."""
        scores = np.full(len(a), np.nan, np.float32)
        if PAIR_SCORER not in self._bundle.settings:
            return scores
        passages = dict(uncommitted)
        if wanted := sorted({*a, *b} - passages.keys()):
            for row in self._source.sentences(*np.array(wanted).T).to_pylist():
                passage = Passage(row["article_id"], row["sentence"], row["start"], row["end"])
                passages[row["article_id"], row["ordinal"]] = passage
        place = {name: number for number, name in enumerate(passages)}
        first, second = (np.array([place.get(name, -1) for name in side]) for side in (a, b))
        known = (first >= 0) & (second >= 0)
        if known.any():
            with self._using(PAIR_SCORER) as scorer:
                scores[known] = scorer.score(list(passages.values()), first[known], second[known])
        return scores


def _names(table: pa.Table, article: str, ordinal: str) -> list[Name]:
    return list(zip(table[article].to_pylist(), table[ordinal].to_pylist(), strict=True))


def _own_passages(mentions: pa.Table, drafts: list[Draft]) -> dict[Name, Passage]:
    fields = {draft.article_id: (draft.text, draft.title) for draft in drafts}
    passages = {}
    for row in mentions.to_pylist():
        article_id, offset = row["article_id"], row["sentence_start"]
        sentence = fields[article_id][row["in_title"]][offset : row["sentence_end"]]
        passages[article_id, row["ordinal"]] = Passage(
            article_id, sentence, row["start_char"] - offset, row["end_char"] - offset
        )
    return passages
