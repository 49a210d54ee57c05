"""Fit the model that says whether two articles follow one affair."""

from dataclasses import replace

import numpy as np

from indexer.engine.worker import Worker
from indexer.linking import kinship, shards
from indexer.linking.corpus import Corpus
from indexer.linking.merging import Judge
from indexer.linking.neighbours import nearest_articles
from indexer.linking.shards import Shard
from indexer.linking.signatures import sign
from indexer.model.perceptron import Perceptron
from jobs.evaluation.corpus import Document
from jobs.training.classifiers import fit
from jobs.training.replay import weighed_batches
from jobs.training.replay_sources import encoded, in_arrival_order

UNKNOWN = -1
_INVENTED_WEIGHT = 0.15

# In these kinds of story, an article that mentions another's main event follows the same affair.
_ONE_AFFAIR = {"follow-up", "rising-toll", "planned-then-held", "paraphrase", "two-languages", "headlines", "round-up"}


def fit_story_model(worker: Worker, judge: Judge, incidents: list[Document], invented: list[Document]) -> Perceptron:
    """`incidents` are real reports whose `story` is all that counts. `invented` are the bundled stories."""
    inputs, labels, weights = [], [], []
    for documents, is_real in ((incidents, True), (invented, False)):
        if documents:
            evidence, pairs = _neighbours(worker, judge, in_arrival_order(documents, 0))
            inputs.append(evidence)
            labels.append(np.array([int(a.story == b.story) if is_real else _label(a, b) for a, b in pairs]))
            weights.append((1 if is_real else _INVENTED_WEIGHT) * (labels[-1] != UNKNOWN))
    examples = map(np.concatenate, (inputs, labels, weights))
    return fit(*examples, directions=kinship.DIRECTIONS, width=16, steps=700, decay=0.2)


def _neighbours(
    worker: Worker, judge: Judge, documents: list[Document]
) -> tuple[np.ndarray, list[tuple[Document, Document]]]:
    titled = [replace(document, body_start=document.text.find("\n") + 1) for document in documents]
    blobs: list[bytes] = []
    stored: list[Shard] = []
    nearest = []
    for article_ids, batch in weighed_batches(encoded(worker, titled, raw=True).features):
        shard = Shard.of(article_ids, sign(batch))
        nearest.append(nearest_articles(shard, stored))
        stored = shards.with_added(stored, shard)
        blobs += batch.to_blobs()
    corpus = Corpus(dict(enumerate(blobs)))
    table = kinship.neighbour_table(corpus, np.concatenate(nearest))
    pairs = zip(table["article_a"].to_pylist(), table["article_b"].to_pylist(), strict=True)
    return kinship.evidence(corpus, table, judge), [(documents[a], documents[b]) for a, b in pairs]


def _label(one: Document, other: Document) -> int:
    if one.story != other.story:
        return 0
    (events, main), (other_events, other_main) = (
        (
            {mention.event for mention in document.mentions},
            {mention.event for mention in document.mentions if mention.labels["prominence"] == "main"},
        )
        for document in (one, other)
    )
    if one.topic == "round-up" and not (len(main) == len(other_main) == 1):
        return 0 if not (main and other_main) or max(len(main), len(other_main)) > 2 else UNKNOWN
    if main & other_main or (one.topic in _ONE_AFFAIR and (main & other_events or other_main & events)):
        return 1
    return UNKNOWN if events & other_events else 0
