"""Lets any number of threads use something, and now and then one of them have it alone."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A newcomer is held back no longer, because a thread that is inside may be waiting for it.
_HOLD_BACK_SECONDS = 0.5


class Gate:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._inside = 0
        self._shutting = False

    @contextmanager
    def passage(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._shutting, _HOLD_BACK_SECONDS)
            self._inside += 1
        try:
            yield
        finally:
            with self._changed:
                self._inside -= 1
                self._changed.notify_all()

    @contextmanager
    def shut(self, patience: float, hurry: Callable[[], None], deadline: float) -> Iterator[None]:
        """Wait until nobody is inside, calling `hurry` every `patience` seconds, and keep all out for the block."""
        give_up = time.monotonic() + deadline
        with self._changed:
            self._shutting = True
            try:
                while not self._changed.wait_for(lambda: not self._inside, patience):
                    if time.monotonic() > give_up:
                        raise TimeoutError(f"readers kept it busy for {deadline:g} seconds")
                    hurry()
                yield
            finally:
                self._shutting = False
                self._changed.notify_all()
