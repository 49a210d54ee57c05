import re
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.jobs.service.page.chromium import show


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def together(service, *mention_ids):
    query = "SELECT count(DISTINCT event_id) = 1 FROM mentions WHERE list_contains(?, mention_id)"
    return service.value(query, list(mention_ids))


def test_search_event_why_split_recluster_still_split(visit, service):
    page = visit()
    page.get_by_label("Search the news").fill("Pennywhistle")
    page.keyboard.press("Enter")
    page.locator(".results a[href^='#/event/']").first.click()
    page.get_by_role("link", name="Why?").last.click()
    expect(page.locator("h1")).to_have_text("Why these are one event")
    expect(page.locator(".evidence li").first).to_be_visible()
    expect(page.locator(".path .step").first).to_be_visible()
    why = page.url.partition("#")[2]
    mention_ids = [int(part[2:]) for part in why.partition("?")[2].split("&")]

    press(page.locator(".exhibit").last, "Split this out")
    page.get_by_label("Note").fill("Another order")
    press(page.get_by_role("dialog"), "Split")
    expect(page.locator("h1")).to_have_text("Why these are separate events")

    show(page, "/health")
    press(page, "Recluster now")
    expect(page.get_by_role("status")).to_contain_text("Reclustered")
    assert service.http.post("/api/recluster", json={"full": True}).status_code == 200
    show(page, why)
    expect(page.locator("h1")).to_have_text("Why these are separate events")
    expect(page.locator("main")).to_contain_text("Another order")
    assert not together(service, *mention_ids)

    show(page, "/corrections")
    with page.expect_download() as saved:
        press(page, "Download as training data")
    assert saved.value.path().read_text() == service.http.get("/api/corrections/export").text != ""
    press(page.locator(".row", has_text="Another order"), "Undo")
    expect(page.locator(".row", has_text="Another order")).to_contain_text("undone")
    assert together(service, *mention_ids)


def test_merge_from_an_event_then_split_in_place(visit, service, add_reports):
    [first] = add_reports("capsized", ["A trawler capsized off Ronvik, the coastguard said."])
    [second] = add_reports("elected", ["Cardinals elected a pope, the Vatican said."])
    page = visit(f"/event/{second['event_id']}")
    with page.expect_response("**/duplicates") as offered:
        press(page, "Merge with…")
    assert offered.value.ok
    page.get_by_label("Find the other event").fill(f"#{first['event_id']}")
    page.get_by_role("dialog").get_by_label("trawler").check()
    press(page.get_by_role("dialog"), "Merge")
    expect(page.locator(".mention")).to_have_count(2)
    expect(page.locator(".chart path.user")).to_have_count(1)
    assert page.url.endswith(f"#/event/{service.value('SELECT current_event(?)', second['event_id'])}")

    # The split contradicts the merge, so it is refused in the dialog and nothing changes.
    page.get_by_role("checkbox").first.check()
    press(page, "Split out")
    press(page.get_by_role("dialog"), "Split")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("orrection")
    assert together(service, first["mention_id"], second["mention_id"])
    page.keyboard.press("Escape")
    press(page.locator("main"), "Undo")
    expect(page.locator(".mention")).to_have_count(1)


def test_a_mention_is_moved_as_one_correction(visit, service, add_reports):
    [first] = add_reports("awoke", ["A volcano awoke on Tarsk, geologists said."])
    [second] = add_reports("resigned", ["The treasurer of Skelvig resigned, his club said."])
    page = visit(f"/event/{second['event_id']}")
    page.get_by_role("checkbox").first.check()
    press(page, "Move to…")
    page.get_by_label("Find the other event").fill(f"#{first['event_id']}")
    page.get_by_role("dialog").get_by_label("Tarsk").check()
    press(page.get_by_role("dialog"), "Move")
    expect(page.locator(".mention")).to_have_count(2)
    expect(page.locator("main")).to_contain_text("Moved 1 mention from")
    press(page.locator("main"), "Undo")
    expect(page.locator(".mention")).to_have_count(1)


def test_an_article_is_moved_and_stories_are_merged(visit, service, add_reports):
    [otter] = add_reports("escaped", ["An otter escaped from Brackwater zoo, keepers said."])
    [opera] = add_reports("premiered", ["An opera premiered in Tallinn, critics said."])
    [comet] = add_reports("brightened", ["A comet brightened over Chile, astronomers said."])
    page = visit(f"/story/{otter['story_id']}")
    press(page, "Merge with…")
    for typed, title in [(str(opera["story_id"]), "opera"), ("comet brightened", "comet")]:
        page.get_by_label("Find the other story").fill(typed)
        page.get_by_role("dialog").get_by_label(title).check()
    press(page.get_by_role("dialog"), "Merge")
    expect(page.locator("aside .tickable")).to_have_count(3)

    page.locator("aside").get_by_label("Select A comet brightened").check()
    press(page, "Move to…")
    page.get_by_label("A new story").check()
    press(page.get_by_role("dialog"), "Move")
    expect(page.locator("aside .tickable")).to_have_count(2)
    show(page, "/corrections")
    expect(page.locator(".row").nth(2)).to_contain_text(re.compile("Merged the story An opera.* into An otter"))
    press(page.locator(".row").first, "Undo")
    expect(page.locator(".row").first).to_contain_text("undone by owner")
    assert service.value("SELECT story_id FROM articles WHERE article_id = ?", comet["article_id"]) == otter["story_id"]


def test_a_watched_search_raises_an_alert_and_its_feed_address_holds_no_token(visit, service, add_reports):
    page = visit("/search?q=Quillhaven")
    press(page, "Watch this search")
    press(page.get_by_role("dialog"), "Watch")
    expect(page.get_by_role("status")).to_contain_text("Watching")
    page.get_by_role("navigation", name="Sections").get_by_text("Alerts").click()
    expect(page.locator("main")).to_contain_text("No alerts yet")
    add_reports("flooded", ["The river flooded Quillhaven, and hundreds fled."])
    expect(page.locator("main .headline")).to_contain_text("Quillhaven")
    press(page, "Atom feed")
    assert service.token not in page.get_by_label("The feed’s address").input_value()
    page.keyboard.press("Escape")
    press(page, "Remove")
    press(page.get_by_role("dialog"), "Remove")
    expect(page.locator("main")).to_contain_text("Nothing is watched yet")


def test_alerts_go_on_past_the_first_hundred(visit, service):
    alert = {"kind": "story", "story_id": 1, "title": "News", "raised": "2026-03-03T08:00:00Z", "watch": "All"}

    def answer(route):
        query = dict(parse_qsl(urlsplit(route.request.url).query))
        ids = range(int(query.get("before", 1051)) - 1, 0, -1)[: int(query["limit"])]
        route.fulfill(json=[alert | {"alert_id": alert_id} for alert_id in ids])

    watch = service.http.post("/api/watches", json={"words": "zzyzx"}).json()
    page = visit("/corrections")
    page.route("**/api/alerts*", answer)
    for address, before, after in [("/alerts", 100, 200), ("/alerts?limit=1000", 1000, 1050)]:
        show(page, address)
        expect(page.locator("main .headline")).to_have_count(before)
        press(page, "Show more")
        expect(page.locator("main .headline")).to_have_count(after)
    service.http.delete(f"/api/watches/{watch['watch_id']}")
