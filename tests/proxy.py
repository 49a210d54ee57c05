"""A forward proxy on loopback. Whatever it is asked for, it reaches only the one local server behind it."""

import select
import socket
import threading
from contextlib import contextmanager
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit


class _Relay(BaseRequestHandler):
    def handle(self):
        head = b""
        while not head.endswith(b"\r\n\r\n") and (byte := self.request.recv(1)):
            head += byte
        self.server.requests.append(head.decode())
        if self.server.refuses:
            return self.request.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
        method, target, rest = head.split(b" ", 2)
        with socket.create_connection(self.server.behind) as upstream:
            if method == b"CONNECT":
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                upstream.sendall(b" ".join([method, urlsplit(target).path, rest]))
            peers = {upstream: self.request, self.request: upstream}
            while data := (ready := select.select(list(peers), [], [])[0][0]).recv(2**16):
                peers[ready].sendall(data)
        return None


@contextmanager
def proxy_to(server):
    with ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.behind, proxy.requests, proxy.refuses, proxy.daemon_threads = server.server_address, [], False, True
        proxy.host = f"127.0.0.1:{proxy.server_address[1]}"
        threading.Thread(target=proxy.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
