"""Score candidate pairs with the mention-pair model, and explain a score."""

import numpy as np
import pyarrow as pa

from indexer import batches
from indexer.linking.candidates import candidates
from indexer.linking.corpus import Corpus
from indexer.linking.evidence import KINDS, evidence, word_similarity
from indexer.linking.kinship import with_kinship
from indexer.model.perceptron import Perceptron

_PAIRS_AT_ONCE = 20_000


def score(model: Perceptron, corpus: Corpus, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    scores = np.empty(len(a), np.float32)
    for start in range(0, len(a), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        scores[part] = model.probabilities(evidence(corpus, a[part], b[part])[1])
    return scores


def candidate_pairs(
    corpus: Corpus, new_ids: np.ndarray, neighbours: np.ndarray
) -> tuple[np.ndarray, np.ndarray, pa.Table]:
    """The new articles' candidate pairs as rows of `corpus`, and the table of their neighbours."""
    neighbours = neighbours[np.isin(neighbours[:, 0], corpus.article_ids)]
    numbered = np.searchsorted(corpus.article_ids, neighbours)
    similarity = word_similarity(corpus.bags, *numbered.T).astype(np.float32)
    a, b = candidates(corpus, np.searchsorted(corpus.article_ids, new_ids), numbered, similarity)
    return a, b, pa.table([*neighbours.T, similarity], schema=batches.NEIGHBOURS)


def score_batch(
    model: Perceptron, corpus: Corpus, new_ids: np.ndarray, neighbours: np.ndarray
) -> tuple[pa.Table, pa.Table]:
    a, b, neighbour_table = candidate_pairs(corpus, new_ids, neighbours)
    scores = score(model, corpus, a, b)
    pairs = pa.table([*corpus.names(a), *corpus.names(b), scores], schema=batches.PAIRS)
    return pairs, with_kinship(corpus, neighbour_table, a, b, scores)


def explain(model: Perceptron, corpus: Corpus, a: np.ndarray, b: np.ndarray) -> batches.Explanation:
    """Each kind of evidence counts for what the log-odds lose when it is replaced by an average candidate's."""
    columns, inputs = evidence(corpus, a, b)
    averaged = np.where(np.array(KINDS)[:, None] == [kind for kind, _ in columns], model.centre, inputs)
    effects = model.logits(inputs) - model.logits(averaged)
    return batches.Explanation(float(model.probabilities(inputs)[0]), dict(zip(KINDS, effects.tolist(), strict=True)))
