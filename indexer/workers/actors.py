"""Ray actors that are started as the backlog grows, replaced when they die and let go when idle."""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any
from weakref import WeakKeyDictionary

from indexer.batches import Compute
from indexer.errors import CorefeedError, UsageError
from indexer.linking.shards import SHARD_SIZE, Shard
from indexer.model.bundle import ModelBundle
from indexer.workers.cluster import connected
from indexer.workers.errors import WorkerLost
from indexer.workers.pool import usable_cores
from indexer.workers.worker import Worker

IDLE_SECONDS = 120
_ATTEMPTS = 3
_START_SECONDS = 120
# An encoder is small: several share a card, so that one prepares text while another computes.
_GPU_SHARE = 0.25


class Actors:
    def __init__(self, bundle: ModelBundle, compute: Compute) -> None:
        self._exit = ExitStack()
        cores = compute.workers or usable_cores()
        self._ray = self._exit.enter_context(connected(compute.ray_address, cores))
        resources = self._ray.cluster_resources()
        gpus = resources.get("GPU", 0) if compute.device != "cpu" else 0
        if compute.device == "cuda" and not gpus:
            self._exit.close()
            raise UsageError("The device cuda was asked for, but Ray finds no GPU. Use --device cpu.")
        self.limit = compute.workers or max(1, int(resources.get("CPU", 1)))
        shared = self._ray.put(bundle)
        gpu_actors = min(int(gpus / _GPU_SHARE), self.limit)
        # An actor on a card claims no CPU of its own, so that it cannot starve the steps that need one.
        self._cpu = _Group(self._ray, self.limit, (shared, "cpu"), num_cpus=1)
        self._gpu = (
            _Group(self._ray, gpu_actors, (shared, "cuda"), num_cpus=0, num_gpus=_GPU_SHARE) if gpus else self._cpu
        )
        self._full_shards: WeakKeyDictionary[Shard, Any] = WeakKeyDictionary()

    def submit(self, step: str, *arguments: Any) -> Future[Any]:
        group = self._gpu if step in ("encode", "reread") else self._cpu
        return group.threads.submit(group.call, step, [self._shared(argument) for argument in arguments])

    def _shared(self, argument: Any) -> Any:
        """A full shard is sent once to each node, however many searches use it."""
        if not isinstance(argument, Shard) or len(argument) < SHARD_SIZE // 2:
            return argument
        if argument not in self._full_shards:
            self._full_shards[argument] = self._ray.put(argument)
        return self._full_shards[argument]

    def close(self) -> None:
        for group in {self._cpu, self._gpu}:
            group.close()
        self._full_shards.clear()
        self._exit.close()


class _Group:
    """Actors of one kind. Each call borrows one, so at most `limit` exist."""

    def __init__(self, ray: Any, limit: int, arguments: tuple[Any, ...], **resources: float) -> None:
        self._ray, self._arguments = ray, arguments
        self._kind = ray.remote(scheduling_strategy="SPREAD", **resources)(Worker)
        self.threads = ThreadPoolExecutor(limit, "actor")
        self._idle: list[tuple[float, Any]] = []
        self._alive: set[Any] = set()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        threading.Thread(target=self._shrink, daemon=True).start()

    def call(self, step: str, arguments: list[Any]) -> Any:
        errors = self._ray.exceptions
        for _ in range(_ATTEMPTS):
            actor = self._borrow()
            try:
                return self._ray.get(getattr(actor, step).remote(*arguments))
            except errors.RayTaskError as error:
                raise error.cause from None
            except (errors.RayActorError, errors.OutOfMemoryError, errors.ObjectLostError):
                self._dismiss(actor)
            finally:
                with self._lock:
                    if actor in self._alive:
                        self._idle.append((time.monotonic(), actor))
        raise WorkerLost(f"A worker died {_ATTEMPTS} times over the same {step} step.")

    def _borrow(self) -> Any:
        """An idle actor that still answers or a new one, whichever comes first: the cluster may have no room for more."""
        started, ready, deadline = None, None, time.monotonic() + _START_SECONDS
        while not self._closed.is_set() and (self._alive or time.monotonic() < deadline):
            with self._lock:
                idle = self._idle.pop()[1] if self._idle else None
            if idle is not None and self._answers(idle, idle.__ray_ready__.remote()):
                self._dismiss(started)
                return idle
            if idle is None and started is None:
                started = self._kind.remote(*self._arguments)
                ready = started.__ray_ready__.remote()
            if idle is None and self._ray.wait([ready], timeout=0.5)[0]:
                if self._answers(started, ready):
                    self._alive.add(started)
                    return started
                started = None
        self._dismiss(started)
        raise CorefeedError(
            f"No Ray worker could be started in {_START_SECONDS} s. Check that the cluster has a free CPU "
            "and this version of corefeed on every node."
        )

    def _answers(self, actor: Any, ready: Any) -> bool:
        try:
            self._ray.get(ready)
        except self._ray.exceptions.RayError:
            self._dismiss(actor)
            return False
        return True

    def _dismiss(self, actor: Any) -> None:
        if actor is not None:
            self._alive.discard(actor)
            self._ray.kill(actor)

    def _shrink(self) -> None:
        while not self._closed.wait(IDLE_SECONDS / 4):
            with self._lock:
                # The last one stays, so that a lone article is not kept waiting.
                while len(self._alive) > 1 and self._idle and time.monotonic() - self._idle[0][0] > IDLE_SECONDS:
                    self._dismiss(self._idle.pop(0)[1])

    def close(self) -> None:
        self._closed.set()
        self.threads.shutdown(wait=False, cancel_futures=True)
        for actor in list(self._alive):
            self._dismiss(actor)
        self.threads.shutdown()
