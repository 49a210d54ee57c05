"""Choose the thresholds, on documents that no part of the model has learned from."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from indexer.graph.regrouping import piece_pairs, wholes_of
from indexer.linking.linker import judge_with
from indexer.linking.merging import Judge, Merged, Threshold
from indexer.linking.profiles import TRAITS
from indexer.model.perceptron import Perceptron
from jobs.evaluation.metrics import score_labels
from jobs.evaluation.stream_scores import event_scores
from jobs.training.replay import Replay, Streamed
from jobs.training.train_linker import graph_evidence

# What stands where there is nothing to tune on. `chain` and `pieces` only set the order of the work.
DEFAULTS = {
    "detect": 0.25,
    "chain": 0.85,
    "join": 0.45,
    "pieces": 0.7,
    "merge": 0.45,
    "graph": 0.45,
    "large": 0.7,
    "trust_in_cross_encoder": 0.6,
}
LOWEST_DETECTION = 0.05
# The share of the labelled words that the lowest threshold finds and the chosen one may lose.
_WORDS_LOST = 0.02
_TRIED = (0.3, 0.35, 0.4, 0.45, 0.5, 0.55)
# A wrong merge misleads more than a missed one, so each point of precision below this costs a point.
_PRECISION_WANTED = 0.865
log = logging.getLogger(__name__)


def detection_threshold(streams: list[Replay]) -> float:
    """`streams` were detected at LOWEST_DETECTION, and lose here what the chosen threshold does not find."""
    confidences = [replay.profiles["traits"][:, TRAITS.index("confidence")] for replay in streams]
    labelled = [own[np.unique(replay.labelled)] for replay, own in zip(streams, confidences, strict=True)]
    threshold = round(float(np.quantile(np.concatenate(labelled), _WORDS_LOST).clip(LOWEST_DETECTION, 0.5)), 2)
    for replay, own in zip(streams, confidences, strict=True):
        replay.keep(own > threshold)
    return threshold


def linking_thresholds(replays: list[Replay], event_model: Perceptron, graph_model: Perceptron) -> dict[str, float]:
    judge = judge_with(event_model)
    join = _best("join", replays, [partial(_streamed, replay, judge) for replay in replays])
    plain, filled = [], []
    for replay in replays:
        streamed = replay.stream(judge, DEFAULTS | {"join": join})
        pieces = streamed.pieces(judge, DEFAULTS["pieces"])
        evidence = graph_evidence(streamed, pieces, judge)
        plain.append(partial(_merged, streamed, pieces, piece_pairs(pieces), judge))
        filled.append(partial(_merged, streamed, pieces, evidence.pairs, evidence.judge_with(graph_model)))
    return {"join": join, "merge": _best("merge", replays, plain), "graph": _best("graph", replays, filled)}


def _streamed(replay: Replay, judge: Judge, threshold: float) -> np.ndarray:
    return replay.stream(judge, DEFAULTS | {"join": threshold}).events


def _merged(streamed: Streamed, pieces: Merged, pairs: np.ndarray, judge: Judge, threshold: float) -> np.ndarray:
    return wholes_of(pieces, pairs, judge, Threshold(threshold, DEFAULTS["large"])).groups[streamed.node]


def _best(name: str, replays: list[Replay], runs: Sequence[Callable[[float], np.ndarray]]) -> float:
    merits = []
    for threshold in _TRIED:
        scores = [_score(replay, run(threshold)) for replay, run in zip(replays, runs, strict=True)]
        log.info("%s %.2f: F1 (precision) %s", name, threshold, ", ".join(f"{f:.1%} ({p:.1%})" for f, p in scores))
        merits.append(np.mean([f1 - max(_PRECISION_WANTED - precision, 0) for f1, precision in scores]))
    # One merge more or less moves a small set's score, so a threshold also answers for its neighbours.
    return _TRIED[np.convolve(np.pad(merits, 1, "edge"), [1, 2, 1], "valid").argmax()]


def _score(replay: Replay, events: np.ndarray) -> tuple[float, float]:
    """F1 and precision: a stream's own measure, or CoNLL F1 where all mentions are given."""
    found = [None if mention < 0 else events[mention] for mention in replay.word_mentions.tolist()]
    if None in replay.word_events and (scores := event_scores(replay.word_events, found)):
        f1, precision, _ = np.mean(list(scores.values()), axis=0)
        return f1, precision
    known = [n for n, event in enumerate(found) if event is not None and replay.word_events[n]]
    gold = np.unique([str(replay.word_events[n]) for n in known], return_inverse=True)[1]
    return score_labels(gold, events[replay.word_mentions[known]]).conll, 1.0
