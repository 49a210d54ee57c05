"""Each source as streams for the linker to learn from."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from statistics import median_high

import numpy as np

from indexer.batches import Draft
from indexer.encoding.encoder import Encoded
from indexer.engine.worker import Worker
from indexer.linking.profiles import VECTOR_SCALE, VECTORS
from jobs.evaluation.corpus import Document
from jobs.training.look_alikes import look_alikes, single_sentences, with_stock_sentences
from jobs.training.replay import ARTICLES_AT_ONCE, Replay, move_days
from jobs.training.sources import Source, draft_of, linkable
from storage.cores import usable_cores

_CROWDED_DAY = date(2026, 1, 1).toordinal()
_CHAIN_MATE = 0.55
_BYSTANDERS = 0.15


def replays_of(worker: Worker, source: Source) -> list[Replay]:
    """Real news as it came. A corpus alone, as in an index full of other news, and again among its look-alikes."""
    documents = [document for document in source.documents if source.teaches_linker(document)]
    if not documents:
        return []
    if source.is_stream:
        found = encoded(worker, documents, raw=True)
        replays = [Replay(documents, found)]
        return [*replays, Replay(documents, found, count_terms=False)] if source.also_young else replays
    documents = in_arrival_order(documents, 0)
    plain = encoded(worker, documents)
    if not source.twin_share:
        return [Replay(documents, plain, count_terms=source.tunes)]
    twins = look_alikes(documents, _names(plain, documents), source.twin_share, 0)
    crowd = in_arrival_order(with_stock_sentences(documents, source.twin_share / 2, 0) + twins, 1, crowded=True)
    replays = [Replay(documents, plain, count_terms=False), Replay(crowd, _in_one_week(encoded(worker, crowd), crowd))]
    if source.also_short:
        short = in_arrival_order(single_sentences(documents, 0), 2, crowded=True)
        replays.append(Replay(short, _in_one_week(encoded(worker, short), short), count_terms=False))
    return replays


def encoded(worker: Worker, documents: list[Document], *, raw: bool = False) -> Encoded:
    """Numbered from 0. Unless `raw`, the labelled mentions are given."""
    drafts: list[Draft] = [draft_of(one, n, None if raw else linkable(one)) for n, one in enumerate(documents)]
    batches = (drafts[start : start + ARTICLES_AT_ONCE] for start in range(0, len(drafts), ARTICLES_AT_ONCE))
    with ThreadPoolExecutor(usable_cores()) as threads:
        return Encoded.joined(list(threads.map(worker.encode, batches)))


def thinned(replay: Replay) -> Replay:
    """Only labelled mentions teach. Those that may share their chains stay too, with a few others as rivals."""
    kinds = replay.profiles["vectors"][:, VECTORS.index("kind")] / np.float32(VECTOR_SCALE)
    articles, chosen = replay.profiles["article_id"], np.random.default_rng(0).random(len(kinds)) < _BYSTANDERS
    for row in np.unique(replay.labelled).tolist():
        own = slice(*np.searchsorted(articles, [articles[row], articles[row] + 1]))
        chosen[own] |= kinds[own] @ kinds[row] > _CHAIN_MATE
    chosen[replay.labelled] = True
    replay.keep(chosen)
    return replay


def in_arrival_order(documents: list[Document], seed: int, *, crowded: bool = False) -> list[Document]:
    """By date, and shuffled where that says nothing."""
    shuffled = [documents[n] for n in np.random.default_rng(seed).permutation(len(documents))]
    shifts = _shifts(shuffled) if crowded else np.zeros(len(shuffled), int)
    days = [_day(document) + shift for document, shift in zip(shuffled, shifts, strict=True)]
    return [shuffled[n] for n in np.argsort(days, kind="stable")]


def _in_one_week(found: Encoded, documents: list[Document]) -> Encoded:
    """Every story moved into one week, as in a live feed, where sharing a day says little."""
    move_days(found.features, _shifts(documents))
    return found


def _shifts(documents: list[Document]) -> np.ndarray:
    """Whole weeks, so that the weekdays in the text stay true."""
    days: dict[str | None, list[int]] = defaultdict(list)
    for document in documents:
        days[document.story] += [_day(document)] * bool(document.published)
    return np.array([(_CROWDED_DAY - median_high(days[d.story])) // 7 * 7 if d.published else 0 for d in documents])


def _day(document: Document) -> int:
    return date.fromisoformat(document.published[:10]).toordinal() if document.published else 0


def _names(found: Encoded, documents: list[Document]) -> list[dict[str, set[str]]]:
    names: list[dict[str, set[str]]] = [{"participant": set(), "place": set()} for _ in documents]
    for row in found.arguments.to_pylist():
        words = documents[row["article_id"]].text[row["start_char"] : row["end_char"]].split()
        names[row["article_id"]][row["role"]].update(word for word in words if word.isalpha() and word.istitle())
    return names
