"""Keeping a process that runs for months from hoarding freed memory."""

import ctypes
import os
import platform

_M_ARENA_MAX, _ARENAS = -8, 2


def limit_malloc_arenas() -> None:
    """Call it before any thread starts.

    glibc gives threads up to eight arenas for each core, and each arena keeps the most that it ever held. Jobs run on
    ever new threads, so one arena after another would grow to the size of the largest job.
    """
    if platform.libc_ver()[0] == "glibc" and "MALLOC_ARENA_MAX" not in os.environ:
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _ARENAS)
