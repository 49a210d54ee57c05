"""HTTP downloads with a total deadline, a size limit, a limit per host and no way into private networks."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Self
from weakref import WeakValueDictionary

import aiohttp
from yarl import URL

from indexer.errors import CorefeedError
from indexer.web.addresses import PrivateAddress, guarded_sockets
from indexer.web.urls import web_address

AGENT = "corefeed"
MAX_REDIRECTS = 8
# After this long a request stops counting against its host, so one dripping address cannot starve the rest.
LONGEST_TURN_SECONDS = 3.0


@dataclass(slots=True, frozen=True)
class FetchRules:
    seconds: float = 30.0  # for the whole download, redirects included
    max_bytes: int = 16 * 2**20  # after decompression
    per_host: int = 2
    host_pause: float = 0.25
    trusted_networks: Sequence[str] = ()


class FetchError(CorefeedError):
    """The download failed. It is `lasting` if trying again soon is pointless."""

    def __init__(self, message: str, *, lasting: bool = False, status: int | None = None, retry_after: float = 0):
        super().__init__(message)
        self.lasting, self.status, self.retry_after = lasting, status, retry_after


@dataclass(slots=True, frozen=True)
class Download:
    url: str  # after redirects
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def content_type(self) -> str | None:
        return self.headers.get("Content-Type")


class Fetcher:
    def __init__(self, rules: FetchRules | None = None) -> None:
        self.rules = rules or FetchRules()
        self._open_socket = guarded_sockets(self.rules.trusted_networks)
        self._hosts: WeakValueDictionary[tuple[str | None, int | None], asyncio.Semaphore] = WeakValueDictionary()

    async def __aenter__(self) -> Self:
        # Two pools, so that a link never reuses a connection that a typed address opened.
        self._typed = _session(aiohttp.TCPConnector(limit=0))
        self._guarded = _session(aiohttp.TCPConnector(limit=0, socket_factory=self._open_socket))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._typed.close()
        await self._guarded.close()

    async def get(
        self,
        url: str,
        *,
        typed: bool = False,
        headers: Mapping[str, str] | None = None,
        permit: Callable[[URL], Awaitable[None]] | None = None,
        only_if_moved: bool = False,
    ) -> Download:
        """A 2xx or 304 answer.

        Only a `typed` address may be private, and its redirects may not. `permit` can refuse each hop.
        With `only_if_moved`, the body is read only at the end of a redirect.
        """
        seconds_left = self.rules.seconds
        target = _target(url)
        for hop in range(MAX_REDIRECTS + 1):
            if permit:
                await permit(target)
            session = self._typed if typed and not hop else self._guarded
            async with self._turn(target), self._explained(target):
                started = time.monotonic()
                async with (
                    asyncio.timeout(seconds_left),
                    session.get(target, headers=headers, allow_redirects=False) as response,
                ):
                    if response.status not in (301, 302, 303, 307, 308) or "Location" not in response.headers:
                        _raise_for_status(response)
                        body = b"" if only_if_moved and not hop else await self._read(response)
                        return Download(str(target.with_user(None)), response.status, response.headers, body)
                    target = _target(str(target.join(URL(response.headers["Location"]))))
                seconds_left -= time.monotonic() - started
        raise FetchError(f"more than {MAX_REDIRECTS} redirects", lasting=True)

    async def _read(self, response: aiohttp.ClientResponse) -> bytes:
        limit = self.rules.max_bytes
        body = bytearray()
        async for chunk in response.content.iter_chunked(2**16):
            body += chunk
            if len(body) > limit:
                break
        if len(body) <= limit and body.startswith(b"\x1f\x8b"):  # sitemap.xml.gz
            body = bytearray(zlib.decompressobj(wbits=31).decompress(body, limit + 1))
        if len(body) > limit:
            raise FetchError(f"larger than the limit of {limit:,} bytes", lasting=True)
        return bytes(body)

    @asynccontextmanager
    async def _turn(self, target: URL) -> AsyncIterator[None]:
        turns = self._hosts.setdefault((target.host, target.port), asyncio.Semaphore(self.rules.per_host))
        await turns.acquire()
        loop = asyncio.get_running_loop()
        ends = loop.time() + LONGEST_TURN_SECONDS + self.rules.host_pause
        overdue = loop.call_at(ends, turns.release)
        pause = self.rules.host_pause
        try:
            yield
        except FetchError as error:
            pause = pause if error.status else 0  # a host that was never reached needs no rest
            raise
        finally:
            if loop.time() + pause < ends - 0.01:
                overdue.cancel()
                loop.call_later(pause, turns.release)

    @asynccontextmanager
    async def _explained(self, target: URL) -> AsyncIterator[None]:
        try:
            yield
        except TimeoutError:
            raise FetchError(f"no complete answer within {self.rules.seconds:g} s") from None
        except aiohttp.ClientConnectorError as error:
            if isinstance(error.os_error, PrivateAddress):
                message = f"{target.host} is a private address, which links and redirects may not reach"
                raise FetchError(f"{message} (see the setting trusted_networks)", lasting=True) from None
            raise FetchError(f"cannot connect to {target.host}: {error.strerror or error.os_error}") from None
        except (aiohttp.ClientError, OSError, ValueError, zlib.error) as error:
            raise FetchError(f"broken answer from {target.host}: {' '.join(str(error).split())[:200]}") from None


def download(url: str, rules: FetchRules | None = None) -> Download:
    """Fetch one address that the user typed."""

    async def get() -> Download:
        async with Fetcher(rules) as fetcher:
            return await fetcher.get(url, typed=True)

    return asyncio.run(get())


def _target(url: str) -> URL:
    address = web_address(url)
    if address is None:
        raise FetchError(f"not an http or https address: {url[:200]!r}", lasting=True)
    return address


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": f"{AGENT} (news indexer)"},
        timeout=aiohttp.ClientTimeout(),
    )


def _raise_for_status(response: aiohttp.ClientResponse) -> None:
    status = response.status
    if status >= 300 and status != 304:
        lasting = status < 500 and status not in (408, 429)
        wait = _retry_after(response.headers.get("Retry-After", ""))
        reason = (response.reason or "").encode("ascii", "ignore").decode()[:60]
        raise FetchError(f"HTTP {status} {reason}".strip(), lasting=lasting, status=status, retry_after=wait)


def _retry_after(header: str) -> float:
    """Seconds to wait, up to a day."""
    try:
        seconds = int(header) if header.strip().isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
    return min(max(seconds, 0), 86_400)
