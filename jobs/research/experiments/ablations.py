"""The graph paper's Figures 2 to 4. Beside the GAE they show what the same links give without it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from jobs.research.clustering import BOUNDARY, Links
from jobs.research.experiments.graphs import graph_of, predicted, thinned, tuned_graph_cut
from jobs.research.experiments.output import Plot, Result, Row
from jobs.research.experiments.study import Entrant, Study, figures, percent

_LINES = ("GAE, cut from dev", "GAE, cut 0.5", "connected components", "average link")
Alteration = Callable[[Links, np.ndarray, float], Links]


def threshold(study: Study) -> Result:
    values = np.linspace(10, 90, study.size.ablation_points + 1)
    rows = _sweep(study, "pair threshold (%)", values, lambda links, _, at: links.above(at), every_pair=True)
    plot = Plot("pair model", "pair threshold (%)", (*_LINES, "link precision"), "CoNLL F1, or precision")
    return Result("Raising the pair model's threshold", rows, plot)


def false_links(study: Study) -> Result:
    values = np.linspace(0, 100, study.size.ablation_points + 1)
    rows = _sweep(study, "false links removed (%)", values, lambda links, true, share: thinned(links, ~true, share))
    return Result("Removing false links", rows, Plot("pair model", "false links removed (%)", _LINES, "CoNLL F1"))


def true_links(study: Study) -> Result:
    def kept(links: Links, true: np.ndarray, share: float) -> Links:
        return thinned(links.only(true), true[true], 1 - share)

    rows = _sweep(study, "true links kept (%)", np.linspace(10, 100, study.size.ablation_points), kept)
    plot = Plot("pair model", "true links kept (%)", _LINES, "CoNLL F1")
    return Result("Thinning the true links, with no false ones left", rows, plot)


def _sweep(study: Study, name: str, values: np.ndarray, altered: Alteration, *, every_pair: bool = False) -> list[Row]:
    chains, rows = study.chains("test"), []
    for entrant in (Entrant(system, study.size.encoders[0]) for system in ("cross-encoder", "yao")):
        links = study.links(entrant, "test") if every_pair else predicted(study, entrant, "test")
        for value in values.round().astype(int).tolist():
            left = altered(links, chains[links.a] == chains[links.b], value / 100)
            key = ("ablation", name, value, study.key(entrant, "dev", "test"), study.size.graph_epochs)
            point = study.value(key, partial(_point, study, entrant, left))
            rows.append({"pair model": entrant.system, name: value} | point)
    return rows


def _point(study: Study, entrant: Entrant, links: Links) -> Row:
    chains = study.chains("test")
    decoded = graph_of(study, entrant, "test", links).dendrogram()
    ways = (
        decoded.cut(tuned_graph_cut(study, entrant)),
        decoded.cut(BOUNDARY),
        links.components(),
        links.unweighted().dendrogram().cut(BOUNDARY),
    )
    precision = percent((chains[links.a] == chains[links.b]).mean()) if len(links.a) else None
    scores = {line: figures(chains, found)["CoNLL"] for line, found in zip(_LINES, ways, strict=True)}
    return {"links": len(links.a), "link precision": precision} | scores
