import pytest

from striver.core.documents import Document
from striver.indexing.options import LANGUAGES
from striver.mining.excerpts import MATCH, OPENING, TEXT, TITLE, read
from striver.text import analysis
from striver.text.analysis import Analyzer


def field_words(found, field):
    return [found.written(place, place) for place in (found.field == field).nonzero()[0]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("C++ and C#, a+b, page#top", ["C++", "and", "C#", "a", "b", "page", "top"]),
        ("東京都のPython", ["東京", "京都", "都の", "の", "Python"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
    ],
)
def test_other_scripts_and_names_of_languages_stay_whole(text, words):
    assert field_words(read([Document("a", text=text)], "english"), TEXT) == words


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("english", "Running batteries Café"),
        ("german", "Häuser Straßen"),
        ("russian", "Книги поиска"),
        ("none", "Running Häuser"),
    ],
)
def test_terms_are_those_of_the_index(language, text):
    found = read([Document("a", text=text)], language)
    assert [found.terms[term] for term in found.term] == Analyzer(language).terms(text)


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_stemmer_takes_a_boundary_for_a_word(language):
    found = read([Document("a", "x"), Document("b", text="y")], language)
    assert (found.row.tolist(), found.field.tolist()) == ([0, 1], [TITLE, TEXT])


def test_a_shouted_stop_word_is_a_stop_word():
    found = read([Document("a", "PRICES TO RISE", "to cans")], "english")
    assert [found.terms[term] for term in found.term] == ["price", "to", "rise", "to", "can"]


def test_a_phrase_runs_on_only_over_one_space_hyphen_or_the_like():
    found = read([Document("a", "title", "a b-c’d\u00a0e—f, g  h")], "english")
    joined = [found.written(place, place) for place in found.joined.nonzero()[0]]
    assert joined == ["a", "b", "c", "d"]


def test_a_long_text_gives_its_opening_its_headings_and_its_passage_on_the_query():
    text = "Intro words. " * 300 + "Lithium Batteries swell. " + "More. " * 500_000
    document = Document("a", "Guide", text, headings=("Charging",))
    found = read([document], "english", asked=["batteri"])
    assert field_words(found, TITLE) == ["Guide"]
    assert set(field_words(found, TEXT)) == {"Intro", "words", "Charging"}
    assert {"Lithium", "swell"} <= set(field_words(found, MATCH))
    assert len(found.utf8) < 2 * OPENING


def test_forgetting_stems_changes_nothing(jaguars, monkeypatch):
    def described():
        found = read(jaguars(), "english")
        terms = [found.terms[term] for term in found.term]
        return terms, found.row.tolist(), found.start.tolist(), found.joined.tolist()

    whole = described()
    monkeypatch.setattr(analysis, "CACHED_WORDS", 3)
    assert described() == whole
