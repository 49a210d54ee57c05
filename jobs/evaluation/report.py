"""A stage's runs as one row of figures: averages in percent, with bootstrap confidence intervals."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from jobs.evaluation.alignment import Alignment
from jobs.evaluation.corpus import Document
from jobs.evaluation.measures import attribute_scores, case_results, cross_language_links
from jobs.evaluation.metrics import ABSENT, METRICS, Score, mention_counts

_RESAMPLES = 1000
_FEWEST_STORIES = 10
_IN_CONLL = [METRICS.index(name) for name in ("muc", "b3", "ceaf_e")]


def stage_figures(documents: Sequence[Document], runs: Sequence[Alignment], *, singletons: bool) -> dict[str, Any]:
    """A metric's bare name is its F1. `_low` and `_high` bound a 95% interval."""
    units = _sampling_units(documents)
    size = units.max() + 1
    # The first sample is the corpus itself.
    weights = np.vstack([np.ones(size), np.random.default_rng(0).multinomial(size, [1 / size] * size, _RESAMPLES)])
    by_run = np.array([_resampled_scores(run, units, weights, singletons) for run in runs])
    scores = by_run.mean(axis=0)

    figures = _with_interval("conll", scores[:, _IN_CONLL, 2].mean(axis=1))
    for place, name in enumerate(METRICS):
        figures |= _named(name, *scores[0, place])
    figures |= _named("mention", *scores[0, -1]) | _with_interval("mention", scores[:, -1, 2])
    if links := [score for run in runs if (score := cross_language_links(run))]:
        figures |= _named("cross_language", *Score(*np.mean(links, axis=0)))
        bridged = [score.precision for run in runs if (score := cross_language_links(run, bridged=True))]
        figures["cross_language_bridged_precision"] = percent(fmean(bridged))
    attributes = [attribute_scores(run) for run in runs]
    for name, measures in attributes[0].items():
        for measure in measures:
            figures[f"{name}_{measure}"] = percent(fmean(run[name][measure] for run in attributes if name in run))
    each_run = [percent(run[0, _IN_CONLL, 2].mean()) for run in by_run]
    return figures | {"conll_by_run": each_run} | _case_figures(runs)


def _sampling_units(documents: Sequence[Document]) -> np.ndarray:
    """Mistakes within a story go together, so stories are resampled where there are enough of them."""
    stories = [f"story {document.story}" if document.story else str(at) for at, document in enumerate(documents)]
    names, units = np.unique(stories, return_inverse=True)
    return units if len(names) >= _FEWEST_STORIES else np.arange(len(documents))


def _resampled_scores(run: Alignment, units: np.ndarray, weights: np.ndarray, singletons: bool) -> np.ndarray:
    """Recall, precision and F1, shaped (samples, METRICS and then mention detection, 3)."""
    is_gold, is_found = run.key != ABSENT, run.response != ABSENT
    detection = np.stack([is_gold & is_found, is_gold, is_gold & is_found, is_found], axis=1)
    counts = np.concatenate([mention_counts(run.key, run.response, singletons=singletons), detection[:, None]], axis=1)
    by_unit = np.zeros((weights.shape[1], *counts.shape[1:]))
    np.add.at(by_unit, units[run.places], counts)
    totals = np.tensordot(weights, by_unit, axes=1)
    return np.array([[Score.from_counts(*metric) for metric in sample] for sample in totals.tolist()])


def _case_figures(runs: Sequence[Alignment]) -> dict[str, Any]:
    results = [case_results(run) for run in runs]
    if len(results[0]) < 2:
        return {}
    return {
        "cases": len(results[0]),
        "cases_right": round(fmean(sum(result.values()) for result in results), 1),
        "cases_wrong": [topic for topic in results[0] if not all(result[topic] for result in results)],
    }


def _named(name: str, recall: float, precision: float, f1: float) -> dict[str, float]:
    return {name: percent(f1), f"{name}_recall": percent(recall), f"{name}_precision": percent(precision)}


def _with_interval(name: str, samples: np.ndarray) -> dict[str, Any]:
    low, high = np.percentile(samples[1:], [2.5, 97.5])
    return {name: percent(samples[0]), f"{name}_low": percent(low), f"{name}_high": percent(high)}


def percent(share: float) -> float:
    return round(100 * float(share), 2)
