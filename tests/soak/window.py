"""A service takes Reuters through several turns of a rolling window, while it is read and reclustered."""

import argparse
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice

from indexer import Index
from tests.live_service import LiveService
from tests.soak.many_feeds import look_up_events
from tests.soak.reuters import ARCHIVE, conclude, stories

KEEP_DAYS = 10
PARTS_OF_A_TURN = 4
COUNTED = ("articles", "mentions", "events", "changes", "memberships", "event_aliases")


def dated(archive, window):
    """So that a window holds this many, whatever gaps the archive has."""
    for number, story in enumerate(stories(archive)):
        published = datetime(1987, 1, 1, tzinfo=UTC) + number * timedelta(days=KEEP_DAYS) / window
        yield story | {"published": published}


def one_turn(service, index, source, window, graph):
    """The peak of each figure."""
    samples = []
    for part in range(PARTS_OF_A_TURN):
        index.add(list(islice(source, window // PARTS_OF_A_TURN)))
        if part % 2:
            index.recluster(graph=graph)
        [rows] = service.sql("SELECT " + ", ".join(f"(SELECT count(*) FROM _store.{t}) AS {t}" for t in COUNTED))
        samples.append(rows | {"file_mb": round(index.status()["bytes"] / 2**20, 1), "memory_mb": service.megabytes()})
    return {name: max(sample[name] for sample in samples) for name in samples[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--window", type=int, default=2000, help="articles")
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--no-graph", action="store_true", help="recluster without the graph step")
    parser.add_argument("--keep-all", action="store_true", help="for comparison; the checks then fail")
    parser.add_argument("--client-pause", type=float, default=0.5, help="mean seconds between lookups")
    parser.add_argument("--archive", default=ARCHIVE)
    args = parser.parse_args()
    source, turns, stop = dated(args.archive, args.window), [], threading.Event()
    with (
        tempfile.TemporaryDirectory() as folder,
        LiveService(folder, keep="all" if args.keep_all else f"{KEEP_DAYS}d") as service,
        Index(service.db) as index,
        ThreadPoolExecutor(1) as thread,
    ):
        reader = thread.submit(look_up_events, service, 0, stop, args.client_pause, [])
        try:
            for _ in range(args.turns):
                turns.append(one_turn(service, index, source, args.window, not args.no_graph))
                print(f"turn {len(turns)}: {turns[-1]}", flush=True)
        finally:
            stop.set()
        reader.result()
        broken, errors = index.check(), [line for line in service.log().splitlines() if " ERROR " in line]
    # The first third fills the window, its history and the caches.
    third = len(turns) // 3
    middle, last = turns[-2 * third : -third], turns[-third:]
    growth = {name: round(max(t[name] for t in last) / max(t[name] for t in middle), 2) for name in turns[0]}
    checks = {f"{name} in the last third is within 15% of the middle one": by <= 1.15 for name, by in growth.items()}
    conclude({"growth": growth}, checks | {"check passes": not broken, "no error is logged": not errors})


if __name__ == "__main__":
    main()
