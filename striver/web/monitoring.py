"""Metrics and log lines about requests. Neither holds an address or a visitor's name."""

import logging
import threading
import time
from datetime import UTC, datetime
from functools import cache

import orjson
import prometheus_client as prometheus
from flask import Flask, Response, abort, g, request
from prometheus_client.multiprocess import MultiProcessCollector

from striver.web.metric_files import MetricFiles

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5)
_CHECK_SECONDS = 1.0

_logger = logging.getLogger(__name__)


class Monitor:
    """Counts an application's requests. A view that searched leaves its results in `g.results`."""

    def __init__(self, app: Flask, log_queries: bool, files: MetricFiles | None) -> None:
        self._log_queries = log_queries
        self._files = files
        self._lock = threading.Lock()
        self._next_check = 0.0
        self._fault = False
        self._registry = registry = prometheus.CollectorRegistry()
        requests = prometheus.Histogram(
            "striver_request_seconds",
            "Time until a response starts.",
            ["route", "status"],
            buckets=_SECONDS,
            registry=registry,
        )
        searches = prometheus.Counter(
            "striver_searches",
            "Searches, by whether they were logged.",
            ["logged"],
            registry=registry,
        )
        self._failures = prometheus.Counter(
            "striver_source_failures", "Missing or partial answers.", ["source"], registry=registry
        )
        self._requests, self._searches = cache(requests.labels), cache(searches.labels)
        app.extensions["monitor"] = self
        app.before_request(self._start)
        app.after_request(self._finish)

    def exposition(self) -> Response:
        """The metrics of all workers together."""
        registry = self._registry
        try:
            if self._files:
                with self._lock:
                    self._files.mend()
                registry = prometheus.CollectorRegistry()
                MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
            body = prometheus.generate_latest(registry)
        except Exception as error:
            abort(503, f"The metrics cannot be read: {error}. Searches are not affected.")
        return Response(body, content_type=prometheus.CONTENT_TYPE_LATEST)

    def _start(self) -> None:
        g.started = time.perf_counter()

    def _count(self, route: str, status: int, seconds: float) -> None:
        """Never raises. After a fault nothing is counted until the files have been checked."""
        with self._lock:
            try:
                if (now := time.monotonic()) >= self._next_check:
                    self._next_check = now + _CHECK_SECONDS
                    if self._files:
                        self._files.mend()
                elif self._fault:
                    return
                self._requests(route, status).observe(seconds)
                if (results := g.get("results")) is not None:
                    self._searches("yes" if results.impression else "no").inc()
                    for source in results.failures:
                        self._failures.labels(source).inc()
                self._fault = False
            except Exception as error:
                if not self._fault:
                    _logger.error("Requests are served, but not counted: %s", error)
                self._fault = True
                if self._files:
                    self._files.abandon()

    def _finish(self, response: Response) -> Response:
        seconds = time.perf_counter() - g.started
        route = request.url_rule.rule if request.url_rule else "unknown"
        self._count(route, response.status_code, seconds)
        if _logger.isEnabledFor(logging.INFO):
            facts = {"route": route, "status": response.status_code, "ms": round(seconds * 1e3, 1)}
            if self._log_queries and (results := g.get("results")) is not None:
                facts["query"] = results.query
            _logger.info("request", extra={"facts": facts})
        return response


class JsonLines(logging.Formatter):
    """One JSON object a record."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "process": record.process,
            "message": record.getMessage(),
            **getattr(record, "facts", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return orjson.dumps(line).decode()
