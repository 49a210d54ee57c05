import pytest
from playwright.sync_api import Error, expect

from jobs.service.tokens import Scope, Tokens
from tests.feed_site import Site
from tests.jobs.service.page.chromium import addresses_of_views, show

MARKUP = "<img src=x onerror=window.hit=1><script>window.hit=1</script>"


def test_markup_and_script_links_stay_text(visit, add_reports):
    text = f"Gales {MARKUP} toppled a crane in Vestmar, <a href='javascript:window.hit=1'>police</a> said."
    [mention] = add_reports("toppled", [text], source=MARKUP, url="javascript:window.hit=1")
    one = mention["mention_id"]
    page = visit()
    for address in (
        f"/article/{mention['article_id']}",
        f"/event/{mention['event_id']}",
        f"/story/{mention['story_id']}",
        f"/why?a={one}&b=1",
        "/search?q=Vestmar",
        f"/search?participant={MARKUP}",
    ):
        show(page, address)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main :is(img, script, a:not([href^='#/'], [href^='https://']))").count() == 0, address
    show(page, "/sql")
    page.get_by_label("Query").fill(f"SELECT url, title FROM articles WHERE article_id = {mention['article_id']}")
    page.keyboard.press("Control+Enter")
    expect(page.locator("td").last).to_contain_text(MARKUP)
    assert page.locator("td :is(a, img)").count() == 0
    assert page.evaluate("window.hit") is None


def test_the_browser_itself_refuses_strings_as_markup(browser, service):
    with browser.new_page() as page:
        page.goto(service.url)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>bold</b>'")


def test_the_token_leaves_the_address_and_a_shared_link_asks_for_one(visit, service):
    page = visit("/article/1")
    assert page.url == f"{service.url}/#/article/1"
    assert page.context.cookies() == []
    title = page.inner_text("h1")

    colleague = visit("/article/1", token=None)
    colleague.get_by_label("Token").fill("not-the-right-token")
    colleague.keyboard.press("Enter")
    expect(colleague.get_by_role("alert")).to_contain_text("not valid")
    colleague.get_by_label("Token").fill(service.token)
    colleague.keyboard.press("Enter")
    expect(colleague.locator("h1")).to_have_text(title)
    colleague.get_by_role("button", name="Sign out").click()
    expect(colleague.locator("h1")).to_have_text("Sign in")
    assert colleague.evaluate("localStorage.length") == 0


def test_a_reader_is_offered_no_changes_and_is_signed_out_when_revoked(visit, service):
    tokens = Tokens(service.db)
    page = visit(token=tokens.add("reader", Scope.READ))
    for address in addresses_of_views(service):
        show(page, address)
        offered = " ".join(page.locator("main button").all_inner_texts())
        assert not any(word in offered for word in ("Merge", "Split", "Undo", "Watch", "Recluster", "Add", "Move")), (
            address
        )
    expect(page.locator("footer")).to_contain_text("Signed in as reader")
    tokens.revoke("reader")  # while Health is shown, which asks again by itself
    expect(page.locator("h1")).to_have_text("Sign in")


def test_whoever_signs_in_after_a_revoked_token_sees_nothing_that_it_saw(visit, service):
    tokens = Tokens(service.db)
    page = visit("/sql", token=tokens.add("leaver", Scope.READ))
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("td").first).to_be_visible()
    address = page.url.partition("#")[2]
    tokens.revoke("leaver")
    page.evaluate("location.hash = '#/'")
    page.get_by_label("Token").fill(service.token)
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    page.keyboard.press("Enter")
    page.wait_for_selector(".live")
    show(page, address)
    page.wait_for_selector("details.view")
    assert page.locator("td").count() == 0


def test_another_site_cannot_make_the_browser_act(browser, service):
    runs = service.value("SELECT count(*) FROM runs")
    with browser.new_context() as context, Site() as site:
        page = context.new_page()
        page.goto(service.printed)
        page.wait_for_selector(".live")
        site["/"] = (
            f"<!doctype html><iframe src='{service.url}/'></iframe>"
            f"<form method=post action='{service.url}/api/recluster'><button>Send</button></form>"
        )
        page.goto(site.url("/"))
        assert page.frames[1].locator(".masthead").count() == 0
        read = "url => fetch(url, {credentials: 'include'}).then(() => 'read', () => 'refused')"
        assert page.evaluate(read, f"{service.url}/api/events") == "refused"
        with page.expect_response("**/api/recluster") as answer:
            page.click("button")
        assert answer.value.status == 401

        # A link neither signs the reader out nor runs its query.
        queries = []
        page.on("request", lambda request: queries.append(request.post_data or ""))
        page.goto(f"{service.url}/?token=not-the-right-token#/sql?q=SELECT+4242")
        expect(page.get_by_label("Query")).to_have_value("SELECT 4242")
        page.wait_for_selector("details.view")
        assert not any("4242" in query for query in queries)
    assert service.value("SELECT count(*) FROM runs") == runs


def test_only_the_pages_own_files_are_served_and_they_are_revalidated(service):
    with service.client() as stranger:
        script = stranger.get("/static/main.js")
        assert script.headers["Content-Type"].startswith("text/javascript")
        assert stranger.get("/static/main.js", headers={"If-None-Match": script.headers["ETag"]}).status_code == 304
        assert stranger.get("/static/%2e%2e/tokens.py").status_code == 404
        assert stranger.get("/api/token").status_code == 401
