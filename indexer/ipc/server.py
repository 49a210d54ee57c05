"""The server's side: runs its own calls and those that arrive on the socket."""

import logging
import selectors
import socket
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from indexer.errors import CorefeedError, QueryTimeoutError
from indexer.ipc.lock import IndexLock, listen
from indexer.workspace import Workspace

log = logging.getLogger(__name__)

_HANDOVER_SECONDS = 5
_PATIENCE_SECONDS = 2
_POLL_SECONDS = 0.2

Outcome = tuple[Any, BaseException | None]


class ServerGoneError(Exception):
    """The call was not run, or can be run again: find the next server."""


class Call(NamedTuple):
    """It crosses the socket as a plain tuple."""

    operation: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    heavy: bool  # it loads the model or runs for long
    on_hangup: bool = False  # it runs when the caller closes the line or dies, and gets no answer


class Operations:
    """The functions that may be called through the socket. A module is imported when it is first needed."""

    def __init__(self, *, repeatable: dict[str, list[str]], once: dict[str, list[str]]) -> None:
        self.modules = {name: module for module, names in (*repeatable.items(), *once.items()) for name in names}
        self.repeatable = {name for names in repeatable.values() for name in names}

    def find(self, name: str) -> Callable[..., Any]:
        if name not in self.modules:
            raise CorefeedError(f"the process that holds the index has no operation {name}: it runs another release")
        return getattr(import_module(f"indexer.{self.modules[name]}"), name)


class Server:
    """`lock` is None for a file that cannot be written, which any number of processes can open for themselves."""

    def __init__(self, workspace: Workspace, lock: IndexLock | None, operations: Operations, *, resident: bool) -> None:
        self._operations = operations
        self.workspace = workspace
        self.resident = resident
        self._lock = lock
        self._changed = threading.Condition()
        self._calls = 0
        self._heavy_calls = 0
        self._leaving = False
        self._left = threading.Event()
        if lock:
            self._listener, self._socket_path = listen(workspace.store.path)
            self._wake, self._woken = socket.socketpair()
            threading.Thread(target=self._accept, name="corefeed-server", daemon=True).start()

    @contextmanager
    def working(self, *, heavy: bool = False) -> Iterator[Workspace]:
        with self._changed:
            if self._leaving:
                raise ServerGoneError
            self._calls += 1
            self._heavy_calls += heavy
        try:
            yield self.workspace
        finally:
            with self._changed:
                self._calls -= 1
                self._heavy_calls -= heavy
                self._changed.notify_all()

    def leave(self) -> None:
        """Finish the calls in progress, then close the file and give up the lock."""
        with self._changed:
            first, self._leaving = not self._leaving, True
        if first:
            self._close()
        self._left.wait()

    def _close(self) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: not self._calls, _PATIENCE_SECONDS) and self._heavy_calls:
                log.warning("Waiting for a job that runs in this process to end.")
            while self._calls:
                self.workspace.store.interrupt_user_queries()
                self._changed.wait(_POLL_SECONDS)
        try:
            self.workspace.close()
        finally:
            if self._lock:
                self._socket_path.unlink(missing_ok=True)
                self._wake.close()
                self._lock.release()
            self._left.set()

    def _hand_over(self) -> bool:
        """Leave, if this process only reads: a quick `corefeed sql` must not end up running someone's ingest."""

        def committed() -> bool:
            return self.resident or self._leaving or bool(self._heavy_calls)

        with self._changed:
            self._changed.wait_for(lambda: committed() or not self._calls, _HANDOVER_SECONDS)
            if committed() or self._calls or self.workspace.loaded_engine:
                return False
            self._leaving = True
        self._close()
        return True

    def _accept(self) -> None:
        with self._listener, self._woken, selectors.DefaultSelector() as selector:
            selector.register(self._listener, selectors.EVENT_READ)
            selector.register(self._woken, selectors.EVENT_READ)
            while all(key.fileobj is not self._woken for key, _ in selector.select()):
                with suppress(OSError):
                    line = Connection(self._listener.accept()[0].detach())
                    threading.Thread(target=self._answer, args=(line,), name="corefeed-call", daemon=True).start()

    def _answer(self, line: Connection) -> None:
        with line, suppress(EOFError, OSError):
            try:
                call = Call(*line.recv())
                if call.on_hangup:
                    line.poll(None)
                if call.heavy and self._hand_over():
                    raise ServerGoneError
                # The answer is sent inside, so that this process does not exit halfway through it.
                with self.working(heavy=call.heavy):
                    line.send(self._attend(line, call))
            except ServerGoneError as gone:
                line.send((None, gone))
            except (ImportError, AttributeError) as error:
                line.send((None, CorefeedError(f"the process that holds the index runs another release: {error}")))

    def _attend(self, line: Connection, call: Call) -> Outcome:
        """Run the call, and stop its SQL if the caller hangs up."""
        outcomes: list[Outcome] = []
        runner = threading.Thread(target=lambda: outcomes.append(self._outcome(call)), daemon=True)
        runner.start()
        while runner.is_alive():
            runner.join(_POLL_SECONDS)
            if line.poll():
                self.workspace.store.interrupt_user_queries(runner.ident)
        return outcomes[0]

    def _outcome(self, call: Call) -> Outcome:
        try:
            return self._operations.find(call.operation)(self.workspace, *call.args, **call.kwargs), None
        except QueryTimeoutError as error:
            return None, ServerGoneError() if self._leaving else error
        except (CorefeedError, OSError) as error:
            return None, error
        except Exception as error:
            failure = RuntimeError(f"{type(error).__name__}: {error}")
            failure.add_note(f"In the process that holds the index:\n{traceback.format_exc()}")
            return None, failure


def open_server(
    lock: IndexLock | None, operations: Operations, resident: bool, open_workspace: Callable[[], Workspace]
) -> Server:
    """Open the file under a lock, which is given up again if that fails."""
    workspace = None
    try:
        workspace = open_workspace()
        return Server(workspace, lock, operations, resident=resident)
    except BaseException:
        if workspace:
            workspace.close()
        if lock:
            lock.release()
        raise
