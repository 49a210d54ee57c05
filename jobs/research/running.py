"""Run a system over a whole corpus at once, as the papers do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from indexer import plugins
from indexer.errors import UsageError
from indexer.model.bundle import ModelBundle
from indexer.model.devices import local_device
from jobs.evaluation.alignment import Alignment, Found
from jobs.evaluation.corpus import Document, GoldMention, Span
from jobs.research.clustering import BOUNDARY, Links, refuse_above_limit
from jobs.research.detectors.detection import Detection
from jobs.research.detectors.pruning import STRATEGIES, pruned
from jobs.research.lemmas import languages_of
from jobs.research.pairs import for_mentions, gold_chains, pairs_within, predicted_topics
from jobs.research.recipe import Recipe
from jobs.research.sentences import passages_of, sentence_around
from jobs.research.systems import PRODUCT, System, default_encoder

Spans = Sequence[Sequence[Span]]


@dataclass(frozen=True)
class Runner:
    system: System
    bundle: ModelBundle
    device: str = "cpu"
    all_pairs: bool = False
    cut: float = BOUNDARY
    prune: Sequence[str] = ()
    map_by_embedding: bool = False
    # Gives the graph's node features, and the embeddings for mapping.
    encoder: str | None = None

    @classmethod
    def of(cls, system: System, model: Path | None, device: str, **options: Any) -> "Runner":
        bundle = ModelBundle.from_folder(model) if model else ModelBundle.default()
        return cls(system, bundle, local_device(device), **options)

    def __post_init__(self) -> None:
        if not 0 < self.cut < 1:
            raise UsageError(f"--cut must be between 0 and 1, not {self.cut:g}")
        if unknown := set(self.prune) - STRATEGIES.keys():
            raise UsageError(f"--prune takes {', '.join(STRATEGIES)}, not {min(unknown)!r}")
        if (self.prune or self.map_by_embedding) and not self.detects:
            raise UsageError(f"Pruning and mapping need a system with a detector, such as crf+{self.system.name}")
        if self.all_pairs and self.system.pair_model == "topic-lemma":
            raise UsageError("--all-pairs does not go with topic-lemma; over all pairs, it is lemma")

    @property
    def detects(self) -> bool:
        return self.system.detector is not None

    def __call__(self, documents: list[Document]) -> dict[str, Alignment]:
        """The chains of the pair model, and those of the graph model if there is one."""
        system = self.system
        spans = shown = gold_spans(documents)
        if not self.detects:
            refuse_above_limit(sum(map(len, spans)), "mentions")
        parts = load_parts(system, self.bundle, documents, self.device)
        if self.detects:
            detections = pruned(parts[plugins.DETECTOR].in_documents(documents), self.prune)
            spans = shown = spans_of(detections)
        if self.map_by_embedding:
            from jobs.research.detectors.mapping import mapped_spans

            shown = mapped_spans(documents, spans, self.encoder or default_encoder(), self.device)
        blind = blinded(documents, spans)
        links = scored_pairs(
            parts[plugins.PAIR_SCORER], blind, all_pairs=self.all_pairs or system.pair_model == "lemma"
        )
        stages = {replace(system, graph=None).name: links.dendrogram().cut(self.cut)}
        if system.graph and links.size:
            stages |= self._graph_stages(system.graph, blind, links.above(self.cut))
        return {name: aligned(documents, shown, labels, raw=self.detects) for name, labels in stages.items()}

    def _graph_stages(self, kind: str, documents: list[Document], links: Links) -> dict[str, np.ndarray]:
        name, tuned = self.system.name, self.bundle.settings.get("graph", {})
        encoder = self.encoder or tuned.get("encoder") or _encoder_of(self.system, self.bundle)
        decoded = _reconstructed(kind, documents, links, encoder, self.device).dendrogram()
        stages = {name: decoded.cut(BOUNDARY)}
        if tuned.get("system") == replace(self.system, detector=None).name and tuned["encoder"] == encoder:
            stages[f"{name}, tuned cut"] = decoded.cut(tuned["cut"])
        return stages


def tuned_graph(system: System, bundle: ModelBundle, documents: list[Document], recipe: Recipe) -> dict[str, Any]:
    """The `graph` entry of `model.json`: the cut that does best on these documents."""
    assert system.graph
    scorer = load_parts(replace(system, detector=None), bundle, documents, recipe.device)[plugins.PAIR_SCORER]
    documents = [replace(document, mentions=distinct_mentions(document)) for document in documents]
    links = scored_pairs(scorer, documents, all_pairs=system.pair_model == "lemma")
    graph = _reconstructed(system.graph, documents, links.above(BOUNDARY), recipe.encoder, recipe.device)
    return {
        "system": replace(system, detector=None).name,
        "encoder": recipe.encoder,
        "cut": graph.dendrogram().best_cut(gold_chains(documents)),
        "parameters": graph.parameters,
        "cpu_seconds": round(graph.cpu_seconds, 1),
    }


def load_parts(system: System, bundle: ModelBundle, documents: list[Document], device: str) -> dict[str, Any]:
    """By role. The product's own event model is given as the bundle."""
    parts: dict[str, Any] = {plugins.PAIR_SCORER: bundle} if system.pair_model == PRODUCT else {}
    for role, name in system.plugins.items():
        if name == "lemma":
            parts[role] = plugins.registered(name)({"languages": languages_of(documents)}, bundle, device)
        elif bundle.settings.get(role, {}).get("system") == name:
            parts[role] = plugins.load(bundle, role, device)
        else:
            raise UsageError(
                f"The model {bundle.name} holds no {name}. Give as --model the folder of"
                f" `corefeed train --system {system.name}`."
            )
    return parts


