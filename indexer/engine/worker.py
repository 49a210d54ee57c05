"""The heavy steps. A worker holds a model and nothing that could be lost, in this process or in a Ray actor."""

import threading
from functools import cached_property

import numpy as np
import pyarrow as pa
import safetensors.numpy

from indexer.batches import Draft
from indexer.encoding.encoder import Encoded, encode
from indexer.graph.filling import Part, fill
from indexer.graph.rereading import Passage, reread
from indexer.linking import neighbours, scoring
from indexer.linking.corpus import Corpus
from indexer.linking.shards import Shard
from indexer.model.bundle import CROSS_ENCODER, ENCODER, LINKER, ModelBundle
from indexer.model.perceptron import Perceptron
from indexer.model.runtime import Runtime, load_runtime


class Worker:
    def __init__(self, bundle: ModelBundle, device: str) -> None:
        self._bundle = bundle
        self._device = device
        self._runtimes: dict[str, Runtime] = {}
        self._loading = threading.Lock()

    @cached_property
    def pair_model(self) -> Perceptron:
        return self.classifier("pair")

    def classifier(self, name: str) -> Perceptron:
        return Perceptron.from_tensors(safetensors.numpy.load(self._bundle.files[LINKER]), name)

    def runtime(self, file: str = ENCODER) -> Runtime:
        with self._loading:
            if file not in self._runtimes:
                shape = self._bundle.settings["encoder"]
                self._runtimes[file] = load_runtime(shape, self._bundle.files[file], self._device)
            return self._runtimes[file]

    def encode(self, drafts: list[Draft]) -> Encoded:
        return encode(drafts, self.runtime(), self._bundle.settings["thresholds"])

    def search(self, batch: Shard, *shards: Shard) -> np.ndarray:
        return neighbours.nearest_articles(batch, list(shards))

    def score(self, blobs: dict[int, bytes], new_ids: np.ndarray, nearest: np.ndarray) -> tuple[pa.Table, pa.Table]:
        return scoring.score_batch(self.pair_model, Corpus(blobs), new_ids, nearest)

    def fill(self, part: Part) -> np.ndarray:
        return fill(part, self.pair_model)

    def reread(self, pairs: list[tuple[Passage, Passage]], scores: np.ndarray) -> np.ndarray:
        return reread(self.runtime(CROSS_ENCODER), pairs, scores)
