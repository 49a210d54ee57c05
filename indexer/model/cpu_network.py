"""The network in the two parts that a CPU runs: one for each distinct token of a batch, and one for its sentences."""

from typing import Any

import torch
from torch import nn
from torch.nn import functional

from indexer.model.network import Network

_LIKE_BERT = ("bert", "roberta", "xlm-roberta")


def cpu_parts(network: Network) -> tuple["Tokens", "Sentences"]:
    config = network.body.config
    if config.model_type in _LIKE_BERT and config.hidden_act == "gelu":
        return BertTokens(network), BertSentences(network)
    return Tokens(network), Sentences(network)


class Tokens(nn.Module):
    """All that is the same wherever a token stands, in tables with a row for each."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.heads = _linear(network.heads.weight[:, network.body.config.hidden_size :], network.heads.bias)

    def forward(self, embedded: torch.Tensor) -> tuple[torch.Tensor, ...]:
        embedded = embedded.float()
        return self.heads(functional.layer_norm(embedded, embedded.shape[-1:])), embedded


class Sentences(nn.Module):
    """Reads sentences of one length, whose `tokens` are rows of the tables. `wanted` counts through all of them."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.body = network.body
        self.body.set_attn_implementation("eager")
        self.heads = _linear(network.heads.weight[:, : self.body.config.hidden_size])

    def forward(self, tokens: torch.Tensor, wanted: torch.Tensor, tables: tuple[torch.Tensor, ...]) -> torch.Tensor:
        of_bare_token, *inputs = tables
        states = self.states(wanted, *(functional.embedding(tokens, table) for table in inputs))
        return self.heads(states) + functional.embedding(_only(wanted, tokens), of_bare_token)

    def states(self, wanted: torch.Tensor, *inputs: torch.Tensor) -> torch.Tensor:
        return _only(wanted, self.body(inputs_embeds=inputs[0])[0])


class BertTokens(Tokens):
    """But for a scale, the first layer's query, key and value are each a part for the token plus one for its place."""

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.projections = nn.ModuleList(map(_linear, _first_projections(network.body)))

    def forward(self, embedded: torch.Tensor) -> tuple[torch.Tensor, ...]:
        of_bare_token, embedded = super().forward(embedded)
        return of_bare_token, embedded, *(projection(embedded) for projection in self.projections)


class BertSentences(Sentences):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        embeddings, config = self.body.embeddings, self.body.config
        # RoBERTa and its kin count positions from after their padding token.
        first = getattr(embeddings, "padding_idx", -1) + 1
        positions = embeddings.position_embeddings.weight[first:] + embeddings.token_type_embeddings.weight[0]
        self.positions = nn.ParameterList([positions, *(positions @ each.T for each in _first_projections(self.body))])
        projections = _projections(self.body.encoder.layer[0])
        self.biases = nn.ParameterList(each(embeddings.LayerNorm.bias) for each in projections)
        self.head_size = config.hidden_size // config.num_attention_heads

    def states(self, wanted: torch.Tensor, *inputs: torch.Tensor) -> torch.Tensor:
        norm, layers = self.body.embeddings.LayerNorm, self.body.encoder.layer
        states, *parts = (own + placed[: own.shape[1]] for own, placed in zip(inputs, self.positions, strict=True))
        states, _, scale = torch.native_layer_norm(states, norm.normalized_shape, norm.weight, norm.bias, norm.eps)
        for layer in layers:
            if layer is layers[0]:
                attended = self._attend([part * scale + bias for part, bias in zip(parts, self.biases, strict=True)])
            else:
                attended = self._attend([projection(states) for projection in _projections(layer)])
            if layer is layers[-1]:  # once it has attended, punctuation has nothing more to give
                attended, states = _only(wanted, attended)[None], _only(wanted, states)[None]
            states = layer.attention.output(attended, states)
            states = layer.output(functional.gelu(layer.intermediate.dense(states), approximate="tanh"), states)
        return states[0]

    def _attend(self, query_key_value: list[torch.Tensor]) -> torch.Tensor:
        """ONNX Runtime's own operator, which torch can export but not run."""
        shape = query_key_value[0].shape
        heads = {"num_heads": shape[-1] // self.head_size}
        return torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention", query_key_value, heads, dtype=torch.float32, shape=shape, version=1
        )


def _projections(layer: Any) -> tuple[nn.Linear, ...]:
    return layer.attention.self.query, layer.attention.self.key, layer.attention.self.value


def _first_projections(body: Any) -> list[torch.Tensor]:
    """Their weights, with the linear steps of the norm before them: centring, and weighing."""
    weighed = (each.weight * body.embeddings.LayerNorm.weight for each in _projections(body.encoder.layer[0]))
    return [weight - weight.mean(dim=1, keepdim=True) for weight in weighed]


def _only(wanted: torch.Tensor, by_sentence: torch.Tensor) -> torch.Tensor:
    return by_sentence.flatten(0, 1).index_select(0, wanted)


def _linear(weight: torch.Tensor, bias: torch.Tensor | None = None) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], weight.shape[0], bias=bias is not None)
    linear.weight, linear.bias = nn.Parameter(weight.contiguous()), None if bias is None else nn.Parameter(bias)
    return linear
