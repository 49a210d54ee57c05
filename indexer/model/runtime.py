"""Run a trained network: the exported int8 graph on a CPU, the torch module in half precision on a GPU."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from indexer.errors import CorefeedError
from indexer.model import heads
from indexer.model.cache import exported
from indexer.model.devices import gpu_fault
from indexer.model.gate import Gating
from indexer.model.padding import Group, run_in_groups

# Small enough that a layer's activations stay in the processor's cache.
_CPU_TOKENS = 512


class Runtime:
    tokenizer: Tokenizer

    def outputs(self, sequences: list[np.ndarray], ranges: np.ndarray, gating: Gating | None = None) -> np.ndarray:
        """The mean output of each range of the tokens, laid end to end. Only a CPU needs the `gating`."""
        raise NotImplementedError


class CpuRuntime(Runtime):
    """Runs the graphs that are made of `cpu_network.py`."""

    def __init__(self, shape: dict[str, Any], weights: bytes) -> None:
        folder = exported(shape, weights)
        try:
            graphs = (_graph(folder / f"{name}.onnx") for name in ("tokens", "opening", "closing"))
            self._of_tokens, self._opening, self._closing = graphs
            self._table = np.asarray(np.load(folder / "table.npy", mmap_mode="r"))
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # these libraries raise no common class
            raise CorefeedError(
                f"Cannot load the cached model ({error}). Delete {folder} to have it made anew."
            ) from None

    def outputs(self, sequences: list[np.ndarray], ranges: np.ndarray, gating: Gating | None = None) -> np.ndarray:
        def finish(group: Group, states: np.ndarray, of_bare_token: np.ndarray) -> np.ndarray:
            if not gating or not (stops := gating.stops(group.sequences, states)).any():
                return self._closing(states, group.wanted, group.token_ids, of_bare_token)[0]
            sentence, place = np.divmod(group.wanted, states.shape[1])
            rows, goes_on = np.empty((len(place), heads.WIDTH), np.float32), ~stops[sentence]
            rows[~goes_on] = gating.gate.estimates(states[sentence[~goes_on], place[~goes_on]])
            if goes_on.any():
                wanted = (group.wanted - np.cumsum(stops)[sentence] * states.shape[1])[goes_on]
                rows[goes_on] = self._closing(states[~stops], wanted, group.token_ids[~stops], of_bare_token)[0]
            return rows

        return self._read(sequences, ranges, finish)

    def openings(self, sequences: list[np.ndarray], ranges: np.ndarray) -> np.ndarray:
        """The states that a gate is shown, in place of the outputs."""
        return self._read(sequences, ranges, lambda group, states, _: states.reshape(group.mask.size, -1)[group.wanted])

    def _read(
        self, sequences: list[np.ndarray], ranges: np.ndarray, finish: Callable[[Group, np.ndarray, np.ndarray], Any]
    ) -> np.ndarray:
        distinct, token_ids = np.unique(np.concatenate(sequences), return_inverse=True)
        of_bare_token, *tables = self._of_tokens(self._table[distinct])

        def run(group: Group) -> np.ndarray:
            return finish(group, self._opening(group.token_ids, *tables)[0], of_bare_token)

        return run_in_groups(run, token_ids, list(map(len, sequences)), ranges, _CPU_TOKENS, pad=False)


def _graph(path: Path) -> Callable[..., list[np.ndarray]]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Whole batches run side by side, which scales better than threads inside one.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # The fused kernel is not vectorised, and takes five times as long as its two parts.
    session = onnxruntime.InferenceSession(
        path, options, ["CPUExecutionProvider"], disabled_optimizers={"SkipLayerNormFusion"}
    )
    names = [each.name for each in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))


class TorchRuntime(Runtime):
    token_budget = 65_536

    def __init__(self, shape: dict[str, Any], weights: bytes, device: str) -> None:
        import torch

        from indexer.model.network import Network

        self._device = device
        self._network = Network.trained(shape, weights).to(device, torch.float16 if device == "cuda" else torch.float32)
        self.tokenizer = self._network.tokenizer

    def outputs(self, sequences: list[np.ndarray], ranges: np.ndarray, gating: Gating | None = None) -> np.ndarray:
        return run_in_groups(self.run, np.concatenate(sequences), list(map(len, sequences)), ranges, self.token_budget)

    def run(self, group: Group) -> np.ndarray:
        return self._forward(group.token_ids, group.mask).reshape(group.mask.size, -1)[group.wanted]

    def _forward(self, token_ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        import torch

        try:
            with torch.inference_mode():
                embedded = self._network.embed(torch.tensor(token_ids, device=self._device))
                return self._network(embedded, torch.tensor(mask, device=self._device)).cpu().numpy()
        except torch.OutOfMemoryError:
            if len(token_ids) == 1:
                raise
        # Outside the handler, so that the failed attempt's tensors are free again.
        half = len(token_ids) // 2
        self.token_budget = min(self.token_budget, token_ids[:half].size)
        return np.concatenate(list(map(self._forward, np.split(token_ids, [half]), np.split(mask, [half]))))


class GpuRuntime(Runtime):
    """Goes on with the CPU if the card is lost."""

    def __init__(self, shape: dict[str, Any], weights: bytes) -> None:
        self._network = shape, weights
        self._switching = threading.Lock()
        self._gpu = TorchRuntime(shape, weights, "cuda")
        self._current: Runtime = self._gpu
        self.tokenizer = self._gpu.tokenizer

    def outputs(self, sequences: list[np.ndarray], ranges: np.ndarray, gating: Gating | None = None) -> np.ndarray:
        try:
            return self._current.outputs(sequences, ranges, gating)
        except RuntimeError:
            if not (fault := gpu_fault()):
                raise
        with self._switching:
            if self._current is self._gpu:
                logging.getLogger(__name__).warning("Carrying on with CPUs, because the GPU is lost (%s).", fault)
                self._current = CpuRuntime(*self._network)
        return self._current.outputs(sequences, ranges, gating)


def load_runtime(shape: dict[str, Any], weights: bytes, device: str) -> Runtime:
    return GpuRuntime(shape, weights) if device == "cuda" and not gpu_fault() else CpuRuntime(shape, weights)
