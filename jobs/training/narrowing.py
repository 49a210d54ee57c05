"""Make an encoder cheaper by dropping the feed-forward units and attention heads that matter least."""

import numpy as np
import torch
from torch import nn

from indexer.model.network import Network, TokenAdapter
from indexer.model.padding import padded_groups

_ADAPTED_TOKENS, _ADAPTER_RANK = 24_000, 128


def add_token_adapter(network: Network, token_ids: torch.Tensor) -> None:
    """Give the commonest of these tokens room for what the dropped layers would have worked out."""
    uses = token_ids.bincount()
    commonest = uses.topk(min(_ADAPTED_TOKENS, int(uses.count_nonzero()))).indices
    network.adapter = TokenAdapter(commonest, _ADAPTER_RANK, network.table.shape[1]).to(network.table.device)


@torch.no_grad()
def narrow(network: Network, width: int, attention_heads: int | None, sequences: list[np.ndarray]) -> None:
    """Keep this many units and heads a layer, refitted to stand in for the rest. Only BERT-like layers are narrowed."""
    network.eval()
    for layer in getattr(getattr(network.body, "encoder", None), "layer", []):
        attention = getattr(layer.attention, "self", None)
        if attention and attention_heads and attention_heads < attention.num_attention_heads:
            output, size = layer.attention.output, attention.attention_head_size
            output.dense, kept = _with_fewer_inputs(output.dense, attention_heads, size, network, sequences)
            attention.query, attention.key, attention.value = (
                _linear(part.weight[kept], part.bias[kept])
                for part in (attention.query, attention.key, attention.value)
            )
        if hasattr(layer, "intermediate") and width < (widen := layer.intermediate.dense).out_features:
            layer.output.dense, kept = _with_fewer_inputs(layer.output.dense, width, 1, network, sequences)
            layer.intermediate.dense = _linear(widen.weight[kept], widen.bias[kept])


def _with_fewer_inputs(
    linear: nn.Linear, groups: int, size: int, network: Network, sequences: list[np.ndarray]
) -> tuple[nn.Linear, torch.Tensor]:
    """A stand-in that reads only so many groups of `size` inputs, and which inputs those are."""
    inputs = _inputs_of(linear, network, sequences)
    mean, covariance = inputs.mean(0), torch.cov(inputs.T)
    worth = (covariance.diag() * linear.weight.square().sum(0)).view(-1, size).sum(1)
    kept = (
        torch.arange(len(mean), device=mean.device).view(-1, size)[worth.topk(groups).indices.sort().values].flatten()
    )
    among_kept = covariance[kept][:, kept]
    ridge = 1e-3 * among_kept.diag().mean() * torch.eye(len(kept), device=kept.device)
    refitted = torch.linalg.solve(among_kept + ridge, covariance[kept] @ linear.weight.T).T
    return _linear(refitted, linear(mean) - refitted @ mean[kept]), kept


def _inputs_of(module: nn.Module, network: Network, sequences: list[np.ndarray]) -> torch.Tensor:
    seen: list[torch.Tensor] = []
    hook = module.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    for _, token_ids, mask in padded_groups(sequences, 8192 if network.table.is_cuda else 1024):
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
