"""A Ray node under a keeper process, which ends it and removes its files however the program that asked for it ends.

Ray's own start-up is not used: it probes cloud metadata addresses, ties the node's life to the thread that started it,
and leaves agents and logs behind after a crash.
"""

import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from indexer.engine.ray_internals import DISCREET, run_node, start_node
from indexer.errors import CorefeedError

LOOPBACK = "127.0.0.1"
_START_SECONDS = 120
_CONNECT_SECONDS = 5
_STOP_SECONDS = 10
# Ray's sockets live in its folder, and a socket's path holds about a hundred bytes.
_LONGEST_TEMP_PATH = 20


@dataclass(slots=True, frozen=True)
class Plan:
    """A head node, or with `join` one more node of that cluster. Ray counts the CPUs and GPUs that are not given."""

    join: str | None = None
    host: str | None = None
    port: int = 0
    cpus: int | None = None
    gpus: int | None = None


class Node:
    def __init__(self, plan: Plan) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        # -P keeps the user's own indexer.py off the module path; a group of its own keeps Ctrl-C for the program.
        self._keeper = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, json.dumps(asdict(plan))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | DISCREET,
            process_group=0,
        )

    def started(self) -> tuple[str, str]:
        """The cluster's address and this node's folder, once the node is up."""
        answers = self._keeper.stdout
        assert answers is not None
        if not select.select([answers], [], [], _START_SECONDS)[0]:
            raise CorefeedError(f"it did not start within {_START_SECONDS} s")
        answer = json.loads(answers.readline() or "{}")
        if "address" in answer:
            return answer["address"], answer["folder"]
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip().splitlines()
        raise CorefeedError(answer.get("error") or (said[-1] if said else "it ended without a word"))

    def wait(self) -> None:
        """Returns when the node has failed."""
        self._keeper.wait()

    def stop(self) -> None:
        try:
            self._keeper.communicate(b"\n", _STOP_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self._keeper.pid, signal.SIGKILL)
            self._keeper.wait()
        self._log.close()


def _keep(plan: Plan) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    parent = os.environ.get("RAY_TMPDIR") or tempfile.gettempdir()
    private = tempfile.mkdtemp(prefix="ray-", dir=parent if len(parent) <= _LONGEST_TEMP_PATH else "/tmp")
    folder = f"{private}/n"  # Ray opens its own folder to everyone
    try:
        node = _start(plan, folder)
        print(json.dumps({"address": node.address, "folder": folder}), file=answers, flush=True)
        # Standard input closes when the program ends, even by SIGKILL.
        run_node(node, until=lambda: bool(select.select([sys.stdin], [], [], 1)[0]))
    except Exception as error:
        with suppress(BrokenPipeError):
            print(json.dumps({"error": (str(error).strip() or repr(error)).splitlines()[0]}), file=answers, flush=True)
    finally:
        _kill_descendants()
        shutil.rmtree(private, ignore_errors=True)
        # The rest of the group: orphans of a raylet that died first, and this process, whose Ray threads could linger.
        os.killpg(os.getpid(), signal.SIGKILL)


def _start(plan: Plan, folder: str) -> Any:
    host = plan.host or LOOPBACK
    if plan.join:
        facing = _address_facing(plan.join)
        host = plan.host or facing
    else:
        socket.create_server((host, plan.port), family=socket.getaddrinfo(host, None)[0][0]).close()
    return start_node(plan.join, host, plan.port, plan.cpus, plan.gpus, folder)


def _address_facing(cluster: str) -> str:
    """This machine's address as the head sees it. Ray itself would try a wrong address for many minutes."""
    host, _, port = cluster.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS) as connection:
            return connection.getsockname()[0]
    except OSError as error:
        raise CorefeedError(f"nothing answers there ({error.strerror or error})") from None


def _kill_descendants() -> None:
    if "ray" in sys.modules:
        import psutil  # Ray brings its own

        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()


if __name__ == "__main__":
    _keep(Plan(**json.loads(sys.argv[1])))
