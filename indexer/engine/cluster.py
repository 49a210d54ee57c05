"""Start a private Ray that listens on loopback and calls nobody, or attach to a cluster."""

import os
import re
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from indexer.engine.node import Node, Plan
from indexer.engine.ray_internals import attach
from indexer.errors import CorefeedError, UsageError

_ADDRESS = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5})")
_lock = threading.Lock()
_users = 0
_connection = ExitStack()


def checked_address(address: str) -> str:
    if not (parts := _ADDRESS.fullmatch(address)) or not 0 < int(parts[2]) < 1 << 16:
        raise UsageError(f"A Ray address is the head node's HOST:PORT, such as 10.0.0.1:6379, not {address!r}.")
    return address


def use_token() -> None:
    """Ray checks a token only when told to."""
    if os.environ.get("RAY_AUTH_TOKEN") or os.environ.get("RAY_AUTH_TOKEN_PATH"):
        os.environ.setdefault("RAY_AUTH_MODE", "token")


@contextmanager
def connected(address: str | None, cores: int) -> Iterator[Any]:
    """Ray, shared by every index of this process and stopped with the last. The program's own is left alone."""
    global _users, _connection
    with _lock:
        if not _users and not ("ray" in sys.modules and sys.modules["ray"].is_initialized()):
            _connection = _connect(address, cores)
        _users += 1
    try:
        yield sys.modules["ray"]
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _connection.close()


def _connect(address: str | None, cores: int) -> ExitStack:
    if address:
        use_token()
    else:
        os.environ["RAY_AUTH_MODE"] = "token"
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    with ExitStack() as undo:
        # A program reaches a cluster through a node on its own machine.
        node = Node(Plan(join=address, cpus=0, gpus=0) if address else Plan(cpus=cores))
        undo.callback(node.stop)
        import ray

        try:
            undo.callback(ray.shutdown)
            attach(ray, *node.started())
        except (CorefeedError, ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            cause = str(error).strip().splitlines()[0].rstrip(".")
            if address:
                raise CorefeedError(f"Cannot attach to Ray at {address}: {cause}.") from error
            raise CorefeedError(f"Cannot start Ray: {cause}. --workers 0 runs without it.") from error
        return undo.pop_all()
