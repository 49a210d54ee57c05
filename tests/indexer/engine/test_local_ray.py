"""The private Ray as a user meets it: from outside, in a process of its own."""

import ipaddress
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from indexer import Index
from tests.conftest import SAMPLE

COREFEED = Path(sys.executable).with_name("corefeed")
EVENTS = "SELECT mention_id, article_id, start_char, event_id FROM mentions ORDER BY 1"
LINKS = "FROM links ORDER BY ALL"
# Ray starts on a thread that then ends, as in the service. The second article must find it still there.
PROGRAM = """
import sys, threading
from indexer import Index
index = Index("news.duckdb", workers=1)
first = threading.Thread(target=index.add, args=[{"title": "Storm closes the port of Arden"}])
first.start(); first.join()
print(index.add({"title": "Mayor resigns after audit"}).added, flush=True)
sys.stdin.read()
"""


@pytest.fixture
def home(sample_db, tmp_path):
    """An empty home folder, and one for Ray that is short enough for its sockets."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "corefeed"
    (tmp_path / "home").mkdir()
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("RAY_", "ORT_", "XDG_"))}
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        yield kept | {"HOME": str(tmp_path / "home"), "RAY_TMPDIR": short, "COREFEED_CACHE": str(cache)}


def started_with(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("RAY_TMPDIR") == home["RAY_TMPDIR"]:
                found.append(process)
    return found


def assert_nothing_is_left(home, processes=()):
    def left():
        running = started_with(home)
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                running += [process] if process.status() != psutil.STATUS_ZOMBIE else []
        return running + [*Path(home["RAY_TMPDIR"]).iterdir(), *Path(home["HOME"]).iterdir()]

    # Well short of the minute after which Ray's agents would give up by themselves.
    deadline = time.monotonic() + 20
    while left() and time.monotonic() < deadline:
        time.sleep(0.2)
    assert left() == []


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@contextmanager
def running(command, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_actors_give_the_same_events_quietly_from_a_folder_with_our_modules_names(home, sample_index, tmp_path):
    for name in ("storage", "jobs", "indexer"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the user\\'s own module was imported')")
    trace = tmp_path / "trace.txt"
    tracer = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,bind", "-o", trace] * bool(shutil.which("strace"))
    command = [*tracer, COREFEED, "ingest", SAMPLE, "--workers", "2"]
    result = subprocess.run(command, cwd=tmp_path, env=home, capture_output=True, text=True, timeout=600)

    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert [line.split()[0] for line in result.stderr.splitlines() if not line.startswith("Indexing:")] == ["Added"]
    with Index(tmp_path / "corefeed.duckdb") as index:
        assert index.sql(EVENTS) == sample_index.sql(EVENTS)
        assert index.sql(LINKS) == sample_index.sql(LINKS)
    assert_nothing_is_left(home)
    if tracer:
        hosts = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace.read_text())
        assert hosts
        assert [host for host in hosts if not is_loopback(host)] == []


@pytest.mark.parametrize("ending", [signal.SIGKILL, None], ids=["killed", "never closed"])
def test_ray_stays_on_loopback_and_ends_with_its_program(home, tmp_path, ending):
    with running([sys.executable, "-c", PROGRAM], cwd=tmp_path, env=home) as program:
        assert program.stdout.readline() == "1\n"
        processes = [psutil.Process(program.pid), *psutil.Process(program.pid).children(recursive=True)]
        assert {"raylet", "gcs_server"} <= {process.name() for process in processes}
        sockets = [found for process in processes for found in process.net_connections("inet")]
        assert any(found.status == psutil.CONN_LISTEN for found in sockets)
        assert [end for found in sockets for end in (found.laddr, found.raddr) if end and not is_loopback(end.ip)] == []

        if ending:
            program.send_signal(ending)
        assert program.communicate(timeout=120) == ("", "")
        assert program.returncode == -(ending or 0)
    assert_nothing_is_left(home, processes)


@pytest.mark.parametrize("address", ["head", "ray://127.0.0.1:10001", "127.0.0.1:99999", "127.0.0.1:"])
def test_an_address_of_the_wrong_form_is_a_usage_error(index, address):
    from indexer.errors import UsageError

    with Index(index.path.with_name("other.duckdb"), ray_address=address) as other, pytest.raises(UsageError) as raised:
        other.add({"title": "Storm closes the port"})
    assert "HOST:PORT" in str(raised.value)


@pytest.mark.parametrize(("listening", "cause"), [(False, "nothing answers"), (True, "not a Ray head node")])
def test_a_wrong_address_gets_one_line(corefeed, home, listening, cause):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listening:
            ours.listen()
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        result = corefeed("ingest", SAMPLE, "--ray", address, env=home)
    assert result.returncode == 1
    assert re.fullmatch(rf"corefeed: Cannot attach to Ray at {address}: .*{cause}.*\n", result.stderr)
    assert_nothing_is_left(home)


def test_a_node_serves_those_who_know_its_token(corefeed, home, sample_index, tmp_path):
    assert corefeed("node", "--port", "0", env=home).returncode == 2
    token = home | {"RAY_AUTH_TOKEN": secrets.token_hex(32)}
    with running([COREFEED, "node", "--port", "0", "--cpus", "1"], env=token) as node:
        address = node.stdout.readline().strip()
        refused = corefeed("ingest", SAMPLE, "--ray", address, env=home | {"RAY_AUTH_TOKEN": "another"})
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
        assert "RAY_AUTH_TOKEN" in refused.stderr
        assert corefeed("ingest", SAMPLE, "--ray", address, env=token).returncode == 0
        assert node.poll() is None
    with Index(tmp_path / "corefeed.duckdb") as index:
        assert index.sql(EVENTS) == sample_index.sql(EVENTS)
    assert_nothing_is_left(home)
