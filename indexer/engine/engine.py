"""The model's side of an index: it turns articles into mentions, gives those their events, and repairs events."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future

import numpy as np

from indexer.batches import Compute, Draft, EncodingSource, Explanation, Region, Repair
from indexer.encoding.encoder import Encoded
from indexer.encoding.features import unpack
from indexer.engine.chaining import ChainedBatch, Chaining, Signed, remember, search_and_compare
from indexer.engine.futures import done, then
from indexer.engine.known_events import KnownEvents
from indexer.engine.pool import Pool
from indexer.engine.worker import Worker
from indexer.linking import neighbours, shards
from indexer.linking.article_memory import ArticleMemory, stored_blobs
from indexer.linking.corpus import Corpus
from indexer.linking.evidence import Measured
from indexer.linking.explaining import weights_by_kind
from indexer.linking.linker import Linked
from indexer.linking.merging import Threshold
from indexer.model.bundle import ModelBundle
from indexer.model.devices import local_device
from indexer.plugins import Plugins
from storage.cores import usable_cores

# Ray pays once a job outlasts its start-up many times over, and sooner where there are more cores to use.
_LARGE_JOB_CHARACTERS = 4_000_000
_CORES_THAT_THREADS_FILL = 2


class Engine:
    def __init__(self, bundle: ModelBundle, source: EncodingSource, compute: Compute) -> None:
        self._bundle, self._source = bundle, source
        self._pool = Pool(bundle, compute)
        self._plugins = Plugins(bundle, source, lambda: local_device(compute.device))
        self._remembered: ArticleMemory | None = None
        self._lock = threading.RLock()
        self.events = KnownEvents(source)
        self.thresholds = bundle.thresholds

    def _memory(self) -> ArticleMemory:
        with self._lock:
            self._remembered = self._remembered or ArticleMemory(self._source)
            return self._remembered

    def start(self) -> None:
        """Load everything now, for a process that will run long."""
        self._pool.expect(large_job=True)
        # With no language given, and through every step, so that each loads what it needs.
        draft = Draft(0, "The service has started", "It started on Monday, and it reads the news as it comes in.")
        signed = Signed.of(self._pool.submit(Worker.encode, [draft]).result(), self._memory())
        nearest = self._pool.submit(Worker.search, signed.shard, signed.shard).result()
        self._pool.submit(Worker.compare, signed.blobs, signed.encoded.article_ids, nearest[:0]).result()
        self.events.catch_up()

    @property
    def chain_lag(self) -> int:
        """How many uncommitted batches may stand before one whose chaining starts."""
        return self._pool.width

    @property
    def depth(self) -> int:
        """How many batches in flight keep every worker busy."""
        return self.chain_lag + self._pool.width + 1

    def expect(self, characters: int) -> None:
        """Told how much a job has read so far, so that a large one moves to Ray."""
        self._pool.expect(large_job=characters * (usable_cores() - _CORES_THAT_THREADS_FILL) > _LARGE_JOB_CHARACTERS)

    def encode(self, drafts: list[Draft]) -> Future[Encoded]:
        """Any failure is in the future, and so belongs to this batch."""
        return then(done(drafts), lambda drafts: self._pool.submit(Worker.encode, self._plugins.detect(drafts)))

    def chain(self, drafts: list[Draft], encoded: Encoded, uncommitted: Sequence[Chaining]) -> Chaining:
        """Start finding a batch's neighbours and chains. Call it for each in order, and `rewind` if one is dropped."""
        with self._lock:
            signed, earlier = remember(encoded, self._memory())
        comparing = search_and_compare(self._pool, self._source, signed, earlier, uncommitted)
        return Chaining(signed.blobs, lambda: signed.chained(drafts, *comparing.result()))

    def rewind(self) -> None:
        """Remember only what is committed."""
        with self._lock:
            self._remembered = None
        self.events.rewind()

    def assign(self, batch: ChainedBatch, chosen: np.ndarray, next_event_id: int) -> Linked:
        """Find events for the chains of this mask, and remember nothing of it."""
        judge = self._plugins.judge(self._pool.local.judge, batch.mentions, batch.drafts)
        return self.events.link(batch.chains, chosen, judge, Threshold.named("join", self.thresholds), next_event_id)

    def forget(self, article_ids: Iterable[int]) -> None:
        with self._lock:
            if self._remembered:
                self._remembered.shards = shards.without(self._remembered.shards, np.fromiter(article_ids, np.int64))

    def probe(self, draft: Draft) -> ChainedBatch:
        """Read an article as if it were new, and remember nothing of it."""
        worker = self._pool.local
        signed = Signed.of(worker.encode(self._plugins.detect([draft])), self._memory())
        nobody = np.zeros((0, 2), np.int64)
        return signed.chained([draft], *worker.compare(signed.blobs, signed.encoded.article_ids, nobody))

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

    def explain(self, smaller: np.ndarray, larger: np.ndarray) -> Explanation:
        """Judge two profiles, each an array of one."""
        measured, pair = Measured.of(np.concatenate([smaller, larger])), (np.array([0]), np.array([1]))
        own = self._pool.local.judge
        judge = self._plugins.judge(own)
        # A plug-in's score comes without evidence.
        weights = weights_by_kind(self._bundle.classifier("event"), measured, *pair) if judge is own else {}
        return Explanation(float(judge(measured, *pair, np.arange(2))[0]), weights)

    def repair(self, region: Region, *, budget: int = 0, graph: bool = True) -> Repair:
        """The cross-encoder scores `budget` pairs at most."""
        from indexer.engine.repair import repair
        from indexer.engine.rescoring import RescoringJudge

        judge = self._plugins.judge(self._pool.local.judge)
        rescoring = RescoringJudge(judge, self._bundle, self._pool, self._source, budget)
        return repair(region, self._bundle, self._pool, self.events, rescoring, graph=graph)

    def close(self) -> None:
        self._pool.close()
