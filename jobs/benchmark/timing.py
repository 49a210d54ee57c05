"""Clocks, processes to time, and the rows that a benchmark reports."""

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from indexer.errors import CorefeedError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
# Seconds by the wall clock and of CPU time. As an array, both go through the same arithmetic.
Seconds = np.ndarray

COREFEED = [sys.executable, "-P", "-m", "jobs.cli"]


@dataclass(slots=True, frozen=True)
class Figure:
    measure: str
    value: float | Seconds
    unit: str

    def columns(self) -> dict[str, Any]:
        value, by_cpu = self.value if isinstance(self.value, np.ndarray) else (self.value, None)
        return {"measure": self.measure, "value": _rounded(value), "unit": self.unit, "by_cpu_time": _rounded(by_cpu)}


@dataclass(slots=True, frozen=True)
class Finished:
    seconds: Seconds
    peak_bytes: int
    output: str

    @property
    def row(self) -> dict[str, Any]:
        return json.loads(self.output)[0]


def now() -> Seconds:
    return np.array([time.perf_counter(), time.process_time()])


@contextmanager
def stopwatch() -> Iterator[Seconds]:
    """Holds the block's duration once it has ended."""
    elapsed, started = np.zeros(2), now()
    yield elapsed
    elapsed += now() - started


def peak_bytes(usage: resource.struct_rusage | None = None) -> int:
    return (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def default_settings() -> dict[str, str]:
    """The environment without the user's settings, under which a service would poll their feeds and folders."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("COREFEED_") or name == "COREFEED_CACHE"
    }
    return kept | {"COREFEED_CONFIG": os.devnull}


def run_command(*arguments: object, checkout: Path | None = None) -> Finished:
    """Run `corefeed` as a user would, or that of another checkout. CPU time and memory leave out Ray's processes."""
    settings = default_settings() | ({"PYTHONPATH": str(checkout.resolve())} if checkout else {})
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        started = time.perf_counter()
        process = subprocess.Popen([*COREFEED, *map(str, arguments)], stdout=output, stderr=messages, env=settings)
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except BaseException:
            process.terminate()
            process.wait()
            raise
        seconds = np.array([time.perf_counter() - started, usage.ru_utime + usage.ru_stime])
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode not in (0, 3):
            cause = (messages.read().strip().splitlines() or [f"status {process.returncode}"])[-1]
            raise CorefeedError(f"`corefeed {arguments[0]}` failed: {cause.removeprefix('corefeed: ')}")
        return Finished(seconds, peak_bytes(usage), output.read())


def median_of(repeats: int, measure: Callable[[], Seconds]) -> Seconds:
    return np.median([measure() for _ in range(repeats)], axis=0)


def in_fresh_process(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """So that one measurement's imports, caches and memory are not the next one's.

    A child's peak memory also starts at its parent's, so nothing large is done in the parent.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *args, **kwargs).result()


def _rounded(value: float | None) -> float | None:
    if value is None:
        return None
    return round(value) if abs(value) >= 100 or isinstance(value, int) else float(f"{value:.3g}")
