"""Build events afresh from chains: first into pieces, then the pieces into wholes."""

from dataclasses import replace

import numpy as np

from indexer.graph.components import components
from indexer.linking.linker import likely_pairs
from indexer.linking.merging import NO_PAIRS, Judge, Merged, Threshold, ends, merge
from indexer.linking.sampling import ProfilesAt, sampled_profiles
from indexer.linking.search import keys_of

_PARTNERS_OF_A_CHAIN, _PARTNERS_OF_A_PIECE = 6, 8


def nodes_of(
    mention_ids: np.ndarray,
    articles: np.ndarray,
    profiles_at: ProfilesAt,
    ties: np.ndarray,
    pairs: np.ndarray,
    copies: np.ndarray = NO_PAIRS[:, 0],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each mention's node, the nodes' profiles, and `pairs` as pairs of nodes. Nodes with no profile come last.

    `ties` are pairs of rows that stay together. The rows in `copies` add nothing to a profile.
    """
    node, telling = components(len(mention_ids), *ties.T), np.setdiff1d(np.arange(len(mention_ids)), copies)
    known, nodes = sampled_profiles(
        mention_ids[telling], articles[telling], node[telling], lambda rows: profiles_at(telling[rows])
    )
    node = np.argsort(np.append(known, np.setdiff1d(node, known)))[node]
    pairs = node[pairs]
    return node, nodes, pairs[(pairs[:, 0] != pairs[:, 1]) & (pairs < len(nodes)).all(axis=1)]


def pieces_of(
    nodes: np.ndarray, pairs: np.ndarray, judge: Judge, threshold: float, cannot_link: np.ndarray = NO_PAIRS
) -> Merged:
    """Unlike a stream, this sees later reports too, and takes the surest steps first."""
    pairs = np.concatenate([pairs, likely_pairs(keys_of(nodes), _PARTNERS_OF_A_CHAIN)])
    return merge(nodes, pairs, judge, Threshold(threshold), cannot_link=cannot_link)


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
    pieces: Merged, pairs: np.ndarray, judge: Judge, threshold: Threshold, cannot_link: np.ndarray = NO_PAIRS
) -> Merged:
    return merge(pieces.profiles, pairs, judge, threshold, groups=pieces.groups, cannot_link=cannot_link)
