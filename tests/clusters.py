import numpy as np

from jobs.evaluation.metrics import ABSENT, score_labels


def score_clusters(key, response, *, singletons=True):
    """Score clusters of mention ids, as the reference scorer takes them."""
    sides = [
        {mention: number for number, cluster in enumerate(side) for mention in cluster} for side in (key, response)
    ]
    labels = (np.array([side.get(mention, ABSENT) for mention in sides[0] | sides[1]], np.int64) for side in sides)
    return score_labels(*labels, singletons=singletons)
