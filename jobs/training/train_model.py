"""Train a whole model, stage by stage. A stage that has finished is not run again after an interruption."""

import hashlib
import json
import logging
import pickle
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import safetensors.numpy
from huggingface_hub import hf_hub_download

from indexer.engine.worker import Worker
from indexer.errors import CorefeedError, UsageError
from indexer.graph import filling
from indexer.linking import evidence, story_evidence
from indexer.linking.linker import judge_with
from indexer.model.bundle import CROSS_ENCODER, ENCODER, GATE, LINKER, SETTINGS, STORY, VERSION, ModelBundle
from indexer.model.network import load_pretrained
from indexer.model.perceptron import Perceptron
from indexer.model.runtime import load_runtime
from indexer.stories.grouping import Rules
from jobs.training import tuning
from jobs.training.replay import Replay
from jobs.training.replay_sources import replays_of, thinned
from jobs.training.sources import Source
from jobs.training.story_sources import StorySource
from jobs.training.train_cross_encoder import Pair, best_trust, doubtful_pairs, train_cross_encoder
from jobs.training.train_encoder import train_encoder
from jobs.training.train_gate import fit_gate
from jobs.training.train_linker import Lesson, adapt_event_model, fit_event_model, fit_graph_model
from jobs.training.train_story_model import fit_story_model

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASE_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
INPUTS = {"event": " ".join(evidence.NAMES), "graph": " ".join(filling.NAMES), **story_evidence.input_names()}
_PAIRS_TO_TUNE_TRUST = 3_000
Result = TypeVar("Result")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    encoder: str = BASE
    layers: int = 3
    width: int = 512
    attention_heads: int = 8
    epochs: int = 7
    cross_encoder_pairs: int = 24_000
    device: str = "cpu"


def train_model(sources: list[Source], of_stories: list[StorySource], plan: Plan, out: Path) -> ModelBundle:
    teaching = [source for source in sources if not source.tunes]
    _require_chains(teaching)
    work, shape = _work_folder(out, (sources, plan)), _shape(plan)
    encoder = _once(
        work / "encoder", lambda: train_encoder(shape, teaching, plan.epochs, work / "encoder.pt", plan.device)
    )
    thresholds = tuning.DEFAULTS | {"detect": tuning.LOWEST_DETECTION}
    settings = {"name": out.resolve().name, "version": VERSION, "encoder": shape, "thresholds": thresholds}

    def so_far() -> ModelBundle:
        return ModelBundle({SETTINGS: json.dumps(settings).encode(), ENCODER: encoder})

    def worker() -> Worker:
        return Worker(so_far(), plan.device)

    def replays(source: Source) -> list[Replay]:
        log.info("Reading %s", source.name)
        return _once(work / f"{source.name}.replays", lambda: replays_of(worker(), source))

    streams = [replay for source in sources if source.tunes and source.is_stream for replay in replays(source)]
    thresholds["detect"] = tuning.detection_threshold(streams) if streams else tuning.DEFAULTS["detect"]
    held = [*map(thinned, streams), *(r for s in sources if s.tunes and not s.is_stream for r in replays(s))]
    lessons = [lesson for source in teaching for lesson in _lessons(source, replays(source))]

    log.info("Fitting the event, graph and story models")
    event, lessons = _once(work / "event", lambda: (fit_event_model(lessons), lessons))
    graph = _once(work / "graph", lambda: fit_graph_model(lessons, event))
    story, story_thresholds = _once(work / "stories", lambda: _story_model(worker(), of_stories))
    thresholds |= story_thresholds
    thresholds |= _once(work / "thresholds", lambda: tuning.linking_thresholds(held, event, graph)) if held else {}
    files = {ENCODER: encoder, LINKER: _linker_file(event=event, graph=graph), STORY: story}
    if streams:  # with less news than the recipe has, a gate would lose mentions
        files[GATE] = _once(work / "gate", lambda: fit_gate(so_far(), teaching))

    if pairs := _doubtful_pairs(lessons, event, plan.cross_encoder_pairs):
        files[CROSS_ENCODER] = train_cross_encoder(shape, encoder, pairs, work / "cross-encoder.pt", plan.device)
        unseen = [Lesson(replay, 1).run(judge_with(event)) for replay in held]
        if pairs := _doubtful_pairs(unseen, event, _PAIRS_TO_TUNE_TRUST):
            runtime = load_runtime(shape, files[CROSS_ENCODER], plan.device)
            thresholds["trust_in_cross_encoder"] = best_trust(runtime, pairs)
    bundle = _written(out, files, settings | {"trained_on": [source.name for source in teaching], "inputs": INPUTS})
    shutil.rmtree(work)
    return bundle


