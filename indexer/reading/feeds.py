"""RSS, Atom, JSON Feed and news sitemaps, as articles."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any
from urllib.parse import urljoin

import feedparser
from feedparser.encodings import convert_to_utf8
from lxml import etree
from yarl import URL

from indexer.article import Article, Reject
from indexer.errors import CorefeedError
from indexer.reading.dates import Dated, readable_date
from indexer.reading.failures import UnreadableFile
from indexer.reading.markup import one_line, plain_text
from indexer.reading.records import with_defaults
from indexer.reading.streams import Input
from indexer.web.urls import parsed
from storage.credentials import without_credentials, without_keys_of

# A summary this long that does not trail off is the article itself.
WHOLE_SUMMARY_CHARACTERS = 800

_READ_ON = re.compile(
    r"\W?(?:continue reading|read (?:more|on|the (?:full|rest)[\w ]{0,20})|full story|lees (?:meer|verder)"
    r"|weiterlesen|lire la suite|leer más)[\s.…»›→>\])]*$",
    re.IGNORECASE,
)
_TRAILS_OFF = re.compile(r"(?:\.\.\.|…)[\])]?\s*(?:The post .{1,400} on .{1,100})?$")
_FEED_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|rdf|urlset)\s*>|</channel>\s*$|<(?:feed|urlset)\b[^<>]*/>", re.I)
_CLICK_COUNTERS = re.compile(r"https?://(?:www\.)?(?:google\.[a-z.]+/url|bing\.com/news/apiclick\.aspx)\?")


class NotAFeed(CorefeedError):
    """The document is in none of the feed formats."""


@dataclass(slots=True)
class Feed:
    """A parsed feed. An item's GUID is in `extra["guid"]`: too many feeds misuse it for it to serve as an id."""

    format: str
    title: str | None
    site: str | None
    articles: list[Article]
    # Why it may have had more articles than these.
    damage: str | None = None


def parse_feed(data: bytes, url: str | None = None, charset: str | None = None, zone: tzinfo = UTC) -> Feed:
    """Every item of the feed, in its order. `url` is where it came from, for relative links."""
    data = data.removeprefix(codecs.BOM_UTF8).lstrip()
    base = without_credentials(url or "")
    if data.startswith(b"{"):
        feed = _json_feed(data, base, zone)
    elif re.search(rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>]", data[:2000]):
        feed = _sitemap(data, base, zone)
    else:
        feed = _rss_or_atom(data, base, charset, zone)
    for position, article in enumerate(feed.articles, 1):
        article.origin, article.position = base or None, position
    return feed


def read_feed(file: Input) -> Iterator[Article | Reject]:
    feed = parse_feed(file.whole(), file.url, file.options.encoding or file.charset, file.options.zone)
    if not (feed.articles or feed.damage):
        file.tally.note(file.name, "the feed has no items")
    for position, article in enumerate(feed.articles, 1):
        # An item's own link names its outlet; the feed's title may be an aggregator's or a section's.
        if not (article.source or article.url):
            article.source = feed.title
        yield with_defaults(article, file.name, position, file.options)
    if feed.damage:
        raise UnreadableFile(feed.damage)


def hide_keys(article: Article, address: str) -> None:
    """Take the keys in the address that it came from out of its links, which every reader of the index is shown."""
    article.url = article.url and without_keys_of(address, article.url)
    for name, value in article.extra.items():
        if isinstance(value, str):
            article.extra[name] = without_keys_of(address, value)


