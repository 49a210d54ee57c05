"""SQL from strangers, run in other processes over a copy of the index, because DuckDB's memory limit leaks."""

import os
import queue
import re
import resource
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from storage.backups import copy_index
from storage.errors import CorefeedError, QueryError, QueryTimeoutError
from storage.files import remove_database
from storage.guard import Limits, QueryResult, run_query
from storage.session import Params
from storage.store import Store
from storage.tables import TABLES

PROCESSES = 2
PROCESS_BYTES = 2 * 2**30
DEFAULT_LIMITS = Limits(seconds=10, rows=10_000, bytes=64 * 2**20)
# The copy is renewed when the index has changed, but copying may take no more than this share of the time.
_COPYING_SHARE = 0.1
_START_SECONDS = 10
# NumPy and Arrow would each start a thread for every core, and the child's memory limit counts them.
_FEW_THREADS = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class Sandbox:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._path = Path(f"{store.path}.snapshot")
        self._copying = threading.Lock()
        self._copied_commits: int | None = None
        self._generation = self._discards = self._copied_discards = 0
        self._copied_at = self._next_copy = 0.0
        self._runners = [_Runner() for _ in range(PROCESSES)]
        self._idle: queue.LifoQueue[_Runner] = queue.LifoQueue()
        for runner in self._runners:
            self._idle.put(runner)

    def run(self, query: str, params: Params, limits: Limits) -> QueryResult:
        seconds = limits.seconds or DEFAULT_LIMITS.seconds
        limits = Limits(seconds, limits.rows or DEFAULT_LIMITS.rows, limits.bytes or DEFAULT_LIMITS.bytes)
        try:
            runner = self._idle.get(timeout=seconds)
        except queue.Empty:
            raise QueryTimeoutError("too many queries are running: try again shortly") from None
        try:
            while True:
                discards = self._discards
                self._renew_copy()
                lag = 0.0 if self._copied_commits == self._store.commits else time.monotonic() - self._copied_at
                try:
                    return replace(runner.run(self._path, self._generation, query, params, limits), lag_seconds=lag)
                except CorefeedError:
                    if discards == self._discards and self._has_copy():  # else the copy was taken from under it
                        raise
        finally:
            self._idle.put(runner)

    def discard(self) -> None:
        """Drop the copy, and the processes that have it open."""
        self._discards += 1  # no new query gets the copy, even while one that is under way holds this up
        with self._copying:
            self._copied_commits = None
            for runner in self._runners:
                runner.stop()
            if not self._store.read_only:
                remove_database(self._path)

    def _has_copy(self) -> bool:
        return self._copied_commits is not None and self._copied_discards == self._discards

    def _renew_copy(self) -> None:
        if not self._copying.acquire(blocking=not self._has_copy()):
            return
        try:
            discards, commits, started = self._discards, self._store.commits, time.monotonic()
            if not self._has_copy() or (commits != self._copied_commits and started >= self._next_copy):
                copy_index(self._store, self._path, skip=[table.name for table in TABLES if table.hidden])
                self._copied_discards, self._copied_commits, self._copied_at = discards, commits, started
                self._generation += 1
                self._next_copy = started + (time.monotonic() - started) / _COPYING_SHARE
        finally:
            self._copying.release()


class _Runner:
    """One child process, started when first needed and again after it dies."""

    def __init__(self) -> None:
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def run(self, path: Path, generation: int, query: str, params: Params, limits: Limits) -> QueryResult:
        _, connection = self._child = self._child or self._start()
        try:
            connection.send((path, generation, query, params, limits))
            if not connection.poll((limits.seconds or 0) + _START_SECONDS):
                self.stop()
                raise QueryTimeoutError(f"the query ran past its limit of {limits.seconds:g} seconds")
            answer = connection.recv()
        except (EOFError, OSError):
            self.stop()
            raise QueryError("the query was stopped: it needs more memory than it may have") from None
        if isinstance(answer, CorefeedError):
            raise answer
        return answer

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child[0].kill()
            child[0].wait()

    @staticmethod
    def _start() -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = socket.socketpair()
        root = str(Path(__file__).parents[1])
        program = f"import sys; sys.path.insert(0, {root!r}); from storage.sandbox import serve; serve()"
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                env=os.environ | _FEW_THREADS,
            )
        return process, Connection(ours.detach())


def serve() -> None:
    """The child's loop. It ends when the parent's end of standard input closes."""
    with suppress(OSError):  # if the machine runs out of memory all the same, Linux should pick this process
        Path("/proc/self/oom_score_adj").write_text("1000")
    connection = Connection(0)
    store, opened, allowance = None, None, 0
    while True:
        path, generation, query, params, limits = connection.recv()
        try:
            if store is None or generation != opened:
                if store:
                    store.close()
                store, opened = Store(path, read_only=True, memory_limit="512MB"), generation
                allowance = allowance or _limit_memory()
            connection.send(run_query(store, query, params, limits, public_only=True))
        except CorefeedError as error:
            connection.send(error)


def _limit_memory() -> int:
    """On top of what is taken at rest, which grows with the machine's cores: each thread reserves a stack."""
    status = Path("/proc/self/status")
    at_rest = re.search(r"VmData:\s*(\d+) kB", status.read_text()) if status.exists() else None
    allowance = PROCESS_BYTES + (int(at_rest[1]) * 1024 if at_rest else 0)
    resource.setrlimit(resource.RLIMIT_DATA, (allowance, allowance))
    return allowance
