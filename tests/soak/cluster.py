"""Runs a three-node Ray cluster on this machine, and loses a node in the middle of an ingest.

    make soak-cluster ARGS="articles.jsonl --articles 1500"

Needs root on Linux. Every machine is a set of namespaces with its own network, processes, /tmp and /dev/shm, on a
bridge that has no route out. The commands run on a fourth. The model must have been prepared by an earlier run.
"""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from indexer import Index
from jobs.benchmark.sample import Sample
from jobs.benchmark.timing import COREFEED, run_command
from jobs.evaluation.metrics import score_labels

HEAD = "10.77.0.1"
ADDRESS = f"{HEAD}:6379"
MENTIONS = "SELECT article_id, field, start_char, event_id FROM mentions ORDER BY ALL"
CAUGHT = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


def wait_for(condition, what, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)
    return result


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Machine:
    def __init__(self, stack, number, *node_options):
        self.cable = f"cable{number}"
        boot = (
            "mount -t tmpfs none /tmp && mount -t tmpfs none /dev/shm && echo && read cabled"
            f" && ip link set lo up && ip address add 10.77.0.{number}/24 dev eth0 && ip link set eth0 up"
            ' && { "$@" & wait; }'
        )
        isolated = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child", "sh", "-c", boot, "sh"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = stack.enter_context(started([*isolated, *COREFEED, "node", *node_options], cwd="/", **pipes))
        self.process.stdout.readline()
        ip(f"link add name {self.cable} master switch up type veth peer name eth0 netns {self.process.pid}")
        print(file=self.process.stdin, flush=True)
        assert self.process.stdout.readline().strip() == ADDRESS

    def works(self):
        """Whether an actor here has been given an article, which makes it load the encoder."""
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if any("onnxruntime" in region.path for region in process.memory_maps()):
                    return True
        return False

    def kill(self):
        self.process.kill()

    def cut_off(self):
        ip(f"link set {self.cable} down")


def compare(name, path, expected, seconds):
    with Index(path) as index:
        found, broken, rejects = index.sql(MENTIONS), index.check(), len(index.sql("FROM rejects"))
    assert (broken, rejects) == ([], 0)
    assert found.drop_columns("event_id") == expected.drop_columns("event_id"), "mentions were lost"
    agreement = 100 * score_labels(expected["event_id"].to_numpy(), found["event_id"].to_numpy()).b3.f1
    print(
        f"{name}: all {len(found):,} mentions, B³ F1 {agreement:.2f} against one process, {seconds:.0f} s", flush=True
    )
    assert agreement >= 99


def ingest_with(mishap, machines, articles, path):
    """Returns the seconds that the ingest took."""
    start = time.monotonic()
    with started([*COREFEED, "ingest", articles, "--db", path, "--ray", ADDRESS], **CAUGHT) as ingest:
        wait_for(lambda: ingest.poll() is not None or all(machine.works() for machine in machines), "all nodes to work")
        assert ingest.poll() is None, "the run was over before every node had work: give more articles"
        mishap()
        said = ingest.communicate(timeout=1200)[0]
    assert ingest.returncode == 0, said
    assert all(line.startswith(("Indexing", "Added")) for line in said.splitlines()), said
    return time.monotonic() - start


def soak(options, folder):
    articles = Sample.of(options.file, folder, options.articles, 0).first
    expected = []
    for command in (["ingest", articles], ["recluster"]):
        run_command(*command, "--db", folder / "alone.duckdb", "--workers", 0)
        with Index(folder / "alone.duckdb") as index:
            expected.append(index.sql(MENTIONS))

    ip("link set lo up")
    ip("link add name switch up type bridge")
    ip("address add 10.77.0.100/24 dev switch")
    os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    with ExitStack() as stack:
        machines = [Machine(stack, 1, "--host", HEAD, "--cpus", "1")]
        machines += [Machine(stack, number, "--join", ADDRESS, "--cpus", "1") for number in (2, 3)]
        path = folder / "cluster.duckdb"
        compare("three nodes", path, expected[0], ingest_with(lambda: None, machines, articles, path))
        compare("reclustered", path, expected[1], run_command("recluster", "--db", path, "--ray", ADDRESS).seconds[0])

        path = folder / "killed.duckdb"
        compare("a node killed", path, expected[0], ingest_with(machines[2].kill, machines, articles, path))
        machines[2] = Machine(stack, 4, "--join", ADDRESS, "--cpus", "1")
        path = folder / "cut-off.duckdb"
        compare("a node cut off", path, expected[0], ingest_with(machines[2].cut_off, machines, articles, path))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--articles", type=int, default=1500)
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.isolated:
        os.execvp("unshare", ["unshare", "--net", sys.executable, "-m", __spec__.name, *sys.argv[1:], "--isolated"])
    assert set(psutil.net_if_stats()) == {"lo"}, "this is not a network of its own"
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        soak(options, Path(folder))


if __name__ == "__main__":
    main()
