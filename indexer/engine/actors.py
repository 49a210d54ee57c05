"""Ray actors that are started as the backlog grows, replaced when they die and let go when idle."""

import atexit
import logging
import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

from indexer.batches import Compute
from indexer.engine.cluster import connected
from indexer.engine.worker import Worker
from indexer.errors import CorefeedError, UsageError, WorkerLost
from indexer.linking.shards import SHARD_SIZE, Shard
from indexer.model.bundle import ModelBundle
from indexer.model.devices import gpu_fault

IDLE_SECONDS = 120.0
START_SECONDS = 120.0
# Calls wait this long for an actor on a GPU, and then go to the CPUs until one is ready.
GPU_WAIT_SECONDS = 20.0
_ATTEMPTS = 3
_RECOUNT_SECONDS = 5
_POLL_SECONDS = 0.2
# An encoder is small: several share a card, so that one prepares text while another computes.
_GPU_SHARE = 0.25


class Actors:
    def __init__(self, bundle: ModelBundle, compute: Compute, cores: int) -> None:
        self._compute = compute
        with ExitStack() as undo:
            self._ray = ray = undo.enter_context(connected(compute.ray_address, compute.workers or cores))
            # A cluster may be about to add a GPU node.
            if compute.device == "cuda" and not compute.ray_address and not ray.cluster_resources().get("GPU"):
                raise UsageError("The device cuda was asked for, but Ray finds no GPU. Use --device cpu.")
            shared = ray.put(bundle)
            self._cpu = _Group(ray, (shared, "cpu"), num_cpus=1)
            # An actor on a card claims no CPU of its own, so that it cannot starve the steps that need one.
            stand_in = self._cpu if compute.device == "auto" else None
            self._gpu = _Group(ray, (shared, "cuda"), stand_in, num_cpus=0, num_gpus=_GPU_SHARE)
            self._cards = 0.0
            self._full_shards: WeakKeyDictionary[Shard, Any] = WeakKeyDictionary()
            self._recount()
            for close in (self._full_shards.clear, self._cpu.close, self._gpu.close):
                undo.callback(close)
            self._undo = undo.pop_all()
        # Registered after Ray's own hook, and so run before it.
        atexit.register(self.close)

    @property
    def limit(self) -> int:
        return max(self._cpu.limit, self._gpu.limit)

    def submit(self, step: str, *arguments: Any, on_gpu: bool = False, **options: Any) -> Future[Any]:
        if self._compute.ray_address and time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._recount()
        group = self._gpu if self._gpu.limit and on_gpu else self._cpu
        return group.submit(_Call(step, [self._shared(argument) for argument in arguments], options))

    def close(self) -> None:
        atexit.unregister(self.close)
        self._undo.close()

    def _recount(self) -> None:
        """Nodes come and go."""
        resources, compute = self._ray.cluster_resources(), self._compute
        self._counted = time.monotonic()
        # One actor more than fits is what tells a cluster's autoscaler that there is a backlog.
        spare = bool(compute.ray_address)
        self._cpu.limit = compute.workers or int(resources.get("CPU", 0)) + spare
        if compute.device == "cuda" or (compute.device == "auto" and (resources.get("GPU") or self._gpu.limit)):
            self._gpu.limit = min(int(resources.get("GPU", 0) / _GPU_SHARE) + spare, self._cpu.limit)
        if (cards := resources.get("GPU", 0)) != self._cards:
            self._cards = cards
            self._gpu.set_working(cards > 0)

    def _shared(self, argument: Any) -> Any:
        """A full shard is sent once to each node, however many searches use it."""
        if not isinstance(argument, Shard) or len(argument) < SHARD_SIZE // 2:
            return argument
        if argument not in self._full_shards:
            _ = argument.term_lists  # they go along, or each search would make them anew
            self._full_shards[argument] = self._ray.put(argument)
        return self._full_shards[argument]


@dataclass(slots=True)
class _Call:
    step: str
    arguments: list[Any]
    options: dict[str, Any]
    future: Future[Any] = field(default_factory=Future)
    deaths: int = 0


