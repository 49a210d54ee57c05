"""Kills ingest and recluster with SIGKILL at seeded moments, and checks the index after each.

make soak-kills ARGS="--kills 50"
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from indexer import Index
from tests.conftest import SAMPLE

# Reports each acknowledged batch, and each transaction before its commit so that kills can land inside one.
VICTIM = """
import sys
from indexer import Index
from indexer.ingest import admission
from storage.session import Transaction

admission.BATCH_ARTICLES = 6
commit = Transaction.commit
Transaction.commit = lambda self: (print("committing", flush=True), commit(self))
with Index(sys.argv[1], workers=0) as index:
    if sys.argv[2] == "ingest":
        index.ingest(sys.argv[3], progress=lambda so_far: print(so_far.records, flush=True))
    else:
        index.recluster(full=True, graph=sys.argv[2] == "graph")
    sys.stdin.read()
"""


def write_articles(path, count):
    sample = [json.loads(line) for line in SAMPLE.read_text(encoding="utf-8").splitlines()]
    articles = (sample[number % len(sample)] | {"id": str(number), "url": None} for number in range(count))
    path.write_text("".join(json.dumps(article) + "\n" for article in articles))


def kill_one(db, job, source, commits, delay):
    """Returns how many records the job had acknowledged."""
    command = [sys.executable, "-c", VICTIM, db, job, source]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as victim:
        lines = []
        while lines.count("committing\n") < commits:
            lines.append(victim.stdout.readline())
            assert lines[-1], f"{job} ended by itself"
        time.sleep(delay)
        victim.kill()
        lines += victim.stdout.readlines()
    return max((int(line) for line in lines if line.strip().isdigit()), default=0)


def survive_kills(folder, kills, seed, graph=False):
    chance = random.Random(seed)
    db, source, stored = folder / "news.duckdb", folder / "articles.jsonl", 0
    Index(db).close()
    for number in range(kills):
        job = "ingest" if number % 3 < 2 else "graph" if graph and number % 2 else "plain"
        write_articles(source, stored + 60)
        commits = chance.randint(3, 6) if job == "ingest" else chance.randint(1, 2)
        acknowledged = kill_one(db, job, source, commits, chance.choice([0, 0.002, 0.01, 0.05]) * chance.random())
        with Index(db) as index:
            assert index.check() == []
            ids = index.sql("SELECT external_id::INT FROM articles ORDER BY 1").column(0).to_pylist()
            assert ids == list(range(len(ids))) and len(ids) >= max(acknowledged, stored)
            assert index.status()["running"] == []
            stored = len(ids)
    write_articles(source, stored + 10)
    with Index(db, workers=0) as index:
        summary = index.ingest(source)
        assert (summary.added, summary.updated, summary.unchanged) == (10, 0, stored) and index.check() == []
    return kills


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(f"Survived {survive_kills(Path(scratch), options.kills, options.seed, graph=True)} kills.")
