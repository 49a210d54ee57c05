"""A real poller, store and inbox against a scripted site."""

import asyncio
import random
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from indexer import Index
from indexer.article import Article
from indexer.feeds.identity import Item, identify
from indexer.feeds.poller import Poller
from indexer.feeds.subscriptions import add_feeds, remove_feed
from indexer.ingest.inbox import Inbox, Lane
from indexer.reading.feeds import parse_feed
from indexer.web.fetch import Fetcher, FetchRules
from indexer.web.urls import canonical_url
from storage.feeds import feed_health, feed_items, update_feed
from storage.store import Store
from tests.feed_site import STORIES, Site, answer, bomb, drip, item, page, redirect, rss
from tests.rows import column, take_waiting
from tests.storage.released import unpacked

QUAKE, STRIKE, MERGER, FIRE, VOTE = STORIES.values()
DAY = "Tue, 03 Mar 2026 {:02}:00:00 GMT".format


class Desk:
    """Polls, and keeps the last version of each article under the name that the index would know it by."""

    def __init__(self, store, site):
        self.store, self.site, self.inbox = store, site, Inbox(store, 1000, 2**30)
        self.rules = FetchRules(trusted_networks=["127.0.0.1"], host_pause=0, max_bytes=10**6)
        self.articles = {}

    def poll(self, *items, path="/feed", **options):
        """Returns what the poll queued."""
        if items:
            self.site[path] = rss(*items)
        add_feeds(self, [{"url": self.site.url(path), **options}])
        with self.store.read() as session:
            (feed,) = session.rows("FROM _store.feeds WHERE url = ?", [self.site.url(path)])

        async def once():
            async with Fetcher(self.rules) as fetcher:
                await Poller(self.store, self.inbox, fetcher, 100).poll(feed)

        asyncio.run(once())
        return self.take()

    def take(self):
        queued = [each.record for each in take_waiting(self.store)]
        self.articles |= {article.id or canonical_url(article.url or ""): article for article in queued}
        return queued

    def titles(self):
        return sorted(article.title for article in self.articles.values())

    def feeds(self):
        with self.store.read() as session:
            return feed_health(session).to_pylist()

    def wait(self):
        feed = self.feeds()[0]
        return (feed["next_poll"] - feed["last_polled"]).total_seconds()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("feeds") / "news.duckdb")
    yield store
    store.close()


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr("indexer.feeds.recorder.GATHER_SECONDS", 0)
    monkeypatch.setattr("indexer.feeds.recorder.LONGEST_REST_SECONDS", 0)


@pytest.fixture
def desk(store):
    with store.write() as transaction:
        transaction.execute("DELETE FROM _store.feeds; DELETE FROM _store.inbox")
    with Site() as site:
        yield Desk(store, site)


def titles(*stories):
    return sorted(title for title, _ in stories)


def test_a_second_poll_is_conditional_and_brings_nothing(desk):
    link = desk.site.url
    queued = desk.poll(item(*STRIKE, link=link("/2"), date=DAY(9)), item(*QUAKE, link=link("/1"), date=DAY(8)))
    assert [(a.title, a.text, a.text_status) for a in queued] == [(*QUAKE, "whole"), (*STRIKE, "whole")]
    assert desk.poll() == []
    assert "If-None-Match" in desk.site.hits[-1].headers
    assert [(feed["health"], feed["articles"], feed["title"]) for feed in desk.feeds()] == [("ok", 2, "The Daily Test")]


@pytest.mark.parametrize("names", ["link guid", "link", "guid", "", "slug guid"])
def test_edits_replace_the_article(desk, names):
    def version(title, text, slug):
        link = desk.site.url("/quake" + (slug if "slug" in names else "")) if names not in ("", "guid") else None
        return item(title, text, link=link, guid="7" if "guid" in names else None, date=DAY(8))

    other = item(*STRIKE, link=desk.site.url("/strike"), guid="8", date=DAY(7))
    longer = QUAKE[1] + " A fourth body was found."
    desk.poll(version(*QUAKE, "-strikes"), other)
    assert len(desk.poll(version("Three dead in Chile", QUAKE[1], "-three"), other)) == 1
    assert len(desk.poll(version("Three dead in Chile", longer, "-three"), other)) == 1
    assert sorted((a.title, a.text) for a in desk.articles.values()) == [STRIKE, ("Three dead in Chile", longer)]


