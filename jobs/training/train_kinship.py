"""Fit the model that says whether two articles follow one affair: `python -m jobs.training.train_kinship DATA FOLDER`.

It learns from the Gun Violence Corpus's train part and from the model-labelled stories. FOLDER keeps their indexes
for the next run; empty it when the linking model changes.
"""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from indexer.index import Index
from indexer.linking import kinship
from indexer.linking.corpus import Corpus
from indexer.linking.memory import stored_blobs
from indexer.model.perceptron import Perceptron
from indexer.workspace import Workspace
from jobs.evaluation.corpus import Document, read_corpus
from jobs.training.recipe import stories
from storage.encodings import StoredEncodings
from storage.links import pairs_by_ordinal
from storage.tables import read_table

UNKNOWN = -1

# In these kinds of story, an article that mentions another's main event follows the same affair.
_ONE_AFFAIR = {"follow-up", "rising-toll", "planned-then-held", "paraphrase", "two-languages", "headlines", "round-up"}


@dataclass(slots=True)
class Neighbours:
    """`a` and `b` are positions in `ids`, the articles' own ids."""

    ids: list[str]
    a: np.ndarray
    b: np.ndarray
    evidence: np.ndarray
    labels: np.ndarray


def incident_neighbours(data: Path, folder: Path) -> Neighbours:
    found, ordered = _neighbours(read_corpus(data / "corpora/gvc/train.jsonl.gz"), folder / "incidents.duckdb")
    incidents = np.array([document.story for document in ordered])
    found.labels = (incidents[found.a] == incidents[found.b]).astype(int)
    return found


def story_neighbours(folder: Path) -> Neighbours:
    found, ordered = _neighbours(stories("train"), folder / "stories.duckdb")
    found.labels = np.array([_label(ordered[a], ordered[b]) for a, b in zip(found.a, found.b, strict=True)])
    return found


def _neighbours(documents: list[Document], path: Path) -> tuple[Neighbours, list[Document]]:
    by_id = {document.id: document for document in sorted(documents, key=lambda one: one.published or "")}
    articles = [
        {"id": name, "lang": document.lang, "published": document.published}
        | dict(zip(("title", "text"), document.text.split("\n", 1), strict=False))
        for name, document in by_id.items()
    ]
    with Index(path, workers=0) as index:
        index.add(articles)
        found = index.call(_read)
    return found, [by_id[name] for name in found.ids]


def fit_kinship(incidents: Neighbours, invented: Neighbours) -> Perceptron:
    from jobs.training.classifiers import fit

    weights = np.append(np.ones(len(incidents.labels)), 0.15 * (invented.labels != UNKNOWN))
    inputs = np.vstack([incidents.evidence, invented.evidence])
    return fit(
        inputs,
        np.append(incidents.labels, invented.labels),
        weights,
        directions=kinship.DIRECTIONS,
        width=16,
        steps=700,
        decay=0.2,
    )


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


def _read(workspace: Workspace) -> Neighbours:
    with workspace.store.read() as session:
        articles = read_table(session, "articles").sort_by("article_id")
        neighbours = read_table(session, "neighbours").select(["article_a", "article_b", "similarity"])
        pairs = pairs_by_ordinal(session)
    corpus = Corpus(stored_blobs(StoredEncodings(workspace.store), articles["article_id"].to_numpy()))
    columns = [column.to_numpy() for column in pairs.columns]
    evidence = kinship.evidence(corpus, neighbours, corpus.rows(*columns[:2]), corpus.rows(*columns[2:4]), columns[4])
    a, b = (np.searchsorted(corpus.article_ids, column.to_numpy()) for column in neighbours.columns[:2])
    return Neighbours(articles["external_id"].to_pylist(), a, b, evidence, np.full(len(a), UNKNOWN))


def main(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model = fit_kinship(incident_neighbours(data, folder), story_neighbours(folder))
    weights = {name: np.round(value.astype(float), 4).tolist() for name, value in asdict(model).items()}
    kinship.WEIGHTS.write_text(json.dumps(weights, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