def adapt_model(start: ModelBundle, sources: list[Source], others: Source, out: Path, device: str) -> ModelBundle:
    """Only the event model learns from `sources`. On `others`, it is held to what it said before."""
    teaching = [source for source in sources if not source.tunes]
    _require_chains(teaching)
    worker = Worker(start, device)
    lessons = [lesson for source in teaching for lesson in _lessons(source, replays_of(worker, source))]
    event = adapt_event_model(start.classifier("event"), lessons, _lessons(others, replays_of(worker, others)))
    graph = start.classifier("graph")
    held = [replay for source in sources if source.tunes for replay in replays_of(worker, source)]
    settings = start.settings | {
        "name": out.resolve().name,
        "thresholds": start.thresholds | (tuning.linking_thresholds(held, event, graph) if held else {}),
        "trained_on": start.settings["trained_on"] + [source.name for source in teaching],
    }
    return _written(out, start.files | {LINKER: _linker_file(event=event, graph=graph)}, settings)


def _require_chains(sources: list[Source]) -> None:
    if not any(source.teaches_linker(document) for source in sources for document in source.documents):
        raise CorefeedError("The corpus is too small: the event model needs several stories or topics of its own.")


def _lessons(source: Source, replays: list[Replay]) -> list[Lesson]:
    usable = [thinned(replay) if source.is_stream else replay for replay in replays if len(replay.labelled)]
    return [Lesson(replay, source.weight / len(usable)) for replay in usable]


def _story_model(worker: Worker, sources: list[StorySource]) -> tuple[bytes, dict[str, float]]:
    """It needs real news. Without that, the default model's serves."""
    if sources:
        return fit_story_model(worker, sources)
    default = ModelBundle.default()
    return safetensors.numpy.save(default.story_network.for_any_encoder().weights), Rules.of(
        default.thresholds
    ).thresholds()


def _doubtful_pairs(lessons: list[Lesson], event: Perceptron, size: int) -> list[Pair]:
    total = sum(lesson.weight for lesson in lessons)
    return [
        pair
        for lesson in lessons
        if (met := lesson.choices)
        for pair in doubtful_pairs(
            lesson.replay, met, event.probabilities(met.inputs), round(size * lesson.weight / total)
        )
    ]


def _linker_file(**models: Perceptron) -> bytes:
    return safetensors.numpy.save(
        {key: part for name, model in models.items() for key, part in model.tensors(name).items()}
    )


def _written(out: Path, files: dict[str, bytes], settings: dict[str, Any]) -> ModelBundle:
    files = files | {SETTINGS: json.dumps(settings, indent=2).encode() + b"\n"}
    try:
        out.mkdir(parents=True, exist_ok=True)
        for optional in (CROSS_ENCODER, GATE):
            (out / optional).unlink(missing_ok=True)
        for name, content in files.items():
            (out / name).write_bytes(content)
    except OSError as error:
        raise CorefeedError(f"Cannot write the model to {out}: {error.strerror}") from error
    return ModelBundle(files)


def _shape(plan: Plan) -> dict[str, Any]:
    revision = BASE_REVISION if plan.encoder == BASE else None
    config = load_pretrained(plan.encoder, revision)[0].config
    if plan.layers > config.num_hidden_layers:
        raise UsageError(f"{plan.encoder} has {config.num_hidden_layers} layers, fewer than --layers {plan.layers}.")
    local = Path(plan.encoder).is_dir()
    return {
        "base": str(Path(plan.encoder).resolve()) if local else plan.encoder,
        "revision": revision or (None if local else Path(hf_hub_download(plan.encoder, "config.json")).parent.name),
        "layers": plan.layers,
        "width": plan.width,
        "attention_heads": plan.attention_heads,
    }


def _work_folder(out: Path, inputs: object) -> Path:
    """Named for its inputs, so that only the same training goes on from its checkpoints."""
    work = out / f"unfinished-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]}"
    try:
        work.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CorefeedError(f"Cannot write the model to {out}: {error.strerror}") from error
    return work


def _once(path: Path, make: Callable[[], Result]) -> Result:
    if not path.exists():
        path.with_suffix(".part").write_bytes(pickle.dumps(make()))
        path.with_suffix(".part").replace(path)
    return pickle.loads(path.read_bytes())
