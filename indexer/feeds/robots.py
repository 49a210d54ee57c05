"""robots.txt, and the rests that hosts ask for, for article pages."""

import asyncio
import time
from dataclasses import dataclass, field

from protego import Protego
from yarl import URL

from indexer.web.client import AGENT
from indexer.web.fetch import Fetcher, FetchError

KEEP_SECONDS = 6 * 3600
RETRY_SECONDS = 60
MAX_SITES = 2000
MAX_FILE_BYTES = 512 * 1024
MAX_CRAWL_DELAY = 30.0


@dataclass(slots=True)
class _Site:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    rules: Protego | None = None
    problem: FetchError | None = None
    expires: float = 0.0
    next_visit: float = 0.0


class Robots:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._sites: dict[URL, _Site] = {}

    async def permit(self, url: URL) -> None:
        """Return when the page may be fetched, or raise why it may not."""
        site = self._site(url)
        async with site.lock:
            if time.monotonic() >= site.expires:
                await self._load(site, url.origin())
            if site.problem:
                raise FetchError(str(site.problem), lasting=site.problem.lasting)
            if site.rules is None:
                return
            if not site.rules.can_fetch(str(url), AGENT):
                raise FetchError("robots.txt disallows the page", lasting=True)
            await asyncio.sleep(site.next_visit - time.monotonic())
            site.next_visit = time.monotonic() + min(site.rules.crawl_delay(AGENT) or 0, MAX_CRAWL_DELAY)

    def rest(self, url: URL, refusal: FetchError) -> None:
        """Leave the site alone for as long as it asked."""
        site = self._site(url)
        site.problem, site.expires = refusal, time.monotonic() + (refusal.retry_after or RETRY_SECONDS)

    def _site(self, url: URL) -> _Site:
        # Put back last, so that the site visited longest ago is the one to go.
        site = self._sites[url.origin()] = self._sites.pop(url.origin(), _Site())
        if len(self._sites) > MAX_SITES:
            del self._sites[next(iter(self._sites))]
        return site

    async def _load(self, site: _Site, origin: URL) -> None:
        site.rules, site.problem, keep = None, None, float(KEEP_SECONDS)
        try:
            answer = await self._fetcher.get(str(origin / "robots.txt"))
            site.rules = Protego.parse(answer.body[:MAX_FILE_BYTES].decode("utf-8-sig", "replace"))
        except FetchError as error:
            # No file allows everything; a site that cannot say allows nothing for now (RFC 9309).
            if not error.lasting:
                site.problem, keep = error, error.retry_after or RETRY_SECONDS
        site.expires = time.monotonic() + keep
