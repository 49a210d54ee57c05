"""The caller's side: be the holder if nobody is, and ask the holder otherwise."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from indexer.errors import CorefeedError
from indexer.ipc.claim import Claim, connect
from indexer.ipc.server import Call, Holder, HolderGoneError, open_holder
from indexer.workspace import Workspace

# A holder that does not answer is opening the file, or ending a job before it closes.
_WAIT_SECONDS = 600
_PAUSE_SECONDS = 0.03
_MAX_DEATHS = 3


class Access:
    def __init__(self, path: Path, open_workspace: Callable[[bool], Workspace], *, resident: bool) -> None:
        self._path = path
        self._open_workspace = open_workspace
        self._resident = resident
        self._holder: Holder | None = None
        self._claiming = threading.Lock()
        self._closed = False

    @contextmanager
    def local(self, *, heavy: bool = False) -> Iterator[Workspace | None]:
        """The workspace, kept in this process until the block ends; None if another process holds the index."""
        with ExitStack() as stack:
            yield self._enter(stack, heavy)

    def run(self, call: Call) -> Any:
        deadline, deaths = time.monotonic() + _WAIT_SECONDS, 0
        while time.monotonic() < deadline:
            with self.local(heavy=call.heavy) as workspace:
                if workspace:
                    return call.function(workspace, *call.args, **call.kwargs)
            if line := connect(self._path):
                try:
                    with line:
                        line.send(call)
                        result, error = line.recv()
                except (EOFError, ConnectionError) as lost:
                    # A reset means that the holder left before it read the call.
                    deaths += isinstance(lost, EOFError)
                    if deaths >= _MAX_DEATHS:
                        raise CorefeedError(f"the processes that held {self._path} kept dying on this call") from None
                else:
                    if error is None:
                        return result
                    if not isinstance(error, HolderGoneError):
                        raise error
                deadline = time.monotonic() + _WAIT_SECONDS
            time.sleep(_PAUSE_SECONDS)
        raise CorefeedError(f"{self._path} is held by a process that does not answer")

    @contextmanager
    def finally_in_holder(self, function: Callable[..., Any], *args: Any) -> Iterator[None]:
        """Have the present holder run a call when the block ends, even if this process is killed."""
        with ExitStack() as stack:
            with self.local() as workspace:
                line = None if workspace else connect(self._path)
            if line:
                with suppress(ConnectionError):
                    stack.enter_context(line).send(Call(function, args, {}, heavy=False, on_hangup=True))
            yield

    def close(self) -> None:
        with self._claiming:
            self._closed = True
        if self._holder:
            self._holder.leave()

    def _enter(self, stack: ExitStack, heavy: bool) -> Workspace | None:
        with self._claiming:
            if self._closed:
                raise CorefeedError("this Index has been closed")
            if self._holder:
                with suppress(HolderGoneError):
                    return stack.enter_context(self._holder.working(heavy=heavy))
            holder = self._try_to_hold()
            if holder is None:
                return None
            self._holder = holder
            try:
                return stack.enter_context(holder.working(heavy=heavy))
            except HolderGoneError:
                return None

    def _try_to_hold(self) -> Holder | None:
        writable = os.access(self._path.parent, os.W_OK) and (os.access(self._path, os.W_OK) or not self._path.exists())
        claim = Claim.try_take(self._path) if writable else None
        if writable and claim is None:
            return None
        return open_holder(claim, self._resident, lambda: self._open_workspace(not writable))
