"""The time from one push on an idle service until the article's events are in SQL."""

import argparse
import tempfile
import time
from itertools import islice

from tests.live_service import LiveService
from tests.soak.reuters import ARCHIVE, conclude, percentile, stories

INDEXED = "SELECT count(*) FROM articles WHERE external_id = ?"  # it commits together with its events


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=30)
    parser.add_argument("--workers", type=int, default=2, help="Ray actors; 0 for none")
    parser.add_argument("--archive", default=ARCHIVE)
    args = parser.parse_args()
    seconds = []
    with tempfile.TemporaryDirectory() as folder, LiveService(folder, workers=args.workers) as service:
        for story in islice(stories(args.archive), args.articles):
            time.sleep(0.5)
            started = time.monotonic()
            service.http.post("/api/articles", json=story).raise_for_status()
            while not service.value(INDEXED, story["id"]):
                time.sleep(0.02)
            seconds.append(time.monotonic() - started)
    figures = {"first": seconds[0], "median": percentile(seconds, 0.5), "slowest": max(seconds)}
    conclude({name: round(value, 3) for name, value in figures.items()}, {"each within 1 s": max(seconds) < 1})


if __name__ == "__main__":
    main()
