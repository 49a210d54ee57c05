"""Web archives: one article for each captured news page."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fastwarc.warc import ArchiveIterator, WarcRecordType

from indexer.article import Article, Reject
from indexer.reading.failures import NotNews, UnreadableFile
from indexer.reading.pages import NotAnArticle, declares_encoding, read_page
from indexer.reading.records import reject, with_defaults
from indexer.reading.streams import Input, read_limited


def read_warc(file: Input) -> Iterator[Article | Reject]:
    """Positions count the archive's responses."""
    articles = 0
    with file.binary() as stream:
        responses = ArchiveIterator(stream, record_types=WarcRecordType.response, auto_decode="all")  # type: ignore[arg-type]
        for position, response in enumerate(responses, 1):
            url = (response.headers.get("WARC-Target-URI") or "").strip("<>")
            try:
                article = _article(response, url, file)
            except NotNews as error:
                file.tally.skip(f"{file.name}: {url}", str(error))
            except UnreadableFile as error:
                yield reject(file.name, position, str(error), url)
            else:
                articles += 1
                yield with_defaults(article, file.name, position, file.options)
    if not articles:
        file.tally.note(file.name, "none of its pages is an article")


def _article(response: Any, url: str, file: Input) -> Article:
    code = response.http_headers.status_code if response.http_headers else None
    if code != 200:
        raise NotAnArticle(f"the server answered {code}")
    if "html" not in (response.http_content_type or "html").lower():
        raise NotAnArticle(f"it is {response.http_content_type}, not a page")
    length = response.content_length
    try:
        page = read_limited(response.reader)
    except OSError as error:
        raise UnreadableFile(f"the captured page is damaged: {error}") from None
    is_plain = not any(map(response.http_headers.get, ("Content-Encoding", "Transfer-Encoding")))
    if is_plain and len(page) < length:
        raise UnreadableFile("the archive ends in the middle of this page")
    encoding = response.http_charset or (None if declares_encoding(page) else file.options.encoding)
    article = read_page(page, url or None, encoding, file.options.zone)
    status = "teaser" if response.headers.get("WARC-Truncated") else "whole"
    return replace(article, text_status=status, extra=article.extra | {"captured": response.headers.get("WARC-Date")})
