"""Detectors and pair scorers that a model may name in place of its own.

`model.json` then holds `"detector": {"system": NAME, …}` or `"pair_scorer": {…}`. NAME is an entry point of the group
`corefeed.systems`, which is called with those settings, the bundle and the device.
"""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from indexer.batches import Draft, EncodingSource
from indexer.errors import CorefeedError
from indexer.graph.cross_encoder import Passage
from indexer.linking.evidence import Measured
from indexer.linking.merging import Judge
from indexer.model.bundle import ModelBundle

GROUP = "corefeed.systems"
DETECTOR, PAIR_SCORER = "detector", "pair_scorer"
Name = tuple[int, int]  # a mention's article and ordinal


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

    def judge(self, own: Judge, mentions: pa.Table | None = None, drafts: Sequence[Draft] = ()) -> Judge:
        """`own`, or the pair scorer on the mentions that stand for two profiles. `mentions` are not committed yet."""
        if PAIR_SCORER not in self._bundle.settings:
            return own
        passages = {} if mentions is None else _own_passages(mentions, drafts)

        def judge(measured: Measured, small: np.ndarray, large: np.ndarray, _groups: np.ndarray) -> np.ndarray:
            a, b = (measured.profiles[["article_id", "ordinal"]][side].tolist() for side in (large, small))
            passages.update(stored_passages(self._source, {*a, *b} - passages.keys()))
            found = sorted({*a, *b} & passages.keys())
            place = {name: number for number, name in enumerate(found)}
            first, second = (np.array([place.get(name, -1) for name in side], np.int64) for side in (a, b))
            known, chances = (first >= 0) & (second >= 0), np.zeros(len(a), np.float32)
            if known.any():
                with self._using(PAIR_SCORER) as scorer:
                    chances[known] = scorer.score([passages[name] for name in found], first[known], second[known])
            return chances

        return judge


def stored_passages(source: EncodingSource, names: Collection[Name]) -> dict[Name, Passage]:
    """Those of these mentions whose text is still there."""
    rows = source.sentences(*np.array(sorted(names)).T).to_pylist() if names else []
    return {(row["article_id"], row.pop("ordinal")): Passage(**row) for row in rows if row["sentence"]}


def _own_passages(mentions: pa.Table, drafts: Sequence[Draft]) -> dict[Name, Passage]:
    fields = {draft.article_id: (draft.text, draft.title) for draft in drafts}
    passages = {}
    for row in mentions.to_pylist():
        article_id, offset = row["article_id"], row["sentence_start"]
        sentence = fields[article_id][row["in_title"]][offset : row["sentence_end"]]
        passages[article_id, row["ordinal"]] = Passage(
            article_id, sentence, row["start_char"] - offset, row["end_char"] - offset
        )
    return passages