def distinct_mentions(document: Document) -> list[GoldMention]:
    by_span = {(mention.start, mention.end): mention for mention in reversed(document.mentions)}
    return [by_span[span] for span in sorted(by_span)]


def gold_spans(documents: Sequence[Document]) -> Spans:
    return [[(mention.start, mention.end) for mention in distinct_mentions(document)] for document in documents]


def spans_of(detections: list[list[Detection]]) -> Spans:
    return [[(found.start, found.end) for found in own] for own in detections]


def blinded(documents: Sequence[Document], spans: Spans) -> list[Document]:
    """The texts with these mentions, and no labels."""
    return [
        Document(id="", text=d.text, lang=d.lang, published=d.published, mentions=[GoldMention(*s, "") for s in own])
        for d, own in zip(documents, spans, strict=True)
    ]


def scored_pairs(scorer: Any, documents: list[Document], *, all_pairs: bool = False) -> Links:
    """Every pair within predicted topics, or every pair at all."""
    size = sum(len(document.mentions) for document in documents)
    refuse_above_limit(size, "mentions")
    topics = np.zeros(len(documents), int) if all_pairs else predicted_topics(documents)
    a, b = pairs_within(for_mentions(topics, documents))
    if not len(a):
        return Links(size, a, b, np.zeros(0, np.float32))
    if isinstance(scorer, ModelBundle):
        return Links(size, a, b, _product_scores(scorer, documents, a, b))
    return Links(size, a, b, scorer.score(passages_of(documents), a, b))


def aligned(documents: Sequence[Document], spans: Spans, labels: np.ndarray, *, raw: bool) -> Alignment:
    placed = [(place, span) for place, own in enumerate(spans) for span in own]
    found = []
    for number, ((place, span), label) in enumerate(zip(placed, labels.tolist(), strict=True)):
        first, last = sentence_around(documents[place], *span)
        found.append((place, Found(*span, label, number, documents[place].text[first:last], first)))
    return Alignment(documents, found, raw=raw)


def _product_scores(bundle: ModelBundle, documents: list[Document], a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The event model as a pair model: each of its two profiles is a single mention's."""
    from indexer.engine.worker import Worker
    from indexer.linking.evidence import Measured
    from jobs.training.replay import Replay
    from jobs.training.replay_sources import encoded

    worker = Worker(bundle, "cpu")
    mentions = Replay(documents, encoded(worker, documents)).profiles
    return worker.judge(Measured.of(mentions), b, a, np.arange(len(mentions)))


def _encoder_of(system: System, bundle: ModelBundle) -> str:
    scorer = bundle.settings.get(plugins.PAIR_SCORER, {})
    own = scorer.get("encoder") if scorer.get("system") == system.pair_model else None
    return own["base"] if own else default_encoder()


def _reconstructed(kind: str, documents: list[Document], links: Links, encoder: str, device: str) -> Any:
    from jobs.research.autoencoders import reconstruct
    from jobs.research.networks import span_vectors

    return reconstruct(kind, span_vectors([one.phrase for one in passages_of(documents)], encoder, device), links)
