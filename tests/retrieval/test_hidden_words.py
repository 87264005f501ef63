"""A query is read as it would be if the hidden documents had never been indexed."""

import pytest

from striver.core.documents import Document
from striver.retrieval.finishing import finished, is_finished
from striver.retrieval.terms import QueryTerms
from striver.text.syntax import parse
from tests.restricted import WORDS, random_documents
from tests.support import make_site

STARTS = sorted({word[:size] for word in WORDS for size in (3, 4, 5, 6, 20)})
TEXTS = [form.format(start) for start in STARTS for form in ("{}", "office {}", "{}*")]


@pytest.fixture(scope="module", params=range(2))
def readers(request, tmp_path_factory):
    documents = random_documents(request.param, 12)["wiki"]
    documents.append(Document("rare", text="comp " + "compant " * 300, access=()))
    public = [each for each in documents if each.access is None]
    with (
        make_site(tmp_path_factory.mktemp("whole"), "", documents) as whole,
        make_site(tmp_path_factory.mktemp("own"), "", public) as own,
    ):
        yield whole.searcher.visible().reader, own.index.reader()


def readings(reader):
    for query in map(parse, TEXTS):
        yield finished(query, reader), is_finished(query, reader)
        for typing in (False, True):
            terms = QueryTerms(query, reader, typing)
            yield terms.words, terms.hints, terms.notes


def test_hidden_words_change_no_reading(readers):
    assert list(readings(readers[0])) == list(readings(readers[1]))


def test_counts_of_all_documents_would_change_some(readers, monkeypatch):
    monkeypatch.setattr(
        "striver.indexing.spelling.spelling_uses",
        lambda segment, spellings, _: segment.arrays["spelling_counts"][spellings],
    )
    assert any(one != other for one, other in zip(*map(readings, readers), strict=True))
