"""Prometheus metrics."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Mapping

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from indexer.feeds.subscriptions import list_feeds
from jobs.service.service import Service

log = logging.getLogger("corefeed.http")


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self.requests = Histogram(
            "corefeed_http_seconds", "Time until an answer starts", ["route", "status"], registry=self.registry
        )

    def collect(self) -> Iterator[Metric]:
        service = self._service
        status, backlog = service.index.status(), service.inbox.backlog()
        reclustered = status["last_recluster"]
        gauges = {
            **{
                name: (f"Rows of the view {name}", status[name])
                for name in ("articles", "mentions", "events", "rejects")
            },
            "index_bytes": ("Size of the file and its log", status["bytes"]),
            "inbox_articles": ("Articles that wait to be indexed", backlog["waiting"]),
            "inbox_lag_seconds": ("How long the oldest has waited", backlog["lag_seconds"]),
            "indexing_failing": ("1 while batches cannot be indexed", service.indexing.problem is not None),
            "last_recluster_timestamp_seconds": ("End of the last good run", reclustered and reclustered.timestamp()),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"corefeed_{name}", meaning, value=float(value or 0))
        health = Counter(list_feeds(service.workspace)["health"].to_pylist())
        feeds = GaugeMetricFamily("corefeed_feeds", "Feeds by health", labels=["health"])
        yield _labelled(feeds, health, "new", "ok", "quiet", "failing")
        records = CounterMetricFamily("corefeed_indexed", "Records taken from the inbox", labels=["outcome"])
        yield _labelled(records, service.indexing.totals, "added", "updated", "unchanged", "too_old", "rejected")
        polls = CounterMetricFamily("corefeed_polls", "Polls of feeds", labels=["outcome"])
        yield _labelled(polls, service.poller.outcomes, "changed", "unchanged", "failed")


def _labelled(family: GaugeMetricFamily | CounterMetricFamily, counts: Mapping[str, int], *labels: str) -> Metric:
    for label in labels:
        family.add_metric([label], counts.get(label, 0))
    return family


class Stopwatch:
    """Times and logs requests by their route, never by their address, which may hold a token."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._requests = app, metrics.requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route, seconds = getattr(scope.get("route"), "path", "other"), time.monotonic() - started
                self._requests.labels(route, message["status"]).observe(seconds)
                log.debug("%s %s: %d in %.0f ms", scope["method"], route, message["status"], 1000 * seconds)
            await send(message)

        await self._app(scope, receive, timed)