@pytest.mark.parametrize("guid", ["same", None, "own"])
@pytest.mark.parametrize("link", ["/own", "/", "/today", None])
@pytest.mark.parametrize("window", [1, 3])
def test_useless_guids_and_links_lose_and_double_nothing(desk, guid, link, window):
    items = [
        item(
            *story,
            guid=guid and guid.replace("own", key),
            link=link and desk.site.url(link.replace("own", key)),
            date=DAY(hour),
        )
        for hour, (key, story) in enumerate(STORIES.items())
    ]
    queued = [article for end in range(1, 6) for article in desk.poll(*items[max(0, end - window) : end])]
    assert len(queued) == 5
    assert desk.titles() == titles(*STORIES.values())


def test_two_feeds_with_the_same_guids(desk):
    desk.poll(item(*QUAKE, guid="1"), item(*STRIKE, guid="2", link=desk.site.url("/a")))
    desk.poll(item(*FIRE, guid="1"), item(*VOTE, guid="2", link=desk.site.url("/b")), path="/other")
    assert desk.titles() == titles(QUAKE, STRIKE, FIRE, VOTE)


def test_tracking_parameters_and_redirects_lead_to_one_article(desk):
    desk.site["/quake"], desk.site["/r/1"] = page(*QUAKE), redirect("/quake?utm_medium=x")
    desk.poll(item(*QUAKE, link=desk.site.url("/quake?utm_source=rss")))
    desk.poll(item(*QUAKE, link=desk.site.url("/r/1")), path="/whole")
    desk.poll(item(QUAKE[0], summary="Three died.", link=desk.site.url("/r/1")), path="/teasers")
    assert desk.titles() == [QUAKE[0]]


@pytest.mark.parametrize("restamped", [False, True])
def test_an_aggregator_renames_every_item_on_every_poll(desk, restamped):
    for poll in range(3):
        queued = desk.poll(
            *(
                item(*story, link=desk.site.url(f"/go/{poll}{n}"), guid=f"{poll}{n}", date=DAY(n + poll * restamped))
                for n, story in enumerate([QUAKE, STRIKE, MERGER][: poll + 1])
            )
        )
        assert len(queued) == 1
    assert desk.titles() == titles(QUAKE, STRIKE, MERGER)


def test_copies_from_several_publishers_in_one_feed_all_arrive_whole(desk):
    headlines = [QUAKE[0], "Iquique mourns", "Three killed as houses fall", "Emergency declared"]
    queued = desk.poll(
        *(
            item(headline, QUAKE[1], link=desk.site.url(f"/{n}"), source=(f"Paper {n}", f"https://paper{n}.test"))
            for n, headline in enumerate(headlines)
        )
    )
    assert sorted((a.source, a.extra["source_url"], a.text) for a in queued) == [
        (f"Paper {n}", f"https://paper{n}.test", QUAKE[1]) for n in range(4)
    ]


def test_any_history_of_a_feed_gives_each_article_once(desk):
    chance = random.Random(5)
    vocabulary = sorted({word for _, text in STORIES.values() for word in text.lower().split() if word.isalpha()})
    for history in range(4):
        style = {"guid": chance.choice(["{}", "x", ""]), "link": chance.choice(["/a{}?utm_id=%d", "/", ""])}
        stories, desk.articles = [], {}
        for poll in range(8):
            for _ in range(chance.randrange(3)):
                stories.append([" ".join(chance.sample(vocabulary, count)) for count in (6, 40)])
            listed = list(enumerate(stories))[-5:]
            if len(listed) > 2:
                chance.choice(listed[:-2])[1][chance.randrange(2)] += " updated"
            chance.shuffle(listed)
            link = style["link"].replace("%d", str(poll))
            items = [
                item(*story, guid=style["guid"].format(n), link=link and desk.site.url(link.format(n)), date=DAY(n))
                for n, story in listed
            ]
            desk.poll("", *items, path=f"/history{history}", fetch_pages=False)
        assert sorted([a.title, a.text] for a in desk.articles.values()) == sorted(stories)


def teaser(desk, key, **fields):
    title, text = STORIES[key]
    return item(title, summary=text[:60] + "…", link=desk.site.url(f"/{key}"), **fields)


