"""Export the torch encoder as an int8 ONNX graph: once, in a process of its own that takes torch's memory with it."""

import json
import logging
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import nn

from indexer.errors import CorefeedError
from indexer.model.network import Network

_POST_NORM_MODELS = ("bert", "roberta", "xlm-roberta")


class _WantedTokens(nn.Module):
    """The network for some tokens only, without the heads' view of the bare token."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.body, self.heads = network.body, nn.Linear(network.body.config.hidden_size, network.heads.out_features)
        self.heads.weight.copy_(network.heads.weight[:, : self.heads.in_features])
        self.heads.bias = network.heads.bias

    def forward(self, embedded: torch.Tensor, mask: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        def only_wanted(states: torch.Tensor) -> torch.Tensor:
            return states.flatten(0, 1).index_select(0, wanted)[None]

        if self.body.config.model_type in _POST_NORM_MODELS:
            # Once the last layer has attended, punctuation and padding have nothing more to give.
            after_attention = self.body.encoder.layer[-1].attention.output
            with after_attention.register_forward_pre_hook(lambda _, inputs: tuple(map(only_wanted, inputs))):
                states = self.body(inputs_embeds=embedded.float(), attention_mask=mask)[0]
        else:
            states = only_wanted(self.body(inputs_embeds=embedded.float(), attention_mask=mask)[0])
        return self.heads(states)[0]


@torch.no_grad()
def export(network: Network, folder: Path) -> None:
    network.body.set_attn_implementation("eager")
    example = network.embed(torch.zeros(3, 9, dtype=torch.long)).half(), torch.ones(3, 9, dtype=torch.long)
    axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    exact = folder / "exact.onnx"
    program = torch.onnx.export(
        _WantedTokens(network).eval(),
        (*example, torch.arange(5)),
        input_names=["embedded", "mask", "wanted"],
        dynamic_shapes=[axes, axes, {0: torch.export.Dim.DYNAMIC}],
        verbose=False,
    )
    assert program is not None
    program.save(exact, external_data=False)
    # Seven-bit weights: eight can overflow on CPUs without VNNI, and all CPUs should agree.
    quantize_dynamic(
        exact,
        folder / "graph.onnx",
        op_types_to_quantize=["MatMul"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,
    )
    exact.unlink()
    table = torch.cat([network.embed(ids).half() for ids in torch.arange(len(network.table)).split(16_384)])
    np.save(folder / "table.npy", table.numpy())
    np.save(folder / "bare_heads.npy", network.heads.weight[:, -table.shape[1] :].T.contiguous().numpy())
    network.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        export(Network.trained(json.loads(sys.argv[1]), sys.stdin.buffer.read()), Path(sys.argv[2]))
    except CorefeedError as error:
        sys.exit(str(error))
