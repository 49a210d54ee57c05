"""The caller's side: be the server if nobody is, and ask the server otherwise."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from indexer.errors import CorefeedError
from indexer.ipc.lock import IndexLock, connect
from indexer.ipc.server import Call, Operations, Server, ServerGoneError, open_server
from indexer.workspace import Workspace

# A server that does not answer is opening the file, or ending a job before it closes.
_WAIT_SECONDS = 600
_PAUSE_SECONDS = 0.03
_MAX_DEATHS = 3

Result = TypeVar("Result")


class Client:
    def __init__(
        self, path: Path, open_workspace: Callable[[bool], Workspace], operations: Operations, *, resident: bool
    ) -> None:
        self._operations = operations
        self._path = path
        self._open_workspace = open_workspace
        self._resident = resident
        self._server: Server | None = None
        self._locking = threading.Lock()
        self._closed = False

    @contextmanager
    def local(self, *, heavy: bool = False) -> Iterator[Workspace | None]:
        """The workspace, kept in this process until the block ends; None if another process holds the index."""
        with ExitStack() as stack:
            yield self._enter(stack, heavy)

    def run(self, function: Callable[..., Result], /, *args: Any, heavy: bool = False, **kwargs: Any) -> Result:
        """`function(workspace, …)`, here or in the process that holds the file. A `heavy` one needs the model."""
        call = Call(function.__name__, args, kwargs, heavy)
        deadline, deaths = time.monotonic() + _WAIT_SECONDS, 0
        while time.monotonic() < deadline:
            with self.local(heavy=heavy) as workspace:
                if workspace:
                    return function(workspace, *args, **kwargs)
            if line := connect(self._path):
                try:
                    with line:
                        line.send(tuple(call))
                        result, error = line.recv()
                except (EOFError, ConnectionError) as lost:
                    # A reset means that the server left before it read the call.
                    deaths += isinstance(lost, EOFError)
                    if deaths and call.operation not in self._operations.repeatable:
                        raise CorefeedError(
                            f"the process that held {self._path} died during this call:"
                            " see whether it took effect before you try again"
                        ) from None
                    if deaths >= _MAX_DEATHS:
                        raise CorefeedError(f"the processes that held {self._path} kept dying on this call") from None
                else:
                    if error is None:
                        return result
                    if not isinstance(error, ServerGoneError):
                        raise error
                deadline = time.monotonic() + _WAIT_SECONDS
            time.sleep(_PAUSE_SECONDS)
        raise CorefeedError(f"{self._path} is held by a process that does not answer")

    @contextmanager
    def finally_in_server(self, function: Callable[..., Any], *args: Any) -> Iterator[None]:
        """Have the present server run a call when the block ends, even if this process is killed."""
        with ExitStack() as stack:
            with self.local() as workspace:
                line = None if workspace else connect(self._path)
            if line:
                with suppress(ConnectionError):
                    stack.enter_context(line).send(
                        tuple(Call(function.__name__, args, {}, heavy=False, on_hangup=True))
                    )
            yield

    def close(self) -> None:
        with self._locking:
            self._closed = True
        if self._server:
            self._server.leave()

    def _enter(self, stack: ExitStack, heavy: bool) -> Workspace | None:
        with self._locking:
            if self._closed:
                raise CorefeedError("this Index has been closed")
            if self._server:
                with suppress(ServerGoneError):
                    return stack.enter_context(self._server.working(heavy=heavy))
            server = self._try_to_hold()
            if server is None:
                return None
            self._server = server
            try:
                return stack.enter_context(server.working(heavy=heavy))
            except ServerGoneError:
                return None

    def _try_to_hold(self) -> Server | None:
        writable = os.access(self._path.parent, os.W_OK) and (os.access(self._path, os.W_OK) or not self._path.exists())
        lock = IndexLock.try_take(self._path) if writable else None
        if writable and lock is None:
            return None
        return open_server(lock, self._operations, self._resident, lambda: self._open_workspace(not writable))
