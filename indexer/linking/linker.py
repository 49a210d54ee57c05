"""Link a batch of mentions: into chains within each article, and the chains to the events of the whole past."""

from dataclasses import dataclass

import numpy as np

from indexer.linking.event_memory import EventMemory
from indexer.linking.evidence import Measured, evidence
from indexer.linking.merging import NO_PAIRS, Judge, Merged, Threshold, ends, merge
from indexer.linking.profiles import VECTOR_SCALE, VECTORS
from indexer.linking.search import KeyIndex, keys_of
from indexer.model.perceptron import Perceptron
from indexer.ragged import ranks

FROM_OWN_ARTICLE, FROM_OWN_BATCH, FROM_THE_PAST = 3, 4, 12
_LEAST_LIKENESS = 0.4
_MENTIONS_BACK = 128
_PAIRS_AT_ONCE = 2048  # their evidence stays in the processor's cache
_NEAR_MISS = 0.2


@dataclass(slots=True)
class Chains:
    """The mentions of a batch, grouped within their articles. All that can be worked out without the events."""

    of_mention: np.ndarray
    profiles: np.ndarray
    keys: np.ndarray
    pairs: np.ndarray  # of chains that may be one event
    links: np.ndarray  # between mentions


@dataclass(slots=True)
class Linked:
    """Where chains went. Links are between the mentions that stand for their sides."""

    event_ids: np.ndarray  # for each chain
    changed_ids: np.ndarray  # the events that were opened or grew
    profiles: np.ndarray  # of those
    links: np.ndarray
    near_misses: np.ndarray


def judge_with(model: Perceptron) -> Judge:
    def judge(measured: Measured, small: np.ndarray, large: np.ndarray, _groups: np.ndarray) -> np.ndarray:
        chances = np.empty(len(small), np.float32)
        for start in range(0, len(small), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            chances[part] = model.probabilities(evidence(measured, small[part], large[part]))
        return chances

    return judge


def chains_of(mentions: np.ndarray, judge: Judge, threshold: float) -> Chains:
    """`mentions` are profiles, article by article in reading order."""
    merged = merge(mentions, _pairs_within_articles(mentions), judge, Threshold(threshold))
    heads, chain = np.unique(merged.groups, return_inverse=True)
    profiles = merged.profiles.take(heads)
    keys = keys_of(profiles)
    pairs = np.concatenate([chain[ends(merged.near_misses)], likely_pairs(keys, FROM_OWN_BATCH)])
    return Chains(chain, profiles, keys, pairs, merged.by_mention(merged.links))


def link(
    chains: Chains, chosen: np.ndarray, memory: EventMemory, judge: Judge, threshold: Threshold, next_event_id: int
) -> Linked:
    """Each chain of the mask joins an event or opens one, and never merges two. `memory` learns nothing of it."""
    known_ids, known, offers = memory.candidates(chains.keys[chosen], FROM_THE_PAST)
    among_chosen = (np.cumsum(chosen) - 1)[chains.pairs[chosen[chains.pairs].all(axis=1)]]
    pairs = np.concatenate([offers + [0, len(known)], among_chosen + len(known)])
    merged = merge(np.concatenate([known, chains.profiles[chosen]]), pairs, judge, threshold, known=len(known))

    changed, event = np.unique(merged.groups[len(known) :], return_inverse=True)
    is_known = changed < len(known)
    changed_ids = np.append(known_ids[changed[is_known]], next_event_id + np.arange((~is_known).sum()))
    event_ids = np.zeros(len(chosen), np.int64)
    event_ids[chosen] = changed_ids[event]
    links = merged.by_mention(merged.links)
    return Linked(event_ids, changed_ids, merged.profiles.take(changed), links, closest_misses(merged))


def closest_misses(merged: Merged) -> np.ndarray:
    """For each group, the best offer of a larger one that fell short, if it came near."""
    misses = merged.near_misses[merged.near_misses["chance"] > _NEAR_MISS]
    return merged.by_mention(misses[ranks(misses["small"], misses["chance"]) == 0])


def likely_pairs(keys: np.ndarray, limit: int) -> np.ndarray:
    """Each key with those among the others that it finds."""
    index = KeyIndex()
    index.add(keys)
    queries, found, _ = index.nearest(keys, limit + 1, hits=limit + 1)
    return np.stack([queries, found], axis=1)[queries != found]


def _pairs_within_articles(mentions: np.ndarray) -> np.ndarray:
    vectors = mentions["vectors"][:, [VECTORS.index("event"), VECTORS.index("kind")]].reshape(-1, 128)
    vectors = vectors / np.float32(2**0.5 * VECTOR_SCALE)
    pairs = [NO_PAIRS]
    for start in range(0, len(mentions), _MENTIONS_BACK):
        first, end = max(start - _MENTIONS_BACK, 0), start + _MENTIONS_BACK
        likeness = vectors[start:end] @ vectors[first:end].T
        later, earlier = np.nonzero(likeness > _LEAST_LIKENESS)
        likeness, later, earlier = likeness[later, earlier], later + start, earlier + first
        own = (earlier < later) & (mentions["article_id"][earlier] == mentions["article_id"][later])
        best = ranks(later[own], likeness[own]) < FROM_OWN_ARTICLE
        pairs.append(np.stack([later[own][best], earlier[own][best]], axis=1))
    return np.concatenate(pairs)
