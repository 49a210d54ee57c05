"""Let the small encoder learn, on unlabelled text, what a wider one makes of each word.

It is taught a mix of both encoders' tags, roles and attributes, and holds on to its own vectors.
"""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn import functional

from indexer.batches import Draft
from indexer.encoding.layout import Layout, pool, spread
from indexer.model import heads
from indexer.model.network import Network
from indexer.model.runtime import Runtime, load_runtime
from jobs.training.encoder_losses import means, token_outputs
from jobs.training.examples import LONGEST_EXAMPLE
from jobs.training.fine_tuning import fine_tune
from jobs.training.rewording import with_other_words
from storage.cores import usable_cores

# A sentence's token ids, each word's range in them, and the outputs wanted for each word.
Lesson = tuple[np.ndarray, np.ndarray, np.ndarray]
_TEACHERS_SHARE = 0.65
_TAUGHT = slice(0, heads.EVENT.start)
_ATTRIBUTES = slice(heads.EMPTY, heads.SENTIMENT.stop)
# Openings hold the most events, and the most different ones.
_OPENING_CHARACTERS = 250
_DRAFTS_AT_ONCE = 100
_BATCH = 64


def reading_matter(labelled: list[Draft], news: list[Draft]) -> list[Draft]:
    rng = random.Random(0)
    # There is little text in other languages than English, so that is told again with other words.
    retold = [
        replace(draft, text=with_other_words(draft.text, draft.lang, 0.3, rng))
        for draft in labelled
        if draft.lang and draft.lang != "en"
    ]
    ends = (draft.text.find("\n", _OPENING_CHARACTERS) for draft in news)
    openings = [
        replace(draft, text=draft.text[:end]) if end > 0 else draft for draft, end in zip(news, ends, strict=True)
    ]
    return labelled + retold + openings


def distil(
    shape: dict[str, Any], weights: bytes, teacher: Runtime, drafts: list[Draft], checkpoint: Path, device: str
) -> bytes:
    own = load_runtime(shape, weights, device)
    batches = [drafts[start : start + _DRAFTS_AT_ONCE] for start in range(0, len(drafts), _DRAFTS_AT_ONCE)]
    with ThreadPoolExecutor(usable_cores()) as threads:
        parts = threads.map(lambda batch: _lessons(batch, own.tokenizer, teacher, own), batches)
        lessons = [lesson for part in parts for lesson in part if len(lesson[0]) <= LONGEST_EXAMPLE]
    random.Random(0).shuffle(lessons)
    student = Network.trained(shape, weights).to(device)
    for module in student.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    steps = [lessons[start : start + _BATCH] for start in range(0, len(lessons), _BATCH)]
    # One pass, in quarters so that it can be resumed.
    quarters = [quarter for number in range(4) if (quarter := steps[number::4])]
    fine_tune(student, quarters, lambda batch: _losses(student, batch), checkpoint, 2.5e-4)
    return student.weights()


def _lessons(drafts: list[Draft], tokenizer: Tokenizer, teacher: Runtime, own: Runtime) -> list[Lesson]:
    layout = Layout.of(drafts)
    token_ids, ranges = layout.tokenize(tokenizer)
    taught, wanted = (pool(runtime.outputs(token_ids), *spread(*ranges.T), len(ranges)) for runtime in (teacher, own))
    wanted[:, _TAUGHT] += _TEACHERS_SHARE * (taught - wanted)[:, _TAUGHT]
    starts = np.cumsum([0, *map(len, token_ids)])
    return [
        (ids, ranges[first:end] - start, wanted[first:end].astype(np.float16))
        for ids, start, (first, end) in zip(
            token_ids, starts, layout.sentences[["first_word", "end_word"]], strict=False
        )
    ]


def _losses(student: Network, batch: list[Lesson]) -> dict[str, torch.Tensor]:
    token_ids, ranges, answers = zip(*batch, strict=True)
    starts = np.cumsum([0, *map(len, token_ids)])
    words = np.concatenate([own + start for own, start in zip(ranges, starts, strict=False)])
    given = means(token_outputs(student, list(token_ids)), *spread(*words.T))
    wanted = torch.tensor(np.concatenate(answers)).to(given)
    # Vectors and attributes are read at triggers, and the phrase vector at places too.
    triggers = 1.03 - wanted[:, heads.TAG].softmax(1)[:, heads.OUTSIDE]
    phrases = triggers + 0.5 * wanted[:, heads.ROLE].softmax(1)[:, heads.PLACE]

    def divergence(head: slice) -> torch.Tensor:
        found, taught = ((side[:, head] / 2).log_softmax(1) for side in (given, wanted))
        return functional.kl_div(found, taught, reduction="batchmean", log_target=True)

    def distance(head: slice, weights: torch.Tensor) -> torch.Tensor:
        """The squared error, as a share of the vector's own square."""
        errors = (given - wanted)[:, head].square().sum(1) / (wanted[:, head].square().sum(1) + 1e-6)
        return errors @ weights / weights.sum()

    attributes = functional.smooth_l1_loss(given[:, _ATTRIBUTES], wanted[:, _ATTRIBUTES], reduction="none").mean(1)
    return {
        "tag": 10 * divergence(heads.TAG),
        "role": 3 * divergence(heads.ROLE),
        "attributes": 0.15 * attributes @ triggers / triggers.sum(),
        "event": distance(heads.EVENT, triggers),
        "phrase": distance(heads.PHRASE, phrases),
        "meaning": distance(heads.MEANING, torch.ones_like(triggers)),
    }
