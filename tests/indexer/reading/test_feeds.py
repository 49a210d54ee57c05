import json
import random
from datetime import UTC, date, datetime

import pytest

from indexer.errors import CorefeedError
from indexer.feeds.opml import parse_opml
from indexer.reading.feeds import NotAFeed, parse_feed
from tests.feed_site import STORIES, item, rss


def one(*args, **fields):
    (article,) = parse_feed(rss(item(*args, **fields)).encode(), "https://user:secret@news.test/feed").articles
    return article


def test_every_real_feed_gives_its_entries(shared):
    feeds = shared / "data/feeds"
    for name, expected in json.loads((feeds / "expected.json").read_text()).items():
        data = (feeds / name).read_bytes()
        if expected["format"] == "opml":
            found = ("opml", [title for _, title in parse_opml(data)])
        else:
            feed = parse_feed(data)
            assert feed.damage is None, name
            found = (feed.format, [article.title for article in feed.articles])
        assert (found[0], len(found[1]), found[1][0]) == tuple(
            expected[key] for key in ("format", "entries", "first_title")
        ), name


def test_markup_becomes_text_and_tickers_stay():
    article = one("Oil &amp; gas", "<p>Standard Oil <SRD> <b>rose</b>.</p><script>x()</script><p>It fell.</p>")
    assert (article.title, article.text) == ("Oil & gas", "Standard Oil <SRD> rose.\n\nIt fell.")


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("/a/1", "https://news.test/a/1"),
        ("javascript:alert(1)", None),
        ("file:///etc/passwd", None),
        ("https://www.google.com/url?rct=j&url=https://paper.test/a&ct=ga", "https://paper.test/a"),
    ],
)
def test_links_are_absolute_web_addresses_without_the_feeds_password(link, url):
    article = one("A", link=link)
    assert article.url == url
    assert "secret" not in article.origin


def test_a_guid_is_no_relative_link():
    feed = parse_feed(rss("<item><title>A</title><guid>1234</guid></item>").encode(), "https://news.test/feed")
    assert (feed.articles[0].url, feed.articles[0].extra) == (None, {"guid": "1234"})


@pytest.mark.parametrize(
    ("written", "published"),
    [
        ("Tue, 03 Mar 2026 09:15:00 +0100", datetime(2026, 3, 3, 8, 15, tzinfo=UTC)),
        ("di, 03 mrt 2026 09:15:00 +0100", datetime(2026, 3, 3, 8, 15, tzinfo=UTC)),
        ("Ter, 03 Mar 2026 09:15:00 +0100", datetime(2026, 3, 3, 8, 15, tzinfo=UTC)),
        ("Вт, 03 марта 2026 09:15:00 +0100", datetime(2026, 3, 3, 8, 15, tzinfo=UTC)),
        *(
            (f"Tue, 03 Mar 2026 {hour}:15:00 {zone}", datetime(2026, 3, 3, 8, 15, tzinfo=UTC))
            for zone, hour in {"CEST": 10, "BST": "09", "JST": 17, "AEDT": 19, "EST": "03"}.items()
        ),
        ("Tue, 03 Mar 2026 13:45:00 IST", date(2026, 3, 3)),
        ("2026-03-03", date(2026, 3, 3)),
        ("yesterday", None),
        (None, None),
    ],
)
def test_dates(written, published):
    assert one("A", date=written).published == published


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"text": STORIES["quake"][1], "link": "/a"}, "whole"),
        ({"summary": "A quake struck.", "link": "/a"}, "teaser"),
        ({"summary": "A quake struck.", "text": "A quake struck.", "link": "/a"}, "teaser"),
        ({"summary": "A quake struck."}, "whole"),
        ({"summary": "A quake struck. " * 60, "link": "/a"}, "whole"),
        ({"summary": "A quake struck. " * 60 + "Continue reading...", "link": "/a"}, "teaser"),
        ({"text": "A quake struck and […]", "link": "/a"}, "teaser"),
    ],
)
def test_teasers(fields, status):
    article = one("A", **fields)
    assert article.text_status == status
    assert "Continue" not in article.text


@pytest.mark.parametrize("prefix", ["media", "m"])
@pytest.mark.parametrize(
    ("own", "medium", "text"),
    [
        ("<description>It burned.</description>", "image", "It burned."),
        ("", "image", None),
        ("", "video", "The mill as it looked last spring."),
    ],
)
def test_a_photos_caption_is_not_the_article(prefix, own, medium, text):
    media = (
        f'<m:content xmlns:m="http://search.yahoo.com/mrss/" medium="{medium}"><m:title>Photo</m:title>'
        "<m:description>The mill as it looked last spring.</m:description></m:content>"
    )
    media = media.replace("m:", f"{prefix}:").replace(":m=", f":{prefix}=")
    words = f"<title>Mill burns</title><link>https://news.test/a</link>{own}"
    for content in (words + media, media + words):
        (article,) = parse_feed(rss(f"<item>{content}</item>").encode()).articles
        assert (article.title, article.text, article.text_status) == ("Mill burns", text, "teaser")


