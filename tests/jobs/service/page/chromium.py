"""The Chromium on PATH, kept off the network, and ways to walk through the page."""

import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

EXECUTABLE = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
DESKTOP = {"viewport": {"width": 1280, "height": 800}, "locale": "en-GB", "timezone_id": "UTC"}
PHONE = DESKTOP | {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@contextmanager
def launched():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=EXECUTABLE, args=FLAGS) as browser:
        yield browser


def show(page, address):
    """Goes to an address of the page, such as `/event/3`, and waits until its view is drawn."""
    page.evaluate(
        """address => new Promise(resolve => {
            if (location.hash === `#${address}`) return resolve();
            addEventListener("hashchange", resolve, { once: true });
            location.hash = address;
        })""",
        address,
    )
    page.wait_for_selector("main:not([aria-busy]) h1")


def addresses_of_views(service):
    """The address of every view, with something in it."""
    first, second = (
        service.http.get(f"/api/events/{event['event_id']}").json()
        for event in service.http.get("/api/events", params={"limit": 2}).json()
    )
    a, *_, b = first["mention_list"]
    word = max(re.findall(r"\w+", first["title"]), key=len).lower()
    return [
        "/",
        "/?period=all",
        "/?period=week",
        "/search",
        f"/search?q={word}",
        f"/search?q={word}&meaning=true",
        f"/story/{first['story_id']}",
        f"/event/{first['event_id']}",
        f"/article/{a['article_id']}",
        f"/why?a={a['mention_id']}&b={b['mention_id']}",
        f"/why?a={a['mention_id']}&b={second['mention_list'][0]['mention_id']}",
        "/match",
        "/alerts",
        "/corrections",
        "/sql",
        "/health",
    ]
