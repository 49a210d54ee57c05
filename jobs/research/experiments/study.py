"""The data, models and scores that experiments share. Each is saved once made, so a run can be taken up again."""

import hashlib
import json
import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from indexer import plugins
from indexer.article import Article
from indexer.errors import CorefeedError
from indexer.model.bundle import SETTINGS, ModelBundle
from indexer.reading import read_sources
from jobs.evaluation.corpus import Document, read_corpus
from jobs.evaluation.metrics import score_labels
from jobs.research.clustering import Links
from jobs.research.experiments.sizes import Size
from jobs.research.networks import span_vectors
from jobs.research.pairs import gold_chains
from jobs.research.running import Spans, blinded, distinct_mentions, gold_spans, load_parts, scored_pairs
from jobs.research.systems import ADAPTATION, PRODUCT, System, adapt_encoder, joined, train_on
from jobs.training.recipe import stories

Value = TypeVar("Value")
log = logging.getLogger(__name__)

# Each split's file, and the topic that it keeps. The product was trained on MEANTIME's other topic too.
_SPLITS = {
    "train": ("corpora/ecbplus/train.jsonl.gz", None),
    "dev": ("corpora/ecbplus/dev.jsonl.gz", None),
    "test": ("corpora/ecbplus/test.jsonl.gz", None),
    "dutch train": ("corpora/meantime/nl.jsonl.gz", "apple"),
    "dutch test": ("corpora/meantime/nl.jsonl.gz", "airbus"),
}
_NEWS = "news/wikinews.jsonl.gz"
_NOT_TRAINED = ("lemma", "topic-lemma", PRODUCT)


@dataclass(frozen=True)
class Entrant:
    """A detector or pair model, and what it is made from."""

    system: str
    encoder: str | None = None
    adapted: bool = False
    corpora: tuple[str, ...] = ("train",)

    @property
    def label(self) -> str:
        encoder = self.encoder and Path(self.encoder).name + (", adapted" if self.adapted else "")
        return f"{self.system} ({encoder})" if encoder else self.system


def figures(key: np.ndarray, response: np.ndarray) -> dict[str, float]:
    scores = score_labels(key, response)
    return {"CoNLL": percent(scores.conll), "LEA": percent(scores.lea.f1)}


def percent(share: float) -> float:
    return round(100 * float(share), 1)


