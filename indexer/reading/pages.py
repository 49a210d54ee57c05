"""The article on a web page."""

import html
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, tzinfo
from difflib import SequenceMatcher
from typing import Any

from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

from indexer.article import Article
from indexer.reading.dates import Dated, parse_date
from indexer.reading.failures import NotNews, Undecodable
from indexer.reading.languages import language_code
from indexer.reading.markup import one_line
from indexer.reading.values import storable
from indexer.reading.walls import is_wall_page, is_wall_text
from indexer.web.urls import is_front_page

with warnings.catch_warnings():
    # Its downloader, which is not used here, warns that SOCKS support is not installed.
    warnings.filterwarnings("ignore", "SOCKS support")
    import trafilatura

_ARTICLE_TYPE = re.compile(r"Article|Posting|Report", re.IGNORECASE)
_DATE_TAGS = ("article:published_time", "datepublished", "og:article:published_time", "pubdate", "dc.date.issued")
# A page that does not call itself an article needs this many characters of prose to pass for one.
_LEAST_PROSE = 40
_PROSE = re.compile(r"""[.!?。۔।]["'”’»)」]*$|^.{150}""")


class NotAnArticle(NotNews):
    """The page is a cookie wall, an error, a front page or a list of links."""


def declares_encoding(page: bytes) -> bool:
    return html_body_declared_encoding(page) is not None


def read_page(page: bytes, url: str | None = None, encoding: str | None = None, zone: tzinfo = UTC) -> Article:
    """`encoding` overrules what the page declares; `zone` serves a time that names none."""
    return extract_article(decode_page(page, encoding), url, zone)


def decode_page(page: bytes, encoding: str | None = None) -> str:
    """Decode by the order of declarations that HTML prescribes."""
    codec = read_bom(page)[0] or resolve_encoding(encoding or "") or html_body_declared_encoding(page) or "utf-8"
    try:
        return page.decode(codec).lstrip("\ufeff")
    except (UnicodeError, LookupError):
        raise Undecodable(f"the page holds bytes that are not {codec} text") from None


def extract_article(markup: str, url: str | None = None, zone: tzinfo = UTC) -> Article:
    markup = re.sub(r"^\s*<\?xml[^>]*>", "", markup)
    tree = trafilatura.load_html(markup if re.search("<html", markup[:4000], re.I) else f"<html>{markup}</html>")
    if tree is None:
        raise NotAnArticle("the page is empty")
    tags, described = _meta_tags(tree), _described_article(tree)
    headings = [text for heading in tree.iter("h1") if (text := one_line(heading.text_content()))]
    tab_title = one_line(tree.findtext(".//title") or "")
    language = tree.get("lang") or tree.get("xml:lang") or tags.get("og:locale") or tags.get("content-language")
    stated_dates = [described.get("datePublished"), *map(tags.get, _DATE_TAGS)]
    shown_dates = tree.xpath("//*[@itemprop='datePublished']/@datetime | //article//time/@datetime")[:1]
    is_marked = bool(described or tags.get("og:type") == "article" or any(stated_dates))
    if not described and is_wall_page(tab_title, headings[0] if headings else ""):
        raise NotAnArticle(f"the page is an error or a wall ({(tab_title or headings[0])[:80]!r}), not an article")

    # The extensive search for dates would settle for a copyright year.
    found: Any = trafilatura.bare_extraction(
        tree,
        url=url,
        with_metadata=True,
        include_comments=False,
        date_extraction_params={"original_date": True, "extensive_search": False, "max_date": "2199-12-31"},
    )
    title = _headline(described.get("headline"), headings, tags.get("og:title"), (found and found.title) or tab_title)
    lines = [line.strip() for line in (found.text or "").splitlines() if line.strip()] if found else []
    # The headline has its own field, and would otherwise be read twice.
    headlines = [headline for headline in (title, *headings[:1]) if headline]
    text = "\n\n".join(line for place, line in enumerate(lines) if place > 1 or not _repeats(line, headlines))
    url = url or (found and found.url) or None
    _refuse_unless_article(text, url, is_marked=is_marked, is_described=bool(described))

    publisher = described.get("publisher")
    site = tags.get("og:site_name") or (isinstance(publisher, dict) and publisher.get("name")) or found.hostname
    dated = _first_date([*stated_dates, *shown_dates, found.date], zone)
    return Article(
        title=storable(title) or None,
        text=storable(text),
        url=url,
        source=storable(one_line(html.unescape(str(site or "")))) or None,
        lang=language_code(language) if language else None,
        published=dated and dated[0],
        published_precision=dated and dated[1],
        extra={"author": storable(found.author)} if found.author else {},
    )


