import pytest

from striver import Site
from striver.ingest.formats.page import DEFAULT_READING
from striver.ingest.formats.registry import read_page
from striver.ingest.parsers import Parsers
from tests.ingest.conftest import WebSite


@pytest.fixture(scope="module", autouse=True)
def parsing():
    """In this process: starting workers would take most of the tests' time."""

    def read(self, name, kind, content, charset="", options=DEFAULT_READING):
        return read_page(name, kind, content, charset, options._replace(language=self.language))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Parsers, "read", read)
        yield


@pytest.fixture
def site(tmp_path):
    """The one that the `striver` fixture works on. OCR is slow, and has a test of its own."""
    with Site.create(tmp_path / "site", "[images]\nocr = false\n") as site:
        yield site


@pytest.fixture
def publish(site, striver, write, tmp_path):
    """Writes files into a folder, and indexes it with its pictures."""

    def publish(files, *options, folder="docs", **expected):
        for name, content in files.items():
            write(f"{folder}/{name}", content)
        return striver("index", tmp_path / folder, "--pictures", *options, **expected)

    return publish


@pytest.fixture
def found(site):
    """The names of the files that a query finds, in order."""
    return lambda query="", **who: [it.name for it in site.pictures.search(query, size=100, **who)]


@pytest.fixture
def web():
    with WebSite() as server:
        yield server
        server.shutdown()
