"""The graph paper's Tables 1 and 2, and the conditions under which its gain appears."""

from functools import partial

import numpy as np

from jobs.evaluation.metrics import score_labels
from jobs.research.clustering import BOUNDARY, Dendrogram, Links
from jobs.research.experiments.graphs import graph_of, predicted, thinned, tuned_graph_cut
from jobs.research.experiments.output import Result, Row
from jobs.research.experiments.study import Entrant, Study, cost_columns, figures, percent
from jobs.research.networks import unit
from jobs.research.pairs import for_mentions, predicted_topics
from jobs.research.systems import GRAPHS, PRODUCT

_BYTES_PER_PARAMETER = 4
_SHARES_KEPT = (1.0, 0.2)


def extensions(study: Study) -> Result:
    first = study.size.encoders[0]
    rows = [_pair_model_row(study, Entrant(name)) for name in ("lemma", "topic-lemma")]
    for entrant in (
        *(Entrant("cross-encoder", encoder) for encoder in study.size.encoders),
        Entrant("cross-encoder", first, adapted=True),
        Entrant("yao", first),
        Entrant("xgboost"),
    ):
        rows += [_pair_model_row(study, entrant), *(_graph_row(study, entrant, kind) for kind in GRAPHS)]
    return Result("Pair models with and without GAE and VGAE: ECB+ test, gold mentions", rows)


def _at_both_cuts(study: Study, tree: Dendrogram, cut: float) -> Row:
    plain, tuned = (figures(study.chains("test"), tree.cut(at)) for at in (BOUNDARY, cut))
    return plain | {"cut from dev": cut} | {f"{name} at that cut": value for name, value in tuned.items()}


def _pair_model_row(study: Study, entrant: Entrant) -> Row:
    links = study.links(entrant, "test")
    row = {
        "pair model": entrant.label,
        "graph": None,
        **_at_both_cuts(study, links.dendrogram(), study.tuned_cut(entrant)),
    }
    return row | {"pairs scored": len(links.a)} | study.costs(entrant)


def _graph_row(study: Study, entrant: Entrant, kind: str) -> Row:
    links = predicted(study, entrant, "test")
    graph = graph_of(study, entrant, "test", links, kind)
    return {
        "pair model": entrant.label,
        "graph": kind.upper(),
        **_at_both_cuts(study, graph.dendrogram(), tuned_graph_cut(study, entrant, kind)),
        "pairs scored": links.size * (links.size - 1) // 2,
        **cost_columns(graph.parameters, graph.cpu_seconds, _BYTES_PER_PARAMETER * graph.parameters),
        "held-out link AUC": None if np.isnan(graph.validation_auc) else percent(graph.validation_auc),
    }


def conditions(study: Study) -> Result:
    """The same links, whole or mostly lost, made into chains in several ways. Every cut but 0.5 comes from dev."""
    rows = []
    for entrant in (Entrant("cross-encoder", study.size.encoders[0]), Entrant("xgboost"), Entrant(PRODUCT)):
        for kept in _SHARES_KEPT:
            key = ("ways", study.key(entrant, "dev", "test"), kept, study.size.graph_epochs)
            rows += study.value(key, partial(_condition_rows, study, entrant, kept))
    rows.sort(key=lambda row: row["singletons"] != "counted")
    return Result("CoNLL F1 by how links become chains: ECB+ test, gold mentions", rows)


def _condition_rows(study: Study, entrant: Entrant, kept: float) -> list[Row]:
    links, trees = {}, {}
    for split in ("dev", "test"):
        whole = predicted(study, entrant, split)
        links[split] = thinned(whole, np.ones(len(whole.a), bool), 1 - kept)
        trees[split] = _trees(study, entrant, split, links[split])
    test = trees["test"]
    tuned = {name: test[name].cut(tree.best_cut(study.chains("dev"))) for name, tree in trees["dev"].items()}
    ways = {
        "average link, 0.5": test["average link"].cut(BOUNDARY),
        "average link": tuned.pop("average link"),
        "components": links["test"].components(),
        "GAE, 0.5": test["GAE"].cut(BOUNDARY),
        **tuned,
    }
    chains = study.chains("test")
    return [
        {"pair model": entrant.system, "links kept (%)": round(100 * kept), "singletons": word}
        | {way: percent(score_labels(chains, found, singletons=counted).conll) for way, found in ways.items()}
        for word, counted in (("counted", True), ("left out", False))
    ]


def _trees(study: Study, entrant: Entrant, split: str, links: Links) -> dict[str, Dendrogram]:
    spans, noise = (graph_of(study, entrant, split, links, noise=noise) for noise in (False, True))
    topics = for_mentions(predicted_topics(study.documents(split)), study.documents(split))
    return {
        "average link": links.unweighted().dendrogram(),
        "GAE": spans.dendrogram(),
        "GAE within topics": Dendrogram(spans.cells() * (topics[:, None] == topics)),
        "GAE by cosine": Dendrogram(unit(spans.latent) @ unit(spans.latent).T),
        "GAE on noise": noise.dendrogram(),
        "GAE on noise, by cosine": Dendrogram(unit(noise.latent) @ unit(noise.latent).T),
    }
