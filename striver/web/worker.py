"""Gunicorn's threaded worker, made safe to run without a proxy.

Gunicorn's own lets a client hold one of a few threads for ever, and has no setting against it.
Here there are many threads, of which few may compute at once, and none waits long for a client.
"""

import io
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from gunicorn.http.errors import NoMoreData
from gunicorn.workers.base import Worker
from gunicorn.workers.gthread import ThreadWorker

from striver.web.limits import MAX_BODY_BYTES

THREADS = 256  # Started only when all others are taken.
MAX_COMPUTING = 8
MAX_WAITING = 200
REQUEST_SECONDS = 10
RESPONSE_SECONDS = 60
_CLOSING_SECONDS = 2
_MAX_LINGERING, _LINGER_MILLISECONDS = 32, 500


class ClientDeadlines:
    """The connections that a thread is waiting on, longest first."""

    def __init__(self) -> None:
        self._deadlines: dict[socket.socket, float] = {}
        self._lock = threading.RLock()  # A signal's handler may interrupt its holder.
        self._capacity = MAX_WAITING

    def start(self, client: socket.socket, seconds: float) -> None:
        with self._lock:
            self._deadlines[client] = time.monotonic() + seconds
            if len(self._deadlines) > self._capacity:
                self._disconnect(next(iter(self._deadlines)))

    def cancel(self, client: socket.socket) -> None:
        with self._lock:
            self._deadlines.pop(client, None)

    def expire(self, now: float) -> None:
        with self._lock:
            for client, deadline in list(self._deadlines.items()):
                if deadline <= now:
                    self._disconnect(client)

    def stop_waiting(self) -> None:
        self._capacity = 0
        self.expire(float("inf"))

    def _disconnect(self, client: socket.socket) -> None:
        self.cancel(client)
        with suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)  # Wakes the thread that reads or writes it.


class _TimedBody:
    """A request's body, of which each part that is asked for must come in time."""

    def __init__(self, body: Any, client: socket.socket, deadlines: ClientDeadlines) -> None:
        self._body, self._client, self._deadlines = body, client, deadlines

    def read(self, size: int = -1) -> bytes:
        self._deadlines.start(self._client, REQUEST_SECONDS)
        try:
            return bytes(self._body.read(size))
        finally:
            self._deadlines.cancel(self._client)


class FairSemaphore:
    """First come, first served. Python's own lets newcomers overtake, so some wait far longer."""

    def __init__(self, places: int) -> None:
        self._free = places
        self._queue: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            self._queue.append(admitted := threading.Event())
        admitted.wait()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            if self._queue:
                self._queue.popleft().set()
            else:
                self._free += 1


class DeadlineWorker(ThreadWorker):  # type: ignore[misc]
    def load_wsgi(self) -> None:
        super().load_wsgi()
        self._deadlines = ClientDeadlines()
        self._computing = FairSemaphore(MAX_COMPUTING)
        self._lingering = threading.Semaphore(_MAX_LINGERING)
        self._application = self.app.wsgi()
        self.wsgi = self._answer

    def notify(self) -> None:
        """The heartbeat, which comes at least once a second."""
        super().notify()
        self._deadlines.expire(time.monotonic())

    def handle_quit(self, *signal: object) -> None:
        if self.booted:
            self._deadlines.stop_waiting()  # Python waits for its threads before it exits.
        # ThreadWorker's handler takes the pool's lock, which the interrupted code may be holding.
        Worker.handle_quit(self, *signal)

    def handle(self, connection: Any) -> object:
        """A connection's requests, in a thread. True keeps the connection open.

        Handing it to the main thread and back costs as much as parsing a request. So a few
        threads, never all, stay with theirs for as long as requests follow closely.
        """
        keep = self._handle_one(connection)
        if keep and self._lingering.acquire(blocking=False):
            try:
                while keep and self.alive and _has_more_soon(connection):
                    keep = self._handle_one(connection)
            finally:
                self._lingering.release()
        return keep

    def _handle_one(self, connection: Any) -> object:
        connection.data_ready = True  # The deadline covers the wait for the first byte too.
        self._deadlines.start(connection.sock, REQUEST_SECONDS)
        try:
            if not (keep := super().handle(connection)):
                self._wait_for_close(connection.sock)
            return keep
        finally:
            self._deadlines.cancel(connection.sock)

    def _answer(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] in ("PUT", "DELETE"):
            return self._answer_write(environ, start)
        enough = MAX_BODY_BYTES + 1  # For the application to see that a body is too long.
        body = environ["wsgi.input"].read(enough)
        if len(body) < min(int(environ.get("CONTENT_LENGTH") or 0), enough):
            raise NoMoreData  # Half a form must not pass for a whole one.
        environ["wsgi.input"] = io.BytesIO(body)
        client = environ["gunicorn.socket"]
        self._deadlines.cancel(client)
        try:
            with self._computing:
                response: Iterable[bytes] = self._application(environ, start)
            return response
        finally:
            self._deadlines.start(client, RESPONSE_SECONDS)

    def _answer_write(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        """A write may wait for its collection, so it takes no search's place. Its body may be
        large, and is read only once the application has seen a key."""
        client = environ["gunicorn.socket"]
        environ["wsgi.input"] = _TimedBody(environ["wsgi.input"], client, self._deadlines)
        self._deadlines.cancel(client)
        try:
            response: Iterable[bytes] = self._application(environ, start)
            return response
        finally:
            self._deadlines.start(client, RESPONSE_SECONDS)

    def _wait_for_close(self, client: socket.socket) -> None:
        """RFC 9112, 9.6. Gunicorn would wait in its main thread, and accept nobody meanwhile."""
        self._deadlines.start(client, _CLOSING_SECONDS)
        with suppress(OSError):
            client.shutdown(socket.SHUT_WR)
            while client.recv(MAX_BODY_BYTES):
                pass


def _has_more_soon(connection: Any) -> bool:
    readable = select.poll()
    readable.register(connection.sock, select.POLLIN)
    return bool(connection.parser.unreader.buf.getvalue() or readable.poll(_LINGER_MILLISECONDS))
