"""The holder's side: runs its own calls and those that arrive on the socket."""

import logging
import selectors
import socket
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

from indexer.errors import CorefeedError, QueryTimeoutError
from indexer.ipc.claim import Claim, listen
from indexer.workspace import Workspace

log = logging.getLogger(__name__)

_HANDOVER_SECONDS = 5
_PATIENCE_SECONDS = 2
_POLL_SECONDS = 0.2

Outcome = tuple[Any, BaseException | None]


class HolderGoneError(Exception):
    """The call was not run, or can be run again: find the next holder."""


@dataclass(slots=True, frozen=True)
class Call:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    heavy: bool  # it loads the model or runs for long
    on_hangup: bool = False  # it runs when the caller closes the line or dies, and gets no answer


class Holder:
    """`claim` is None for a file that cannot be written, which any number of processes can open for themselves."""

    def __init__(self, workspace: Workspace, claim: Claim | None, *, resident: bool) -> None:
        self.workspace = workspace
        self.resident = resident
        self._claim = claim
        self._changed = threading.Condition()
        self._calls = 0
        self._heavy_calls = 0
        self._leaving = False
        self._left = threading.Event()
        if claim:
            self._listener, self._socket_path = listen(workspace.store.path)
            self._wake, self._woken = socket.socketpair()
            threading.Thread(target=self._accept, name="corefeed-holder", daemon=True).start()

    @contextmanager
    def working(self, *, heavy: bool = False) -> Iterator[Workspace]:
        with self._changed:
            if self._leaving:
                raise HolderGoneError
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
        """Finish the calls in progress, then close the file and give up the claim."""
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
            if self._claim:
                self._socket_path.unlink(missing_ok=True)
                self._wake.close()
                self._claim.release()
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
                call = line.recv()
                if call.on_hangup:
                    line.poll(None)
                if call.heavy and self._hand_over():
                    raise HolderGoneError
                # The answer is sent inside, so that this process does not exit halfway through it.
                with self.working(heavy=call.heavy):
                    line.send(self._attend(line, call))
            except HolderGoneError as gone:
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
            return call.function(self.workspace, *call.args, **call.kwargs), None
        except QueryTimeoutError as error:
            return None, HolderGoneError() if self._leaving else error
        except (CorefeedError, OSError) as error:
            return None, error
        except Exception as error:
            failure = RuntimeError(f"{type(error).__name__}: {error}")
            failure.add_note(f"In the process that holds the index:\n{traceback.format_exc()}")
            return None, failure


def open_holder(claim: Claim | None, resident: bool, open_workspace: Callable[[], Workspace]) -> Holder:
    """Open the file under a claim, which is given up again if that fails."""
    workspace = None
    try:
        workspace = open_workspace()
        return Holder(workspace, claim, resident=resident)
    except BaseException:
        if workspace:
            workspace.close()
        if claim:
            claim.release()
        raise
