"""The graph paper's GAE and VGAE: trained on predicted links, and decoded in every cell."""

import time
import warnings
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from torch import nn

from indexer.graph.autoencoder import HIDDEN, LATENT, Convolution
from jobs.research.clustering import Dendrogram, Links, refuse_above_limit

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from torch_geometric.nn import GAE, VGAE
    from torch_geometric.utils import to_torch_csr_tensor

EPOCHS = 300
_LEARNING_RATE = 0.001
_VALIDATION_SHARE = 0.1


class _Encoder(nn.Module):
    """Two convolutions without biases, which gives the paper's 51,200 and 53,248 parameters for 768 features."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.first = Convolution(width, HIDDEN, bias=False, cached=True)
        self.second = Convolution(HIDDEN, outputs * LATENT, bias=False, cached=True)

    def forward(self, nodes: torch.Tensor, adjacency: torch.Tensor) -> torch.Tensor | tuple[torch.Tensor, ...]:
        parts = self.second(self.first(nodes, adjacency).relu(), adjacency).split(LATENT, dim=1)
        return parts if len(parts) > 1 else parts[0]


@dataclass(frozen=True)
class Reconstruction:
    latent: np.ndarray
    parameters: int
    cpu_seconds: float
    # How well it tells the held-out links from as many non-links; NaN with too few links to hold any out.
    validation_auc: float

    def cells(self) -> np.ndarray:
        return expit(self.latent @ self.latent.T)

    def dendrogram(self) -> Dendrogram:
        return Dendrogram(self.cells())


def reconstruct(kind: str, nodes: np.ndarray, links: Links, epochs: int = EPOCHS) -> Reconstruction:
    """`kind` is gae or vgae. Every pair in `links` is an edge, whatever its score."""
    refuse_above_limit(links.size, "mentions")
    started = time.process_time()
    random = np.random.default_rng(0)
    shuffled = random.permutation(np.stack([links.a, links.b]).astype(np.int64), axis=1)
    held_out, edges = np.split(shuffled, [int(_VALIDATION_SHARE * len(links.a))], axis=1)
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.manual_seed(0)
        model = VGAE(_Encoder(nodes.shape[1], 2)) if kind == "vgae" else GAE(_Encoder(nodes.shape[1], 1))
        latent = _fit(model, torch.from_numpy(nodes), torch.from_numpy(edges), epochs)
    parameters = sum(parameter.numel() for parameter in model.parameters())
    return Reconstruction(latent, parameters, time.process_time() - started, _auc(latent, held_out, links, random))


def _fit(model: GAE, nodes: torch.Tensor, edges: torch.Tensor, epochs: int) -> np.ndarray:
    adjacency = to_torch_csr_tensor(torch.cat([edges, edges.flip(0)], dim=1), size=len(nodes))
    optimizer = torch.optim.Adam(model.parameters(), lr=_LEARNING_RATE, fused=True)

    def loss_of(latent: torch.Tensor, pairs: torch.Tensor, sign: int) -> torch.Tensor:
        logits = (latent.index_select(0, pairs[0]) * latent.index_select(0, pairs[1])).sum(dim=1)
        return nn.functional.softplus(-sign * logits).mean()

    for _ in range(epochs if edges.numel() else 0):
        latent = model.encode(nodes, adjacency)
        # As many random cells as edges: on average, the class-weighted loss over the whole matrix.
        loss = loss_of(latent, edges, 1) + loss_of(latent, torch.randint(len(nodes), edges.shape), -1)
        if isinstance(model, VGAE):
            loss = loss + model.kl_loss() / len(nodes)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    with torch.no_grad():
        return model.eval().encode(nodes, adjacency).numpy()


def _auc(latent: np.ndarray, held_out: np.ndarray, links: Links, random: np.random.Generator) -> float:
    count = held_out.shape[1]
    low, high = np.sort(random.integers(links.size, size=(2, 4 * count)), axis=0) if count else held_out
    linked = np.minimum(links.a, links.b) * links.size + np.maximum(links.a, links.b)
    free = np.flatnonzero((low < high) & ~np.isin(low * links.size + high, linked))[:count]
    if not len(free):
        return float("nan")
    a, b = np.concatenate([held_out, [low[free], high[free]]], axis=1)
    return float(roc_auc_score(np.arange(len(a)) < count, np.einsum("ij,ij->i", latent[a], latent[b])))
