import re

import pytest
from playwright.sync_api import expect

from tests.jobs.service.page.chromium import DESKTOP, PHONE, addresses_of_views, show
from tests.rows import marked

UNNAMED_CONTROLS = """() => [...document.querySelectorAll("a, button, input, select, textarea")]
    .filter(control => !(control.textContent.trim() || control.ariaLabel || control.labels?.length))
    .map(control => control.outerHTML)"""


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_every_view_draws_within_the_screen(visit, service, device):
    page = visit(device=device)
    for address in addresses_of_views(service):
        show(page, address)
        assert page.get_by_role("alert").all_inner_texts() == [], address
        assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"], address
        assert page.evaluate(UNNAMED_CONTROLS) == [], address
        assert not {"undefined", "null", "NaN", "false", "[object"} & set(page.inner_text("main").split()), address


def test_the_keyboard_leads_from_the_news_to_an_article(visit, service):
    second = service.http.get("/api/stories").json()[1]
    page = visit()
    for key in ("j", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text(second["title"])
    for kind in ("Event", "Article"):
        page.keyboard.press("j")
        page.keyboard.press("Enter")
        expect(page.locator(".kicker b")).to_have_text(kind)
    page.keyboard.press("/")
    page.keyboard.type("junk")
    expect(page.get_by_label("Search the news")).to_have_value("junk")


def test_an_article_links_each_mention_to_its_event(visit, service):
    mentions = service.sql("FROM mentions WHERE article_id = 1 ORDER BY field DESC, start_char")
    page = visit("/article/1")
    spans = page.locator("a.span").evaluate_all("spans => spans.map(span => [span.textContent, span.hash])")
    assert spans == [[m["phrase"], f"#/event/{m['event_id']}?mention={m['mention_id']}"] for m in mentions] != []
    assert page.text_content(".prose") == service.value("SELECT text FROM articles WHERE article_id = 1")


def test_an_article_with_many_mentions_of_an_event_shows_the_rest_on_request(visit, service):
    text = "Hail pelted Orsk. It pelted the roofs. It pelted the fields. It pelted the cars."
    service.index([marked(text.replace("pelted", "[pelted]"), id="hail", published="2026-03-03")])
    query = "SELECT mention_id, event_id FROM mentions WHERE phrase = 'pelted' ORDER BY 1"
    first, *others = service.sql(query)
    for other in others:
        service.http.post("/api/merge", json={"events": [first["event_id"], other["event_id"]]})
    page = visit(f"/event/{first['event_id']}")
    expect(page.locator(".mention:visible")).to_have_count(2)
    page.get_by_text("2 more in this article").click()
    expect(page.locator(".mention:visible")).to_have_count(4)
    page.locator("a.context").last.click()
    expect(page.locator(".kicker b")).to_have_text("Article")
    page.go_back()
    expect(page.locator(".mention:visible")).to_have_count(4)
    show(page, f"/event/{first['event_id']}?mention={others[-1]['mention_id']}")
    expect(page.locator("[data-reveal]")).to_be_visible()


def test_a_link_that_the_graph_filled_in_is_dashed(visit, service):
    event_id = service.http.get("/api/events").json()[0]["event_id"]
    graph = service.http.get(f"/api/events/{event_id}/graph").json()
    graph["edges"] = [edge | {"origin": "pair" if place else "graph"} for place, edge in enumerate(graph["edges"])]
    page = visit("/corrections")
    page.route("**/graph*", lambda route: route.fulfill(json=graph))
    show(page, f"/event/{event_id}")
    expect(page.locator(".chart path.graph")).not_to_have_css("stroke-dasharray", "none")
    expect(page.locator(".chart path.pair").first).to_have_css("stroke-dasharray", "none")


def test_marks_keep_their_place_after_characters_outside_the_basic_plane(visit, add_reports):
    [mention] = add_reports("erupted", ["🌋🌋 The volcano 𝐊ōra erupted overnight, and 🌫 ash fell."])
    page = visit(f"/article/{mention['article_id']}")
    expect(page.locator(".prose a")).to_have_text("erupted")
    page.click(".prose a")
    expect(page.locator("[data-reveal] mark")).to_have_text("erupted")


def test_a_bare_date_is_the_same_day_in_every_zone(visit, add_reports):
    [dated] = add_reports("hatched", ["A condor chick hatched at the zoo."], published="2026-03-03")
    page = visit(f"/article/{dated['article_id']}", device=DESKTOP | {"timezone_id": "America/Los_Angeles"})
    expect(page.locator(".heading time")).to_have_text("3 Mar 2026")
    show(page, "/article/1")
    expect(page.locator(".heading time")).to_have_text("1 Mar 2026, 22:00")


def test_the_news_steps_through_the_days_of_the_readers_zone(visit, add_reports):
    add_reports("docked", ["A clipper docked at Wexmouth."], published="2026-02-10T03:00Z")
    page = visit("/?period=day&date=2026-02-10", device=DESKTOP | {"timezone_id": "America/Los_Angeles"})
    expect(page.locator("main")).to_contain_text("Nothing was reported that day")
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator(".stories .headline")).to_have_text(["A clipper docked at Wexmouth."])
    page.get_by_role("link", name="Week", exact=True).click()
    expect(page.locator(".steps")).to_contain_text(re.compile(r"9\W+15 Feb 2026"))
    show(page, "/search?q=clipper&until=2026-02-09")
    expect(page.locator(".matches").first).to_contain_text("9 Feb 2026, 19:00")


