import math

import pytest

from striver.core.documents import Answer, Document, Hit
from tests.support import gather

PAGE = Document(
    "page",
    title="Home of the SVM software",
    text="Download it.",
    url="https://www.cs.cornell.edu/~tj/svm.html",
    headings=("Cornell",),
)


def signals(reader, query, **options):
    found = gather(reader, query, backends=["bm25"], **options)
    return {name: float(value) for name, (value,) in found.signals().items()}


def test_signals_of_a_worked_example(index):
    expected = {
        "query_url_cosine": 2 / math.sqrt(2 * 6),
        "query_abstract_cosine": 1 / math.sqrt(2 * 3),
        "domain_name_in_query": 1,
        "abstract_contains_home": 1,
        "url_contains_tilde": 1,
        "url_length": len("//cs.cornell.edu/~tj/svm.html") / 100,
        "query_words_in_title": 0.5,
        "query_words_in_headings": 0.5,
        "query_words_in_text": 0.5,
        "exact_title": 0,
        "exact_page_name": 0,
        "document_length": math.log(5) / math.log(20_001),
        "pagerank": 0,
        "in_links": 0,
    }
    measured = signals(index(PAGE).reader(), "the cornell svm")
    assert {name: measured[name] for name in expected} == pytest.approx(expected)


def test_a_remote_hit_has_the_signals_of_the_same_page_indexed(index):
    remote = signals(index().reader(), "cornell svm", answers=lambda: [Answer("e", (Hit(PAGE),))])
    assert remote == signals(index(PAGE).reader(), "cornell svm", answers=lambda: [Answer("e")])


@pytest.mark.parametrize(
    ("title", "exact"),
    [
        ("JSON", 1),
        ("json — JSON encoder and decoder", 1),
        ("8.14. JSON", 1),
        ("json: a format | Docs", 1),
        ("JSON types", 0),
        ("", 0),
    ],
)
def test_exact_title_ignores_numbers_and_subtitles(index, title, exact):
    assert signals(index(Document("a", title, "json")).reader(), "json")["exact_title"] == exact


@pytest.mark.parametrize(
    ("id_", "url", "exact"),
    [
        ("a", "https://x.test/library/json.html?v=1", 1),
        ("a", "/json/", 1),
        ("a", "/json/index.html", 1),
        ("library/json.md", None, 1),
        ("a", "/json/errors.html", 0),
        ("json", None, 0),
    ],
)
def test_exact_page_name_is_the_last_step_of_the_path(index, id_, url, exact):
    reader = index(Document(id_, text="json", url=url)).reader()
    assert signals(reader, "json")["exact_page_name"] == exact


@pytest.mark.parametrize(
    ("name", "query", "exact"),
    [
        ("get_absolute_url", "url", 0),
        ("getAbsoluteUrl", "absolute url", 0),
        ("get_absolute_url", "get absolute url", 1),
        ("get_absolute_url", "get_absolute_url", 1),
        ("DataClass", "dataclass", 1),
    ],
)
def test_a_name_is_exact_only_if_all_its_parts_are_asked_for(index, name, query, exact):
    reader = index(Document("a", f"{name} — GetUrl docs", "Text", f"/api/{name}.html")).reader()
    measured = signals(reader, query)
    assert (measured["exact_title"], measured["exact_page_name"]) == (exact, exact)