def test_a_teaser_is_completed_from_its_page_once(desk):
    desk.site["/quake"] = page(*QUAKE)
    (article,) = desk.poll(teaser(desk, "quake"))
    assert (article.text_status, article.text.replace("\n\n", " ")) == ("whole", QUAKE[1])
    desk.poll(teaser(desk, "quake"), item(*FIRE))
    assert desk.site.paths().count("/quake") == 1


def test_a_key_that_a_feed_repeats_opens_its_pages_and_is_not_stored(desk):
    def version(title):
        link = desk.site.url("/quake?key=17&auth=s3cret-of-the-desk")
        return item(title, summary=QUAKE[1][:90] + "…", link=link, guid=link, date=DAY(8))

    desk.site["/quake"] = page(*QUAKE)
    desk.site["/feed"] = rss(version(QUAKE[0]))
    [first] = desk.poll(path="/feed?apikey=s3cret-of-the-desk")
    desk.site["/feed"] = rss(version(QUAKE[0] + ", three dead"))
    [edit] = desk.poll(path="/feed?apikey=s3cret-of-the-desk")
    assert first.url == edit.url == desk.site.url("/quake?key=17&auth=…") and "s3cret" not in repr([first, edit])
    assert edit.text_status == "whole" and desk.site.paths()[-1] == "/quake?key=17&auth=s3cret-of-the-desk"


def test_an_edit_time_has_the_page_fetched_again(desk):
    desk.site["/quake"], desk.site["/fire"] = page(*QUAKE), page(*FIRE)
    fire = teaser(desk, "fire", updated="2026-03-03T07:00:00Z")
    desk.poll(teaser(desk, "quake", updated="2026-03-03T08:00:00Z"), fire)
    desk.site["/quake"] = page(QUAKE[0], QUAKE[1] + " A fourth body was found.")
    (article,) = desk.poll(teaser(desk, "quake", updated="2026-03-03T09:00:00Z"), fire)
    assert article.text.endswith("A fourth body was found.")


def test_pages_are_left_alone_if_the_user_says_so(desk):
    (article,) = desk.poll(teaser(desk, "quake"), fetch_pages=False)
    assert (article.text_status, desk.site.paths()) == ("teaser", ["/feed"])


def test_links_in_a_typed_feed_stay_out_of_the_private_network(desk):
    desk.rules, desk.site["/quake"] = FetchRules(host_pause=0), page(*QUAKE)
    (article,) = desk.poll(teaser(desk, "quake"))
    assert (article.text_status, desk.site.paths()) == ("unfetched", ["/feed"])
    assert "private address" in desk.feeds()[0]["page_error"]


def test_robots_txt_holds_for_pages_and_their_redirects(desk):
    desk.site["/robots.txt"] = "User-agent: corefeed\nDisallow: /qua*\nDisallow: /feed"
    desk.site["/quake"], desk.site["/fire"], desk.site["/vote"] = page(*QUAKE), page(*FIRE), redirect("/quake")
    queued = desk.poll(*(teaser(desk, key) for key in ("quake", "fire", "vote")))
    assert [a.title for a in queued if a.text_status == "whole"] == [FIRE[0]]
    assert sorted(desk.site.paths()) == ["/feed", "/fire", "/robots.txt", "/vote"]


WALL = "We use cookies to personalise adverts and analyse traffic. Choose below which partners may store them for you."


@pytest.mark.parametrize(
    "route",
    [
        page(QUAKE[0], WALL),
        page("Subscribe today", "Members enjoy unlimited puzzles, recipes and podcasts. Join now for one euro a week."),
        redirect("/consent"),
        redirect("/"),
        answer(404, page("Not found", "Sorry.")),
        answer(200, b"%PDF-1.4", Content_Type="application/pdf"),
    ],
    ids=["cookies", "paywall", "consent", "front page", "404", "pdf"],
)
def test_walls_and_error_pages_are_no_articles(desk, route):
    desk.site["/quake"] = desk.site["/fire"] = route
    desk.site["/consent"], desk.site["/"] = page("Your choices", WALL), page("The Daily Test", QUAKE[1] + FIRE[1])
    scraped = item("403 Forbidden", "You may not.", link=desk.site.url("/x"))
    queued = desk.poll(teaser(desk, "quake"), item(*FIRE, link=desk.site.url("/fire")), scraped)
    assert sorted((a.text, a.text_status, a.url) for a in queued) == [
        (FIRE[1], "whole", desk.site.url("/fire")),
        (QUAKE[1][:60] + "…", "unfetched", desk.site.url("/quake")),
    ]


