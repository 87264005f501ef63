import random

import feedparser
import pytest

from striver.web.app import create_app
from tests.support import make_site


@pytest.fixture
def settings(request):
    """Further ones, or the kind of database."""
    chosen = getattr(request, "param", "sqlite")
    if chosen == "postgres":
        return f'database = "{request.getfixturevalue("postgres").new_database()}"'
    return "" if chosen == "sqlite" else chosen


@pytest.fixture
def site(tmp_path, settings):
    """The handbook, which was there before the news was turned on."""
    with make_site(tmp_path / "site", f"news = true\n{settings}") as site:
        yield site


@pytest.fixture
def client(site):
    return create_app(site).test_client()


@pytest.fixture
def read(client):
    """Fetches a feed as a reader does, without the browser's cookies, and parses it."""

    def fetch(address="/news.atom", **options):
        response = client.application.test_client().get(address, **options)
        assert response.status_code == 200, response.text
        feed = feedparser.parse(
            response.data, response_headers={"content-type": response.content_type}
        )
        assert (feed.version, feed.bozo) == ("atom10", False)
        return feed

    return fetch


@pytest.fixture
def prose():
    """Makes a text of a few sentences that shares no word with one of another seed."""

    def make(seed, sentences=6):
        rng = random.Random(seed)
        words = ["".join(rng.choices("bcdfgklmnprtvz", k=7)) for _ in range(10 * sentences)]
        return " ".join(" ".join(words[at : at + 10]) + "." for at in range(0, len(words), 10))

    return make
