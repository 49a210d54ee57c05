import feedparser
import pytest

from indexer import Index
from indexer.errors import NotFoundError, UsageError
from tests.news import event_of, report, reports, story_of
from tests.rows import column, marked
from tests.webhook_receiver import verified, webhook_receiver


def raised(index, watch):
    query = "SELECT kind || ' ' || external_id FROM alerts JOIN articles USING (article_id) WHERE watch_id = ?"
    return column(index, f"{query} ORDER BY alert_id", watch["watch_id"])


def inquiry(**fields):
    title = "Mayor opens inquiry in Valdora"
    text = "Mayor Inés Carrow opened an inquiry on Tuesday. " + report("quake", 5)["text"].split(". ")[0] + "."
    return {
        "id": "inquiry",
        "source": "Outlet F",
        "published": "2026-03-03T09:00Z",
        "title": title,
        "text": text,
    } | fields


def test_a_story_alerts_once_and_again_only_for_a_new_event(index):
    watch = index.watch("valdora OR kestrelby NOT football")
    index.add(reports("quake", 2) + reports("bank", 2))
    index.add([report("quake", 2), report("quake", 0, id="copy", source="Copier"), report("strike", 0)])
    assert raised(index, watch) == ["story quake0", "story strike0"]
    index.add([inquiry()])
    assert story_of(index, "inquiry") == story_of(index, "quake0")
    expected = ["story quake0", "story strike0", "event inquiry"]
    assert raised(index, watch) == expected

    index.add([inquiry(title="Mayor orders inquiry in Valdora"), report("quake", 3, published="2026-03-02T06:00Z")])
    index.add([marked("Valdora [hosted] a chess tournament.", id="archive", published="2019-05-05")])
    index.add([report("strike", 1)])
    index.merge(event_of(index, "bank0"), event_of(index, "strike0"))
    index.recluster(graph=False)
    index.reindex()
    index.forget("quake0")
    index.add([report("quake", 4)])
    assert raised(index, watch) == expected[1:]  # the first article is forgotten
    assert len(index.alerts()) == len(expected) and index.check() == []


def test_watches_on_an_event_a_place_a_source_and_a_number_of_sources(index):
    index.add([report("quake", 0)])
    event = index.watch(event_id=event_of(index, "quake0"))
    place, source, wide = index.watch(place="valdora"), index.watch(source="outlet c"), index.watch(min_sources=3)
    index.add(reports("strike", 2) + [report("quake", 1)])
    index.add([report("quake", 2)])
    assert (raised(index, event), raised(index, place)) == ([], ["story quake1"])
    assert raised(index, source) == raised(index, wide) == ["story quake2"]
    index.add([inquiry(source="Outlet C")])
    assert raised(index, event) == ["event inquiry"]
    index.forget(["quake0", "quake1", "quake2", "inquiry"])
    index.unwatch(place["watch_id"])
    index.add(reports("bank", 2))
    assert index.watches()["alerts"].to_pylist() == [1, 2, 2]


def test_a_reworded_headline_raises_nothing(index):
    def headlined(number, title):
        return report("quake", number, title=title, mentions=None)

    index.add([headlined(0, "Earthquake strikes Valdora")])
    watches = [index.watch(event_id=event_of(index, "quake0")), index.watch("valdora")]
    index.add([headlined(1, "Earthquake strikes port of Valdora")])
    for number, title in enumerate(["Valdora reels", "Harbour town counts the cost", "Tremor rattles Valdora"], 2):
        index.add([headlined(number, title)])
    index.add([headlined(1, "Valdora mourns its lighthouse")])
    assert [raised(index, watch) for watch in watches] == [[], ["story quake1"]]


def test_an_edit_alerts_only_if_its_article_is_fresh_and_came_after_the_watch(index):
    def edited(story, **fields):
        article = report(story, 0, **fields)
        return article | {"text": article["text"] + " Lloyd's insures it."}

    index.add([report("quake", 0, day=9)])
    watch = index.watch("insures")
    index.add([report("strike", 0, day=5), report("bank", 0, day=9)])
    assert index.add([edited("quake", day=9), edited("strike", day=5), edited("bank", day=9)]).updated == 3
    assert raised(index, watch) == ["story bank0"]


