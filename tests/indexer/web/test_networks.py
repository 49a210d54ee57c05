"""Feeds and webhooks over HTTPS and through a proxy. Every server is on loopback, and no name is looked up."""

import os
import socket
import ssl

import pytest
import trustme

from indexer.web.fetch import FetchError, download
from tests.feed_site import Site, answer, redirect
from tests.indexer.web.test_fetch import TRUSTING, follow
from tests.news import reports
from tests.proxy import proxy_to
from tests.rows import value
from tests.webhook_receiver import verified, webhook_receiver

NEWS = "news.example.org"


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """Knows only the names that a test gives it, as in a network whose one way out is its proxy."""
    known, resolve = {"127.0.0.1": "127.0.0.1"}, socket.getaddrinfo

    def look_up(host, *args, **kwargs):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return resolve(known[host], *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return known


def trust(monkeypatch, file):
    """aiohttp reads SSL_CERT_FILE once, when it is imported."""
    monkeypatch.setenv("SSL_CERT_FILE", str(file))
    monkeypatch.setattr("aiohttp.connector._SSL_CONTEXT_VERIFIED", ssl.create_default_context())


@pytest.fixture
def tls(monkeypatch, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", NEWS).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    trust(monkeypatch, tmp_path / "authority.pem")
    return context


def test_https_needs_a_certificate_that_is_trusted_and_names_the_host(tls, dns, monkeypatch):
    dns["other.example.org"] = "127.0.0.1"
    with Site(tls) as site:
        site["/rss"] = "hello"
        assert download(site.url("/rss")).body == b"hello"
        with pytest.raises(FetchError, match="certificate.*not valid for 'other.example.org'"):
            download(f"https://other.example.org:{site.server_port}/rss")
        trust(monkeypatch, os.devnull)
        with pytest.raises(FetchError, match="certificate verify failed"):
            download(site.url("/rss"))
    assert site.paths() == ["/rss"]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_feeds_and_links_go_through_the_proxy(scheme, tls, monkeypatch):
    with Site(tls if scheme == "https" else None) as site, proxy_to(site) as proxy:
        monkeypatch.setenv(f"{scheme}_proxy", f"desk:pr0xy@{proxy.host}")
        site["/rss"], site["/moved"] = "hello", redirect(f"{scheme}://{NEWS}/rss")
        assert download(f"{scheme}://reader:pw@{NEWS}/moved").body == follow(f"{scheme}://{NEWS}/rss").body == b"hello"
        assert all("Proxy-Authorization: Basic ZGVzazpwcjB4eQ==" in request for request in proxy.requests)
        assert [hit.headers.get("Authorization") for hit in site.hits] == ["Basic cmVhZGVyOnB3"] * 2 + [None]
        proxy.refuses = True
        with pytest.raises(FetchError, match="407") as refusal:
            download(f"{scheme}://{NEWS}/rss")
        assert "pr0xy" not in str(refusal.value)


def test_a_proxy_is_no_way_into_a_private_network(dns, monkeypatch):
    dns[NEWS] = "127.0.0.1"
    with Site() as site, proxy_to(site) as proxy:
        monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
        site["/a"] = "hello"
        for host in (NEWS, "127.0.0.1", "wiki", "wiki.internal"):
            with pytest.raises(FetchError, match="private address"):
                follow(f"http://{host}:{site.server_port}/a")
        assert proxy.requests == site.hits == []
        assert follow(f"http://{NEWS}:{site.server_port}/a", TRUSTING).body == b"hello" and len(proxy.requests) == 1
        monkeypatch.setenv("no_proxy", "example.org")
        for host in (NEWS, "127.0.0.1"):
            assert download(f"http://{host}:{site.server_port}/a").body == b"hello" and len(proxy.requests) == 1


def test_a_password_follows_a_redirect_to_its_own_server_only():
    with Site() as site, Site() as other:
        site["/a"], site["/b"], other["/c"] = redirect(site.url("/b")), redirect(other.url("/c")), "hello"
        assert download(site.url("/a").replace("//", "//reader:p%40ss@"), TRUSTING).url == other.url("/c")
    sent = [hit.headers.get("Authorization") for hit in site.hits + other.hits]
    assert sent == ["Basic cmVhZGVyOnBAc3M="] * 2 + [None]


def test_large_headers_are_read_and_a_failure_shows_no_key():
    with Site() as site:
        site["/a"] = answer(200, "hello", Content_Security_Policy="x" * 60_000, **{f"H{n}": "1" for n in range(200)})
        assert download(site.url("/a")).body == b"hello"
        site["/a"] = lambda request: request.wfile.write(b"nonsense\r\n\r\n")
        with pytest.raises(FetchError, match="broken answer") as failure:
            download(site.url("/a?k=s3cret"))
        assert "s3cret" not in str(failure.value)


def test_a_webhook_is_delivered_over_https_and_through_the_proxy(index, tls, monkeypatch):
    with webhook_receiver(tls) as receiver, proxy_to(receiver) as proxy:
        monkeypatch.setenv("https_proxy", f"http://{proxy.host}")
        secrets = [index.watch("valdora", webhook=url)["secret"] for url in (receiver.url, f"https://{NEWS}/hook")]
        index.add(reports("quake", 1))
        with monkeypatch.context() as patch:
            trust(patch, os.devnull)
            assert index.send_alerts() == {"delivered": 0, "undelivered": 2}
        assert "Certificate" in value(index, "SELECT min(last_error) FROM alerts")
        assert index.send_alerts() == {"delivered": 2, "undelivered": 0}
    posts = sorted(receiver.posts, key=lambda post: post[1]["Host"])
    assert [verified(post, secret)["watch_id"] for post, secret in zip(posts, secrets, strict=True)] == [1, 2]
    assert [request.split()[:2] for request in proxy.requests] == [["CONNECT", f"{NEWS}:443"]] * 2
