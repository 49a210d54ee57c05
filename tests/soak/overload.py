"""Measure what the service can index, push twice that, and see it catch up."""

import argparse
import tempfile
import time
from itertools import islice

from tests.live_service import LiveService, eventually
from tests.soak.reuters import ARCHIVE, conclude, miscounted, percentile, stories

PAGE = 100


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--sample", type=int, default=1500, help="articles with which to measure the capacity")
    parser.add_argument("--workers", type=int, default=2, help="Ray actors; 0 for none")
    parser.add_argument("--archive", default=ARCHIVE)
    args = parser.parse_args()
    source, acknowledged = stories(args.archive), []
    with tempfile.TemporaryDirectory() as folder, LiveService(folder, workers=args.workers) as service:

        def push(count):
            page = list(islice(source, count))
            while (reply := service.http.post("/api/articles", json=page)).status_code == 429:
                time.sleep(int(reply.headers["Retry-After"]))
            reply.raise_for_status()
            acknowledged.extend(story["id"] for story in page)

        for count in (args.sample // 3, args.sample):  # the first round starts the workers
            started = time.monotonic()
            push(count)
            eventually(lambda: not service.waiting(), 3600)
        capacity = args.sample / (time.monotonic() - started)

        before, queries, memory, backlog, started = len(acknowledged), [], [], [], time.monotonic()
        while (elapsed := time.monotonic() - started) < args.seconds:
            if len(acknowledged) - before <= 2 * capacity * elapsed:
                push(PAGE)
            if elapsed >= len(queries) / 2:
                asked = time.monotonic()
                service.sql("FROM top_events ORDER BY articles DESC LIMIT 10")
                queries.append(time.monotonic() - asked)
            if elapsed >= len(memory) * args.seconds / 30:
                memory.append(service.megabytes())
                backlog.append(service.waiting())
                print(f"{elapsed:.0f} s: {backlog[-1]} waiting, {memory[-1]} MB")
            time.sleep(0.05)

        ended = time.monotonic()
        service.http.post("/api/articles", json={"id": "live", "title": "Quake hits Chile"}).raise_for_status()
        eventually(lambda: service.value("SELECT count(*) FROM articles WHERE external_id = 'live'"), 3600)
        live_seconds, still_waiting = time.monotonic() - ended, service.waiting()
        while service.waiting():
            memory.append(service.megabytes())
            time.sleep(2)
        missing, doubled = miscounted(service, acknowledged)
        figures = {
            "capacity_per_second": round(capacity, 1),
            "pushed_per_second": round((len(acknowledged) - before) / args.seconds, 1),
            "most_waiting": max(backlog),
            "seconds_to_catch_up": round(time.monotonic() - ended),
            "seconds_for_a_live_article_meanwhile": round(live_seconds, 1),
            "query_ms": {f"p{p}": round(1000 * percentile(queries, p / 100), 1) for p in (50, 95, 100)},
            "megabytes": {"first": memory[0], "peak": max(memory), "last": memory[-1]},
            "missing": missing[:10],
            "doubled": doubled[:10],
        }
        sound = service.run("check").returncode == 0
    checks = {
        "it was overloaded, and a live article went first": still_waiting > 0,
        "nothing lost or doubled, and check passes": not missing and not doubled and sound,
        "memory grows by less than DuckDB's limit of 1,200 MB": max(memory) - memory[0] < 1200,
        "every query is answered within 5 s": max(queries) < 5,
    }
    conclude(figures, checks)


if __name__ == "__main__":
    main()