def test_alerts_come_in_pages(index):
    index.watch("monday")
    index.add([report(story, 0) for story in ("quake", "strike", "bank")])
    assert index.alerts(limit=2)["alert_id"].to_pylist() == [3, 2]
    assert index.alerts(limit=2, before=2)["alert_id"].to_pylist() == [1]


def test_bad_watches_are_refused(index):
    for options in ({}, {"words": "a OR"}, {"words": "?!"}, {"place": "…" * 600}, {"words": "a", "min_sources": 0}):
        with pytest.raises(UsageError):
            index.watch(**options)
    for address in ("file:///etc/passwd", "http://", "http://host:port/", "http://host/\r\nX: y", ""):
        with pytest.raises(UsageError, match="webhook"):
            index.watch("a", webhook=address)
    for attempt in (lambda: index.watch(event_id=5), lambda: index.unwatch(5), lambda: index.atom(5)):
        with pytest.raises(NotFoundError):
            attempt()
    assert len(index.watches()) == 0


def test_a_webhook_is_signed_and_retried_under_one_id_after_a_restart(tmp_path):
    with webhook_receiver() as receiver:
        with Index(tmp_path / "news.duckdb", workers=0) as index:
            secret = index.watch("valdora", webhook=receiver.url)["secret"]
            index.add(reports("quake", 2))
            for receiver.status in (500, 307):
                assert index.send_alerts() == {"delivered": 0, "undelivered": 1}
            [watch] = index.watches().to_pylist()
            assert (watch["undelivered"], watch["last_error"]) == (1, "HTTP 307")
            assert "s3cret" not in str(watch) + str(index.alerts().to_pylist()) and secret not in str(watch)
        receiver.status = 204
        with Index(tmp_path / "news.duckdb") as index:
            assert index.send_alerts() == {"delivered": 1, "undelivered": 0}
            assert index.send_alerts() == {"delivered": 0, "undelivered": 0}
    payloads = [verified(post, secret) for post in receiver.posts]
    assert len(payloads) == 3 and payloads[0] == payloads[2] and "Valdora" in payloads[0]["title"]


def test_the_atom_feed_keeps_text_as_text(index):
    watch = index.watch("valdora", name="<b>Quakes</b> & \x0b more")
    index.add([report("quake", 0, title="<script>alert(1)</script> ]]> \x1b Valdora", url="javascript:alert(1)")])
    feed = feedparser.parse(index.atom(watch["watch_id"], page_url="http://news.example/"))
    [entry] = feed.entries
    assert not feed.bozo and entry.title_detail.type == "text/plain" and entry.title.startswith("<script>")
    assert [link.href for link in entry.links] == [f"http://news.example/#/story/{story_of(index, 'quake0')}"]


def test_a_repeated_request_gives_the_same_watch(index):
    hook = "https://a.test/hook"
    first, plain = index.watch("valdora", webhook=hook), index.watch("valdora")
    assert index.watch(" valdora", webhook=hook) == first and index.watch("valdora") == plain
    assert index.watch("valdora", webhook=f"{hook}2")["watch_id"] == len(index.watches()) == 3
    index.unwatch(plain["watch_id"])
    assert index.watch("valdora")["watch_id"] == 4


def test_a_removed_watch_keeps_its_past_alerts_and_raises_and_sends_no_more(index):
    with webhook_receiver() as receiver:
        watch = index.watch("valdora OR kestrelby", name="Ports", webhook=receiver.url)["watch_id"]
        index.add(reports("quake", 1))
        index.unwatch(watch)
        index.add(reports("strike", 1))
        assert index.send_alerts() == {"delivered": 0, "undelivered": 0} and receiver.posts == []
    assert [(alert["watch"], alert["delivery"]) for alert in index.alerts(watch).to_pylist()] == [
        ("Ports", "cancelled")
    ]
    assert len(index.watches()) == 0
