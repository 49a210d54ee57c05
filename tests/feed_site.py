"""A news site on loopback whose feeds and pages a test scripts."""

import hashlib
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape, quoteattr

STORIES = {
    "quake": (
        "Earthquake strikes northern Chile",
        "A strong earthquake struck northern Chile on Tuesday, killing three people in the port of Iquique. "
        "Rescue teams searched collapsed houses through the night while aftershocks rattled the coast. "
        "The president declared an emergency and flew to the region with four ministers.",
    ),
    "strike": (
        "Dock workers walk out in Rotterdam",
        "Dock workers in Rotterdam began a strike over wages on Wednesday, halting work at two container terminals. "
        "Union leaders rejected a rise of three percent after talks with employers broke down. "
        "Shipping companies diverted eleven vessels towards Antwerp and Hamburg.",
    ),
    "merger": (
        "Brewer buys Danish rival",
        "The Belgian brewer Halm agreed to buy its Danish rival Skov for two billion euros on Thursday. "
        "Shareholders will vote on the takeover in June, and regulators have opened an inquiry. "
        "Both companies promised that no brewery would close before the end of the decade.",
    ),
    "fire": (
        "Museum roof burns in Lyon",
        "A fire destroyed the roof of a textile museum in Lyon early on Friday, the city council said. "
        "Eighty firefighters carried tapestries outside as flames spread along the eastern wing. "
        "Police arrested a former guard, who denied starting the blaze.",
    ),
    "vote": (
        "Senate passes water bill",
        "Kenya's senate approved a disputed water bill on Monday following nine hours of debate. "
        "Farmers marched past parliament to protest against new charges for irrigation. "
        "Opposition members announced that they would appeal to the supreme court.",
    ),
}


def item(title=None, text=None, *, link=None, guid=None, date=None, summary=None, source=None, updated=None):
    """An RSS item: `text` is its whole content, `summary` its teaser."""
    fields = {"title": title, "link": link, "description": summary, "content:encoded": text, "pubDate": date}
    xml = "".join(f"<{name}>{escape(value)}</{name}>" for name, value in fields.items() if value)
    xml += f'<guid isPermaLink="false">{escape(guid)}</guid>' if guid else ""
    xml += f"<atom:updated>{updated}</atom:updated>" if updated else ""
    xml += f"<source url={quoteattr(source[1])}>{escape(source[0])}</source>" if source else ""
    return f"<item>{xml}</item>"


def rss(*items):
    return (
        '<?xml version="1.0" encoding="utf-8"?><rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom" '
        'xmlns:content="http://purl.org/rss/1.0/modules/content/">'
        f"<channel><title>The Daily Test</title>{''.join(items)}</channel></rss>"
    )


def page(title, text):
    paragraphs = "".join(f"<p>{escape(sentence)}.</p>" for sentence in text.rstrip(".").split(". "))
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title></head><body>'
        f'<nav><a href="/">Home</a></nav><article><h1>{escape(title)}</h1>{paragraphs}</article></body></html>'
    )


def answer(status, body="", **headers):
    def send(request):
        data = body if isinstance(body, bytes) else body.encode()
        request.send_response(status)
        for name, value in headers.items():
            request.send_header(name.replace("_", "-"), value)
        request.send_header("Content-Length", str(len(data)))
        request.end_headers()
        request.wfile.write(data)

    return send


def redirect(to, status=302):
    return answer(status, Location=to)


def drip(request):
    request.send_response(200)
    request.end_headers()
    while not request.server.closing.is_set():
        request.wfile.write(b" ")
        time.sleep(0.05)


def bomb(megabytes):
    packer = zlib.compressobj(wbits=31)
    return b"".join(packer.compress(b" " * 2**20) for _ in range(megabytes)) + packer.flush()


@dataclass
class Hit:
    path: str
    headers: dict


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        if site.hits is not None:
            site.hits.append(Hit(self.path, dict(self.headers)))
        route = site.routes.get(self.path.partition("?")[0], answer(404))
        with suppress(ConnectionError):
            (route if callable(route) else document(route))(self)

    def log_message(self, *_):
        pass


def document(text):
    """A 200 with an ETag, or a 304."""

    def send(request):
        etag = f'"{hashlib.sha256(text.encode()).hexdigest()[:16]}"'
        kind = "text/html" if text.startswith("<!doctype") else "application/xml"
        fresh = request.headers.get("If-None-Match") == etag
        (answer(304) if fresh else answer(200, text, ETag=etag, Content_Type=f"{kind}; charset=utf-8"))(request)

    return send


def serve_with(server, tls):
    """Makes the server speak HTTPS if an SSL context is given. Returns its scheme."""
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    return "https" if tls else "http"


class Site(ThreadingHTTPServer):
    """`site["/path"] = document or handler`."""

    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scheme = serve_with(self, tls)
        self.routes, self.hits, self.closing = {}, [], threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __setitem__(self, path, route):
        self.routes[path] = route

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def url(self, path):
        return f"{self.scheme}://127.0.0.1:{self.server_port}{path}"

    def paths(self):
        return [hit.path for hit in self.hits]
