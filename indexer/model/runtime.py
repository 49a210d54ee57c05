"""Run a trained network: the exported int8 graph on a CPU, the torch module in half precision on a GPU."""

import logging
import threading
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from indexer.errors import CorefeedError
from indexer.model.cache import exported
from indexer.model.devices import gpu_fault
from indexer.model.padding import padded_groups

_WINDOW = 256
_EPSILON = 1e-5  # torch's, in a layer norm


class Runtime:
    tokenizer: Tokenizer
    token_budget: int

    def run(self, token_ids: np.ndarray, mask: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """A row for each of the `wanted` places in the flattened group."""
        raise NotImplementedError

    def outputs(self, sequences: list[np.ndarray], tokens: np.ndarray) -> np.ndarray:
        """A row for each of these places in the sequences laid end to end. A long sequence is read in windows."""
        windows = [ids[start : start + _WINDOW] for ids in sequences for start in range(0, len(ids), _WINDOW)]
        edges = np.cumsum([0, *map(len, windows)])
        window = np.searchsorted(edges, tokens, side="right") - 1
        by_window = np.split(np.argsort(window, kind="stable"), np.cumsum(np.bincount(window, minlength=len(windows))))
        rows = np.empty((0, 0), np.float32)
        for numbers, token_ids, mask in padded_groups(windows, self.token_budget):
            own = [by_window[number] for number in numbers]
            if len(wanted := np.concatenate(own)):
                starts = np.repeat(np.arange(len(numbers)) * mask.shape[1] - edges[numbers], list(map(len, own)))
                output = self.run(token_ids, mask, starts + tokens[wanted])
                if not len(rows):
                    rows = np.empty((len(tokens), output.shape[-1]), np.float32)
                rows[wanted] = output
        return rows


class CpuRuntime(Runtime):
    # Small enough that a layer's activations stay in the processor's cache.
    token_budget = 512

    def __init__(self, shape: dict[str, Any], weights: bytes) -> None:
        import onnxruntime

        folder = exported(shape, weights)
        options = onnxruntime.SessionOptions()
        # Whole batches run side by side, which scales better than threads inside one.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        try:
            # The fused kernel is not vectorised, and takes five times as long as its two parts.
            self._session = onnxruntime.InferenceSession(
                folder / "graph.onnx", options, ["CPUExecutionProvider"], disabled_optimizers={"SkipLayerNormFusion"}
            )
            self._table = np.asarray(np.load(folder / "table.npy", mmap_mode="r"))
            self._bare_heads = np.load(folder / "bare_heads.npy")
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # these libraries raise no common class
            raise CorefeedError(
                f"Cannot load the cached model ({error}). Delete {folder} to have it made anew."
            ) from None

    def run(self, token_ids: np.ndarray, mask: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"embedded": self._table[token_ids], "mask": mask, "wanted": wanted})[0]

    def outputs(self, sequences: list[np.ndarray], tokens: np.ndarray) -> np.ndarray:
        """The graph leaves out what the heads make of the bare token, which is the same wherever that stands."""
        rows = super().outputs(sequences, tokens)
        distinct, token = np.unique(np.concatenate(sequences)[tokens], return_inverse=True)
        bare = self._table[distinct].astype(np.float32)
        bare -= bare.mean(axis=1, keepdims=True)
        bare /= np.sqrt(np.einsum("ij,ij->i", bare, bare) / bare.shape[1] + _EPSILON)[:, None]
        added = bare @ self._bare_heads
        for start in range(0, len(rows), self.token_budget):
            rows[start : start + self.token_budget] += added[token[start : start + self.token_budget]]
        return rows


class TorchRuntime(Runtime):
    token_budget = 65_536

    def __init__(self, shape: dict[str, Any], weights: bytes, device: str) -> None:
        import torch

        from indexer.model.network import Network

        self._device = device
        self._network = Network.trained(shape, weights).to(device, torch.float16 if device == "cuda" else torch.float32)
        self.tokenizer = self._network.tokenizer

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
