"""Hundreds of local feeds replay Reuters, 5% of them misbehaving, with scheduled reclusters and SQL clients."""

import argparse
import random
import sys
import tempfile
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from html import escape

from tests.feed_site import Site, answer, bomb, document, drip, item, redirect, rss
from tests.live_service import LiveService, eventually
from tests.soak.reuters import ARCHIVE, conclude, miscounted, percentile, stories

FEEDS_PER_SITE = 10
LISTED = 50
# These never give an article.
BROKEN = [
    drip,
    answer(200, bomb(64), Content_Encoding="gzip"),
    answer(500),
    answer(429, Retry_After="120"),
    redirect("/0"),
    document("<!doctype html><html><body>We use cookies.</body></html>"),
]
# These give all of theirs.
ODD = ["one guid", "no guid", "new guid and tracking on every poll", "future dates"]


class Feed:
    def __init__(self, site, path, habit):
        self.site, self.path, self.habit, self.stories = site, path, habit, deque(maxlen=LISTED)
        site[path] = lambda request: document(rss(*map(self.entry, reversed(list(self.stories)))))(request)

    def entry(self, story):
        link, guid, date = self.site.url(f"/story/{story['id']}"), story["id"], story["published"]
        if self.habit == "new guid and tracking on every poll":
            link, guid = f"{link}?utm_id={time.time()}", f"{guid}-{time.time()}"
        guid = {"one guid": "news", "no guid": None}.get(self.habit, guid)
        date = "2199-01-01T00:00:00Z" if self.habit == "future dates" else date
        return item(escape(story["title"] or ""), escape(story["text"]), link=link, guid=guid, date=date)


def look_up_events(service, seed, stop, pause, seconds):
    """Append the time of each lookup to `seconds`, by SQL and by its own route in turn."""
    chance, client, done, latest = random.Random(seed), service.client(service.token), 0, 0
    while not stop.wait(chance.uniform(0, 2 * pause)):
        if done % 20 == 0:
            latest = service.value("SELECT max(event_id) FROM events") or 0
        event_id, started = chance.randint(1, max(1, latest)), time.monotonic()
        if done % 2:
            reply = client.get(f"/api/events/{event_id}", follow_redirects=True)
        else:
            reply = client.post("/api/sql", json={"query": "FROM events WHERE event_id = ?", "params": [event_id]})
        assert reply.status_code in (200, 404), reply.text
        seconds.append(time.monotonic() - started)
        done += 1


def milliseconds(seconds, percent):
    return round(1000 * percentile(seconds, percent / 100), 1)


def open_feeds(stack, count):
    """Returns every address, and the feeds that work."""
    urls, feeds, faults = [], [], [*BROKEN, *ODD]
    for number in range(count):
        if number % FEEDS_PER_SITE == 0:
            site = stack.enter_context(Site())
            site.hits = None
        path = f"/{number % FEEDS_PER_SITE}"
        fault = faults[number // 20 % len(faults)] if number % 20 == 0 else None
        urls.append(site.url(path))
        if callable(fault):
            site[path] = fault
        else:
            feeds.append(Feed(site, path, fault))
    return urls, feeds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1800)
    parser.add_argument("--feeds", type=int, default=500)
    parser.add_argument("--rate", type=float, default=10, help="articles a second; 10 replays Reuters in 30 minutes")
    parser.add_argument("--poll-seconds", type=float, default=60)
    parser.add_argument("--recluster", default="*/5 * * * *", help="a cron expression")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--client-pause", type=float, default=0.5, help="mean seconds between a client's queries")
    parser.add_argument("--workers", type=int, default=1, help="Ray actors; 0 for none")
    parser.add_argument("--archive", default=ARCHIVE)
    args = parser.parse_args()
    sys.setswitchinterval(0.0005)  # or the clients would time their wait for the feeds' threads in this process
    settings = {
        "workers": args.workers,
        "poll_seconds": args.poll_seconds,
        "recluster_schedule": args.recluster,
        "trusted_networks": "127.0.0.1",
        "host_pause_seconds": 0.25,
    }
    with ExitStack() as stack:
        urls, feeds = open_feeds(stack, args.feeds)
        service = stack.enter_context(LiveService(stack.enter_context(tempfile.TemporaryDirectory()), **settings))
        for url in urls:
            service.http.post("/api/feeds", json={"url": url}).raise_for_status()
        threads, stop = stack.enter_context(ThreadPoolExecutor(args.clients)), threading.Event()
        stack.callback(stop.set)
        lookups = []
        clients = [
            threads.submit(look_up_events, service, n, stop, args.client_pause, lookups) for n in range(args.clients)
        ]

        source, chance, published, memory, started = stories(args.archive), random.Random(0), [], [], time.monotonic()
        while (elapsed := time.monotonic() - started) < args.seconds:
            while len(published) < elapsed * args.rate:
                feed, story = chance.choice(feeds), next(source)
                feed.stories.append(story)
                published.append(feed.site.url(f"/story/{story['id']}"))
            if elapsed >= len(memory) * args.seconds / 30:
                memory.append(service.megabytes())
                print(
                    f"{elapsed:.0f} s: {len(published)} published, {service.waiting()} waiting, {memory[-1]} MB,"
                    f" p95 of the last 1,000 lookups {milliseconds(lookups[-1000:], 95)} ms"
                )
            time.sleep(0.5)
        stop.set()
        for client in clients:
            client.result()

        ended = time.monotonic()
        polled = "SELECT count(*) FROM feeds WHERE health != 'failing' AND NOT coalesce(last_polled > ?, false)"
        for _ in range(2):  # the first poll may have begun before the last article appeared
            since = service.sql("SELECT now() AS now")[0]["now"]
            eventually(lambda since=since: not service.value(polled, since), 3600)
        eventually(lambda: not service.waiting(), 3600)
        missing, doubled = miscounted(service, published, "split_part(url, '?', 1)")
        third = max(1, len(memory) // 3)
        figures = {
            "published": len(published),
            "indexed": service.value("SELECT count(*) FROM articles"),
            "missing": missing[:10],
            "doubled": doubled[:10],
            "seconds_to_settle": round(time.monotonic() - ended),
            "feeds": service.sql("SELECT health, count(*) AS feeds FROM feeds GROUP BY ALL"),
            "reclusters": service.sql(
                "SELECT outcome, count(*) AS runs FROM runs WHERE job = 'recluster' GROUP BY ALL"
            ),
            "lookups": len(lookups),
            "lookup_ms": {f"p{p}": milliseconds(lookups, p) for p in (50, 95, 99)},
            "lookup_p95_ms_in_last_third": milliseconds(lookups[2 * len(lookups) // 3 :], 95),
            "peak_megabytes_by_third": [max(memory[n * third : (n + 1) * third]) for n in range(3)],
        }
        sound, stopped = service.run("check").returncode == 0, service.stop() == 0
        figures["file_megabytes"] = service.db.stat().st_size // 2**20
        figures["errors_logged"] = [line for line in service.log().splitlines() if " ERROR " in line][:10]
    _, middle, last = figures["peak_megabytes_by_third"]
    checks = {
        "every article once": not missing and not doubled and figures["indexed"] == len(published),
        "memory in the last third is within 15% of the middle one": last <= 1.15 * middle,
        "an event lookup takes under 100 ms at p95": figures["lookup_ms"]["p95"] < 100,
        "check passes": sound,
        "SIGTERM is clean": stopped,
        "no error is logged": not figures["errors_logged"],
    }
    conclude(figures, checks)


if __name__ == "__main__":
    main()
