"""One service on the bundled sample, and one browser, serve all the page's tests."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.conftest import missing
from tests.jobs.service.page.chromium import DESKTOP, EXECUTABLE, launched
from tests.live_service import LiveService

PATIENCE_MILLISECONDS = 90_000


# Playwright keeps an event loop running until it stops, which would break later tests that start their own.
@pytest.fixture(scope="package")
def browser():
    if not EXECUTABLE:
        missing("there is no chromium on PATH")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with launched() as browser:
        yield browser


@pytest.fixture(scope="package")
def service(browser, _sample_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    shutil.copy(_sample_file, folder / "news.duckdb")
    with LiveService(folder) as service:
        yield service


@pytest.fixture
def visit(browser, service):
    """Opens an address in a fresh profile. A script's error, or a request to anywhere else, fails the test."""
    contexts, faults = [], []

    def watch(page):
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda request: "//127.0.0.1:" not in request.url and faults.append(request.url))

    def visit(address="/", token=service.token, device=DESKTOP):
        contexts.append(context := browser.new_context(**device))
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        context.on("page", watch)
        page = context.new_page()
        page.goto(f"{service.url}/{f'?token={token}' if token else ''}#{address}")
        page.wait_for_selector("main h1")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture(scope="package")
def add_reports(service):
    """Indexes reports of one happening, in each of which `phrase` is the only mention. Gives the mentions in order."""

    def add(phrase, texts, **fields):
        reports = [
            {
                "id": f"{phrase}-{number}",
                "source": f"Outlet {number}",
                "lang": "en",
                "published": f"2026-03-03T2{number}:15:00Z",
                "title": text.partition(",")[0],
                "text": text,
                "mentions": [{"start": text.index(phrase), "end": text.index(phrase) + len(phrase)}],
                **fields,
            }
            for number, text in enumerate(texts)
        ]
        service.index(reports)
        query = "FROM mentions JOIN articles USING (article_id) WHERE starts_with(external_id, ?) ORDER BY external_id"
        return service.sql(query, f"{phrase}-")

    return add
