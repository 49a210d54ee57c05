"""URLs and feed files."""

import io
from collections.abc import Iterator
from email.message import Message
from functools import partial
from urllib.parse import urlsplit

from indexer.article import Article, Reject
from indexer.reading.failures import UnreadableFile
from indexer.reading.formats import read_file
from indexer.reading.options import ReadOptions, ReadTally
from indexer.reading.records import RecordReader, article_record
from indexer.reading.streams import Input
from storage.credentials import without_credentials


def read_url(url: str, options: ReadOptions, tally: ReadTally) -> Iterator[Article | Reject]:
    """Whatever a file may hold: a page, a feed, a table."""
    from indexer.reading.feeds import hide_keys
    from indexer.web.fetch import download

    answer = download(url)
    header = Message()
    header["Content-Type"] = answer.content_type or ""
    address = without_credentials(answer.url)
    file = Input(without_credentials(url), partial(io.BytesIO, answer.body), options, tally)
    file.url, file.charset = address, header.get_content_charset()
    file.known_as = "page.html" if "html" in header.get_content_subtype() else urlsplit(address).path
    for record in read_file(file):
        if isinstance(record, Article):
            hide_keys(record, url)
        yield record


def read_feed(file: Input) -> Iterator[Article | Reject]:
    from indexer.reading.feeds import parse_feed

    charset = file.options.encoding or file.charset
    feed = parse_feed(
        file.whole(), file.url, f"application/xml; charset={charset}" if charset else None, file.options.zone
    )
    if not (feed.articles or feed.damage):
        file.tally.note(file.name, "the feed has no items")
    reader = RecordReader(file.name, file.options, use_map=False)
    for position, article in enumerate(feed.articles, 1):
        # An item's own link names its outlet; the feed's title may be an aggregator's or a section's.
        if not (article.source or article.url):
            article.source = feed.title
        yield reader.read(article_record(article), position)
    if feed.damage:
        raise UnreadableFile(feed.damage)
