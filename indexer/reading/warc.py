"""Web archives: one article for each captured news page."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from fastwarc.stream_io import BrotliReader, ChunkedReader, GzipReader, ZstdReader
from fastwarc.warc import ArchiveIterator, WarcRecordType

from indexer.article import Article, Reject
from indexer.reading.failures import NotNews, UnreadableFile
from indexer.reading.pages import NotAnArticle, declares_encoding, read_page
from indexer.reading.records import reject, with_defaults
from indexer.reading.streams import Input, read_limited

_CHUNK = re.compile(rb"[0-9a-fA-F]+ *(?:;[^\r\n]*)?\r\n")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]|\xff\xfe|\xfe\xff")
_DECODERS: dict[str, Any] = {
    "gzip": GzipReader,
    "x-gzip": GzipReader,
    "deflate": partial(GzipReader, zlib=True),
    "br": BrotliReader,
    "zstd": ZstdReader,
}


def read_warc(file: Input) -> Iterator[Article | Reject]:
    """Positions count the archive's responses."""
    articles = 0
    with file.binary() as stream:
        responses = ArchiveIterator(stream, record_types=WarcRecordType.response, parse_http=False)  # type: ignore[arg-type]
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
    try:
        response.parse_http(auto_decode="none")
    except OSError as error:
        raise UnreadableFile(f"the captured headers are damaged: {error}") from None
    code = response.http_headers.status_code if response.http_headers else None
    if code != 200:
        raise NotAnArticle(f"the server answered {code}")
    if "html" not in (response.http_content_type or "html").lower():
        raise NotAnArticle(f"it is {response.http_content_type}, not a page")
    length = response.content_length
    try:
        payload = read_limited(response.reader)
        if len(payload) < length:
            raise UnreadableFile("the archive ends in the middle of this page")
        page = _decoded(payload, response.http_headers)
    except OSError as error:
        raise UnreadableFile(f"the captured page is damaged: {error}") from None
    encoding = response.http_charset or (None if declares_encoding(page) else file.options.encoding)
    article = read_page(page, url or None, encoding, file.options.zone)
    status = "teaser" if response.headers.get("WARC-Truncated") else "whole"
    return replace(article, text_status=status, extra=article.extra | {"captured": response.headers.get("WARC-Date")})


def _decoded(payload: bytes, headers: Any) -> bytes:
    """Some crawlers store the decoded page under the headers that it was sent with."""
    if "chunked" in headers.get("Transfer-Encoding", "").lower() and _CHUNK.match(payload):
        payload = read_limited(ChunkedReader(io.BytesIO(payload)))  # type: ignore[arg-type]
    for name in reversed(re.findall(r"[\w-]+", headers.get("Content-Encoding", "").lower())):
        if name in _DECODERS and not _MARKUP.match(payload):
            payload = read_limited(_DECODERS[name](io.BytesIO(payload)))
    return payload
