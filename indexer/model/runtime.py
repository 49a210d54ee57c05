"""Run a trained network: the exported int8 graph on a CPU, the torch module in half precision on a GPU."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from tokenizers import Tokenizer

from indexer.errors import CorefeedError
from indexer.model.padding import padded_groups

_WINDOW = 256
_EXPORT_VERSION = 1


class Runtime:
    tokenizer: Tokenizer
    token_budget: int

    def run(self, token_ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def outputs(self, sequences: list[np.ndarray]) -> np.ndarray:
        """A row for each token of the sequences laid end to end. A long sequence is read in windows."""
        windows = [ids[start : start + _WINDOW] for ids in sequences for start in range(0, len(ids), _WINDOW)]
        edges = np.cumsum([0, *map(len, windows)])
        rows = np.empty((0, 0), np.float32)
        for numbers, token_ids, mask in padded_groups(windows, self.token_budget):
            output = self.run(token_ids, mask)
            if not len(rows):
                rows = np.empty((edges[-1], output.shape[-1]), np.float32)
            for number, padded in zip(numbers.tolist(), output, strict=True):
                rows[edges[number] : edges[number + 1]] = padded[: len(windows[number])]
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
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # these libraries raise no common class
            raise CorefeedError(
                f"Cannot load the cached model ({error}). Delete {folder} to have it made anew."
            ) from None

    def run(self, token_ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"embedded": self._table[token_ids], "mask": mask})[0]


class TorchRuntime(Runtime):
    token_budget = 65_536

    def __init__(self, shape: dict[str, Any], weights: bytes, device: str) -> None:
        import torch

        from indexer.model.network import Network

        self._device = device
        self._network = Network.trained(shape, weights).to(device, torch.float16 if device == "cuda" else torch.float32)
        self.tokenizer = self._network.tokenizer

    def run(self, token_ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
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
        return np.concatenate([self.run(token_ids[:half], mask[:half]), self.run(token_ids[half:], mask[half:])])


def load_runtime(shape: dict[str, Any], weights: bytes, device: str) -> Runtime:
    return TorchRuntime(shape, weights, device) if device == "cuda" else CpuRuntime(shape, weights)


def exported(shape: dict[str, Any], weights: bytes) -> Path:
    """The folder that holds this network's CPU graph, made now if this machine has none."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("COREFEED_CACHE") or user_cache / "corefeed")
    described = json.dumps(shape, sort_keys=True)
    folder = cache / f"cpu{_EXPORT_VERSION}-{hashlib.sha256(described.encode() + weights).hexdigest()[:16]}"
    if folder.exists():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "export.lock"), tempfile.TemporaryDirectory(dir=cache) as scratch:
            if not folder.exists():
                print(
                    f"Preparing the model, once: this downloads {shape['base']} from huggingface.co if it is not "
                    f"here yet (about 500 MB for the default) and saves a CPU version in {cache}.",
                    file=sys.stderr,
                )
                made = Path(scratch) / "export"
                made.mkdir()
                _export(described, weights, made)
                made.rename(folder)
    except OSError as error:
        raise CorefeedError(
            f"Cannot save the model in {cache} ({error}). Set COREFEED_CACHE to another folder."
        ) from error
    return folder


def _export(shape: str, weights: bytes, folder: Path) -> None:
    # -P keeps the user's own storage.py or indexer.py off the module path.
    command = [sys.executable, "-P", "-m", "indexer.model.export", shape, str(folder)]
    result = subprocess.run(command, input=weights, capture_output=True, check=False)
    if result.returncode:
        lines = result.stderr.decode(errors="replace").strip().splitlines()
        raise CorefeedError(lines[-1] if lines else f"Preparing the model failed with status {result.returncode}.")
