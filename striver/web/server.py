"""Runs the application in gunicorn."""

import socket
import time
from collections.abc import Callable
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger
from gunicorn.http import message

from striver.core.errors import StriverError
from striver.web.metric_files import MEMORY, MetricFiles
from striver.web.worker import THREADS, DeadlineWorker

MAX_REQUEST_LINE = 256 * 1024  # The longest query fits, at twelve bytes a character.
MAX_HEADER = 64 * 1024  # A directory may put a user in a thousand groups.
GRACE_SECONDS = 25
_BUSY_REQUESTS = 3  # Fewer meet by chance, and a new connection costs more than their wait.
_REBALANCE_SECONDS = 0.1  # When all workers are busy, closing every connection only adds work.


def listen(host: str, port: int) -> socket.socket:
    """The listening socket. Opening it here gives a clear error, and finds a port for port 0."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise StriverError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error
    # Gunicorn sets this too, but a connection made before then would wait 40 ms for each body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Rebalancer:
    """Gunicorn's request hooks. Kept connections can pile up on one worker, so a worker that is
    busy closes one now and then, and its next request goes to whichever is free."""

    def __init__(self) -> None:
        self._under_way: set[int] = set()
        self._next_closing = 0.0

    def start(self, _worker: object, request: Any) -> None:
        if len(self._under_way) >= _BUSY_REQUESTS and time.monotonic() >= self._next_closing:
            self._next_closing = time.monotonic() + _REBALANCE_SECONDS
            request.force_close()
        self._under_way.add(id(request))

    def finish(self, _worker: object, request: object, _environ: object, _response: object) -> None:
        self._under_way.discard(id(request))


class _ErrorLogger(Logger):  # type: ignore[misc]
    def access(self, *_: object) -> None:
        """Its lines have visitors' addresses and queries, and are slow to make."""


class Server(BaseApplication):  # type: ignore[misc]
    """Workers forked from a loaded application, so that they share its memory."""

    def __init__(
        self,
        make_app: Callable[[MetricFiles], object],
        listener: socket.socket,
        workers: int,
        access_log: bool,
        proxies: int,
    ) -> None:
        metric_files = MetricFiles()
        try:
            self._app = make_app(metric_files)
        except BaseException:
            metric_files.remove()
            raise
        # Gunicorn's setting offers at most 8,190 bytes, or else no limit at all.
        message.MAX_REQUEST_LINE = MAX_REQUEST_LINE
        rebalancer = _Rebalancer()
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "workers": workers,
            "worker_class": DeadlineWorker,
            "threads": THREADS,
            "keepalive": 5,
            "graceful_timeout": GRACE_SECONDS,
            "limit_request_line": MAX_REQUEST_LINE,
            "limit_request_field_size": MAX_HEADER,
            "logger_class": _ErrorLogger,
            "loglevel": "error",
            "logconfig_dict": _logging(access_log),
            "control_socket_disable": True,
            "worker_tmp_dir": MEMORY and str(MEMORY),  # Its files have no name to be deleted by.
            "pre_request": rebalancer.start,
            "post_request": rebalancer.finish,
            "on_exit": lambda _: metric_files.remove(),
        }
        if proxies > 1:
            # Gunicorn would refuse a request that came by HTTPS to one proxy and HTTP to the next.
            self._options["secure_scheme_headers"] = {}
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)
        # Each request reads dozens, which gunicorn would look for in three steps.
        self.cfg.__dict__.update({name: each.get() for name, each in self.cfg.settings.items()})

    def load(self) -> object:
        return self._app


def _logging(access_log: bool) -> dict[str, Any]:
    return {
        "formatters": {"json": {"()": "striver.web.monitoring.JsonLines"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"level": "WARNING", "handlers": ["stderr"]},
        "loggers": {
            "striver.web.monitoring": {"level": "INFO" if access_log else "WARNING"},
            # Below this level, gunicorn's lines have visitors' addresses and queries.
            "gunicorn.error": {"level": "ERROR", "propagate": True},
        },
    }
