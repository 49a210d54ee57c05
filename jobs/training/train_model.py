"""Train a whole model, stage by stage. A stage that has finished is not run again after an interruption."""

import hashlib
import json
import logging
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.numpy
from huggingface_hub import hf_hub_download

from indexer.batches import Draft
from indexer.engine.worker import Worker
from indexer.errors import CorefeedError, UsageError
from indexer.model.bundle import CROSS_ENCODER, ENCODER, LINKER, SETTINGS, ModelBundle
from indexer.model.network import load_pretrained
from indexer.model.runtime import load_runtime
from jobs.training.distilling import distil, reading_matter
from jobs.training.examples import draft_of
from jobs.training.look_alikes import look_alikes, with_stock_sentences
from jobs.training.recipe import Source
from jobs.training.rehearsal import Rehearsal, crowded, encode_labelled, in_arrival_order
from jobs.training.train_cross_encoder import train_cross_encoder
from jobs.training.train_encoder import train_encoder
from jobs.training.train_linker import fit_event_models, fit_pair_model

BASE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASE_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
# Chosen on the tuning sets. Scores are probabilities, so they suit other models too.
THRESHOLDS = {"detect": 0.35, "empty": 0.8, "join": 0.3, "unscored": 0.3, "events": 0.35, "events_without_graph": 0.35}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    encoder: str = BASE
    layers: int = 3
    width: int = 512
    attention_heads: int = 8
    epochs: int = 10
    cross_encoder_pairs: int = 12_000
    device: str = "cpu"


def train_model(sources: list[Source], plan: Plan, out: Path, news: Sequence[Draft] = ()) -> ModelBundle:
    started = time.monotonic()
    if not any(source.teaches_pair_model(document) for source in sources for document in source.documents):
        raise CorefeedError("The corpus is too small: the pair model needs several stories or topics of its own.")
    work = _work_folder(out, (sources, plan, news))
    shape = _shape(plan)
    resumed = any(work.iterdir())
    settings: dict[str, Any] = {"name": out.resolve().name, "encoder": shape, "thresholds": THRESHOLDS}

    encoder = _encoder(shape, sources, plan, news, work)
    log.info("Fitting the pair and event models")
    worker = Worker(ModelBundle({SETTINGS: json.dumps(settings).encode(), ENCODER: encoder}), plan.device)
    with_twins, plain = rehearse(worker, sources)
    if not any(rehearsal.same_event.any() for rehearsal, _ in plain):
        raise CorefeedError("No two mentions of the corpus share an `event`, so there is nothing to learn links from.")
    pair_model = fit_pair_model(with_twins + plain)
    tensors = pair_model.tensors("pair")
    for name, model in fit_event_models(with_twins + plain, pair_model, THRESHOLDS).items():
        tensors |= model.tensors(name)
    files = {ENCODER: encoder, LINKER: safetensors.numpy.save(tensors)}

    if cross := train_cross_encoder(shape, encoder, plain, pair_model, plan.cross_encoder_pairs, work, plan.device):
        files[CROSS_ENCODER] = cross
    settings["trained_on"] = [source.name for source in sources] + ["news"] * bool(news)
    if not resumed:
        settings["training_seconds"] = round(time.monotonic() - started)
    files[SETTINGS] = json.dumps(settings, indent=2).encode() + b"\n"
    (out / CROSS_ENCODER).unlink(missing_ok=True)
    for name, content in files.items():
        (out / name).write_bytes(content)
    shutil.rmtree(work)
    return ModelBundle(files)


def _encoder(shape: dict[str, Any], sources: list[Source], plan: Plan, news: Sequence[Draft], work: Path) -> bytes:
    def tuned(name: str, size: dict[str, Any]) -> bytes:
        return _once(work / name, lambda: train_encoder(size, sources, plan.epochs, work / f"{name}.pt", plan.device))

    own = tuned("encoder", shape)
    if not news:
        return own
    log.info("Training a wider encoder, to teach this one on the news")
    wider = shape | {"layers": plan.layers + 1, "width": plan.width * 3 // 2, "attention_heads": None}
    teacher = load_runtime(wider, tuned("teacher", wider), plan.device)
    labelled = [draft_of(document, 0) for source in sources if source.is_reread for document in source.documents]
    drafts = reading_matter(labelled, list(news))
    return _once(work / "taught", lambda: distil(shape, own, teacher, drafts, work / "taught.pt", plan.device))


def rehearse(
    worker: Worker, sources: list[Source]
) -> tuple[list[tuple[Rehearsal, float]], list[tuple[Rehearsal, float]]]:
    """Each source's stream among its look-alikes, and alone as it would be in an index full of other news."""
    with_twins, plain = [], []
    for source in sources:
        documents = [document for document in source.documents if source.teaches_pair_model(document)]
        if items := encode_labelled(worker, with_stock_sentences(documents, source.twin_share / 2, 0)):
            twins = encode_labelled(worker, look_alikes(items, source.twin_share, 0))
            with_twins.append((Rehearsal(in_arrival_order(crowded(items + twins), 0)), source.weight))
            plain.append((Rehearsal(in_arrival_order(items, 1), count_terms=False), source.plain_weight))
    return with_twins, plain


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


def _once(path: Path, make: Callable[[], bytes]) -> bytes:
    if not path.exists():
        path.with_suffix(".part").write_bytes(make())
        path.with_suffix(".part").replace(path)
    return path.read_bytes()
