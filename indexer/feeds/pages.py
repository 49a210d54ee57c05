"""The page behind a feed's entry: its real address, and the text that a teaser leaves out."""

import asyncio
from concurrent.futures import Executor
from dataclasses import dataclass

from yarl import URL

from indexer.article import Article
from indexer.errors import CorefeedError
from indexer.feeds.robots import Robots
from indexer.web.fetch import Download, Fetcher, FetchError
from indexer.web.urls import is_front_page
from storage.tokenizer import word_set

# The share of an entry's words that its page must have. Walls and error pages have next to none.
MIN_SHARED_WORDS = 0.35


@dataclass(slots=True, frozen=True)
class Visit:
    """`page` is set if the link led to the entry's own article; its `url` is the address after redirects."""

    page: Article | None = None
    problem: str | None = None
    try_again: bool = False


class Pages:
    def __init__(self, fetcher: Fetcher, parser: Executor) -> None:
        self._fetcher, self._parser, self._robots = fetcher, parser, Robots(fetcher)

    async def visit(self, entry: Article) -> Visit:
        """Follow the entry's link. An entry that is whole needs its page only to vouch for a redirect."""
        url, whole = entry.url or "", entry.text_status == "whole"
        try:
            answer = await self._fetcher.get(url, permit=self._robots.permit, only_if_moved=whole)
        except FetchError as error:
            if error.status == 429 or error.retry_after:
                self._robots.rest(URL(url), error)
            return Visit(problem=str(error), try_again=not error.lasting)
        if whole and not answer.body:
            return Visit()
        return await asyncio.get_running_loop().run_in_executor(self._parser, _read, answer, entry)


def _read(answer: Download, entry: Article) -> Visit:
    from indexer.reading.pages import read_page

    if "html" not in (answer.media_type or "html"):
        return Visit(problem=f"the link leads to {answer.media_type}, not to a web page")
    if is_front_page(answer.url):
        return Visit(problem="the link leads to the site's front page")
    try:
        page = read_page(answer.body, answer.url, answer.charset)
    except CorefeedError as error:
        return Visit(problem=str(error))
    if not _is_about(page.text or "", entry):
        return Visit(problem="the page does not hold this article; it may be a cookie wall or an error page")
    page.url = answer.url
    return Visit(page)


def _is_about(text: str, entry: Article) -> bool:
    found = _stems(text)
    sought = [_stems(part) for part in (entry.title, (entry.text or "")[:1000]) if part]
    return any(len(stems & found) >= max(1, MIN_SHARED_WORDS * len(stems)) for stems in sought)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in word_set(text) if len(word) > 3 or not word.isascii()}
