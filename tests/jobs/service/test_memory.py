import subprocess
import sys

PROGRAM = """
import ctypes, sys, threading
from jobs.service.memory import limit_malloc_arenas
if sys.argv[1:]:
    limit_malloc_arenas()
together = threading.Barrier(6)
threads = [threading.Thread(target=lambda: (bytearray(10_000), together.wait())) for _ in range(6)]
for step in (threading.Thread.start, threading.Thread.join):
    list(map(step, threads))
ctypes.CDLL(None).malloc_stats()
"""


def test_threads_share_two_arenas(monkeypatch):
    def arenas(*arguments):
        return subprocess.run([sys.executable, "-c", PROGRAM, *arguments], capture_output=True).stderr.count(b"Arena")

    monkeypatch.delenv("MALLOC_ARENA_MAX", raising=False)
    assert arenas("limited") == 2 < arenas()
