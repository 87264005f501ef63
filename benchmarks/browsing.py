"""An HTTP client light enough to share two cores with the server that it measures."""

import socket
import time
from urllib.parse import urlencode

import httptools
import orjson


class Client:
    """One kept connection. Any status but 200 or a redirect raises."""

    def __init__(self, url: str, secret: str | None = None) -> None:
        host, _, port = url.removeprefix("http://").partition(":")
        self._address = host, int(port)
        self._headers = f"Host: {host}:{port}\r\n"
        self._headers += f"Authorization: Bearer {secret}\r\n" if secret else ""
        self._socket: socket.socket | None = None
        self.first_part_at = 0.0
        """When the last body began to arrive, by `time.perf_counter`."""

    def get(self, path: str, **parameters: object) -> bytes:
        return self.send("GET", f"{path}?{urlencode(parameters)}" if parameters else path)

    def search(self, query: str, **parameters: object) -> dict:
        return orjson.loads(self.get("/api/search", q=query, **parameters))

    def click(self, answer: dict, rank: int) -> None:
        body = {"impression": answer["impression"], "id": answer["results"][rank - 1]["id"]}
        self.send("POST", "/api/click", orjson.dumps(body))

    def send(self, method: str, target: str, body: bytes = b"", headers: str = "") -> bytes:
        """`headers` are further lines, each with its ending."""
        headers += f"Content-Length: {len(body)}\r\n" if body else ""
        request = f"{method} {target} HTTP/1.1\r\n{self._headers}{headers}\r\n".encode() + body
        try:
            status, answer = self._exchange(request)
        except ConnectionError:  # The server closes idle connections.
            self.close()
            status, answer = self._exchange(request)
        if status not in (200, 302):
            raise RuntimeError(f"{status} from {target}: {answer[:200]!r}")
        return answer

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket = None

    def _exchange(self, request: bytes) -> tuple[int, bytes]:
        self._socket = self._socket or socket.create_connection(self._address)
        self._socket.sendall(request)
        response = _Response()
        while not response.is_whole:
            if not (data := self._socket.recv(1 << 16)):
                raise ConnectionResetError
            response.parser.feed_data(data)
        self.first_part_at = response.first_part_at
        if not response.is_kept:
            self.close()
        return response.parser.get_status_code(), b"".join(response.parts)


class _Response:
    """The callbacks of httptools."""

    def __init__(self) -> None:
        self.parser = httptools.HttpResponseParser(self)
        self.parts: list[bytes] = []
        self.first_part_at = 0.0
        self.is_whole = self.is_kept = False

    def on_body(self, part: bytes) -> None:
        self.first_part_at = self.first_part_at or time.perf_counter()
        self.parts.append(part)

    def on_message_complete(self) -> None:
        self.is_whole, self.is_kept = True, self.parser.should_keep_alive()
