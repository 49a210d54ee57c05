"""Fit the mention-pair model, and the models that judge whole events when reclustering."""

import logging

import numpy as np
from indexer.graph.merging import DIRECTIONS, MEAN_WITH_PROPOSALS, merge
from indexer.linking.assignment import LINK
from scipy import sparse

from indexer.graph.components import distinct, edges_of
from indexer.graph.filling import fill
from indexer.linking.evidence import evidence
from indexer.model.perceptron import Perceptron
from jobs.training.classifiers import fit
from jobs.training.look_alikes import is_ambiguous
from jobs.training.rehearsal import Rehearsal

NO_PAIRS = np.zeros((0, 2), np.int64)
log = logging.getLogger(__name__)


def fit_pair_model(rehearsals: list[tuple[Rehearsal, float]]) -> Perceptron:
    """Each rehearsal comes with its share of the training, whatever its size."""
    weights = [
        share * (usable := unambiguous(rehearsal, rehearsal.a, rehearsal.b)) / max(usable.sum(), 1)
        for rehearsal, share in rehearsals
    ]
    first = rehearsals[0][0]
    columns = evidence(first.corpus, first.a[:1], first.b[:1])[0]
    return fit(
        np.concatenate([rehearsal.evidence for rehearsal, _ in rehearsals]),
        np.concatenate([rehearsal.same_event for rehearsal, _ in rehearsals]),
        np.concatenate(weights),
        directions=[direction for _, direction in columns],
    )


def unambiguous(rehearsal: Rehearsal, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    articles = rehearsal.corpus.article_of
    pairs, of_pair = np.unique(np.stack([articles[a], articles[b]], axis=1), axis=0, return_inverse=True)
    stream = rehearsal.stream
    return np.array([not is_ambiguous(stream[one].document, stream[other].document) for one, other in pairs], bool)[
        of_pair
    ]


def damaged(edges: np.ndarray, size: int, seed: int, *, removed: float = 0.5, false: float = 0.02) -> np.ndarray:
    """The edges with a share of the links removed, and false ones added at random."""
    rng = np.random.default_rng(seed)
    is_link = edges["score"] >= LINK
    added = round(false * is_link.sum())
    a, b = rng.integers(size, size=(2, added))
    invented = edges_of(a, b, rng.choice(edges["score"][is_link], added))[a != b]
    return distinct(np.concatenate([invented, edges[~is_link | (rng.random(len(edges)) >= removed)]]))


def fit_event_models(
    rehearsals: list[tuple[Rehearsal, float]], pair_model: Perceptron, thresholds: dict[str, float]
) -> dict[str, Perceptron]:
    plain, filled = [], []
    for seed, (rehearsal, share) in enumerate(rehearsals):
        scores = pair_model.probabilities(rehearsal.evidence) * unambiguous(rehearsal, rehearsal.a, rehearsal.b)
        edges = rehearsal.streamed(scores, thresholds)[1]
        plain.append((rehearsal, edges, share))
        proposed = fill(rehearsal.part(edges), pair_model)
        filled.append((rehearsal, proposed[unambiguous(rehearsal, proposed["a"], proposed["b"])], share))
        # Where links are missing and nothing is scored, the model learns what the latent vectors alone are worth.
        filled.append((rehearsal, fill(rehearsal.part(damaged(edges, len(rehearsal.gold), seed)), None), share / 6))
    return {"events": fit_event_model(filled), "events_without_graph": fit_event_model(plain)}


def fit_event_model(graphs: list[tuple[Rehearsal, np.ndarray, float]]) -> Perceptron:
    """Learn from the choices met while merging: first by mean score, then by the model learned from that."""
    model: Perceptron | None = None
    examples: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
    for _ in range(2):
        for rehearsal, edges, share in graphs:
            inputs, targets, weights = _choices(rehearsal, edges, model)
            examples.append((inputs, targets, share * weights / max(weights.sum(), 1)))
        model = fit(
            *map(np.concatenate, zip(*examples, strict=True)), directions=DIRECTIONS, width=12, steps=1000, decay=0.2
        )
    assert model is not None
    return model


def _choices(rehearsal: Rehearsal, edges: np.ndarray, model: Perceptron | None) -> tuple[np.ndarray, ...]:
    met = []

    def judge(inputs: np.ndarray, a: np.ndarray, b: np.ndarray, labels: np.ndarray) -> np.ndarray:
        chains = sparse.csr_array((np.ones(len(labels)), (labels, rehearsal.gold)))
        sizes = np.bincount(labels)
        truly_same = chains[a].multiply(chains[b]).sum(axis=1) / (sizes[a] * sizes[b])
        # A pair that waits its turn comes up every round, and should count once.
        met.append((inputs, truly_same, np.column_stack([inputs[:, :12].round(4), truly_same])))
        return model.probabilities(inputs) if model else inputs[:, MEAN_WITH_PROPOSALS].copy()

    merge(rehearsal.corpus.article_of, edges, judge, 0.35, NO_PAIRS, NO_PAIRS)
    inputs, targets, identities = map(np.concatenate, zip(*met, strict=True))
    _, which, repeats = np.unique(identities, axis=0, return_inverse=True, return_counts=True)
    return inputs, targets, 1 / repeats[which]
