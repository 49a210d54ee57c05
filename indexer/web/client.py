"""What downloads and webhooks share: the HTTP client, and the way out through a proxy."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from indexer.web.urls import web_address

AGENT = "corefeed"
# Large sites send security policies and cookies far beyond aiohttp's 8 kB.
_HEADER_BYTES, _HEADERS = 2**16, 256


def client_session(purpose: str, connector: aiohttp.TCPConnector | None = None) -> aiohttp.ClientSession:
    """It sets no deadline. `trust_env` stays off, because it would send ~/.netrc's passwords wherever a link points."""
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"User-Agent": f"{AGENT} ({purpose})"},
        timeout=aiohttp.ClientTimeout(),
        max_line_size=_HEADER_BYTES,
        max_field_size=_HEADER_BYTES,
        max_headers=_HEADERS,
    )


class BadProxy(ValueError):
    """Its message leaves the proxy's address out, which may hold a password."""


def proxy_for(target: URL) -> URL | None:
    """The proxy that `http_proxy`, `https_proxy` and `no_proxy` give this address. This machine needs none."""
    named = getproxies().get(target.scheme)
    if not named or _is_loopback(target.host or "") or proxy_bypass(target.host_port_subcomponent or ""):
        return None
    if not (proxy := web_address(named if "://" in named else f"http://{named}")):
        raise BadProxy(f"{target.scheme}_proxy must be an http or https address")
    return proxy


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
