"""Every use of Ray's private API, which is why Ray's version is pinned."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import mock

from storage.errors import CorefeedError

# With clusters "off", Ray takes the address that it is given. Otherwise it looks for a route to a public DNS server.
DISCREET = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
_OBJECT_STORE_BYTES = 1 << 30
_ANSWER_SECONDS = 10
# The raylet's two agents serve the dashboard and runtime environments, which we do not use. They cost seconds to start,
# and on a busy machine the raylet gives up waiting for their ports. It does insist on a process for each.
_NO_AGENTS = {
    **dict.fromkeys(["--dashboard_agent_command", "--runtime_env_agent_command"], "sleep 2000000000"),
    **dict.fromkeys(
        ["--metrics-agent-port", "--metrics_export_port", "--dashboard_agent_listen_port", "--runtime_env_agent_port"],
        -1,
    ),
}


def start_node(join: str | None, host: str, port: int, cpus: int | None, gpus: int | None, folder: str) -> Any:
    from ray._private import node, parameter, services

    if join:
        _greet(join)
    settings = parameter.RayParams(
        gcs_address=join,
        gcs_server_port=None if join else port,
        node_ip_address=host,
        num_cpus=cpus,
        num_gpus=gpus,
        resources={"TPU": 0},  # looking for TPUs asks a metadata server
        temp_dir=folder,
        object_store_memory=_OBJECT_STORE_BYTES,
        include_dashboard=False,
        include_log_monitor=False,  # type: ignore[arg-type]
        no_monitor=True,
    )
    start_process = services.start_ray_process

    def without_agents(command: list[str], kind: str, **options: Any) -> Any:
        if kind == "raylet":
            command = [word for word in command if word.partition("=")[0] not in _NO_AGENTS]
            command += [f"{flag}={value}" for flag, value in _NO_AGENTS.items()]
        return start_process(command, kind, **options)

    with (
        # The API server probes cloud metadata addresses even with usage statistics and the dashboard off.
        mock.patch.object(node.Node, "start_api_server"),
        mock.patch.object(services, "start_ray_process", without_agents),
    ):
        return node.Node(settings, head=not join, shutdown_at_exit=False)


def run_node(node: Any, until: Callable[[], bool]) -> None:
    while not until() and not node.dead_processes():
        pass
    if not node.head:
        # Tells the cluster, which would otherwise wait for this node's heartbeat.
        node.kill_all_processes(check_alive=False, allow_graceful=True)


def attach(ray: Any, address: str, folder: str) -> None:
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


def _greet(cluster: str) -> None:
    from ray._raylet import GcsClient  # type: ignore[attr-defined]
    from ray.exceptions import AuthenticationError

    asked = ThreadPoolExecutor(1).submit(lambda: GcsClient(address=cluster).get_all_node_info())
    try:
        asked.result(_ANSWER_SECONDS)
    except AuthenticationError:
        raise CorefeedError("it refuses this token: set RAY_AUTH_TOKEN to the cluster's") from None
    except Exception:
        raise CorefeedError("what answers there is not a Ray head node (its usual port is 6379)") from None
