"""A real `corefeed serve` process, for tests and soaks."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from indexer import Index


def command(*args):
    return [sys.executable, "-m", "jobs.cli", *map(str, args)]


def eventually(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


class LiveService:
    """Settings are keyword arguments. It runs without Ray unless `workers` says otherwise."""

    def __init__(self, folder, **settings):
        self.db, self.log_file = Path(folder) / "news.duckdb", Path(folder) / "service.log"
        settings = {"port": 0, "workers": 0, "recluster_schedule": "off", "host_pause_seconds": 0, **settings}
        self.environment = os.environ | {
            f"COREFEED_{name.upper()}": str(value) for name, value in {"db": self.db, **settings}.items()
        }
        self.start()

    def start(self):
        with self.log_file.open("a") as log:
            self.process = subprocess.Popen(
                command("serve"),
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        with self.process.stdout:
            self.printed = self.process.stdout.readline().strip()
        assert "/?token=" in self.printed, self.log()
        self.url, self.token = self.printed.split("/?token=")
        self.http = self.client(self.token)

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def sql(self, query, *params):
        answer = self.http.post("/api/sql", json={"query": query, "params": params})
        assert answer.status_code == 200, answer.text
        return answer.json()["rows"]

    def value(self, query, *params):
        return next(iter(self.sql(query, *params)[0].values()))

    def waiting(self):
        return self.http.get("/api/status").json()["inbox_waiting"]

    def index(self, articles):
        """Push, and wait until the inbox is empty."""
        answer = self.http.post("/api/articles", json=articles)
        assert answer.status_code == 202, answer.text
        eventually(lambda: not self.waiting())

    def run(self, *args):
        """Another command on the same index."""
        return subprocess.run(command(*args), env=self.environment, capture_output=True, text=True, check=False)

    def broken(self):
        """What `check` finds."""
        with Index(self.db) as index:
            return index.check()

    def family(self):
        return [psutil.Process(self.process.pid), *psutil.Process(self.process.pid).children(recursive=True)]

    def megabytes(self):
        total = 0
        for process in self.family():
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.rss)
        return total // 2**20

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.http.close()
        return self.process.wait(120)

    def log(self):
        return self.log_file.read_text()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop()


def still_running(processes):
    running = []
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.append(process)
    return running
