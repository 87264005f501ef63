import unicodedata
from dataclasses import replace

import httpx
import pytest

from striver.core.documents import Document, Link, Passage, TypedField
from striver.core.errors import StriverError
from striver.core.selection import Filter, Selection
from striver.indexing.options import LANGUAGES
from striver.ingest.opensearch.mapping import index_definition
from striver.ingest.opensearch.writer import open_writer
from tests.engines.engines import ask, engine, ids, selection

pytestmark = pytest.mark.servers

PAGE = Document(
    id="guides/vpn?lang=en#top",
    title="VPN setup",
    text='Connecting from "home".\nA second line.',
    url="https://example.org/vpn",
    headings=("Install",),
    categories=("network",),
    links=(Link("https://example.org/mail", "mail"),),
    date="2026-03-01",
    fields=(TypedField("year", "number", (2026, 0.5)),),
    passages=(Passage(0, 23, "install", breadcrumb=("Install",)),),
)


@pytest.fixture
def options(opensearch):
    return engine("opensearch", opensearch)


def writing(options, language="english"):
    return open_writer({"main": options}, "main", language)


def test_the_default_mapping_reads_back_what_was_written(options):
    with writing(options) as writer:
        writer.add(PAGE)
        assert writer.document(PAGE.id) == PAGE
    found = ask(options, "connected").hits[0].document
    for part in ("id", "title", "url", "categories", "date"):
        assert getattr(found, part) == getattr(PAGE, part)
    assert found.text == 'Connecting from "home". A second line.'
    assert ids(options, "vpn category:Network site:example.org") == [PAGE.id]


def test_the_last_change_to_an_id_wins(options):
    with writing(options) as writer:
        for id in "abc":
            writer.add(Document(id, text="old"), source="folder", stamp="1")
        writer.add(Document("d", text="other"), source="site", stamp="1")
    with writing(options) as writer:
        writer.remove("a")
        writer.add(Document("a", text="new"), source="folder", stamp="2")
        writer.add(Document("b", text="new"), source="folder", stamp="2")
        writer.remove("b")
        writer.remove("never added")
        assert writer.stamps("folder") == {"a": "2", "c": "1"}
        assert writer.document("b") is None
    assert (ids(options, "new"), ids(options, "old")) == (["a"], ["c"])


def test_stamps_go_past_the_result_window(options):
    expected = {str(number): f"stamp {number}" for number in range(10_500)}
    with writing(options) as writer:
        for id, stamp in expected.items():
            writer.add(Document(id), stamp=stamp)
    with writing(options) as writer:
        assert writer.stamps("") == expected


def test_sources_are_those_from_before_the_writers_changes(options, monkeypatch):
    monkeypatch.setattr("striver.ingest.opensearch.client._PAGE", 2)
    before = {"a": "one", "b": "one", "c": "two", "d" * 600: "three", "e": ""}
    with writing(options) as writer:
        assert (writer.sources(), writer.sources_of("a")) == (set(), {})
        for id, source in before.items():
            writer.add(Document(id), source)
    with writing(options) as writer:
        writer.add(Document("a"), "four")
        assert writer.sources() == set(before.values())
        assert writer.sources_of([*before, "absent"]) == before


def test_an_id_may_be_longer_than_opensearch_allows(options):
    document = Document("https://example.org/" + "é" * 600, text="zebra")
    with writing(options) as writer:
        writer.add(document)
    with writing(options) as writer:
        assert writer.document(document.id) == document
    assert ids(options, "zebra") == [document.id]


def test_symbols_accents_and_cjk_are_found(options):
    texts = ["C++", "C#", "C", "IT", "René", unicodedata.normalize("NFD", "Zoë"), "東京の天気"]
    with writing(options) as writer:
        for text in texts:
            writer.add(Document(text, text=text))
    for query, text in zip(["c++", "c#", "c", "it", "rene", "zoe", "東京"], texts, strict=True):
        assert ids(options, query) == [text]


def test_a_match_at_the_end_of_a_long_page_is_in_its_text(options):
    with writing(options) as writer:
        writer.add(Document("long", text="Some filler here. " * 300_000 + "Zebra."))
    assert "Zebra" in ask(options, "zebra").hits[0].document.text


def test_the_server_knows_every_stemmer_that_is_asked_for(options):
    stemmers = {
        language: stemmer
        for language in LANGUAGES
        for stemmer in index_definition(language)["settings"]["analysis"]["filter"].values()
    }
    assert len(stemmers) >= 29
    created = httpx.put(options.url, json={"settings": {"analysis": {"filter": stemmers}}})
    created.raise_for_status()
    analysis = {"tokenizer": "standard", "filter": list(stemmers), "text": "word"}
    assert httpx.post(f"{options.url}/_analyze", json=analysis).is_success


@pytest.mark.parametrize(("language", "found"), [("german", ["1"]), ("none", [])])
def test_words_are_stemmed_in_the_language_of_the_site(options, language, found):
    with writing(options, language) as writer:
        writer.add(Document("1", text="Häuser"))
    assert ids(options, "haus") == found


@pytest.mark.parametrize(
    ("meta", "message"), [({}, "leaves it alone"), ({"striver_format": 99}, "newer Striver")]
)
def test_an_index_of_another_maker_is_left_alone(options, meta, message):
    httpx.put(options.url, json={"mappings": {"_meta": meta}}).raise_for_status()
    with pytest.raises(StriverError, match=message), writing(options):
        pass


