"""The papers' systems by name, and training them into a model folder."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from indexer import plugins
from indexer.article import Article
from indexer.errors import CorefeedError, UsageError
from indexer.model.bundle import PLUGIN_FILES, SETTINGS, ModelBundle
from jobs.evaluation.corpus import Document, read_corpus
from jobs.research.recipe import Recipe

PRODUCT = "corefeed"
ADAPTATION = "adapted-encoder"
DETECTORS = ("crf", "clauses")
PAIR_MODELS = ("lemma", "topic-lemma", "cross-encoder", "yao", "xgboost", PRODUCT)
GRAPHS = ("gae", "vgae")
_EXTRA = ("matplotlib", "pycrfsuite", "simplemma", "sklearn", "spacy", "xgboost")
_ADAPTATION_EPOCHS, _ADAPTATION_RATE = 4, 1e-4
_ONE_TOPIC_IN = 6


@dataclass(frozen=True)
class System:
    detector: str | None = None
    pair_model: str = PRODUCT
    graph: str | None = None

    @classmethod
    def named(cls, name: str) -> "System":
        """Up to one detector, pair model and graph model, joined by +."""
        parts = name.lower().split("+")
        roles = {"detector": DETECTORS, "pair_model": PAIR_MODELS, "graph": GRAPHS}
        chosen = {role: part for part in parts for role, names in roles.items() if part in names}
        if len(chosen) != len(parts):
            raise UsageError(
                f"There is no system {name!r}. Join with + at most one detector ({', '.join(DETECTORS)}), one pair"
                f" model ({', '.join(PAIR_MODELS)}) and one graph model ({', '.join(GRAPHS)});"
                f" `train` also takes {ADAPTATION}."
            )
        return cls(**chosen)

    @property
    def name(self) -> str:
        return "+".join(filter(None, (self.detector, self.pair_model, self.graph)))

    @property
    def plugins(self) -> dict[str, str]:
        """The registered system for each role that the product does not fill itself."""
        names = {plugins.DETECTOR: self.detector, plugins.PAIR_SCORER: self.pair_model.removeprefix("topic-")}
        return {role: name for role, name in names.items() if name and name != PRODUCT}


def require_extra() -> None:
    if missing := [module for module in _EXTRA if not find_spec(module)]:
        raise CorefeedError(f"The papers' systems need {', '.join(missing)}: pip install 'corefeed[research]'")


def default_encoder() -> str:
    return ModelBundle.default().settings["encoder"]["base"]


def train_system(
    name: str,
    corpora: list[Path],
    out: Path,
    encoder: str | None = None,
    epochs: int | None = None,
    device: str = "auto",
    *,
    layers: int | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Train into `out`, and return facts about the run. `settings` are further fields of `Recipe`."""
    from indexer.model.devices import local_device
    from indexer.reading import read_sources

    system = None if name == ADAPTATION else System.named(name)
    require_extra()
    if not corpora:
        raise UsageError(f"Name the {'corpora' if system else 'news'} to train {name} on.")
    recipe = Recipe(encoder=encoder or default_encoder(), layers=layers, device=local_device(device))
    if system is None:
        recipe = replace(recipe, epochs=_ADAPTATION_EPOCHS, learning_rate=_ADAPTATION_RATE)
    recipe = replace(
        recipe, **{key: value for key, value in {"epochs": epochs, **settings}.items() if value is not None}
    )
    if system is None:
        return adapt_encoder([found for found in read_sources(corpora) if isinstance(found, Article)], recipe, out)
    return train_on(system, joined([read_corpus(path) for path in corpora]), recipe, out)


def joined(corpora: list[list[Document]]) -> list[Document]:
    """Two corpora may use one label for different events or topics."""
    return [
        replace(
            document,
            topic=document.topic and f"{number}:{document.topic}",
            mentions=[replace(mention, event=f"{number}:{mention.event}") for mention in document.mentions],
        )
        for number, documents in enumerate(corpora)
        for document in documents
    ]


def adapt_encoder(articles: list[Article], recipe: Recipe, out: Path) -> dict[str, Any]:
    from jobs.research.adaptation import adapt

    with _workplace(out, recipe, articles) as (work, seconds):
        return {"system": ADAPTATION, "parameters": adapt(articles, recipe, out, work), "cpu_seconds": seconds()}


def train_on(system: System, documents: list[Document], recipe: Recipe, out: Path) -> dict[str, Any]:
    """Write the default model with the system's parts plugged in."""
    default = ModelBundle.default()
    settings: dict[str, Any] = default.settings | {"name": system.name}
    if plugins.PAIR_SCORER in system.plugins:
        # Workers chain an article's mentions with the product's own model, which a plug-in is there to replace.
        settings["thresholds"] = default.thresholds | {"chain": 1}
    files = dict(default.files)
    development: list[Document] = []
    if system.graph:
        documents, development = _held_out(documents)
    for role, name in system.plugins.items():
        with _workplace(out, name, recipe, documents) as (work, seconds):
            trained = plugins.registered(name).train(documents, recipe, work)
            size = sum(map(len, trained.files.values()))
            facts = {"system": name, "parameters": trained.parameters, "cpu_seconds": seconds(), "bytes": size}
        settings[role] = facts | trained.settings
        files |= trained.files
    if system.graph:
        from jobs.research.running import tuned_graph

        bundle = ModelBundle(files | {SETTINGS: json.dumps(settings).encode()})
        settings["graph"] = tuned_graph(system, bundle, development, recipe)
    _write(out, files | {SETTINGS: json.dumps(settings, indent=2).encode()})
    parts = [settings[role] for role in (*system.plugins, "graph") if role in settings]
    totals = {fact: sum(part.get(fact, 0) for part in parts) for fact in ("parameters", "cpu_seconds", "bytes")}
    return {"system": system.name, **totals}


def _held_out(documents: list[Document]) -> tuple[list[Document], list[Document]]:
    """A graph model learns from the links that it is shown later. What training can choose is where to cut."""
    from jobs.research.pairs import training_topics

    labelled = [document for document in documents if document.mentions]
    topics: list[int] = training_topics(labelled).tolist() if labelled else []
    if len(set(topics)) < 2:
        raise CorefeedError("Choosing a graph model's cut needs mentions in two or more topics.")
    held = {id(d) for d, topic in zip(labelled, topics, strict=True) if topic % _ONE_TOPIC_IN == 1}
    return [d for d in documents if id(d) not in held], [d for d in documents if id(d) in held]


@contextmanager
def _workplace(out: Path, *inputs: Any) -> Iterator[tuple[Path, Callable[[], float]]]:
    """A folder for checkpoints that only a run with the same inputs finds again, and its CPU seconds so far."""
    work = out / f"unfinished-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]}"
    try:
        work.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CorefeedError(f"Cannot write to {out}: {error.strerror}") from error
    clock = work / "seconds"
    started = time.process_time() - (float(clock.read_text()) if clock.exists() else 0)
    try:
        yield work, lambda: round(time.process_time() - started, 1)
    except BaseException:
        if any(work.iterdir()):
            clock.write_text(str(time.process_time() - started))
        else:
            work.rmdir()
        raise
    shutil.rmtree(work)


def _write(out: Path, files: dict[str, bytes]) -> None:
    """The settings go last, so that a folder cut short is no model."""
    out.mkdir(parents=True, exist_ok=True)
    for stale in (out / SETTINGS, *out.glob(PLUGIN_FILES)):
        stale.unlink(missing_ok=True)
    for name in sorted(files, key=lambda name: name == SETTINGS):
        (out / name).write_bytes(files[name])
