"""Real engines, which `tests/servers/run` starts and names in the environment."""

import os
import uuid

import httpx
import pytest


def address(server):
    url = os.environ.get(f"STRIVER_TEST_{server}")
    if not url:
        pytest.skip("needs real engines: run `tests/servers/run pytest -m servers`")
    return url


@pytest.fixture
def opensearch():
    """The address of an index that does not exist yet."""
    url = f"{address('OPENSEARCH')}/test-{uuid.uuid4().hex}"
    yield url
    httpx.delete(url)


@pytest.fixture
def solr():
    """The address of an empty core."""
    url = address("SOLR")
    emptying = httpx.post(f"{url}/update?commit=true", json={"delete": {"query": "*:*"}})
    emptying.raise_for_status()
    return url


@pytest.fixture(scope="session")
def mediawiki():
    """The address of a wiki's API."""
    return address("MEDIAWIKI")