class Study:
    def __init__(self, data: Path, out: Path, size: Size, product: Path | None, device: str) -> None:
        self.size, self.device, self.product_folder = size, device, product
        self.product = ModelBundle.from_folder(product) if product else ModelBundle.default()
        self._data, self._work = data, out / "work"
        self._documents: dict[str, list[Document]] = {}
        self._fingerprints: dict[str, str] = {}
        self._parts: dict[Entrant, Any] = {}
        self._work.mkdir(parents=True, exist_ok=True)

    def documents(self, split: str) -> list[Document]:
        """Shuffled, since a corpus lists its documents by story. `stories` are the bundled, model-labelled ones."""
        if split not in self._documents:
            if split == "stories":
                found = [document for document in stories("train") if document.lang == "en"]
            else:
                file, topic = _SPLITS[split]
                found = [document for document in read_corpus(self._data / file) if topic in (None, document.topic)]
                if not found:
                    raise CorefeedError(f"{self._data / file} has no documents of the topic {topic}")
            found = [
                replace(document, mentions=distinct_mentions(document)) for document in found[: self.size.documents]
            ]
            random.Random(0).shuffle(found)
            self._documents[split] = found
        return self._documents[split]

    def chains(self, split: str) -> np.ndarray:
        return gold_chains(self.documents(split))

    def nodes(self, entrant: Entrant, split: str) -> np.ndarray:
        """The gold mentions as the entrant's encoder reads them before fine-tuning."""
        phrases = [d.text[m.start : m.end] for d in self.documents(split) for m in d.mentions]
        key = ("nodes", entrant.encoder or self.size.encoders[0], entrant.adapted and self.key(entrant), phrases)
        return self.arrays(key, lambda: [span_vectors(phrases, self._encoder(entrant), self.device)])[0]

    def links(self, entrant: Entrant, split: str, spans: Spans | None = None, *, all_pairs: bool = False) -> Links:
        """The entrant's scores for these mentions, or for the gold ones."""
        documents = self.documents(split)
        spans = gold_spans(documents) if spans is None else spans
        all_pairs = all_pairs or entrant.system == "lemma"

        def score() -> list[np.ndarray]:
            log.info("Scoring %s with %s", split, entrant.label)
            links = scored_pairs(self.part(entrant, split), blinded(documents, spans), all_pairs=all_pairs)
            return [links.a, links.b, links.scores]

        return Links(sum(map(len, spans)), *self.arrays(("links", self.key(entrant, split), spans, all_pairs), score))

    def tuned_cut(self, entrant: Entrant) -> float:
        return self.value(
            ("cut", self.key(entrant, "dev")),
            lambda: self.links(entrant, "dev").dendrogram().best_cut(self.chains("dev")),
        )

    def part(self, entrant: Entrant, split: str) -> Any:
        """The detector or pair model itself, trained now if it has to be."""
        system = System.named(entrant.system)
        role = plugins.DETECTOR if system.detector else plugins.PAIR_SCORER
        if entrant.system in _NOT_TRAINED:
            return load_parts(system, self.product, self.documents(split), self.device)[role]
        if entrant not in self._parts:
            self._parts[entrant] = plugins.load(ModelBundle.from_folder(self._trained(entrant)), role, self.device)
        return self._parts[entrant]

    def costs(self, entrant: Entrant) -> dict[str, Any]:
        if entrant.system in _NOT_TRAINED:
            return {}
        facts = json.loads((self._trained(entrant) / SETTINGS).read_text())[plugins.PAIR_SCORER]
        seconds = facts["cpu_seconds"] + (self._adaptation[1] if entrant.adapted else 0)
        return cost_columns(facts["parameters"], seconds, facts["bytes"])

    def key(self, entrant: Entrant, *splits: str) -> tuple[Any, ...]:
        """Everything that decides what the entrant makes of these splits."""
        made_from: Any = self.product.digest if entrant.system == PRODUCT else None
        if entrant.system not in _NOT_TRAINED:
            recipe = self.size.recipe(entrant.system, entrant.encoder or "", "")
            made_from = recipe, [self._fingerprint(corpus) for corpus in entrant.corpora]
        adaptation = entrant.adapted and self._adaptation_key
        return entrant, made_from, adaptation, [self._fingerprint(split) for split in splits]

    def value(self, key: tuple[Any, ...], compute: Callable[[], Value]) -> Value:
        """Anything that JSON can hold."""
        path = self._path(key, ".json")
        if not path.exists():
            _save(path, lambda partial: partial.write_text(json.dumps(compute())))
        return json.loads(path.read_text())

    def arrays(self, key: tuple[Any, ...], compute: Callable[[], Sequence[np.ndarray]]) -> list[np.ndarray]:
        path = self._path(key, ".npz")
        if not path.exists():
            _save(path, lambda partial: np.savez_compressed(partial, *compute()))
        with np.load(path) as saved:
            return list(saved.values())

    def _path(self, key: tuple[Any, ...], suffix: str = "") -> Path:
        return self._work / f"{key[0]}-{_digest(key)}{suffix}"

    def _fingerprint(self, split: str) -> str:
        if split not in self._fingerprints:
            self._fingerprints[split] = _digest(self.documents(split))
        return self._fingerprints[split]

    def _trained(self, entrant: Entrant) -> Path:
        folder = self._path((entrant.system, self.key(entrant)))
        if not (folder / SETTINGS).exists():
            recipe = self.size.recipe(entrant.system, self._encoder(entrant), self.device)
            log.info("Training %s on %s", entrant.label, " and ".join(entrant.corpora))
            documents = joined([self.documents(corpus) for corpus in entrant.corpora])
            train_on(System.named(entrant.system), documents, recipe, folder)
        return folder

    def _encoder(self, entrant: Entrant) -> str:
        return str(self._adaptation[0]) if entrant.adapted else entrant.encoder or self.size.encoders[0]

    @property
    def _adaptation_key(self) -> tuple[Any, ...]:
        return ADAPTATION, self.size.recipe(ADAPTATION, self.size.encoders[0], ""), self.size.news_articles

    @cached_property
    def _adaptation(self) -> tuple[Path, float]:
        """The first encoder after more pre-training on news, and the CPU seconds that took."""
        folder = self._path(self._adaptation_key)

        def adapt() -> float:
            log.info("Adapting %s to news", self.size.encoders[0])
            articles = (found for found in read_sources([self._data / _NEWS]) if isinstance(found, Article))
            recipe = self.size.recipe(ADAPTATION, self.size.encoders[0], self.device)
            return adapt_encoder(list(islice(articles, self.size.news_articles)), recipe, folder)["cpu_seconds"]

        return folder, self.value(self._adaptation_key, adapt)


def cost_columns(parameters: int, seconds: float | None, size: int) -> dict[str, Any]:
    return {"parameters": parameters, "training (CPU s)": seconds and round(seconds), "disk (MB)": round(size / 1e6, 2)}


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _save(path: Path, write: Callable[[Path], Any]) -> None:
    partial = path.with_stem(f"{path.stem}-partial")
    write(partial)
    partial.replace(path)
