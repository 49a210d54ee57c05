"""Make an encoder cheaper by dropping the feed-forward units that matter least."""

import numpy as np
import torch
from torch import nn

from indexer.model.network import Network
from indexer.model.padding import padded_groups


@torch.no_grad()
def narrow(network: Network, width: int, sequences: list[np.ndarray]) -> None:
    """Keep `width` units a layer, refitted to stand in for the rest. Only BERT-like layers are narrowed."""
    network.eval()
    for layer in getattr(getattr(network.body, "encoder", None), "layer", []):
        if not hasattr(layer, "intermediate") or layer.intermediate.dense.out_features <= width:
            continue
        widen, shrink = layer.intermediate.dense, layer.output.dense
        activations = _inputs_of(shrink, network, sequences)
        mean = activations.mean(0)
        covariance = torch.cov(activations.T)
        kept = (covariance.diag().sqrt() * shrink.weight.norm(dim=0)).topk(width).indices.sort().values
        among_kept = covariance[kept][:, kept]
        ridge = 1e-3 * among_kept.diag().mean() * torch.eye(width, device=kept.device)
        refitted = torch.linalg.solve(among_kept + ridge, covariance[kept] @ shrink.weight.T).T
        layer.output.dense = _linear(refitted, shrink(mean) - refitted @ mean[kept])
        layer.intermediate.dense = _linear(widen.weight[kept], widen.bias[kept])


def _inputs_of(module: nn.Module, network: Network, sequences: list[np.ndarray]) -> torch.Tensor:
    seen: list[torch.Tensor] = []
    hook = module.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    for _, token_ids, mask in padded_groups(sequences, 1024):
        embedded = network.embed(torch.tensor(token_ids))
        real = torch.tensor(mask, device=embedded.device)
        network(embedded, real)
        seen[-1] = seen[-1][real.bool()]
    hook.remove()
    return torch.cat(seen)


def _linear(weight: torch.Tensor, bias: torch.Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], weight.shape[0])
    linear.weight, linear.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias)
    return linear
