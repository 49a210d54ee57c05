"""The end-to-end paper's Tables 4 to 7: detectors and pair models in pipelines, from raw text."""

from dataclasses import astuple, replace
from itertools import product

import numpy as np

from jobs.evaluation.metrics import ABSENT
from jobs.research.clustering import BOUNDARY, Links
from jobs.research.detectors.detection import Detection
from jobs.research.detectors.mapping import mapped_spans
from jobs.research.detectors.parsing import NoParserError, parser_name
from jobs.research.detectors.pruning import pruned
from jobs.research.experiments.output import Result, Row
from jobs.research.experiments.study import Entrant, Study, figures, percent
from jobs.research.running import Spans, aligned, gold_spans, spans_of

_GOLD_MAPPED = "all but those mapped to gold"
Pruning = tuple[str, ...] | str
_PRUNINGS: tuple[Pruning, ...] = (
    (),
    ("single-token",),
    ("speech",),
    ("background",),
    ("background", "speech"),
    _GOLD_MAPPED,
)


def _detectors(encoder: str, *corpora: str) -> list[Entrant]:
    return [Entrant("crf", corpora=corpora), Entrant("clauses", encoder, corpora=corpora)]


def pipelines(study: Study) -> Result:
    encoder = study.size.encoders[0]
    pair_models = [Entrant("xgboost"), Entrant("cross-encoder", encoder)]
    rows = [_row(study, *pair) for pair in product([*_detectors(encoder, "train"), None], pair_models)]
    return Result("Detectors and pair models, with the gold upper bound: ECB+ test", rows)


def pruning(study: Study) -> Result:
    encoder = study.size.encoders[0]
    rows = [
        _row(study, detector, Entrant("cross-encoder", encoder), removed=removed)
        for detector, removed in product(_detectors(encoder, "train"), _PRUNINGS)
    ]
    return Result("Pruning detected events: ECB+ test", rows)


def detector_data(study: Study) -> Result:
    """The bundled stories take the place of EventDNA: denser, and labelled by another scheme."""
    encoder = study.size.encoders[0]
    rows = [
        {"detector trained on": " and ".join(corpora).replace("train", "ECB+")}
        | _row(study, detector, Entrant("cross-encoder", encoder), removed=removed)
        for corpora in (("stories",), ("train",), ("stories", "train"))
        for detector in _detectors(encoder, *corpora)
        for removed in (_PRUNINGS if detector.system == "clauses" and len(corpora) > 1 else [()])
    ]
    return Result("Detectors by their training data: ECB+ test", rows)


def dutch(study: Study) -> Result:
    """MEANTIME is too small to spare a development set, so every cut is 0.5."""
    encoder, corpora = study.size.encoders[-1], ("dutch train",)
    pair_models = [Entrant("xgboost", corpora=corpora), Entrant("cross-encoder", encoder)]
    pairs = [
        *product([*_detectors(encoder, *corpora), None], pair_models),
        (None, Entrant("lemma")),
        (None, Entrant("topic-lemma")),
    ]
    rows = [_row(study, detector, pair_model, split="dutch test") for detector, pair_model in pairs]
    return Result("Detectors and pair models: Dutch MEANTIME, topic airbus", rows)


def _row(
    study: Study, detector: Entrant | None, pair_model: Entrant, *, removed: Pruning | None = None, split: str = "test"
) -> Row:
    row: Row = {"detector": detector.system if detector else "gold mentions", "pair model": pair_model.system}
    if removed is not None:
        row["removed"] = removed if isinstance(removed, str) else " and ".join(removed) or "nothing"
    key = (
        "pipeline",
        detector and study.key(detector),
        study.key(pair_model, split),
        removed or (),
        study.size.encoders,
    )
    try:
        # Asked first, or every run would begin a training that cannot finish.
        if detector and detector.system == "clauses":
            for lang in sorted({document.lang or "en" for document in study.documents(split)}):
                parser_name(lang)
        return row | study.value(key, lambda: _scores(study, detector, pair_model, removed or (), split))
    except NoParserError as error:
        return row | {"not run": str(error)}


def _scores(study: Study, detector: Entrant | None, pair_model: Entrant, removed: Pruning, split: str) -> Row:
    documents = study.documents(split)
    cut = study.tuned_cut(pair_model) if split == "test" else BOUNDARY
    if detector is None:
        links = study.links(pair_model, split)
        return {"mentions": links.size} | figures(study.chains(split), links.dendrogram().cut(cut))

    def mapped(spans: Spans) -> Spans:
        return mapped_spans(documents, spans, study.size.encoders[-1], study.device)

    detections = _detections(study, detector, split)
    every = spans_of(detections)
    if isinstance(removed, str):
        rows = zip(every, mapped(every), gold_spans(documents), strict=True)
        spans: Spans = [[span for span, to in zip(own, moved, strict=True) if to in gold] for own, moved, gold in rows]
    else:
        spans = spans_of(pruned(detections, removed))
    kept = np.array([span in left for own, left in zip(every, spans, strict=True) for span in own], bool)
    labels = _among(study.links(pair_model, split, every), kept).dendrogram().cut(cut)
    by_embedding, by_overlap = (aligned(documents, side, labels, raw=True) for side in (mapped(spans), spans))
    on_both_sides = ((by_overlap.key != ABSENT) & (by_overlap.response != ABSENT)).sum()
    return {
        "mentions": int(kept.sum()),
        **figures(by_embedding.key, by_embedding.response),
        **{f"{name}, by overlap": value for name, value in figures(by_overlap.key, by_overlap.response).items()},
        "mention F1, by overlap": percent(2 * on_both_sides / max((by_overlap.key != ABSENT).sum() + kept.sum(), 1)),
    }


def _detections(study: Study, detector: Entrant, split: str) -> list[list[Detection]]:
    def detect() -> list[list[tuple[object, ...]]]:
        return [list(map(astuple, own)) for own in study.part(detector, split).in_documents(study.documents(split))]

    saved = study.value(("detections", study.key(detector, split)), detect)
    return [[Detection(*fields) for fields in own] for own in saved]  # type: ignore[arg-type]


def _among(links: Links, kept: np.ndarray) -> Links:
    """The pairs of the kept mentions, which are numbered afresh."""
    both, numbers = links.only(kept[links.a] & kept[links.b]), np.cumsum(kept) - 1
    return replace(both, size=int(kept.sum()), a=numbers[both.a], b=numbers[both.b])
