"""The network in the parts that a CPU runs: one for a batch's distinct tokens, and one on each side of the gate."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from indexer.model.network import Network

_LIKE_BERT = ("bert", "roberta", "xlm-roberta")


def cpu_parts(network: Network) -> tuple["Tokens", "Opening", "Closing"]:
    config = network.body.config
    if config.model_type in _LIKE_BERT and config.hidden_act == "gelu":
        return BertTokens(network), BertOpening(network), BertClosing(network)
    return Tokens(network), Opening(network), Closing(network)


class Tokens(nn.Module):
    """All that is the same wherever a token stands, in tables with a row for each."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.heads = _linear(network.heads.weight[:, network.body.config.hidden_size :], network.heads.bias)

    def forward(self, embedded: torch.Tensor) -> tuple[torch.Tensor, ...]:
        embedded = embedded.float()
        return self.heads(functional.layer_norm(embedded, embedded.shape[-1:])), embedded


class Opening(nn.Module):
    """The states of sentences of one length, whose `tokens` are rows of the tables but the first."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.body = network.body
        self.body.set_attn_implementation("eager")

    def forward(self, tokens: torch.Tensor, tables: tuple[torch.Tensor, ...]) -> torch.Tensor:
        return self.body(inputs_embeds=functional.embedding(tokens, tables[0]))[0]


class Closing(nn.Module):
    """From those states to the outputs of the `wanted` tokens, which are counted through all the sentences."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.body, self.heads = network.body, _linear(network.heads.weight[:, : network.body.config.hidden_size])

    def forward(
        self, states: torch.Tensor, wanted: torch.Tensor, tokens: torch.Tensor, of_bare_token: torch.Tensor
    ) -> torch.Tensor:
        return self.heads(self._finish(states, wanted))[0] + functional.embedding(
            _only(wanted, tokens)[0], of_bare_token
        )

    def _finish(self, states: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        return _only(wanted, states)


class BertTokens(Tokens):
    """But for a scale, the first layer's query, key and value are each a part for the token plus one for its place."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.projections = nn.ModuleList(map(_linear, _first_projections(network.body)))

    def forward(self, embedded: torch.Tensor) -> tuple[torch.Tensor, ...]:
        of_bare_token, embedded = super().forward(embedded)
        return of_bare_token, embedded, *(projection(embedded) for projection in self.projections)


class BertOpening(Opening):
    """Only the first layer."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        embeddings, projections = self.body.embeddings, _projections(self.body.encoder.layer[0])
        # RoBERTa and its kin count positions from after their padding token.
        first = getattr(embeddings, "padding_idx", -1) + 1
        positions = embeddings.position_embeddings.weight[first:] + embeddings.token_type_embeddings.weight[0]
        self.positions = nn.ParameterList([positions, *(positions @ each.T for each in _first_projections(self.body))])
        self.biases = nn.ParameterList(each(embeddings.LayerNorm.bias) for each in projections)

    def forward(self, tokens: torch.Tensor, tables: tuple[torch.Tensor, ...]) -> torch.Tensor:
        norm, layer = self.body.embeddings.LayerNorm, self.body.encoder.layer[0]
        states, *parts = (
            functional.embedding(tokens, table) + placed[: tokens.shape[1]]
            for table, placed in zip(tables, self.positions, strict=True)
        )
        states, _, scale = torch.native_layer_norm(states, norm.normalized_shape, norm.weight, norm.bias, norm.eps)
        attended = _attend(layer, [part * scale + bias for part, bias in zip(parts, self.biases, strict=True)])
        return _after_attention(layer, attended, states)


class BertClosing(Closing):
    def _finish(self, states: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        layers = list(self.body.encoder.layer)[1:]
        for layer in layers:
            attended = _attend(layer, [projection(states) for projection in _projections(layer)])
            if layer is layers[-1]:  # once it has attended, punctuation has nothing more to give
                attended, states = _only(wanted, attended), _only(wanted, states)
            states = _after_attention(layer, attended, states)
        return states if layers else _only(wanted, states)


def _attend(layer: Any, query_key_value: list[torch.Tensor]) -> torch.Tensor:
    """ONNX Runtime's own operator, which torch can export but not run."""
    shape = query_key_value[0].shape
    heads = {"num_heads": shape[-1] // layer.attention.self.attention_head_size}
    return torch.onnx.ops.symbolic(
        "com.microsoft::MultiHeadAttention", query_key_value, heads, dtype=torch.float32, shape=shape, version=1
    )


def _after_attention(layer: Any, attended: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
    states = layer.attention.output(attended, states)
    return layer.output(functional.gelu(layer.intermediate.dense(states), approximate="tanh"), states)


def _projections(layer: Any) -> tuple[nn.Linear, ...]:
    return layer.attention.self.query, layer.attention.self.key, layer.attention.self.value


def _first_projections(body: Any) -> list[torch.Tensor]:
    """Their weights, with the linear steps of the norm before them: centring, and weighing."""
    weighed = (each.weight * body.embeddings.LayerNorm.weight for each in _projections(body.encoder.layer[0]))
    return [weight - weight.mean(dim=1, keepdim=True) for weight in weighed]


def _only(wanted: torch.Tensor, by_sentence: torch.Tensor) -> torch.Tensor:
    return by_sentence.flatten(0, 1).index_select(0, wanted)[None]


def _linear(weight: torch.Tensor, bias: torch.Tensor | None = None) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], weight.shape[0], bias=bias is not None)
    linear.weight = nn.Parameter(weight.contiguous())
    if bias is not None:
        linear.bias = nn.Parameter(bias)
    return linear
