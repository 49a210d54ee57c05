"""The life of the `serve` process: from taking the index over to a clean stop."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from yarl import URL

from indexer.errors import BusyError, CorefeedError
from indexer.index import Index
from jobs.service.app import create_app
from jobs.service.service import Service
from jobs.service.settings import ServiceSettings

# A stop takes JOB_GRACE_SECONDS and twice CLOSE_GRACE_SECONDS at most: under the 30 that Kubernetes allows by default.
REQUEST_GRACE_SECONDS = 5
JOB_GRACE_SECONDS = 12
CLOSE_GRACE_SECONDS = 6
# A lookup takes the interpreter's lock back dozens of times, and by default waits 5 ms each time for a feed's parser.
THREAD_SWITCH_SECONDS = 0.0005

log = logging.getLogger("corefeed")


def run_service(open_index: Callable[[], Index], settings: ServiceSettings, *, hide_token: bool) -> None:
    """Returns after SIGTERM or Ctrl-C. The URL is printed once a pushed article would be indexed without delay."""
    _log_to_stderr(settings.log_level)
    _on_stop_signals(signal.default_int_handler)
    with suppress(KeyboardInterrupt), _bind(settings.host, settings.port) as listener, _take_over(open_index) as index:
        service = Service(index, settings)
        token = service.tokens.owner_token()
        if not service.workspace.is_outdated:  # else it is upgraded in the background, so that no push is refused
            index.add_records([], job=None)  # takes up --model, or refuses it
            log.info("loading the model and its workers")
            service.indexing.warm_up()
        _serve(service, listener, None if hide_token else token)
        _close(service)
        if service.failure:
            raise CorefeedError(f"the service stopped, and has kept all that it acknowledged: {service.failure}")


def _serve(service: Service, listener: socket.socket, token: str | None) -> None:
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    server = _server(service)
    signals: list[int] = []
    _on_stop_signals(lambda number, _: signals.append(number))
    service.start()
    listener.listen(2048)
    # Off the main thread, uvicorn leaves the signals alone.
    service.in_background("http", lambda: server.run([listener]))
    print(_url(listener, token), flush=True)
    log.info("serving %s at %s", service.index.path, _url(listener, None))
    while not signals and not service.stopping.is_set():
        time.sleep(0.1)
    log.info("stopping")
    server.should_exit = True
    service.stop(JOB_GRACE_SECONDS)


def _on_stop_signals(handler: Callable[[int, Any], object]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, handler)


def _server(service: Service) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            create_app(service),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=REQUEST_GRACE_SECONDS,
        )
    )


def _bind(host: str, port: int) -> socket.socket:
    """Before anything slow is loaded, so that a port in use is reported at once."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise CorefeedError(f"cannot listen on {host} port {port}: {error.strerror}; see --host and --port") from None
    return listener


def _take_over(open_index: Callable[[], Index]) -> Index:
    """Wait for a job that holds the index to end."""
    told = False
    while True:
        try:
            return open_index()
        except BusyError as error:
            if not told:
                log.warning("%s; waiting for it to end", error)
            told = True
            time.sleep(1)


def _close(service: Service) -> None:
    """A recluster that will not end is abandoned. It applies whole or not at all, so that is safe."""
    if not _ends_in_time(service.index.close):
        log.warning("a job was still running; it will be done again after the next start")
        _ends_in_time(service.workspace.close_engine)
        os._exit(1 if service.failure else 0)


def _ends_in_time(step: Callable[[], None]) -> bool:
    thread = threading.Thread(target=step, daemon=True)
    thread.start()
    thread.join(CLOSE_GRACE_SECONDS)
    return not thread.is_alive()


def _url(listener: socket.socket, token: str | None) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return str(URL.build(scheme="http", host=host, port=port, path="/", query={"token": token} if token else None))


def _log_to_stderr(level: str) -> None:
    layout = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    layout.converter = time.gmtime
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(layout)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    log.setLevel(level.upper())
