"""A local HTTP server that keeps what is posted to it."""

import base64
import hmac
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.feed_site import serve_with
from tests.manual import examples


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status = self.server.status
        self.server.posts.append((status, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def webhook_receiver(tls=None):
    """Set its `status` to have it fail."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.posts, server.status = [], 200
        server.url = f"{serve_with(server, tls)}://127.0.0.1:{server.server_port}/hook/s3cret"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def verified(post, secret):
    """Its body, once the manual's own code has checked the signature."""
    _, headers, body = post
    [check] = examples("docs/analysis.md", "python")
    assert "\nassert " in check
    exec(check, {"base64": base64, "hmac": hmac, "secret": secret, "headers": headers, "body": body})
    return json.loads(body)