def test_outlets_are_suggested_while_typing(visit):
    page = visit("/search?lang=nl")
    page.get_by_label("Outlet").fill("harb")
    expect(page.locator("datalist option")).to_have_count(1)
    expect(page.locator("datalist option")).to_have_attribute("value", "Harbour Herald")


def test_back_keeps_an_expanded_list(visit, service):
    story = service.http.get("/api/stories/1").json()
    story["article_list"] = story["article_list"][:1] * 30
    page = visit("/corrections")
    page.route("**/api/stories/1", lambda route: route.fulfill(json=story))
    show(page, "/story/1")
    page.get_by_role("button", name="Show more (18 left)").click()
    page.locator(".tickable a").last.click()
    expect(page.locator(".kicker b")).to_have_text("Article")
    page.go_back()
    expect(page.locator(".tickable")).to_have_count(24)


def test_the_news_updates_by_itself(visit, service, sample_articles):
    page = visit()
    expect(page.locator(".live")).to_have_text("Live")
    before = page.inner_text(".stories")
    for number, article in enumerate(sample_articles[:2]):
        rewritten = article["text"][: len(article["text"]) // 2] + " Residents said they heard a loud bang."
        service.index([article | {"id": None, "url": None, "source": f"Late Edition {number}", "text": rewritten}])
    expect(page.locator(".stories")).not_to_have_text(before, use_inner_text=True)


def test_a_pasted_text_shows_its_known_events_and_is_not_stored(visit, service, sample_articles):
    articles = service.value("SELECT count(*) FROM articles")
    page = visit("/match")
    page.get_by_label("Text", exact=True).fill(sample_articles[0]["text"])
    page.keyboard.press("Control+Enter")
    page.locator(".prose a").first.click()
    expect(page.locator(".kicker b")).to_have_text("Event")
    page.go_back()
    expect(page.locator(".prose")).to_have_text(sample_articles[0]["text"])
    assert service.value("SELECT count(*) FROM articles") == articles


def test_dead_ends_say_what_is_wrong(visit):
    page = visit("/search?q=zzyzx")
    expect(page.get_by_role("link", name="Search by meaning")).to_be_visible()
    for address, told in [
        ("/event/987654321", "987654321"),
        ("/story/latest", "Nothing lives at this address"),
        ("/why?a=1", "two mentions"),
        ("/search?q=fire&since=someday", "someday"),
        ("/search?source=Harbor", "did you mean Harbour Herald"),
        ("/search?since=2026-03-05&until=2026-03-01", "ends before it begins"),
    ]:
        show(page, address)
        expect(page.get_by_role("alert")).to_contain_text(told)


def test_a_view_can_be_tried_again_after_a_lost_connection(visit):
    page = visit("/corrections")
    page.context.set_offline(True)
    show(page, "/health")
    expect(page.locator("h1")).to_have_text("No connection")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("h1")).to_have_text("Health")