def test_a_headline_that_sounds_like_an_error_page_is_news(desk):
    headlines = ["Access denied - aid convoy turned back", "Access Denied - Convoy Blocked", "Forbidden", "404"]
    scraped = item("Access Denied | Daily", "You don't have permission to access this page.")
    desk.poll(scraped, *(item(title, text) for title, (_, text) in zip(headlines, STORIES.values(), strict=False)))
    assert desk.titles() == sorted(headlines)


def test_a_feed_that_is_cut_off_fails_until_it_is_whole(desk):
    whole = rss(item(*QUAKE, guid="1"), item(*FIRE, guid="2"))
    desk.site["/feed"] = whole[:-150]
    assert [article.title for _ in range(2) for article in desk.poll()] == [QUAKE[0]]
    assert (desk.feeds()[0]["health"], desk.feeds()[0]["failures"]) == ("failing", 2)
    desk.site["/feed"] = whole
    assert [(article.title, article.text) for article in desk.poll()] == [FIRE]
    assert desk.feeds()[0]["health"] == "ok"


def test_a_page_that_fails_for_now_is_tried_again_a_few_times(desk):
    desk.site["/quake"] = desk.site["/fire"] = answer(503)
    assert [a.text_status for a in desk.poll(teaser(desk, "quake"), teaser(desk, "fire"))] == ["unfetched"] * 2
    desk.site["/quake"] = page(*QUAKE)
    assert [(a.title, a.text_status) for _ in range(6) for a in desk.poll()] == [(QUAKE[0], "whole")]
    assert desk.site.paths().count("/fire") == 4


FOOTER = "Our founder was arrested in 1921 and won a prize. Subscribe to our newsletter!"


def test_what_a_feed_repeats_is_handed_on_as_given(desk):
    items = [item(title, f"{text} {FOOTER}", guid=key) for key, (title, text) in STORIES.items()]
    queued = [article for end in range(1, 6) for article in desk.poll(*items[:end])]
    assert [(a.title, a.text) for a in queued] == [(title, f"{text} {FOOTER}") for title, text in STORIES.values()]


def test_failures_back_off_and_success_resets(desk):
    desk.site["/feed"] = answer(500)
    for least in (100, 200, 400):
        desk.poll()
        assert desk.wait() == least
    desk.site["/feed"] = answer(429, Retry_After="5000")
    desk.poll()
    assert desk.wait() >= 5000
    assert (desk.feeds()[0]["health"], desk.feeds()[0]["error"]) == ("failing", "HTTP 429 Too Many Requests")
    desk.site["/feed"], desk.site["/new"] = redirect("/new", 301), rss(item(*QUAKE))
    assert len(desk.poll()) == 1
    assert (desk.feeds()[0]["health"], desk.feeds()[0]["moved_to"]) == ("ok", desk.site.url("/new"))
    assert 50 <= desk.wait() <= 150


def test_feeds_that_are_polled_together_spread_over_the_interval(desk):
    for number in range(8):
        desk.poll(item(*QUAKE), path=f"/{number}")
    moments = sorted(feed["next_poll"].timestamp() % 100 for feed in desk.feeds())
    assert min(later - earlier for earlier, later in pairwise(moments)) > 5


@pytest.mark.parametrize("own_link", [True, False])
def test_an_edit_in_the_feed_does_not_bring_a_forgotten_article_back(index, own_link):
    def listing(more):
        links = [site.url(path) if own_link else None for path in ("/zyxwv-quake", "/strike")]
        stories = zip((QUAKE, STRIKE), links, strict=True)
        return [item(title, text + more, link=link, guid=title, date=DAY(8)) for (title, text), link in stories]

    with Site() as site, index.local() as workspace:
        desk = Desk(workspace.store, site)
        index.add(desk.poll(*listing("")))
        index.forget(index.sql("SELECT article_id FROM articles WHERE title = ?", [QUAKE[0]])["article_id"])
        for more in (" More follows.", " It is over."):
            assert [article.title for article in desk.poll(*listing(more))] == [STRIKE[0]]
        with workspace.store.read() as session:
            assert "zyxwv" not in "".join(feed_items(session, 1))


