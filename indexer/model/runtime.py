"""Run a trained network: the exported int8 graph on a CPU, the torch module in half precision on a GPU."""

import logging
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from indexer.errors import CorefeedError
from indexer.model.cache import exported
from indexer.model.devices import gpu_fault
from indexer.model.padding import padded_groups

_WINDOW = 256
# Small enough that a layer's activations stay in the processor's cache.
_CPU_TOKENS = 512
# The numbers of some sequences, their token ids and their mask.
Group = tuple[np.ndarray, np.ndarray, np.ndarray]
# Given a group's token ids and mask: a row for each of some places in the flattened group.
Run = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Runtime:
    tokenizer: Tokenizer

    def outputs(self, sequences: list[np.ndarray], tokens: np.ndarray) -> np.ndarray:
        """A row for each of these places in the sequences laid end to end. A long sequence is read in windows."""
        windows = [ids[start : start + _WINDOW] for ids in sequences for start in range(0, len(ids), _WINDOW)]
        edges = np.cumsum([0, *map(len, windows)])
        window = np.searchsorted(edges, tokens, side="right") - 1
        by_window = np.split(np.argsort(window, kind="stable"), np.cumsum(np.bincount(window, minlength=len(windows))))
        rows = np.empty((0, 0), np.float32)
        groups, run = self._prepare(windows)
        for numbers, token_ids, mask in groups:
            own = [by_window[number] for number in numbers]
            if len(wanted := np.concatenate(own)):
                starts = np.repeat(np.arange(len(numbers)) * mask.shape[1] - edges[numbers], list(map(len, own)))
                output = run(token_ids, mask, starts + tokens[wanted])
                if not len(rows):
                    rows = np.empty((len(tokens), output.shape[-1]), np.float32)
                rows[wanted] = output
        return rows

    def _prepare(self, windows: list[np.ndarray]) -> tuple[Iterator[Group], Run]:
        raise NotImplementedError


class CpuRuntime(Runtime):
    """Runs the two graphs that are made of `cpu_network.py`."""

    def __init__(self, shape: dict[str, Any], weights: bytes) -> None:
        folder = exported(shape, weights)
        try:
            self._of_tokens, self._of_sentences = (_graph(folder / f"{name}.onnx") for name in ("tokens", "sentences"))
            self._table = np.asarray(np.load(folder / "table.npy", mmap_mode="r"))
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # these libraries raise no common class
            raise CorefeedError(
                f"Cannot load the cached model ({error}). Delete {folder} to have it made anew."
            ) from None

    def _prepare(self, windows: list[np.ndarray]) -> tuple[Iterator[Group], Run]:
        distinct = np.unique(np.concatenate(windows))
        tables = self._of_tokens(self._table[distinct])

        def run(token_ids: np.ndarray, _mask: np.ndarray, wanted: np.ndarray) -> np.ndarray:
            return self._of_sentences(np.searchsorted(distinct, token_ids), wanted, *tables)[0]

        return padded_groups(windows, _CPU_TOKENS, pad=False), run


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

    def _prepare(self, windows: list[np.ndarray]) -> tuple[Iterator[Group], Run]:
        return padded_groups(windows, self.token_budget), self.run

    def run(self, token_ids: np.ndarray, mask: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return self._forward(token_ids, mask).reshape(token_ids.size, -1)[wanted]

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

    def outputs(self, sequences: list[np.ndarray], tokens: np.ndarray) -> np.ndarray:
        try:
            return self._current.outputs(sequences, tokens)
        except RuntimeError:
            if not (fault := gpu_fault()):
                raise
        with self._switching:
            if self._current is self._gpu:
                logging.getLogger(__name__).warning("Carrying on with CPUs, because the GPU is lost (%s).", fault)
                self._current = CpuRuntime(*self._network)
        return self._current.outputs(sequences, tokens)


def load_runtime(shape: dict[str, Any], weights: bytes, device: str) -> Runtime:
    return GpuRuntime(shape, weights) if device == "cuda" and not gpu_fault() else CpuRuntime(shape, weights)
