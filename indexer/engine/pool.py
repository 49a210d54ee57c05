"""Where work runs: on threads of this process, or on Ray actors once there is enough of it."""

import logging
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from threadpoolctl import threadpool_limits

from indexer.batches import Compute
from indexer.engine.cluster import checked_address
from indexer.engine.worker import Worker
from indexer.errors import UsageError
from indexer.model.bundle import ENCODER, ModelBundle
from indexer.model.cache import exported
from indexer.model.devices import local_device
from storage.cores import usable_cores

if TYPE_CHECKING:
    from indexer.engine.actors import Actors

# Python's lock leaves little to gain from more threads than this.
_MOST_THREADS = 4
# The encoder needs that lock briefly between its steps. By default it would wait 5 ms for it, and its core with it.
_SWITCH_SECONDS = 0.0005

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Pool:
    def __init__(self, bundle: ModelBundle, compute: Compute) -> None:
        if compute.ray_address:
            checked_address(compute.ray_address)
            if compute.workers == 0:
                raise UsageError("--workers 0 runs in this process, so it cannot be combined with --ray.")
        self._bundle, self._compute = bundle, compute
        self._device = "cpu" if compute.ray_address else local_device(compute.device)
        self.local = Worker(bundle, self._device)
        self._threads = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS), "worker")
        # The writer waits for the other steps, so they must not queue behind batches that it does not need yet.
        self._encoding_threads = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS), "encoder")
        self._actors: Actors | None = None
        self._moving: Future[None] | None = None
        self._starting = threading.Lock()
        self._needs_export = self._device == "cpu" and not compute.ray_address
        # The matrices are small, and idle BLAS threads spin on cores that the encoder needs.
        self._blas = threadpool_limits(1, "blas")
        self._usual_switch_seconds = sys.getswitchinterval()
        sys.setswitchinterval(min(self._usual_switch_seconds, _SWITCH_SECONDS))

    @property
    def width(self) -> int:
        """How many calls can run at once."""
        return self._actors.limit if self._actors else min(usable_cores(), _MOST_THREADS)

    def expect(self, *, large_job: bool) -> None:
        """Move to Ray if the user asked for it, or left the choice to us and the job is worth Ray's start-up."""
        compute = self._compute
        with self._starting:
            if self._actors or self._moving:
                return
            if compute.workers or compute.ray_address:
                self._start_actors()
            elif large_job and compute.workers is None:
                # The threads work on meanwhile, and for good if Ray cannot run here.
                starter = ThreadPoolExecutor(1, "ray-start")
                self._moving = starter.submit(self._start_actors)
                self._moving.add_done_callback(_report_failure)
                starter.shutdown(wait=False)

    def settle(self) -> None:
        """Wait until a move to Ray has succeeded or failed."""
        if self._moving:
            wait([self._moving])

    def submit(
        self, step: Callable[Concatenate[Worker, Arguments], Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Future[Result]:
        """Run a method of `Worker`, such as `Worker.encode`, on whichever worker is free."""
        if not self._actors:
            threads = self._encoding_threads if step == Worker.encode else self._threads
            return threads.submit(step, self.local, *args, **kwargs)
        if step == Worker.encode and self._needs_export:
            # Here, where the user can see why the first run takes longer.
            exported(self._bundle.settings["encoder"], self._bundle.files[ENCODER])
            self._needs_export = False
        return self._actors.submit(step.__name__, *args, on_gpu=step in (Worker.encode, Worker.rescore), **kwargs)

    def close(self) -> None:
        for threads in (self._encoding_threads, self._threads):
            threads.shutdown(cancel_futures=True)
        self.settle()
        if self._actors:
            self._actors.close()
            self._actors = None
        self._blas.restore_original_limits()
        sys.setswitchinterval(self._usual_switch_seconds)

    def _start_actors(self) -> None:
        from indexer.engine.actors import Actors

        # Ray counts cards that torch cannot use.
        on_cpus = self._device == "cpu" and not self._compute.ray_address
        compute = replace(self._compute, device="cpu") if on_cpus else self._compute
        self._actors = Actors(self._bundle, compute, usable_cores())


def _report_failure(moving: Future[None]) -> None:
    if error := moving.exception():
        logging.getLogger(__name__).warning("Carrying on in this process. %s", error)
