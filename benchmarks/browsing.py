"""An HTTP client light enough to share two cores with the server that it measures."""

import http.client
from urllib.parse import urlencode

import orjson


class Client:
    """One kept connection. Any status but 200 or a redirect raises."""

    def __init__(self, url: str, secret: str | None = None) -> None:
        self._connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=120)
        self._headers = {"Authorization": f"Bearer {secret}"} if secret else {}

    def get(self, path: str, **parameters: object) -> bytes:
        return self.open("GET", f"{path}?{urlencode(parameters)}" if parameters else path).read()

    def search(self, query: str, **parameters: object) -> dict:
        return orjson.loads(self.get("/api/search", q=query, **parameters))

    def click(self, answer: dict, rank: int) -> None:
        body = {"impression": answer["impression"], "id": answer["results"][rank - 1]["id"]}
        self.open("POST", "/api/click", orjson.dumps(body)).read()

    def open(self, method: str, path: str, body: bytes | None = None) -> http.client.HTTPResponse:
        try:
            self._connection.request(method, path, body, self._headers)
            response = self._connection.getresponse()
        except ConnectionError:  # The server closes idle connections.
            self._connection.close()
            self._connection.request(method, path, body, self._headers)
            response = self._connection.getresponse()
        if response.status not in (200, 302):
            raise RuntimeError(f"{response.status} from {path}: {response.read()[:200]!r}")
        return response
