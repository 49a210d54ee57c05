"""The graph auto-encoder: a latent vector for each chain, trained to give back the links."""

import threading
import warnings

import numpy as np
import torch
from torch import nn

from indexer.graph.components import components

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from torch_geometric.nn import GAE, GCNConv
    from torch_geometric.utils import subgraph, to_torch_csr_tensor

HIDDEN, LATENT = 64, 32
EPOCHS = 40
# The weights are shared by all nodes, so a sample of a large graph trains them as well as all of it.
_TRAINING_NODES = 6_000
_SHARPNESS, _MARGIN = 8.0, 0.5
# Seeding is global to torch.
_seeding = threading.Lock()


class Convolution(GCNConv):
    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """PyG would write code for TorchScript to the temporary folder, and leave it there, in every process."""


class Encoder(nn.Module):
    """Two graph convolutions, beside a path that keeps a node's own features from being averaged away."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = Convolution(width, HIDDEN, cached=True)
        self.second = Convolution(HIDDEN, LATENT, cached=True)
        self.own = nn.Linear(width, LATENT, bias=False)

    def forward(self, nodes: torch.Tensor, adjacency: torch.Tensor) -> torch.Tensor:
        spread = self.second(self.first(nodes, adjacency).relu(), adjacency)
        return nn.functional.normalize(spread + self.own(nodes))


def latent_vectors(nodes: np.ndarray, links: np.ndarray, refused: np.ndarray) -> np.ndarray:
    """`links` and `refused` are (2, n) node numbers; the latter are the hard negatives."""
    torch.set_num_threads(1)
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        # Each keeps the graph that it first sees, so the whole graph needs a model of its own.
        trained, applied = GAE(Encoder(nodes.shape[1])), Encoder(nodes.shape[1])
    component = components(len(nodes), *links)
    # Whole components, in an order that has nothing to do with their age.
    sample = np.sort(np.argsort(component * 2654435761 % 2**32, kind="stable")[:_TRAINING_NODES])
    positive, hard = (
        subgraph(torch.from_numpy(sample), torch.from_numpy(pairs), relabel_nodes=True, num_nodes=len(nodes))[0]
        for pairs in (links, refused)
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        _train(trained, torch.from_numpy(nodes[sample]), positive, hard, torch.from_numpy(component[sample]))
        applied.load_state_dict(trained.encoder.state_dict())
        with torch.no_grad():
            return applied(torch.from_numpy(nodes), _adjacency(torch.from_numpy(links), len(nodes))).numpy()


def _adjacency(links: torch.Tensor, size: int) -> torch.Tensor:
    return to_torch_csr_tensor(torch.cat([links, links.flip(0)], dim=1), size=size)


def _train(model: GAE, nodes: torch.Tensor, links: torch.Tensor, hard: torch.Tensor, component: torch.Tensor) -> None:
    random = torch.Generator().manual_seed(0)
    # It is asked for the links that it is not shown, or it would only learn to repeat its input.
    shown, links = links[:, torch.randperm(links.shape[1], generator=random)].tensor_split([links.shape[1] // 2], dim=1)
    adjacency = _adjacency(shown, len(nodes))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

    def some(pairs: torch.Tensor) -> torch.Tensor:
        return pairs[:, torch.randperm(pairs.shape[1], generator=random)[: len(nodes)]]

    for _ in range(EPOCHS if links.numel() else 0):
        latent = model.encode(nodes, adjacency)
        linked = some(links)
        chance = torch.randint(len(nodes), linked.shape, generator=random)
        # Two nodes that a path joins may be a missing link, so chance does not make them a negative.
        unlinked = torch.cat([some(hard), chance[:, component[chance[0]] != component[chance[1]]]], dim=1)
        losses = [
            nn.functional.softplus(sign * _SHARPNESS * (model.decode(latent, pairs, sigmoid=False) - _MARGIN)).mean()
            for sign, pairs in ((-1, linked), (1, unlinked))
            if pairs.numel()
        ]
        optimizer.zero_grad()
        torch.stack(losses).sum().backward()
        optimizer.step()
