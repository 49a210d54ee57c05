"""Lets any number of threads use something, and now and then one of them have it alone."""

import threading
from collections.abc import Iterator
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
    def shut(self, patience: float) -> Iterator[None]:
        """Wait this many seconds at most until nobody is inside, and keep all out for the block."""
        with self._changed:
            self._shutting = True
            try:
                if not self._changed.wait_for(lambda: not self._inside, patience):
                    raise TimeoutError("readers keep it busy")
                yield
            finally:
                self._shutting = False
                self._changed.notify_all()
