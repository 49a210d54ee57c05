"""Why the event model judged a pair as it did."""

import numpy as np

from indexer.linking.evidence import KINDS, NAMES, Measured, evidence
from indexer.model.perceptron import Perceptron

_OF_KIND = np.array([[name.partition(".")[0] == kind for name in NAMES] for kind in KINDS])


def weights_by_kind(model: Perceptron, measured: Measured, small: np.ndarray, large: np.ndarray) -> dict[str, float]:
    """Each kind of evidence counts for what the log-odds lose when it is replaced by an average candidate's."""
    inputs = evidence(measured, small, large)
    effects = model.logits(inputs) - model.logits(np.where(_OF_KIND, model.centre, inputs))
    return dict(zip(KINDS, effects.tolist(), strict=True))
