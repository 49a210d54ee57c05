"""HTTP downloads with a total deadline, a size limit, a limit per host and no way into private networks."""

import asyncio
import time
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from email.message import Message
from email.utils import parsedate_to_datetime
from typing import Self
from weakref import WeakValueDictionary

import aiohttp
from yarl import URL

from indexer.errors import CorefeedError
from indexer.web.addresses import Guard, PrivateAddress
from indexer.web.client import BadProxy, client_session, proxy_for
from indexer.web.urls import web_address
from storage.credentials import without_credentials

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
    def media_type(self) -> str | None:
        return self._content_type.get_content_type() if self.headers.get("Content-Type") else None

    @property
    def charset(self) -> str | None:
        return self._content_type.get_content_charset()

    @property
    def _content_type(self) -> Message:
        header = Message()
        header["Content-Type"] = self.headers.get("Content-Type", "")
        return header


class Fetcher:
    def __init__(self, rules: FetchRules | None = None) -> None:
        self.rules = rules or FetchRules()
        self._guard = Guard(self.rules.trusted_networks)
        self._hosts: WeakValueDictionary[tuple[str | None, int | None], asyncio.Semaphore] = WeakValueDictionary()

    async def __aenter__(self) -> Self:
        # Two pools, so that a link never reuses a connection that a typed address opened.
        self._typed = client_session("news indexer", aiohttp.TCPConnector(limit=0))
        guarded = aiohttp.TCPConnector(limit=0, socket_factory=self._guard.open_socket)
        self._guarded = client_session("news indexer", guarded)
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
            async with self._turn(target), self._explained(target):
                started = time.monotonic()
                async with (
                    asyncio.timeout(seconds_left),
                    self._request(target, headers, may_be_private=typed and not hop) as response,
                ):
                    if response.status not in (301, 302, 303, 307, 308) or "Location" not in response.headers:
                        _raise_for_status(response)
                        body = b"" if only_if_moved and not hop else await self._read(response)
                        return Download(str(target.with_user(None)), response.status, response.headers, body)
                    target = _redirected(target, response.headers["Location"])
                seconds_left -= time.monotonic() - started
        raise FetchError(f"more than {MAX_REDIRECTS} redirects", lasting=True)

    @asynccontextmanager
    async def _request(
        self, target: URL, headers: Mapping[str, str] | None, *, may_be_private: bool
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        proxy = proxy_for(target)
        if proxy and not may_be_private:
            await asyncio.to_thread(self._guard.check_name, target.raw_host or "")
        session = self._typed if may_be_private or proxy else self._guarded
        async with session.get(target, headers=headers, allow_redirects=False, proxy=proxy) as response:
            yield response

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
        except (aiohttp.ClientError, OSError, ValueError, zlib.error) as error:
            raise _failure(error, target) from None


def download(url: str, rules: FetchRules | None = None) -> Download:
    """Fetch one address that the user typed."""

    async def get() -> Download:
        async with Fetcher(rules) as fetcher:
            return await fetcher.get(url, typed=True)

    return asyncio.run(get())


def _target(url: str) -> URL:
    address = web_address(url)
    if address is None:
        raise FetchError(f"not an http or https address: {without_credentials(url)[:200]!r}", lasting=True)
    return address


def _redirected(source: URL, location: str) -> URL:
    """A password goes along to the same server, and from http to its https."""
    target = _target(str(source.join(URL(location))))
    before, after = ((url.scheme, url.port) for url in (source, target))
    same_server = target.host == source.host and (before == after or (before, after) == (("http", 80), ("https", 443)))
    if same_server and target.user is None and source.user is not None:
        return target.with_user(source.user).with_password(source.password)
    return target


def _failure(error: Exception, target: URL) -> FetchError:
    """Never with the address, which aiohttp's own messages quote."""
    host = target.host
    cause = error.os_error if type(error) is aiohttp.ClientConnectorError else error
    match cause:
        case PrivateAddress():
            message = f"{host} is a private address, which links and redirects may not reach"
            return FetchError(f"{message} (see the setting trusted_networks)", lasting=True)
        case BadProxy():
            return FetchError(str(cause))
        case aiohttp.ClientHttpProxyError():
            return FetchError(f"the proxy refuses {host}: HTTP {cause.status}")
        case aiohttp.ClientConnectorCertificateError():
            return FetchError(f"cannot trust {host}: {cause.certificate_error}")
    if isinstance(error, aiohttp.ClientConnectorError):
        whom = "the proxy" if error.host != target.raw_host else host
        return FetchError(f"cannot connect to {whom}: {error.strerror or error.os_error}")
    said = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)
    return FetchError(f"broken answer from {host}: {without_credentials(' '.join(said.split()))[:200]}")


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
