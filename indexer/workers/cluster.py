"""Start a private Ray that listens on loopback and calls nobody, or attach to a cluster."""

import logging
import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

from indexer.errors import CorefeedError

_OBJECT_STORE_BYTES = 300 << 20
_lock = threading.Lock()
_users = 0
_ours = False


@contextmanager
def connected(address: str | None, cores: int) -> Iterator[Any]:
    """Ray, shared by every index of this process and stopped with the last. One that the program started is left alone."""
    global _users, _ours
    with _lock:
        if not _users:
            _ours = not ("ray" in sys.modules and sys.modules["ray"].is_initialized())
            if _ours and address:
                _attach(address)
            elif _ours:
                _start(cores)
        _users += 1
    try:
        yield sys.modules["ray"]
    finally:
        with _lock:
            _users -= 1
            if _ours and not _users:
                sys.modules["ray"].shutdown()


def _start(cores: int) -> None:
    os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0", RAY_AUTH_MODE="token")
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    import ray
    from ray._private import node, ray_constants

    # In case the program imported Ray before the variable was set.
    ray_constants.ENABLE_RAY_CLUSTER = False
    # The API server probes cloud metadata addresses even with usage statistics and the dashboard off.
    with mock.patch.object(node.Node, "start_api_server"):
        _init(
            ray,
            address="local",
            num_cpus=cores,
            resources={"TPU": 0},
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
        )


def _attach(address: str) -> None:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    try:
        _init(ray, address=address)
    except (ConnectionError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise CorefeedError(f"Cannot attach to Ray at {address}: {str(error).splitlines()[0]}") from error


def _init(ray: Any, **options: Any) -> None:
    # Ray would put the working folder and the script's first on its workers' module path, where a user's
    # storage.py would hide ours. It adds neither for a job that has a working folder of its own.
    on_terminate = signal.getsignal(signal.SIGTERM)
    with mock.patch.object(ray.job_config.JobConfig, "_runtime_env_has_working_dir", return_value=True):
        ray.init(log_to_driver=False, logging_level=logging.ERROR, **options)
    if on_terminate is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, on_terminate)