def _refuse_unless_article(text: str, url: str | None, *, is_marked: bool, is_described: bool) -> None:
    if not text:
        raise NotAnArticle("the page holds no text")
    if is_wall_text(text) and not (is_described and len(text) > 1500):
        raise NotAnArticle("the page is a cookie wall or an error page, not an article")
    if url and not is_described and is_front_page(url):
        raise NotAnArticle("the page is a site's front page, not an article")
    prose = sum(len(line) for line in text.split("\n\n") if _PROSE.search(line))
    if not is_marked and (prose < _LEAST_PROSE or prose < len(text) / 3):
        raise NotAnArticle("the page holds links or fragments, not an article")


def _repeats(line: str, headlines: list[str]) -> bool:
    return any(line.endswith(headline) and len(line) < 2 * len(headline) for headline in headlines)


def _meta_tags(tree: Any) -> dict[str, str]:
    tags: dict[str, str] = {}
    for tag in tree.iter("meta"):
        for name in filter(None, map(tag.get, ("property", "name", "itemprop", "http-equiv"))):
            tags.setdefault(name.lower(), tag.get("content", "").strip())
    return tags


def _described_article(tree: Any) -> dict[str, Any]:
    """The page's own article in schema.org terms. Those nested deeper are its pictures and related stories."""
    for script in tree.xpath("//script[@type='application/ld+json']"):
        with suppress(ValueError, RecursionError):
            for thing in _things(json.loads(script.text or "", strict=False)):
                if _ARTICLE_TYPE.search(str(thing.get("@type"))):
                    return thing
    return {}


def _things(data: Any) -> Iterator[dict[str, Any]]:
    for thing in data if isinstance(data, list) else [data]:
        if isinstance(thing, dict):
            yield thing
            yield from _things(thing.get("@graph") or thing.get("mainEntity"))


def _headline(described: Any, headings: list[str], shared: str | None, otherwise: str) -> str:
    """Pages word their headline up to three ways: for search engines, for readers and for sharing."""
    described = one_line(html.unescape(described)) if isinstance(described, str) else ""
    shared = one_line(shared or "")
    for heading in headings:
        # A heading may run on past the headline proper, which is then what is shared.
        if heading.startswith(f"{shared} ") and len(shared) > len(heading) * 0.6:
            return shared
        # The others are often the heading plus the site's name, or the heading cut short.
        is_within = any(heading in other and len(heading) > len(other) / 2 for other in (described, shared))
        if is_within or (described and heading.startswith(described.rstrip(".…"))):
            is_revised = heading not in described and SequenceMatcher(None, heading, described).ratio() > 0.85
            return described if is_revised and not described.endswith(("...", "…")) else heading
    return described or one_line(otherwise)


def _first_date(candidates: list[Any], zone: tzinfo) -> Dated | None:
    """The first that can be read, unless a later one adds the time or the zone to the same day."""
    best, best_detail = None, -1
    for written in filter(None, candidates):
        with suppress(ValueError):
            dated = parse_date(written, zone)
            has_zone = re.search(r":\d\d(\.\d+)?\s*([A-Z]+|[+-]\d\d)", str(written)) is not None
            detail = (dated[1] in ("second", "minute")) + has_zone
            if best is None or (detail > best_detail and abs(dated[0] - best[0]).days < 1):
                best, best_detail = dated, detail
    return best
