import numpy as np
import pytest

from indexer.graph import autoencoder
from indexer.graph.autoencoder import latent_vectors

EVENTS, PIECE = 150, 3
NO_PAIRS = np.zeros((2, 0), np.int64)


@pytest.fixture(scope="module")
def graph():
    """Each event lies in two pieces that no link joins. Its nodes agree in most features, and the others are louder."""
    random = np.random.default_rng(0)
    shared = np.repeat(random.normal(0, 0.15, (EVENTS, 16)), 2 * PIECE, axis=0)
    nodes = np.hstack([shared, random.normal(0, 0.4, (len(shared), 8))]).astype(np.float32)
    followers = np.flatnonzero(np.arange(len(nodes)) % PIECE)
    return nodes, np.stack([followers - 1, followers])


def pieces_reunited(latent):
    """The share of pieces whose nearest other is the rest of their event."""
    centres = latent.reshape(2 * EVENTS, PIECE, -1).mean(axis=1)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    nearest = (centres @ centres.T - 2 * np.eye(len(centres))).argmax(axis=1)
    return np.mean(nearest == np.arange(len(centres)) ^ 1)


def test_it_learns_from_the_links_which_unlinked_pieces_belong_together(graph, monkeypatch):
    trained = pieces_reunited(latent_vectors(*graph, NO_PAIRS))
    monkeypatch.setattr(autoencoder, "EPOCHS", 0)
    assert pieces_reunited(latent_vectors(*graph, NO_PAIRS)) < 0.35 < 0.5 < trained


def test_what_it_learns_on_a_sample_serves_the_whole_graph(graph, monkeypatch):
    monkeypatch.setattr(autoencoder, "_TRAINING_NODES", len(graph[0]) // 2)
    assert pieces_reunited(latent_vectors(*graph, NO_PAIRS)) > 0.5


def test_refused_pairs_move_apart(graph):
    first = np.arange(0, len(graph[0]), 2 * PIECE)
    refused = np.stack([first, first + PIECE])
    plain, warned = (latent_vectors(*graph, pairs)[refused].prod(axis=0).sum(axis=1) for pairs in (NO_PAIRS, refused))
    assert warned.mean() < plain.mean() - 0.2


def test_the_same_graph_gives_the_same_unit_vectors_also_without_links(graph):
    for links in (graph[1], NO_PAIRS):
        one, other = (latent_vectors(graph[0], links, NO_PAIRS) for _ in range(2))
        np.testing.assert_array_equal(one, other)
        np.testing.assert_allclose(np.linalg.norm(one, axis=1), 1, atol=1e-5)
