"""What the auto-encoder recovers when links are lost: `python -m jobs.training.damage_study CORPUS [MODEL]`.

Half of the pair links are removed, 2% false ones are added, and no pair is scored again.
"""

import sys

import numpy as np

from indexer.engine.worker import Worker
from indexer.graph.edges import components
from indexer.graph.filling import fill
from indexer.graph.merging import MEAN_OVER_ALL_PAIRS, MEAN_SCORE, merge
from indexer.linking.assignment import LINK
from indexer.model.bundle import ModelBundle
from jobs.evaluation.corpus import Document, read_corpus
from jobs.evaluation.metrics import score_labels
from jobs.training.rehearsal import Labelled, Rehearsal, encode_labelled, in_arrival_order
from jobs.training.train_linker import NO_PAIRS, damaged

_CUTS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5)


def study(documents: list[Document], bundle: ModelBundle, runs: int = 3) -> dict[str, float]:
    """Mean CoNLL F1 of each method. The two baselines get whichever cut suits them best; the product keeps its own."""
    worker = Worker(bundle, "cpu")
    items = encode_labelled(worker, documents)
    scores = [_run(items, worker, bundle.settings["thresholds"], seed) for seed in range(runs)]
    return {method: float(np.mean([run[method] for run in scores], axis=0).max()) for method in scores[0]}


def _run(items: list[Labelled], worker: Worker, thresholds: dict[str, float], seed: int) -> dict[str, list[float]]:
    rehearsal = Rehearsal(in_arrival_order(items, seed))
    size, articles = len(rehearsal.gold), rehearsal.corpus.article_of
    edges = damaged(rehearsal.streamed(worker.pair_model.probabilities(rehearsal.evidence), thresholds)[1], size, seed)
    model = worker.classifier("events")

    def average_link(column: int, cut: float) -> np.ndarray:
        return merge(articles, edges, lambda evidence, *_: evidence[:, column].copy(), cut, NO_PAIRS, NO_PAIRS)

    filled = fill(rehearsal.part(edges), None)
    links = [edges[edges["score"] >= LINK + cut - _CUTS[0]] for cut in _CUTS]
    clusterings = {
        "connected components": [components(size, found["a"], found["b"]) for found in links],
        "average link": [average_link(column, cut) for column in (MEAN_SCORE, MEAN_OVER_ALL_PAIRS) for cut in _CUTS],
        "auto-encoder": [
            merge(
                articles,
                filled,
                lambda evidence, *_: model.probabilities(evidence),
                thresholds["events"],
                NO_PAIRS,
                NO_PAIRS,
            )
        ],
    }
    return {
        name: [100 * score_labels(rehearsal.gold, labels).conll for labels in found]
        for name, found in clusterings.items()
    }


if __name__ == "__main__":
    chosen = ModelBundle.from_folder(sys.argv[2]) if len(sys.argv) > 2 else ModelBundle.default()
    for name, conll in study(read_corpus(sys.argv[1]), chosen).items():
        print(f"{name}: {conll:.1f}")
