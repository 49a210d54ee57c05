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
    of_tokens, opening, closing = cpu_parts(network)
    rows, sentences = (dict.fromkeys(range(count), torch.export.Dim.DYNAMIC) for count in (1, 2))
    embedded, tokens = table[:7].clone(), torch.zeros(3, 9, dtype=torch.long)
    onnx.save(_graph(of_tokens, (embedded,), [rows]), folder / "tokens.onnx")
    of_bare_token, *tables = of_tokens(embedded)
    graph = _graph(opening, (tokens, tuple(tables)), [sentences, (rows,) * len(tables)])
    _save_in_int8(graph, folder / "opening.onnx")
    example = torch.zeros(*tokens.shape, network.body.config.hidden_size), torch.arange(5), tokens, of_bare_token
    _save_in_int8(_graph(closing, example, [sentences, rows, sentences, rows]), folder / "closing.onnx")


def _save_in_int8(graph: onnx.ModelProto, path: Path) -> None:
    # Seven-bit weights: eight can overflow on CPUs without VNNI, and all CPUs should agree.
    quantize_dynamic(
        graph, path, op_types_to_quantize=["MatMul"], weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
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
