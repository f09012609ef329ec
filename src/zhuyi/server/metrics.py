"""Prometheus metrics. No label holds anything that a client chose."""

import time
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

SECONDS = 0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120


class Metrics:
    def __init__(self, in_progress: Callable[[], int]) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("zhuyi_requests", "Answers", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "zhuyi_request_seconds",
            "Time to succeed",
            ["route"],
            buckets=SECONDS,
            registry=registry,
        )
        self.characters = Counter("zhuyi_characters", "Characters translated", registry=registry)
        Gauge("zhuyi_queue", "Requests in progress", registry=registry).set_function(in_progress)


class Measured:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            route = getattr(scope.get("route"), "path", "other")
            self._metrics.requests.labels(route, status).inc()
            if status == 200:
                self._metrics.seconds.labels(route).observe(time.perf_counter() - started)
