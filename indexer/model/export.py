"""Export the torch encoder as ONNX graphs: once, in a process of its own that takes torch's memory with it."""

import json
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import nn

from indexer.errors import CorefeedError
from indexer.model.cpu_network import cpu_parts
from indexer.model.network import Network


@torch.no_grad()
def export(network: Network, folder: Path) -> None:
    table = torch.cat([network.embed(ids).half() for ids in torch.arange(len(network.table)).split(16_384)])
    np.save(folder / "table.npy", table.numpy())
    network.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    of_tokens, of_sentences = cpu_parts(network)
    rows, embedded = {0: torch.export.Dim.DYNAMIC}, table[:7].clone()
    onnx.save(_graph(of_tokens, (embedded,), [rows]), folder / "tokens.onnx")
    tables = of_tokens(embedded)
    example = torch.zeros(3, 9, dtype=torch.long), torch.arange(5), tables
    axes = [rows | {1: torch.export.Dim.DYNAMIC}, rows, (rows,) * len(tables)]
    # Seven-bit weights: eight can overflow on CPUs without VNNI, and all CPUs should agree.
    quantize_dynamic(
        _graph(of_sentences, example, axes),
        folder / "sentences.onnx",
        op_types_to_quantize=["MatMul"],
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,
    )


def _graph(module: nn.Module, example: tuple[Any, ...], axes: list[Any]) -> onnx.ModelProto:
    program = torch.onnx.export(module.eval(), example, dynamic_shapes=axes, verbose=False)
    assert program is not None
    return program.model_proto


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        export(Network.trained(json.loads(sys.argv[1]), sys.stdin.buffer.read()), Path(sys.argv[2]))
    except CorefeedError as error:
        sys.exit(str(error))
