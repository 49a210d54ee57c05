"""Retakes the README's picture from the bundled sample: `python -m tests.jobs.service.page.screenshot`."""

import tempfile
from pathlib import Path

from indexer import Index
from tests.jobs.service.page.chromium import DESKTOP, launched, show
from tests.live_service import LiveService

ROOT = Path(__file__).parents[4]
PICTURE = ROOT / "docs/images/page.png"


def main():
    with tempfile.TemporaryDirectory() as folder:
        with Index(Path(folder) / "news.duckdb", workers=0) as index:
            index.ingest(ROOT / "jobs/sample/articles.jsonl")
            index.recluster()
        with LiveService(folder) as service, launched() as browser:
            [most_reported] = service.http.get("/api/events", params={"limit": 1}).json()
            page = browser.new_page(**DESKTOP | {"viewport": {"width": 1280, "height": 860}}, device_scale_factor=1.5)
            page.goto(service.printed)
            show(page, f"/event/{most_reported['event_id']}")
            page.screenshot(path=PICTURE)
    print(PICTURE)


if __name__ == "__main__":
    main()
