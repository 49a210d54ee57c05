"""The graph auto-encoder: a latent vector for each mention, trained to give back the links."""

import threading
import warnings

import numpy as np
import torch
from torch import nn

from indexer.graph.edges import components

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from torch_geometric.nn import GAE, GCNConv
    from torch_geometric.utils import to_torch_csr_tensor

HIDDEN, LATENT = 64, 32
EPOCHS = 40
_SHARPNESS, _MARGIN = 8.0, 0.5
# Seeding is global to torch.
_seeding = threading.Lock()


class Encoder(nn.Module):
    """Two graph convolutions, beside a path that keeps a mention's own features from being averaged away."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = GCNConv(width, HIDDEN, cached=True)
        self.second = GCNConv(HIDDEN, LATENT, cached=True)
        self.own = nn.Linear(width, LATENT, bias=False)

    def forward(self, nodes: torch.Tensor, adjacency: torch.Tensor) -> torch.Tensor:
        spread = self.second(self.first(nodes, adjacency).relu(), adjacency)
        return nn.functional.normalize(spread + self.own(nodes))


def latent_vectors(nodes: np.ndarray, links: np.ndarray, refused: np.ndarray) -> np.ndarray:
    """`links` and `refused` are (2, n) node numbers; the latter are the hard negatives."""
    torch.set_num_threads(1)
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        model = GAE(Encoder(nodes.shape[1]))
    random = torch.Generator().manual_seed(0)
    features, positive, hard = torch.from_numpy(nodes), torch.from_numpy(links), torch.from_numpy(refused)
    component = torch.from_numpy(components(len(nodes), *links))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        adjacency = to_torch_csr_tensor(torch.cat([positive, positive.flip(0)], dim=1), size=len(nodes))
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

        def sample(pairs: torch.Tensor) -> torch.Tensor:
            return pairs[:, torch.randperm(pairs.shape[1], generator=random)[: len(nodes)]]

        for _ in range(EPOCHS if links.size else 0):
            latent = model.encode(features, adjacency)
            linked = sample(positive)
            chance = torch.randint(len(nodes), linked.shape, generator=random)
            # Two mentions that a path joins may be a missing link, so chance does not make them a negative.
            unlinked = torch.cat([sample(hard), chance[:, component[chance[0]] != component[chance[1]]]], dim=1)
            loss = sum(
                nn.functional.softplus(
                    sign * _SHARPNESS * (model.decode(latent, pairs, sigmoid=False) - _MARGIN)
                ).mean()
                for sign, pairs in ((-1, linked), (1, unlinked))
                if pairs.numel()
            )
            optimizer.zero_grad()
            loss.backward()  # type: ignore[union-attr]
            optimizer.step()
        with torch.no_grad():
            return model.encode(features, adjacency).numpy()
