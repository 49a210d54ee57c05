"""Which pairs of mentions a pair model learns from, and which it is asked about."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from indexer.errors import CorefeedError
from jobs.evaluation.corpus import Document
from jobs.research.clustering import Dendrogram, refuse_above_limit

NEGATIVES_PER_POSITIVE = 20
MOST_PAIRS = 20_000_000
# Chosen on ECB+ dev, to match its stories.
_SAME_TOPIC = 0.08
_LARGEST_TOPIC = 30


def predicted_topics(documents: Sequence[Document]) -> np.ndarray:
    """Group documents by their words alone, as most published systems do before they compare mentions."""
    refuse_above_limit(len(documents), "documents")
    # A word in a quarter of the documents names no topic, unless the corpus is only a few topics large.
    most = max(len(documents) // 4, _LARGEST_TOPIC)
    counter = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+|\S", ngram_range=(1, 2), max_df=most)
    try:
        bags = counter.fit_transform(document.text for document in documents)
    except ValueError:  # no word is left to tell them apart
        return np.zeros(len(documents), np.int64)
    return Dendrogram((bags @ bags.T).toarray()).cut(_SAME_TOPIC)


def training_topics(documents: Sequence[Document]) -> np.ndarray:
    """The corpus's own topics if it has them."""
    labels = [document.topic for document in documents]
    return np.unique(np.array(labels), return_inverse=True)[1] if all(labels) else predicted_topics(documents)


def for_mentions(values: np.ndarray, documents: Sequence[Document]) -> np.ndarray:
    return np.repeat(values, [len(document.mentions) for document in documents])


def gold_chains(documents: Sequence[Document]) -> np.ndarray:
    return np.unique([m.event for document in documents for m in document.mentions], return_inverse=True)[1]


def pairs_within(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of positions that share a group, the lower one first."""
    names, sizes = np.unique(groups, return_counts=True)
    if (count := int((sizes * (sizes - 1) // 2).sum())) > MOST_PAIRS:
        raise CorefeedError(f"This corpus has {count:,} pairs of mentions; the papers' systems stop at {MOST_PAIRS:,}.")
    found = [np.zeros((2, 0), np.int64)]
    for name in names:
        members = np.flatnonzero(groups == name)
        found.append(members[np.array(np.triu_indices(len(members), 1))])
    a, b = np.concatenate(found, axis=1)
    return a, b


def balanced(same: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The positions of all positives and of twenty negatives for each, shuffled."""
    negatives = random.permutation(np.flatnonzero(~same))[: NEGATIVES_PER_POSITIVE * max(int(same.sum()), 1)]
    return random.permutation(np.concatenate([np.flatnonzero(same), negatives]))


def training_pairs(documents: Sequence[Document]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs within topics at 20:1, shuffled, and whether each is one event."""
    a, b = pairs_within(for_mentions(training_topics(documents), documents))
    chains = gold_chains(documents)
    same = chains[a] == chains[b]
    if same.all() or not same.any():
        raise CorefeedError("A pair model needs mentions that share an event and mentions that do not, in one topic.")
    chosen = balanced(same, np.random.default_rng(0))
    return a[chosen], b[chosen], same[chosen]
