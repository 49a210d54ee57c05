"""The heavy steps. A worker holds a model and nothing that could be lost, in this process or in a Ray actor."""

import threading
from functools import cached_property

import numpy as np
import pyarrow as pa

from indexer.batches import Draft
from indexer.encoding.encoder import Encoded, encode
from indexer.encoding.features import Features
from indexer.graph.chain_graph import Graph
from indexer.graph.cross_encoder import Passage, corrections
from indexer.linking import neighbours, story_evidence
from indexer.linking.corpus import Corpus
from indexer.linking.linker import Chains, chains_of, judge_with
from indexer.linking.merging import Judge
from indexer.linking.profiles import profiles_of
from indexer.linking.shards import Shard
from indexer.model.bundle import CROSS_ENCODER, ENCODER, ModelBundle
from indexer.model.runtime import Runtime, load_runtime


class Worker:
    def __init__(self, bundle: ModelBundle, device: str) -> None:
        self._bundle = bundle
        self._device = device
        self._runtimes: dict[str, Runtime] = {}
        self._loading = threading.Lock()

    @cached_property
    def judge(self) -> Judge:
        return judge_with(self._bundle.classifier("event"))

    def runtime(self, file: str = ENCODER) -> Runtime:
        with self._loading:
            if file not in self._runtimes:
                shape = self._bundle.settings["encoder"]
                self._runtimes[file] = load_runtime(shape, self._bundle.files[file], self._device)
            return self._runtimes[file]

    def encode(self, drafts: list[Draft]) -> Encoded:
        return encode(drafts, self.runtime(), self._bundle.thresholds["detect"], self._bundle.gate)

    def search(self, batch: Shard, *shards: Shard) -> np.ndarray:
        return neighbours.nearest_articles(batch, list(shards))

    def compare(self, blobs: dict[int, bytes], new_ids: np.ndarray, nearest: np.ndarray) -> tuple[Chains, pa.Table]:
        """The new articles' chains, and their neighbours with the chance of following one affair."""
        mentions = profiles_of(Features.from_blobs([blobs[article_id] for article_id in new_ids.tolist()]), new_ids)
        corpus = Corpus(blobs)
        table = story_evidence.neighbour_table(corpus, nearest)
        chances = np.zeros(0)
        if len(table):
            chances = self._bundle.story_network.probabilities(*story_evidence.evidence(corpus, table).arrays())
        table = table.append_column("story_chance", pa.array(np.round(chances.astype(float), 2), pa.float32()))
        return chains_of(mentions, self.judge, self._bundle.thresholds["chain"]), table

    def embed(self, graph: Graph) -> np.ndarray:
        from indexer.graph.autoencoder import latent_vectors

        return latent_vectors(graph.features, graph.links, graph.refused)

    def rescore(self, pairs: list[tuple[Passage, Passage]]) -> np.ndarray:
        return corrections(self.runtime(CROSS_ENCODER), pairs)
