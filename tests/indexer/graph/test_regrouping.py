"""From chains to pieces to wholes, with a judge that knows the truth."""

from itertools import combinations

import numpy as np
import pytest

from indexer.graph.chain_graph import Graph
from indexer.graph.cross_encoder import doubtful
from indexer.graph.filling import NAMES, GraphEvidence
from indexer.graph.regrouping import piece_pairs, pieces_of, wholes_of
from indexer.linking.evidence import Measured
from indexer.linking.merging import NO_PAIRS, Threshold, ends, merge
from tests.profiles import judge_by, partition, reports_of

# Twelve events of six chains, two chains to an article. Each event is known as two halves.
HALVES = np.random.default_rng(0).permutation(np.arange(72) // 3)
EVENTS = HALVES // 2


@pytest.fixture(scope="module")
def nodes():
    return reports_of(EVENTS, np.arange(72) // 2)


@pytest.fixture(scope="module")
def halves(nodes):
    def unsure_across_halves(*given):
        return np.maximum(judge_by(HALVES)(*given), judge_by(EVENTS)(*given) / 3)

    return merge(nodes, np.array(list(combinations(range(72), 2))), unsure_across_halves, Threshold(0.5))


def graph_evidence(nodes, pieces, latent):
    return GraphEvidence(nodes, pieces, Graph.of(nodes, pieces), latent, judge_by(EVENTS), NO_PAIRS)


def test_pieces_are_found_without_any_stored_link(nodes):
    assert partition(pieces_of(nodes, NO_PAIRS, judge_by(EVENTS), 0.5).groups) == partition(EVENTS)


def test_pieces_find_each_other_unless_a_person_kept_two_of_their_chains_apart(nodes):
    pieces = pieces_of(nodes, NO_PAIRS, judge_by(HALVES), 0.5)
    apart = np.array([[np.flatnonzero(half == HALVES)[-1] for half in (0, 1)]])
    wholes = wholes_of(pieces, piece_pairs(pieces), judge_by(EVENTS), Threshold(0.5), apart)
    assert partition(wholes.groups) == partition(np.where(HALVES == 0, -1, EVENTS))


def test_the_graph_links_every_piece_and_no_two(nodes, halves):
    graph = Graph.of(nodes, halves)
    assert np.isfinite(graph.features).all()
    assert set(map(frozenset, graph.links.T.tolist())) == {
        frozenset(pair) for half in partition(HALVES) for pair in combinations(half, 2)
    }


def test_pieces_that_are_near_in_the_latent_space_are_proposed(nodes, halves):
    proposed = graph_evidence(nodes, halves, np.eye(12, dtype=np.float32)[EVENTS]).pairs
    assert sorted(map(sorted, HALVES[proposed].tolist())) == [[half, half + 1] for half in range(0, 24, 2)]


def test_the_inputs_of_the_graph_model_are_what_their_names_say(nodes, halves):
    latent = np.random.default_rng(0).normal(size=(72, 8)).astype(np.float32)
    small, large = np.array(list(combinations(np.unique(halves.groups), 2))).T
    inputs = graph_evidence(nodes, halves, latent)(Measured.of(halves.profiles), small, large, halves.groups)
    assert inputs.shape[1] == len(NAMES) == len(set(NAMES))
    judged = np.sort(halves.groups[ends(halves.first_chances)])
    for row, *pair in zip(inputs, small, large, strict=True):
        one, other = (halves.groups == head for head in pair)
        chances = halves.first_chances["chance"][(judged == pair).all(axis=1)]
        expected = {
            "latent.product": latent[one].mean(axis=0) @ latent[other].mean(axis=0),
            "latent.smaller": np.linalg.norm(latent[one].mean(axis=0)),
            "pairs.count": np.log1p(len(chances)),
            "chances.count": np.log1p(chances.sum()),
            "sentences.count": np.log1p((nodes["article_id"][one, None] == nodes["article_id"][other]).sum()),
            "chains.larger": np.log(3),
        }
        assert {name: row[NAMES.index(name)] for name in expected} == pytest.approx(expected, abs=1e-4)
        assert (row[NAMES.index("event_model")] > 0) == (EVENTS[pair[0]] == EVENTS[pair[1]])


def test_the_cross_encoder_is_given_the_pairs_nearest_to_a_toss_up():
    scores = np.array([0.99, 0.3, 0.52, 0.02, 0.45, 0.8])
    assert [doubtful(scores, budget).tolist() for budget in (0, 2, 9)] == [[], [2, 4], [1, 2, 4, 5]]
