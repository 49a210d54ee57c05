"""Start a private Ray that listens on loopback and calls nobody, or attach to a cluster."""

import logging
import os
import re
import secrets
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from indexer.engine.node import DISCREET, Node, Plan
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
            _init(ray, *node.started())
        except (CorefeedError, ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            cause = str(error).strip().splitlines()[0].rstrip(".")
            if address:
                raise CorefeedError(f"Cannot attach to Ray at {address}: {cause}.") from error
            raise CorefeedError(f"Cannot start Ray: {cause}. --workers 0 runs without it.") from error
        return undo.pop_all()


def _init(ray: Any, address: str, folder: str) -> None:
    from ray._private import auto_init_hook, ray_constants

    # A call that came after the shutdown would start a Ray with its default settings.
    auto_init_hook.enable_auto_connect = False
    with (
        # The program's own signal handlers stay, and SIGTERM prints no stack trace.
        mock.patch.dict(os.environ, DISCREET, RAY_DISABLE_FAILURE_SIGNAL_HANDLER="1"),
        mock.patch.object(ray._private.utils, "set_sigterm_handler"),
        # It would print every lost node and worker, even those of other programs.
        mock.patch.object(ray._private.worker, "listen_error_messages"),
        # Under `uv run`, Ray would send the whole working folder to the cluster.
        mock.patch.multiple(ray_constants, ENABLE_RAY_CLUSTER=False, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False),
        # Ray would put the working folder and the script's first on its workers' module path, where a user's
        # storage.py would hide ours. It adds neither for a job that has a working folder of its own.
        mock.patch.object(ray.job_config.JobConfig, "_runtime_env_has_working_dir", return_value=True),
    ):
        # The folder tells our node from any others on this machine.
        ray.init(address, _temp_dir=folder, _skip_env_hook=True, log_to_driver=False, logging_level=logging.ERROR)
