"""Export the torch encoder as an int8 ONNX graph: once, in a process of its own that takes torch's memory with it."""

import json
import logging
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from indexer.errors import CorefeedError
from indexer.model.network import Network


@torch.no_grad()
def export(network: Network, folder: Path) -> None:
    network.body.set_attn_implementation("eager")
    example = network.embed(torch.zeros(3, 9, dtype=torch.long)).half(), torch.ones(3, 9, dtype=torch.long)
    axes = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    exact = folder / "exact.onnx"
    program = torch.onnx.export(
        network, example, input_names=["embedded", "mask"], dynamic_shapes=[axes, axes], verbose=False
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
    network.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        export(Network.trained(json.loads(sys.argv[1]), sys.stdin.buffer.read()), Path(sys.argv[2]))
    except CorefeedError as error:
        sys.exit(str(error))
