"""Build events afresh from chains: first into pieces, then the pieces into wholes."""

from dataclasses import replace

import numpy as np

from indexer.graph.components import components
from indexer.linking.linker import likely_pairs
from indexer.linking.merging import NO_PAIRS, Judge, Merged, ends, merge
from indexer.linking.profiles import combined
from indexer.linking.search import keys_of

_PARTNERS_OF_A_CHAIN, _PARTNERS_OF_A_PIECE = 6, 8


def nodes_of(mentions: np.ndarray, ties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each mention's node, and the nodes' profiles. `ties` are pairs of mentions that stay together."""
    node = components(len(mentions), *ties.T)
    return node, combined(mentions, node)


def pieces_of(
    nodes: np.ndarray, pairs: np.ndarray, judge: Judge, threshold: float, cannot_link: np.ndarray = NO_PAIRS
) -> Merged:
    """Unlike a stream, this sees later reports too, and takes the surest steps first."""
    pairs = np.concatenate([pairs, likely_pairs(keys_of(nodes), _PARTNERS_OF_A_CHAIN)])
    return merge(nodes, pairs, judge, threshold, cannot_link=cannot_link)


def with_events(pieces: Merged, events: np.ndarray) -> Merged:
    """With these profiles as further nodes, each a group of its own."""
    groups = np.append(pieces.groups, len(pieces.groups) + np.arange(len(events)))
    return replace(pieces, groups=groups, profiles=np.concatenate([pieces.profiles, events]))


def piece_pairs(pieces: Merged) -> np.ndarray:
    """A piece knows more than any of its chains did, so it searches again."""
    heads = np.unique(pieces.groups)
    found = likely_pairs(keys_of(pieces.profiles.take(heads)), _PARTNERS_OF_A_PIECE)
    return np.concatenate([ends(pieces.near_misses), heads[found]])


def wholes_of(
    pieces: Merged, pairs: np.ndarray, judge: Judge, threshold: float, cannot_link: np.ndarray = NO_PAIRS
) -> Merged:
    return merge(pieces.profiles, pairs, judge, threshold, groups=pieces.groups, cannot_link=cannot_link)
