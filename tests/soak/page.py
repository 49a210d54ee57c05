"""Times each view of the page in Chromium, from the change of address until it is painted.

    make soak-page ARGS=big.duckdb

soak-analysis builds a large index.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.jobs.service.page.chromium import DESKTOP, addresses_of_views, launched, show
from tests.live_service import LiveService

ROUNDS = 3


def milliseconds_to_show(page, address):
    show(page, "/nowhere")
    started = time.perf_counter()
    show(page, address)
    page.evaluate("new Promise(requestAnimationFrame)")
    return 1000 * (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path)
    db = parser.parse_args().db.resolve(strict=True)
    with tempfile.TemporaryDirectory() as folder, LiveService(folder, db=db) as service, launched() as browser:
        print(f"{service.value('SELECT count(*) FROM mentions'):,} mentions; median of {ROUNDS}")
        page = browser.new_page(**DESKTOP)
        page.set_default_timeout(120_000)
        page.goto(service.printed)
        for address in addresses_of_views(service):
            median = statistics.median(milliseconds_to_show(page, address) for _ in range(ROUNDS))
            print(f"{median:7.0f} ms  {address}", *page.get_by_role("alert").all_inner_texts(), flush=True)


if __name__ == "__main__":
    main()