@pytest.mark.parametrize("ending", ["", "<html><body><h1>502 Bad Gateway</h1></body></html>"])
def test_a_feed_that_is_cut_off_says_so_and_gives_only_whole_items(ending):
    document = rss(*(item(*story) for story in STORIES.values()))
    for length in range(document.index("<item>"), document.index("</channel>"), 41):
        feed = parse_feed((document[:length] + ending).encode())
        assert [(a.title, a.text) for a in feed.articles] == list(STORIES.values())[
            : document.count("</item>", 0, length)
        ]
        assert "cut off" in feed.damage and ("502 Bad Gateway" in feed.damage) == bool(ending)
    assert parse_feed((document + ending).encode()).damage is None


def test_a_cut_sitemap_file_is_reported(read):
    page = "<url><loc>https://news.test/a</loc><news><title>Mill burns down</title></news></url>"
    with pytest.raises(CorefeedError, match="cut off"):
        read("map.xml", f"<urlset>{page}{page[:-30]}")


def test_json_feed_and_sitemap():
    items = [{"id": 7, "url": "https://news.test/a", "content_html": "<p>Hi.</p>", "title": ["wrong"]}, None]
    feed = parse_feed(
        b"\xef\xbb\xbf" + json.dumps({"version": "https://jsonfeed.org/version/1", "items": items}).encode()
    )
    assert [(a.title, a.text, a.extra) for a in feed.articles] == [(None, "Hi.", {"guid": "7"})]
    sitemap = (
        '<urlset xmlns="urn:s" xmlns:n="urn:n"><url><loc>https://news.test/a</loc><n:news><n:title>A</n:title>'
        "<n:publication><n:name>Daily</n:name><n:language>zh-cn</n:language></n:publication></n:news></url></urlset>"
    )
    (article,) = parse_feed(sitemap.encode()).articles
    assert (article.title, article.source, article.lang, article.text_status) == ("A", "Daily", "zh", "teaser")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"/etc/hostname", "not an RSS"),
        (b'{"a": 1}', "not a JSON Feed"),
        (b'{"a":' * 100_000, "not valid JSON"),
        (b"<html><body>Accept our cookies</body></html>", "a web page"),
        (b'<html><head><link rel="alternate" type="application/rss+xml" href="/rss"></head>', "https://news.test/rss"),
        (b"<sitemapindex><sitemap><loc>https://news.test/news.xml</loc></sitemap></sitemapindex>", "news.xml"),
    ],
    ids=range(7),
)
def test_other_documents_are_named(data, cause):
    with pytest.raises(NotAFeed, match=cause):
        parse_feed(data, "https://news.test/")


def test_entities_neither_read_files_nor_multiply(tmp_path):
    (tmp_path / "private").write_text("hidden")
    doubling = "".join(f'<!ENTITY e{n + 1} "&e{n};&e{n};">' for n in range(40))
    doctype = f'<!DOCTYPE x [<!ENTITY f SYSTEM "file://{tmp_path}/private"><!ENTITY e0 "a">{doubling}]>'
    for body in (
        '<rss version="2.0"><channel><item><title>t &f; &e40;</title></item></channel></rss>',
        "<urlset><url><news><title>t &f; &e40;</title></news></url></urlset>",
    ):
        try:
            found = str(parse_feed((doctype + body).encode()))
        except NotAFeed:
            continue
        assert "hidden" not in found
        assert len(found) < 1000


def test_opml_keeps_unescaped_queries():
    opml = b'<opml><body><outline text="A"><outline text="B" xmlurl="https://a.test/?x=1&y=2&amp;z=3"/></outline></body></opml>'
    assert parse_opml(opml) == [("https://a.test/?x=1&y=2&z=3", "B")]
    with pytest.raises(CorefeedError, match="not an OPML file"):
        parse_opml(rss().encode())


def test_damaged_feeds_give_articles_or_a_clear_error():
    chance = random.Random(3)
    clean = rss(*(item(*story, link=f"/{key}", date="2026-03-03T10:00:00Z") for key, story in STORIES.items())).encode()
    parsed = 0
    for _ in range(150):
        data = bytearray(clean[: chance.randrange(len(clean) // 2, len(clean))])
        for _ in range(4):
            at = chance.randrange(len(data))
            data[at : at + 1] = chance.choice(
                [b"<", b"&#x0;", b"\x00", b"\xff", b"&#xD800;", b"<![", b"&#99999999999;"]
            )
        try:
            parsed += bool(parse_feed(bytes(data)).articles)
        except NotAFeed:
            continue
    assert parsed > 50
