"""Runs the application in gunicorn."""

import socket

from flask import Flask
from gunicorn.app.base import BaseApplication

from striver.errors import StriverError

THREADS = 8
MAX_REQUEST_LINE = 8190  # The most that gunicorn allows, short of no limit.


def listen(host: str, port: int) -> socket.socket:
    """The listening socket. Opening it here gives a clear error, and finds a port for port 0."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise StriverError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from error


class Server(BaseApplication):  # type: ignore[misc]
    """Workers forked from a loaded application, so that they share its memory."""

    def __init__(self, app: Flask, listener: socket.socket, workers: int) -> None:
        self._app = app
        self._options = {
            "bind": f"fd://{listener.detach()}",
            "workers": workers,
            "threads": THREADS,
            "preload_app": True,
            "keepalive": 5,
            "limit_request_line": MAX_REQUEST_LINE,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app
