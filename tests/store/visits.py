"""Searches and clicks through the API, for tests that only need a log."""

import threading
import uuid

from striver.web.app import create_app

# Routes are compiled with `ast`, which fails in Python 3.11 if two threads use it at once.
_BUILDING = threading.Lock()


def visit(site, count, query="vpn", wanted="vpn-4"):
    """Each search is a new visitor's, who clicks the wanted result."""
    with _BUILDING:
        client = create_app(site).test_client()
    for _ in range(count):
        answer = client.get("/api/search", query_string={"q": query, "visitor": uuid.uuid4().hex})
        click = {"impression": answer.json["impression"], "id": wanted}
        assert client.post("/api/click", json=click).status_code == 200
