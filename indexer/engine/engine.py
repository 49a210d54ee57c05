"""The model's side of an index: it turns articles into mentions and scored pairs, and repairs events."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future

import numpy as np
import pyarrow as pa

from indexer.batches import Compute, Draft, EncodingSource, Explanation, LinkedBatch, Region, Repair
from indexer.encoding.encoder import Encoded
from indexer.encoding.features import unpack
from indexer.engine.futures import done, then
from indexer.engine.linker import Linking, Signed, remember, search_and_score
from indexer.engine.plugins import Plugins
from indexer.engine.pool import Pool
from indexer.engine.worker import Worker
from indexer.errors import CorefeedError
from indexer.linking import assignment, neighbours, scoring, shards
from indexer.linking.corpus import Corpus
from indexer.linking.memory import Memory, stored_blobs
from indexer.model.bundle import ModelBundle
from indexer.model.devices import local_device
from storage.cores import usable_cores

# Ray pays once a job outlasts its start-up many times over, and sooner where there are more cores to use.
_LARGE_JOB_CHARACTERS = 8_000_000


class Engine:
    def __init__(self, bundle: ModelBundle, source: EncodingSource, compute: Compute) -> None:
        self._bundle, self._source = bundle, source
        self._pool = Pool(bundle, compute)
        self._plugins = Plugins(bundle, source, lambda: local_device(compute.device))
        self._remembered: Memory | None = None
        self._lock = threading.RLock()

    def _memory(self) -> Memory:
        with self._lock:
            self._remembered = self._remembered or Memory(self._source)
            return self._remembered

    def start(self) -> None:
        """Load everything now, for a process that will run long."""
        self._pool.expect(large_job=True)
        # With no language given, and through every step, so that each loads what it needs.
        draft = Draft(0, "The service has started", "It started on Monday, and it reads the news as it comes in.")
        signed = Signed.of(self._pool.submit(Worker.encode, [draft]).result(), self._memory())
        nearest = self._pool.submit(Worker.search, signed.shard, signed.shard).result()
        self._pool.submit(Worker.score, signed.blobs, signed.encoded.article_ids, nearest[:0]).result()

    @property
    def link_lag(self) -> int:
        """How many uncommitted batches may stand before one whose linking starts."""
        return self._pool.width

    @property
    def depth(self) -> int:
        """How many batches in flight keep every worker busy."""
        return self.link_lag + self._pool.width + 1

    def expect(self, characters: int) -> None:
        """Told how much a job has read so far, so that a large one moves to Ray."""
        self._pool.expect(large_job=characters * usable_cores() > _LARGE_JOB_CHARACTERS)

    def encode(self, drafts: list[Draft]) -> Future[Encoded]:
        """Any failure is in the future, and so belongs to this batch."""
        return then(done(drafts), lambda drafts: self._pool.submit(Worker.encode, self._plugins.detect(drafts)))

    def link(self, drafts: list[Draft], encoded: Encoded, uncommitted: Sequence[Linking]) -> Linking:
        """Start linking a batch to all before it. Call it for each batch in order, and `rewind` if one is dropped."""
        with self._lock:
            signed, earlier = remember(encoded, self._memory())
        scoring = search_and_score(self._pool, self._source, signed, earlier, uncommitted)
        return Linking(signed.blobs, lambda: self._plugins.rescore(signed.linked(*scoring.result()), drafts))

    def rewind(self) -> None:
        """Remember only what is committed."""
        with self._lock:
            self._remembered = None

    def assign(
        self, mentions: pa.Table, pairs: pa.Table, next_event_id: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return assignment.assign(mentions, pairs, next_event_id, self._bundle.settings["thresholds"])

    def forget(self, article_ids: Iterable[int]) -> None:
        with self._lock:
            if self._remembered:
                self._remembered.shards = shards.without(self._remembered.shards, np.fromiter(article_ids, np.int64))

    def probe(self, draft: Draft) -> LinkedBatch:
        """Score an article against the index, and remember nothing of it."""
        worker, memory = self._pool.local, self._memory()
        signed = Signed.of(worker.encode(self._plugins.detect([draft])), memory)
        nearest = neighbours.nearest_articles(signed.shard, memory.shards, exhaustive=True)
        blobs = stored_blobs(self._source, nearest[:, 0]) | signed.blobs
        return self._plugins.rescore(signed.linked(*worker.score(blobs, signed.encoded.article_ids, nearest)), [draft])

    def search(self, text: str, limit: int) -> list[tuple[int, float]]:
        """The articles nearest in meaning to a text in any language, best first."""
        memory = self._memory()
        signed = Signed.of(self._pool.local.encode([Draft(0, "", text)]), memory)
        hits = neighbours.nearest_in_meaning(signed.shard, memory.shards, 4 * limit + 50)
        corpus = Corpus(stored_blobs(self._source, hits))
        query = unpack(signed.encoded.features.articles["meaning"])[0]
        similarity = np.maximum(unpack(corpus.articles["meaning"]) @ query, unpack(corpus.articles["lead"]) @ query)
        best = np.argsort(-similarity, kind="stable")[:limit]
        return list(zip(corpus.article_ids[best].tolist(), similarity[best].tolist(), strict=True))

    def explain(self, first: tuple[int, int], second: tuple[int, int]) -> Explanation:
        """Score two mentions, each named by its article and ordinal."""
        article_ids, ordinals = np.array([first, second]).T
        corpus = Corpus(stored_blobs(self._source, np.unique(article_ids)))
        if not np.isin(article_ids, corpus.article_ids).all():
            raise CorefeedError("One of these articles has been forgotten, so its mentions cannot be compared.")
        rows = corpus.rows(article_ids, ordinals)
        explanation = scoring.explain(self._pool.local.pair_model, corpus, rows[:1], rows[1:])
        # A plug-in's score comes without evidence.
        (score,) = self._plugins.scores([first], [second], {})
        return explanation if np.isnan(score) else Explanation(float(score), {})

    def repair(
        self, region: Region, *, accurate: bool = False, budget: int | None = None, graph: bool = True
    ) -> Repair:
        from indexer.engine.repair import repair

        return repair(region, self._bundle, self._pool, self._source, accurate=accurate, budget=budget, graph=graph)

    def close(self) -> None:
        self._pool.close()