def read_xml(data: bytes) -> etree._Element:
    """The root of an XML document, with no entity expanded and nothing loaded from elsewhere."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(data.removeprefix(codecs.BOM_UTF8).lstrip(), parser)
    except etree.XMLSyntaxError:
        root = None
    if root is None:
        raise NotAFeed("not an XML document")
    return root


def _rss_or_atom(data: bytes, base: str, charset: str | None, zone: tzinfo) -> Feed:
    content_type = f"application/xml; charset={charset}" if charset else "application/xml"
    try:
        text = convert_to_utf8({"content-type": content_type}, data, {})
        text, damage = _whole_items(text, b"item|entry")
        # Given bytes rather than a stream, feedparser would try them as a file name.
        document = feedparser.parse(io.BytesIO(_media_apart(text)), sanitize_html=False, resolve_relative_uris=False)
    except (ValueError, OverflowError, RecursionError, AssertionError) as error:
        raise NotAFeed(f"the feed is damaged ({error})") from error
    if not document.get("version"):
        raise NotAFeed(_what_it_is_instead(data, document, base))
    site = _link(base, document.feed.get("link"))
    articles = [_entry(entry, base or site or "", document.feed.get("language"), zone) for entry in document.entries]
    return Feed(document.version, one_line(_detail(document.feed.get("title_detail"))) or None, site, articles, damage)


def _whole_items(data: bytes, names: bytes) -> tuple[bytes, str | None]:
    """The document without an item that it breaks off in, and the damage. Parsers would complete the half item."""
    end = max((tag.end() for tag in re.finditer(rb"</(?:\w+:)?(?:%b)\s*>" % names, data)), default=0)
    if _FEED_END.search(data, end):
        return data, None
    half = re.compile(rb"<(?:\w+:)?(?:%b)[\s>]" % names).search(data, end)
    last_words = one_line(re.sub(r"<[^>]*>?|^[^<]*>", " ", data[-300:].decode(errors="replace")))[-80:]
    return data[: half.start()] if half else data, f"the feed is cut off; its last words are {last_words!r}"


def _media_apart(data: bytes) -> bytes:
    """feedparser takes a photo's title and caption for the item's own. It keeps elements that it does not know."""
    prefixes = {b"media", *re.findall(rb"""xmlns:(\w+)=["']https?://search\.yahoo\.com/mrss""", data)}
    return re.sub(rb"(</?(?:%b):)(title|description)\b" % b"|".join(prefixes), rb"\1own\2", data)


def _what_it_is_instead(data: bytes, document: Any, base: str) -> str:
    if not data:
        return "not a feed: it is empty"
    for link in document.feed.get("links", []):
        offered = _link(base, link.get("href"))
        if offered and re.search(r"rss\+xml|atom\+xml|feed\+json", link.get("type", "")):
            return f"a web page, not a feed; it offers the feed {offered}"
    if re.search(rb"<html|<!doctype html", data[:2000], re.IGNORECASE):
        return "a web page, not a feed"
    return "not an RSS, Atom, JSON Feed or news sitemap document"


def _entry(entry: Any, base: str, language: str | None, zone: tzinfo) -> Article:
    details = [*entry.get("content", []), entry.get("title_detail") or {}]
    publisher = entry.get("source") or {}
    # feedparser takes a GUID for the link when there is none; "1234" is no relative link.
    made_up = entry.get("guidislink") and entry.get("link") == entry.get("id")
    updated = entry["updated"] if "updated" in entry else None  # noqa: SIM401 (`get` falls back to `published`)
    title, summary = _detail(entry.get("title_detail")), _detail(entry.get("summary_detail"))
    content = max(map(_detail, entry.get("content", [])), key=len, default="")
    # A video's description is about the item. A photo's caption serves only where there are no other words.
    kinds = [media.get("medium") or media.get("type", "") for media in entry.get("media_content", [])]
    is_recording = bool(kinds) and all(kind.startswith(("video", "audio", "application")) for kind in kinds)
    if not (summary or content) and (is_recording or not title):
        title = title or plain_text(entry.get("media_owntitle", ""))
        summary = plain_text(entry.get("media_owndescription", ""))
    return _article(
        title=title,
        content=content,
        summary=summary,
        url=_link("" if made_up else base, entry.get("feedburner_origlink") or entry.get("link")),
        source=publisher.get("title"),
        lang=next((detail["language"] for detail in details if detail.get("language")), language),
        dated=readable_date(entry.get("published") or updated, zone),
        guid=entry.get("id"),
        updated=updated,
        author=entry.get("author"),
        source_url=_link("", publisher.get("href") or publisher.get("link")),
    )


def _detail(detail: Any) -> str:
    if not detail:
        return ""
    value = detail.get("value", "")
    # Titles marked as plain text still come with entities in them.
    is_markup = "html" in detail.get("type", "") or re.search(r"&#?\w+;|</\w+>", value)
    return plain_text(value) if is_markup else value.strip()