@pytest.mark.parametrize("meta", [{"striver_format": 1}, {"striver_format": 2}, "interrupted"])
def test_an_earlier_index_is_searched_as_it_is_and_upgraded_by_a_write(options, meta):
    definition = index_definition("english")
    if meta == "interrupted":
        meta = {"striver_format": 3, "upgrading": True}
    else:
        del definition["mappings"]["properties"]["striver"]
    definition["mappings"]["_meta"] = meta
    httpx.put(options.url, json=definition).raise_for_status()
    old = {"id": "a", "title": "", "text": "apple", "links": [{"target": "b", "text": ""}]}
    old |= {"date": "2019-05", "categories": ["Fruit"]}
    httpx.put(f"{options.url}/_doc/a?refresh=true", json=old).raise_for_status()
    fruit = selection("category:fruit", "date:2019")
    assert ids(options, "apple") == ["a"]
    assert ask(options, "apple", selection=fruit).left_out == "it cannot filter by date"

    with writing(options) as writer:
        assert writer.fields.kinds is None
        writer.add(PAGE)
    assert [hit.document.id for hit in ask(options, "", selection=fruit).hits] == ["a"]
    with writing(options) as writer:
        kept = Document("a", text="apple", categories=("Fruit",), links=(Link("b"),))
        assert writer.document("a") == replace(kept, date="2019-05")
        assert writer.document(PAGE.id) == PAGE
    (index,) = httpx.get(f"{options.url}/_mapping").json().values()
    assert index["mappings"]["_meta"] == {"striver_format": 3, "upgrading": False}
    assert index["mappings"]["dynamic"] == "false"


def test_no_number_or_name_of_fields_changes_the_mapping(options):
    names = ["a.b", "a", "id", "striver", "größe", "x[0]>y", *(f"f{n}" for n in range(1200))]
    with writing(options) as writer:
        before = httpx.get(f"{options.url}/_mapping").json()
        writer.add(Document("1", "One", fields=[TypedField(it, "number", (7,)) for it in names]))
        long = ("Seven", "é" * 40_000)
        writer.add(Document("2", "Two", fields=[TypedField("a", "keyword", long)]))
    assert httpx.get(f"{options.url}/_mapping").json() == before
    for name in names[:7]:
        answer = ask(options, "", selection=Selection((Filter(name, "5.."),), facets=(name,)))
        assert (answer.total, answer.facets) == (1, {name: {"7": 1}})
    assert ask(options, "", selection=selection("a:seven")).total == 1


def test_the_types_of_fields_are_kept_for_the_next_writer(options):
    with writing(options) as first, writing(options) as second:
        first.fields.kinds["year"] = ("number", "books.csv")
        second.fields.kinds["dc.author"] = ("keyword", "")
    with writing(options) as writer:
        assert writer.fields.kinds == {
            "year": ("number", "books.csv"),
            "dc.author": ("keyword", ""),
        }


def test_only_searched_fields_find_a_document_and_internal_ones_stay_in(options):
    fields = (
        TypedField("author", "keyword", ("Knuth",)),
        TypedField("shelf", "keyword", ("Attic",), searched=False),
        TypedField("_name", "text", ("taocp",)),
    )
    with writing(options) as writer:
        writer.add(Document("1", "Art", headings=("Sorting",), fields=fields))
    found = [ids(options, it) for it in ("knuth", "taocp", "art heading:sorting", "attic")]
    assert found == [["1"], ["1"], ["1"], []]
    assert ids(options, "heading:art") == []
    assert ask(options, "art").hits[0].document.fields == fields[:2]


def test_an_empty_index_has_no_matches_whatever_is_asked(options):
    with writing(options):
        pass
    answer = ask(options, "", selection=selection("year:2015", sort="year", facets=("author",)))
    assert (answer.problem, answer.left_out, answer.total) == (None, None, 0)


def test_a_full_disk_is_named_at_once(options, monkeypatch):
    monkeypatch.setattr("striver.ingest.opensearch.client._PAUSES", (0, None))  # No second try.
    with writing(options):
        pass
    block = {"index.blocks.read_only_allow_delete": True}  # What the flood stage sets.
    httpx.put(f"{options.url}/_settings", json=block).raise_for_status()
    for stamps_first in (False, True):
        with pytest.raises(StriverError, match="disk is full"), writing(options) as writer:
            if stamps_first:
                writer.stamps("folder")
            writer.add(PAGE)
    httpx.put(f"{options.url}/_settings", json=dict.fromkeys(block)).raise_for_status()


def test_a_refused_document_is_an_error(options):
    with writing(options):
        httpx.put(f"{options.url}/_settings", json={"index.blocks.write": True}).raise_for_status()
    with pytest.raises(StriverError, match=r"refused.*blocked"), writing(options) as writer:
        writer.add(PAGE)


def test_a_run_that_fails_changes_nothing(options):
    with writing(options) as writer:
        writer.add(PAGE)
    with pytest.raises(StriverError, match="needs an id"), writing(options) as writer:
        writer.remove(PAGE.id)
        for number in range(5000):
            writer.add(Document(str(number), text="vpn"))
        writer.add(Document(""))
    with writing(options) as writer:
        assert (writer.stamps(""), writer.document(PAGE.id)) == ({PAGE.id: ""}, PAGE)
