"""Auto-encoders on a pair model's links, as the graph experiments use them."""

from dataclasses import astuple

import numpy as np

from jobs.research.autoencoders import Reconstruction, reconstruct
from jobs.research.clustering import Links
from jobs.research.experiments.study import Entrant, Study


def graph_of(
    study: Study, entrant: Entrant, split: str, links: Links, kind: str = "gae", *, noise: bool = False
) -> Reconstruction:
    """With `noise`, random node features take the place of the encoder's, so only the links can tell anything."""
    epochs = study.size.graph_epochs

    def train() -> list[np.ndarray]:
        nodes = study.nodes(entrant, split)
        nodes = np.random.default_rng(0).standard_normal(nodes.shape, np.float32) if noise else nodes
        return list(astuple(reconstruct(kind, nodes, links, epochs)))

    key = (kind, study.key(entrant, split), links.a.tobytes(), links.b.tobytes(), epochs, noise)
    latent, parameters, seconds, auc = study.arrays(key, train)
    return Reconstruction(latent, int(parameters), float(seconds), float(auc))


def predicted(study: Study, entrant: Entrant, split: str) -> Links:
    """The adjacency matrix. The paper cuts at 0.5, which a briefly trained model hardly ever reaches."""
    return study.links(entrant, split).above(study.tuned_cut(entrant))


def tuned_graph_cut(study: Study, entrant: Entrant, kind: str = "gae") -> float:
    def tune() -> float:
        graph = graph_of(study, entrant, "dev", predicted(study, entrant, "dev"), kind)
        return graph.dendrogram().best_cut(study.chains("dev"))

    return study.value(("graph-cut", kind, study.key(entrant, "dev"), study.size.graph_epochs), tune)


def thinned(links: Links, doomed: np.ndarray, share: float) -> Links:
    """Without this share of the `doomed` links. A larger share removes the same ones, and more."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(doomed))
    return links.only(~np.isin(np.arange(len(doomed)), order[: round(share * len(order))]))