def _json_feed(data: bytes, base: str, zone: tzinfo) -> Feed:
    try:
        document = json.loads(data, strict=False)
    except (ValueError, RecursionError) as error:
        raise NotAFeed(f"not valid JSON ({error})") from error
    if "jsonfeed.org" not in str(document.get("version")) or not isinstance(document.get("items"), list):
        raise NotAFeed("JSON, but not a JSON Feed")
    items = [_strings(item) for item in document["items"] if isinstance(item, dict)]
    about = _strings(document)
    articles = [
        _article(
            title=item.get("title", ""),
            content=item.get("content_text", "").strip() or plain_text(item.get("content_html", "")),
            summary=item.get("summary", ""),
            url=_link(base, item.get("url") or item.get("external_url")),
            lang=item.get("language") or about.get("language"),
            dated=readable_date(item.get("date_published") or item.get("date_modified"), zone),
            guid=item.get("id"),
            updated=item.get("date_modified"),
        )
        for item in items
    ]
    return Feed("jsonfeed", about.get("title"), _link(base, about.get("home_page_url")), articles)


def _strings(fields: dict[str, Any]) -> dict[str, str]:
    """The scalar fields, without the lone surrogates that JSON can spell."""
    scalars = {name: str(value) for name, value in fields.items() if isinstance(value, str | int | float)}
    return {name: value.encode(errors="replace").decode() for name, value in scalars.items()}


def _sitemap(data: bytes, base: str, zone: tzinfo) -> Feed:
    data, damage = _whole_items(data, b"url")
    root = read_xml(data)
    if root.tag.endswith("sitemapindex"):
        listed = [one_line(location.text or "") for location in root.iterfind("{*}sitemap/{*}loc")]
        likely = sorted(listed, key=lambda location: "news" not in (parsed(location) or URL()).raw_path)[:3]
        raise NotAFeed(f"a list of sitemaps; add the news sitemap itself, such as {', '.join(likely)}")
    articles = [
        _article(
            title=plain_text(page.findtext("{*}news/{*}title", "")),
            url=_link(base, page.findtext("{*}loc")),
            source=page.findtext("{*}news/{*}publication/{*}name"),
            lang=page.findtext("{*}news/{*}publication/{*}language"),
            dated=readable_date(page.findtext("{*}news/{*}publication_date"), zone),
            updated=page.findtext("{*}lastmod"),
        )
        for page in root.iterfind("{*}url")
        if page.find("{*}news") is not None
    ]
    if not articles and len(root) and not damage:
        raise NotAFeed("a sitemap without news entries; add the site's news sitemap")
    return Feed("news-sitemap", articles[0].source if articles else None, None, articles, damage)


def _article(
    *,
    title: str,
    url: str | None,
    lang: str | None,
    dated: Dated | None,
    content: str = "",
    summary: str = "",
    source: str | None = None,
    **extra: str | None,
) -> Article:
    text = max(content, summary, key=len)
    read_on = _READ_ON.search(text, max(0, len(text) - 60))
    trails_off = read_on or _TRAILS_OFF.search(text[-550:])
    # Many feeds repeat the summary as their content.
    has_body = len(content) > 1.2 * len(summary) or len(text) >= WHOLE_SUMMARY_CHARACTERS
    language = re.match(r"[a-z]{2,3}\b", (lang or "").strip().lower().replace("_", "-"))
    return Article(
        title=one_line(title) or None,
        text=(text[: read_on.start()] if read_on else text).strip() or None,
        url=url,
        source=one_line(source or "") or None,
        lang=language[0] if language else None,
        published=dated and (dated[0].date() if dated[1] == "day" else dated[0].replace(microsecond=0)),
        published_precision=dated and dated[1],
        text_status="teaser" if trails_off or (url and not has_body) else "whole",
        extra={name: value.strip() for name, value in extra.items() if value},
    )


def _link(base: str, link: str | None) -> str | None:
    """An absolute web address, or nothing: `javascript:` and `file:` links go no further."""
    with suppress(ValueError):
        # yarl's `join` would unquote the folders of the base.
        url = urljoin(base, link.strip()) if link and link.strip() else ""
        if _CLICK_COUNTERS.match(url):
            url = URL(url, encoded=True).query.get("url") or url
        if (address := parsed(url)) and address.scheme in ("http", "https") and address.raw_host:
            return url
    return None
