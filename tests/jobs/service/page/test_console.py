from playwright.sync_api import expect

from tests.feed_site import Site
from tests.live_service import eventually


def run(page, query):
    page.get_by_label("Query").fill(query)
    page.keyboard.press("Control+Enter")


def test_every_example_runs(visit):
    page = visit("/sql")
    examples = page.locator("aside ul button").all()
    assert len(examples) > 5
    for example in examples:
        with page.expect_response("**/api/sql") as answer:
            example.click()
        assert answer.value.ok, answer.value.text()
    expect(page.locator("details.view", has_text="top_events")).to_have_count(1)


def test_results_are_exact_linked_and_can_be_saved(visit):
    page = visit("/sql")
    run(page, "SELECT 9007199254740993 AS big, NULL AS nothing, 1 AS article_id, '<b>x</b>' AS text, 2 AS big")
    expect(page.locator("td")).to_have_text(["9007199254740993", "NULL", "1", "<b>x</b>", "2"])
    with page.expect_download() as saved:
        page.get_by_role("button", name="CSV").click()
    lines = saved.value.path().read_text(encoding="utf-8").splitlines()
    assert lines == ["\ufeffbig,nothing,article_id,text,big", "9007199254740993,,1,<b>x</b>,2"]
    page.click("td a")
    expect(page.locator(".kicker b")).to_have_text("Article")
    page.go_back()
    expect(page.locator("td")).to_have_count(5)


def test_a_refused_query_and_a_cut_result_say_so(visit):
    page = visit("/sql")
    run(page, "SELECT byline FROM articles")
    expect(page.get_by_role("alert")).to_contain_text("byline")
    run(page, "FROM range(20000)")
    expect(page.locator("main")).to_contain_text("The first 10,000 rows")


def test_a_feed_is_added_shown_failing_and_removed(visit, service):
    page = visit("/health")
    with Site() as site:
        page.get_by_role("button", name="Add a feed").click()
        page.get_by_label("Address").fill(site.url("/gone.xml"))
        page.keyboard.press("Enter")
        eventually(lambda: service.sql("FROM feeds WHERE health = 'failing'"))
    expect(page.locator("main")).to_contain_text("1 feed is failing")
    expect(page.get_by_role("region", name="Feeds")).to_contain_text("404")
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.locator("main")).to_contain_text("No feeds yet")
