"""The life of the `serve` process: from taking the index over to a clean stop."""

import logging
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from urllib.parse import quote

import uvicorn

from indexer.errors import BusyError, CorefeedError
from indexer.index import Index
from jobs.service.app import create_app, start_background_tasks
from jobs.service.service import Service
from jobs.service.settings import ServiceSettings

# Together under the 30 seconds that Kubernetes allows by default.
REQUEST_GRACE_SECONDS = 5
JOB_GRACE_SECONDS = 12
CLOSE_GRACE_SECONDS = 6

log = logging.getLogger("corefeed")


def run_service(open_index: Callable[[], Index], settings: ServiceSettings, *, hide_token: bool) -> None:
    """Returns after SIGTERM or Ctrl-C. The URL is printed once a pushed article would be indexed without delay."""
    _log_to_stderr(settings.log_level)
    asked_to_stop: list[int] = []

    def on_signal(number: int, _: object) -> None:
        asked_to_stop.append(number)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    with _bind(settings.host, settings.port) as listener:
        index = _take_over(open_index, asked_to_stop)
        if index is None:
            return
        try:
            service = Service(index, settings)
            token = service.tokens.owner_token()
            index.add_records([], job=None)  # takes up --model, or refuses it
        except BaseException:
            index.close()
            raise
        server = _server(service)

        def start() -> None:
            log.info("loading the model and its workers")
            service.workspace.engine().start()
            if not service.stopping.is_set():
                service.start()
                start_background_tasks(service)
                listener.listen(2048)
                print(_url(listener, None if hide_token else token), flush=True)
                log.info("serving %s at %s", index.path, _url(listener, None))
                server.run([listener])

        # Off the main thread, neither uvicorn nor Ray takes the signals over.
        service.in_background("service", start)
        while not asked_to_stop and not service.stopping.is_set():
            time.sleep(0.1)
        log.info("stopping")
        server.should_exit = True
        service.stop(JOB_GRACE_SECONDS)
        _close(service)
    if service.failure:
        raise CorefeedError(f"the service stopped, and has kept all that it acknowledged: {service.failure}")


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


def _take_over(open_index: Callable[[], Index], asked_to_stop: list[int]) -> Index | None:
    """Wait for a job that holds the index to end."""
    told = False
    while not asked_to_stop:
        try:
            return open_index()
        except BusyError as error:
            if not told:
                log.warning("%s; waiting for it to end", error)
            told = True
            time.sleep(1)
    return None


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
    return f"http://{f'[{host}]' if ':' in host else host}:{port}/" + (
        f"?token={quote(token, safe='')}" if token else ""
    )


def _log_to_stderr(level: str) -> None:
    layout = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    layout.converter = time.gmtime
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(layout)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    log.setLevel(level.upper())
