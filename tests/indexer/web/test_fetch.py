import asyncio
import gzip
import socket
import threading
import time
import tracemalloc
from email.utils import formatdate

import pytest

from indexer.web.addresses import Guard, PrivateAddress
from indexer.web.fetch import Fetcher, FetchError, FetchRules, download
from tests.feed_site import Site, answer, bomb, drip, redirect

TRUSTING = FetchRules(trusted_networks=["127.0.0.1"], host_pause=0)


def follow(url, rules=None):
    async def get():
        async with Fetcher(rules) as fetcher:
            return await fetcher.get(url)

    return asyncio.run(get())


@pytest.fixture
def site():
    with Site() as site:
        site["/a"] = "hello"
        yield site


def test_only_a_typed_address_may_be_private(site):
    for url in (site.url("/a"), site.url("/a").replace("127.0.0.1", "localhost")):
        with pytest.raises(FetchError, match="private address"):
            follow(url)
    assert site.paths() == []
    assert download(site.url("/a")).body == b"hello"


def test_a_typed_address_cannot_redirect_to_a_private_one(site):
    site["/moved"] = redirect("/a")
    with pytest.raises(FetchError, match="private address"):
        download(site.url("/moved"))
    assert site.paths() == ["/moved"]
    assert download(site.url("/moved"), TRUSTING).url == site.url("/a")


def test_a_public_name_is_judged_by_the_address_that_it_resolves_to(site, monkeypatch):
    loopback = socket.getaddrinfo("127.0.0.1", site.server_port, type=socket.SOCK_STREAM)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: loopback)
    with pytest.raises(FetchError, match="news.test is a private address"):
        follow(f"http://news.test:{site.server_port}/a")
    assert site.paths() == []


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.2", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "::a00:1"),
    ],
)
def test_private_ranges_get_no_socket(address, monkeypatch):
    monkeypatch.setattr(socket, "socket", lambda *_: "a socket")
    open_socket = Guard([]).open_socket
    with pytest.raises(PrivateAddress):
        open_socket((0, 0, 0, "", (address, 80)))
    for public in ("93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"):
        assert open_socket((0, 0, 0, "", (public, 80))) == "a socket"


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (drip, "no complete answer within 0.5 s"),
        (redirect("/bad"), "more than 8 redirects"),
        (redirect("file:///etc/hostname"), "not an http or https address"),
        (answer(200, "not gzip", Content_Encoding="gzip"), "broken answer"),
        (answer(503), "HTTP 503"),
        (lambda request: None, "broken answer"),
    ],
)
def test_misbehaving_servers(site, route, cause):
    site["/bad"] = route
    seconds = 0.5 if route is drip else 30
    with pytest.raises(FetchError, match=cause):
        follow(site.url("/bad"), FetchRules(seconds=seconds, trusted_networks=["127.0.0.1"], host_pause=0))


@pytest.mark.parametrize("headers", [{"Content_Encoding": "gzip"}, {}])
def test_a_bomb_is_never_unpacked_past_the_limit(site, headers):
    site["/bomb"] = answer(200, bomb(64), **headers)
    tracemalloc.start()
    try:
        with pytest.raises(FetchError, match="larger than the limit of 1,000,000 bytes"):
            download(site.url("/bomb"), FetchRules(max_bytes=1_000_000))
        assert tracemalloc.get_traced_memory()[1] < 16 * 2**20
    finally:
        tracemalloc.stop()


def test_a_gzipped_file_is_unpacked(site):
    site["/sitemap.xml.gz"] = answer(200, gzip.compress(b"<urlset/>"))
    assert download(site.url("/sitemap.xml.gz")).body == b"<urlset/>"


def test_retry_after_in_both_forms(site):
    for header in ("600", formatdate(time.time() + 600, usegmt=True)):
        site["/busy"] = answer(429, Retry_After=header)
        with pytest.raises(FetchError) as refusal:
            download(site.url("/busy"))
        assert 400 < refusal.value.retry_after <= 600


def test_a_host_gets_two_requests_at_a_time(site):
    inside, most, pair = [], [], threading.Barrier(2, timeout=10)

    def slow(request):
        inside.append(request)
        most.append(len(inside))
        pair.wait()
        inside.remove(request)
        answer(200)(request)

    async def crowd():
        async with Fetcher(TRUSTING) as fetcher:
            await asyncio.gather(*(fetcher.get(site.url(f"/slow?{number}")) for number in range(10)))

    site["/slow"] = slow
    asyncio.run(crowd())
    assert (len(most), max(most)) == (10, 2)
