import pytest

from striver.backends.gather import gather
from striver.indexing.library import Library
from striver.indexing.options import IndexOptions
from striver.records import Document


@pytest.fixture
def index(tmp_path):
    """Commits documents, and texts named by keyword, to `tmp_path / "index"`; gives a library."""

    def commit(*documents, collection="docs", options=None, **texts):
        library = Library(tmp_path / "index", IndexOptions(**options or {}))
        with library.writer(collection) as writer:
            for document in (*documents, *(Document(id_, text=t) for id_, t in texts.items())):
                writer.add(document)
        return library

    return commit


@pytest.fixture(scope="session")
def ranked():
    """The ids that one backend returns for a query, best first."""

    def search(library, text, backend="bm25", **options):
        found = gather(library.corpus(), text, backends=[backend], **options)
        ranks = zip(found.candidates.ranks[backend], found.candidates.keys, strict=True)
        return found.ids([key for rank, key in sorted(ranks) if rank])

    return search