class _Group:
    """Actors of one kind that share a queue of calls. Each has a thread here that feeds it.

    While none of them can work, their calls go to the `stand_in`, if there is one.
    """

    def __init__(
        self, ray: Any, arguments: tuple[Any, ...], stand_in: "_Group | None" = None, **resources: float
    ) -> None:
        self.limit = 0
        self._stand_in, self._working = stand_in, True
        self._ray, self._arguments = ray, arguments
        self._needs = "GPU" if "num_gpus" in resources else "CPU"
        self._kind = ray.remote(scheduling_strategy="SPREAD", **resources)(Worker)
        self._changed = threading.Condition()
        self._calls: deque[_Call] = deque()
        self._threads: set[threading.Thread] = set()
        self._ready: set[threading.Thread] = set()
        self._busy: set[threading.Thread] = set()
        self._idle: list[threading.Thread] = []
        self._failed_starts = 0
        self._last_call = time.monotonic()
        self._closed = threading.Event()

    def submit(self, call: _Call) -> Future[Any]:
        with self._changed:
            if self._closed.is_set():
                raise _closed()
            if self._stand_in and not self._working:
                return self._stand_in.submit(call)
            self._calls.append(call)
            self._last_call = time.monotonic()
            self._grow()
        return call.future

    def set_working(self, working: bool, cause: str = "the last one is gone") -> None:
        with self._changed:
            if self._stand_in and not self._closed.is_set():
                if self._working and not working:
                    logging.getLogger(__name__).warning("Carrying on with CPUs, as no GPU works: %s.", cause)
                self._working = working
                while self._calls and not working:
                    self._stand_in.submit(self._calls.popleft())

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._fail_waiting(_closed())
            self._changed.notify_all()
            threads = list(self._threads)
        for thread in threads:
            thread.join()

    def _grow(self) -> None:
        while len(self._threads) < min(self.limit, len(self._calls) + len(self._busy)) and not self._closed.is_set():
            self._threads.add(thread := threading.Thread(target=self._feed, name="actor", daemon=True))
            thread.start()
        self._changed.notify_all()

    def _fail_waiting(self, error: Exception) -> None:
        with self._changed:
            while self._calls:
                self._calls.popleft().future.set_exception(error)

    def _feed(self) -> None:
        me = threading.current_thread()
        try:
            actor = self._kind.remote(*self._arguments)
            try:
                if self._has_started(actor):
                    while (call := self._next_call()) and self._survives(actor, call):
                        pass
            finally:
                self._ray.kill(actor)
        except Exception as error:
            self._fail_waiting(error)
        finally:
            with self._changed:
                for threads in (self._threads, self._ready, self._busy):
                    threads.discard(me)
                self._grow()

    def _has_started(self, actor: Any) -> bool:
        """The cluster may have no room for one more, which is a fault only if no other actor runs."""
        ready = actor.__ray_call__.remote(_require_gpu) if self._needs == "GPU" else actor.__ray_ready__.remote()
        needed_since = time.monotonic()
        while not self._ray.wait([ready], timeout=_POLL_SECONDS)[0]:
            now = time.monotonic()
            if self._closed.is_set() or (not self._calls and now - self._last_call > IDLE_SECONDS):
                return False
            if self._ready or not self._calls:
                needed_since = now
            elif self._stand_in and now - needed_since > GPU_WAIT_SECONDS:
                self.set_working(False, f"none has been ready for {GPU_WAIT_SECONDS:.0f} s")
            elif now - needed_since > START_SECONDS:
                cause = f"the cluster has had no free {self._needs} for {START_SECONDS:.0f} s"
                self._fail_waiting(CorefeedError(f"No Ray worker could be started: {cause}."))
                return False
        try:
            self._ray.get(ready)
        except self._ray.exceptions.RayError as error:
            self._failed_starts += 1
            cause = str(error).strip().splitlines()[-1]
            if not self._ready:
                self.set_working(False, cause)
            if self._failed_starts >= _ATTEMPTS and not self._ready:
                needs = " and a torch that can use its card" if self._needs == "GPU" else ""
                advice = f"Every node needs this version of corefeed{needs}."
                self._fail_waiting(CorefeedError(f"No Ray worker could be started ({cause}). {advice}"))
            self._closed.wait(min(self._failed_starts - 1, 30))
            return False
        with self._changed:
            self._ready.add(threading.current_thread())
            self._failed_starts = 0
            self.set_working(True)
        return True

    def _next_call(self) -> _Call | None:
        me = threading.current_thread()
        with self._changed:
            self._busy.discard(me)
            # The actor that worked last works next, so that under a light load the others reach their idle time.
            self._idle.append(me)
            try:
                while not self._closed.is_set():
                    if self._calls and self._idle[-1] is me:
                        self._busy.add(me)
                        return self._calls.popleft()
                    # The last one stays, so that a lone article is not kept waiting.
                    if not self._changed.wait_for(lambda: self._is_turn_of(me), IDLE_SECONDS) and len(self._ready) > 1:
                        self._ready.discard(me)
                        break
                return None
            finally:
                self._idle.remove(me)
                self._changed.notify_all()

    def _is_turn_of(self, thread: threading.Thread) -> bool:
        return self._closed.is_set() or (bool(self._calls) and self._idle[-1] is thread)

    def _survives(self, actor: Any, call: _Call) -> bool:
        errors, to_blame = self._ray.exceptions, False
        try:
            # A lost node takes idle actors with it, and a call is not to blame for finding several of them dead.
            if call.deaths:
                self._get(actor.__ray_ready__.remote())
            to_blame = True
            result = self._get(getattr(actor, call.step).remote(*call.arguments, **call.options))
            with self._changed:  # first, so that a step which follows from this one starts no other actor
                self._busy.discard(threading.current_thread())
            call.future.set_result(result)
        except errors.RayTaskError as error:
            call.future.set_exception(error.cause)
        except (errors.RayActorError, errors.OutOfMemoryError, errors.ObjectLostError, errors.NodeDiedError):
            call.deaths += to_blame
            with self._changed:
                if call.deaths >= _ATTEMPTS or self._closed.is_set():
                    call.future.set_exception(WorkerLost(f"A worker died {call.deaths} times in the {call.step} step."))
                elif self._stand_in and not self._working:
                    self._stand_in.submit(call)
                else:
                    self._calls.appendleft(call)
            return False
        except Exception as error:
            call.future.set_exception(error)
        return True

    def _get(self, reference: Any) -> Any:
        while not self._closed.is_set():
            if self._ray.wait([reference], timeout=_POLL_SECONDS, fetch_local=False)[0]:
                return self._ray.get(reference)
        raise _closed()


def _require_gpu(_: Worker) -> None:
    if fault := gpu_fault():
        raise CorefeedError(fault)


def _closed() -> CorefeedError:
    return CorefeedError("The index was closed while its workers were busy.")