@pytest.mark.parametrize(("guid", "link"), [("7", "/quake"), ("link", "/news/40123"), ("7", None), (None, "/quake")])
def test_the_index_follows_an_item_that_changes_and_changes_back(index, guid, link):
    def poll(title, text, hour=8):
        url = link and site.url(link)
        listed = item(title, text, link=url, guid=url if guid == "link" else guid, date=DAY(hour))
        index.add(desk.poll(listed, item(*STRIKE, guid="8", date=DAY(1)), fetch_pages=False))
        assert sorted(column(index, "SELECT title FROM articles")) == sorted([title, STRIKE[0]])

    with Site() as site, index.local() as workspace:
        desk = Desk(workspace.store, site)
        for toll in (3, 30, 3):
            poll(f"{toll} killed in Chile", QUAKE[1].replace("three", str(toll)))
        if guid and link:
            poll("Iquique buries its dead", "Thousands attended funerals after this week's disaster.", hour=11)


@pytest.mark.parametrize("guid", ["link", "own", None])
def test_a_daily_briefing_at_one_address_is_an_article_a_day(index, guid):
    with Site() as site, index.local() as workspace:
        desk, url = Desk(workspace.store, site), site.url("/your-daily-morning-briefing")
        texts = [f"Good morning. Here is what you need to know today. {text}" for _, text in (QUAKE, FIRE, VOTE)]
        for day, text in enumerate(texts, 3):
            names = {"link": url, "guid": {"link": url, "own": str(day)}.get(guid)}
            briefing = item("Morning briefing", text, **names, date=f"2026-03-0{day}T06:00Z")
            index.add(desk.poll(briefing, item(*STRIKE, guid="x"), fetch_pages=False))
    assert sorted(column(index, "SELECT text FROM articles")) == sorted([*texts, STRIKE[1]])


def test_items_that_format_1_remembered_are_known_again(tmp_path):
    with Index(unpacked(1, tmp_path)) as index, index.local() as workspace, workspace.store.read() as session:
        known = [Item.from_json(facts) for facts in feed_items(session, 1)]
    listed = [item(title, f"{text} More follows.", guid=name) for name, (title, text) in STORIES.items()]
    entries = identify(parse_feed(rss(*listed).encode()), "https://news.test/rss", known)
    assert len(known) == 5 and all(entry.earlier for entry in entries)


def test_a_feed_goes_quiet_by_its_own_habit(desk):
    desk.poll(item(*QUAKE, guid="1"))
    for habit, health in ((None, "ok"), (86_400, "ok"), (600, "quiet")):
        with desk.store.write() as transaction:
            past = {"last_article": datetime.now(UTC) - timedelta(days=2), "usual_gap_seconds": habit}
            update_feed(transaction, desk.feeds()[0]["feed_id"], past)
        desk.poll()
        assert desk.feeds()[0]["health"] == health
    desk.poll(item(*FIRE, guid="2"))
    assert desk.feeds()[0]["health"] == "ok"


def test_dripping_and_exploding_feeds_hold_no_other_up(desk):
    routes = {"/drip": drip, "/bomb": answer(200, bomb(8), Content_Encoding="gzip"), "/good": rss(item(*QUAKE))}
    desk.site.routes |= routes
    add_feeds(desk, [{"url": desk.site.url(path)} for path in routes])

    async def until_two_are_polled():
        async with Fetcher(desk.rules) as fetcher, asyncio.timeout(25):
            polling = asyncio.create_task(Poller(desk.store, desk.inbox, fetcher, 100).run())
            while sum(feed["health"] != "new" for feed in desk.feeds()) < 2:
                await asyncio.sleep(0.05)
            polling.cancel()

    asyncio.run(until_two_are_polled())
    assert [feed["health"] for feed in desk.feeds()] == ["new", "failing", "ok"]
    assert [article.title for article in desk.take()] == [QUAKE[0]]


def test_a_full_inbox_holds_articles_back_until_there_is_room(desk):
    desk.inbox = Inbox(desk.store, 1, 2**30)
    desk.inbox.put([Article(title="Waiting", id="1")], Lane.FEEDS)
    assert [article.title for article in desk.poll(item(*QUAKE))] == ["Waiting"]
    assert [article.title for article in desk.poll()] == [QUAKE[0]]


def test_a_feed_that_is_removed_during_its_poll_brings_nothing(desk):
    def remove_then_answer(request):
        remove_feed(desk, desk.site.url("/feed"))
        answer(200, rss(item(*QUAKE)))(request)

    desk.site["/feed"] = remove_then_answer
    assert (desk.poll(), desk.feeds()) == ([], [])
