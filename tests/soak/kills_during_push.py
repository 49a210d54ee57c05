"""SIGKILL the service at random moments while it takes pushes, indexes and reclusters."""

import argparse
import random
import signal
import tempfile
import threading
import time

import httpx
import psutil

from tests.live_service import LiveService, eventually, still_running
from tests.soak.reuters import ARCHIVE, conclude, miscounted, stories


def kill_rounds(service, articles, rounds, seed, longest_seconds, until=float("inf")):
    chance, acknowledged, page, processes, kills = random.Random(seed), [], [], [], 0
    while kills < rounds and time.monotonic() < until:
        family, killer = [], None
        try:
            while True:
                # As a real client would, it sends again what got no answer.
                page = page or [next(articles) for _ in range(chance.randint(1, 8))]
                service.http.post("/api/articles", json=page).raise_for_status()
                acknowledged += [article["id"] for article in page]
                page, family = [], service.family()
                if killer is None:
                    killer = threading.Timer(chance.uniform(0, longest_seconds), service.process.kill)
                    killer.start()
                time.sleep(0.05)
        except (httpx.TransportError, psutil.NoSuchProcess):
            assert service.process.wait() == -signal.SIGKILL, service.log()
        processes += family
        kills += 1
        service.http.close()
        service.start()
    eventually(lambda: not service.waiting(), 3600)
    assert miscounted(service, acknowledged) == ([], [])
    assert service.broken() == []
    eventually(lambda: not still_running(processes), 30)
    interrupted = service.value("SELECT count(*) FROM runs WHERE outcome = 'interrupted'")
    return {"kills": kills, "acknowledged": len(acknowledged), "reclusters_interrupted": interrupted}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no round after this long")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1, help="Ray actors; 0 for none")
    parser.add_argument("--archive", default=ARCHIVE)
    args = parser.parse_args()
    settings = {"workers": args.workers, "recluster_schedule": "*/3 * * * * *"}
    with tempfile.TemporaryDirectory() as folder, LiveService(folder, **settings) as service:
        figures = kill_rounds(service, stories(args.archive), args.kills, args.seed, 6, time.monotonic() + args.seconds)
    conclude(figures, {"nothing lost or doubled, check passes, no process left": figures["acknowledged"] > 0})


if __name__ == "__main__":
    main()
