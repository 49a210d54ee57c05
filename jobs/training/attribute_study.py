"""What each attribute adds to linking: `python -m jobs.training.attribute_study CORPUS [MODEL]`.

One at a time, an attribute is given its mean value in every mention. The pair model is not fitted again.
"""

import sys

import numpy as np

from indexer.engine.worker import Worker
from indexer.linking.scoring import score
from indexer.model.bundle import ModelBundle
from jobs.evaluation.corpus import Document, read_corpus
from jobs.evaluation.metrics import score_labels
from jobs.training.rehearsal import Rehearsal, encode_labelled, in_arrival_order

_COLUMNS = {"nothing": None, "prominence": "salience", "realis": "uncertain", "sentiment": "tone"}


def study(documents: list[Document], bundle: ModelBundle, runs: int = 3) -> dict[str, float]:
    """Mean streamed CoNLL F1 with each attribute hidden."""
    worker = Worker(bundle, "cpu")
    items = encode_labelled(worker, documents)

    def conll(column: str | None, seed: int) -> float:
        rehearsal = Rehearsal(in_arrival_order(items, seed))
        mentions = rehearsal.corpus.mentions = rehearsal.corpus.mentions.copy()
        if column:
            mentions[column] = mentions[column].mean()
        scores = score(worker.pair_model, rehearsal.corpus, rehearsal.a, rehearsal.b)
        return 100 * score_labels(rehearsal.gold, rehearsal.streamed(scores, bundle.settings["thresholds"])[0]).conll

    return {name: float(np.mean([conll(column, seed) for seed in range(runs)])) for name, column in _COLUMNS.items()}


if __name__ == "__main__":
    chosen = ModelBundle.from_folder(sys.argv[2]) if len(sys.argv) > 2 else ModelBundle.default()
    for hidden, found in study(read_corpus(sys.argv[1]), chosen).items():
        print(f"{hidden} hidden: {found:.1f}")
