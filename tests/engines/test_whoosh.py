"""An existing Whoosh index, with the schema and the values that Haystack writes."""

import shutil
import threading
from contextlib import closing
from datetime import datetime

import pytest
from pydantic import TypeAdapter, ValidationError
from whoosh import fields, index
from whoosh.analysis import StemmingAnalyzer

from striver import Site
from striver.core.documents import Document, TypedField
from striver.engines.federation import Federation
from striver.engines.options import EngineOptions
from striver.engines.whoosh_search import WhooshSearch
from striver.serving.request import SearchRequest
from striver.text.syntax import parse
from tests.engines.catalogue import check_first_results, check_searches, records, searching
from tests.engines.engines import AMPLE, ask, check, engine, ids, selection
from tests.engines.mock import reply
from tests.support import make_site

NOTES = [
    {"id": "vpn", "title": "VPN setup", "text": "Install the clients.", "author": "Ann Lee"},
    {"id": "mail", "title": "Mail", "text": "Mail needs no VPN.", "access": ["staff"]},
    {"id": "long", "title": "Printers", "text": "Some filler here. " * 500 + "Zebra toner."},
]


def write(folder, documents):
    words = {"stored": True, "analyzer": StemmingAnalyzer(), "sortable": True}
    schema = fields.Schema(
        id=fields.ID(stored=True, unique=True),
        year=fields.NUMERIC(stored=True),
        price=fields.NUMERIC(float, stored=True),
        date=fields.DATETIME(stored=True, sortable=True),
        **{name: fields.TEXT(**words) for name in ("title", "text", "author")},
        **{name: fields.KEYWORD(True, commas=True) for name in ("tags", "categories", "access")},
    )
    folder.mkdir()
    made = index.create_in(folder, schema)
    for batch in (documents[::2], documents[1::2]):
        add(made, batch)
    return made


def add(made, documents):
    writer = made.writer()
    for each in documents:
        row = {name: ",".join(it) if isinstance(it, list) else it for name, it in each.items()}
        dated = {"date": datetime.fromisoformat(row["date"])} if "date" in row else {}
        writer.update_document(**row | dated)
    writer.commit(merge=False)


def whoosh(path, **settings):
    return TypeAdapter(EngineOptions).validate_python({"kind": "whoosh", "path": path, **settings})


@pytest.fixture
def notes(tmp_path):
    write(tmp_path / "notes", NOTES)
    return tmp_path / "notes"


def test_filters_facets_sorts_and_access_equal_plain_python(tmp_path):
    catalogue = records()
    add(write(tmp_path / "books", catalogue), catalogue[:9])  # Some are deleted and added again.
    table = f"""deadline = 20
        [engines.books]
        kind = "whoosh"
        path = "{tmp_path}/books"
        access_field = "access"
        access_required = false
        """
    with Site.create(tmp_path / "a", table) as site:
        check_searches(searching(site), catalogue, rounds=40)
    with Site.create(tmp_path / "b", f"{table}size = 7") as site:
        check_first_results(site, catalogue, 7)


def test_the_query_language_holds_and_typed_text_is_never_whooshs(notes):
    expected = {
        "vpn": ["mail", "vpn"],
        "client": ["vpn"],
        "vpn -mail": ["vpn"],
        '"needs no vpn"': ["mail"],
        '"vpn needs"': [],
        "mail +toner": ["long"],
        "title:vpn": ["vpn"],
        "vpn -title:vpn": ["mail"],
        "print*": ["long"],
        "access:staff": [],
        "*:*": [],
        "v?n": [],
    }
    assert {text: sorted(ids(whoosh(notes), text)) for text in expected} == expected


def test_a_long_text_shows_its_match_and_can_be_read_whole(notes):
    options = whoosh(notes, access_field="access", access_required=False)
    assert ask(options, "zebra").hits[0].document.text.endswith("Zebra toner.")
    with closing(Federation({"remote": options}, AMPLE)) as federation:
        assert federation.document("remote:long").text == NOTES[2]["text"]
        assert federation.document("remote:mail") is None
        assert federation.document("remote:mail", ("staff",)).title == "Mail"


def test_only_the_typed_fields_are_published_once_any_are_named(notes):
    assert [it.name for it in ask(whoosh(notes), "client").hits[0].document.fields] == ["author"]
    options = whoosh(notes, typed_fields={})
    assert ask(options, "client").hits[0].document.fields == ()
    assert ask(options, "vpn", selection=selection("author:Ann Lee")).left_out


def test_a_change_and_a_rebuild_are_found_at_once(notes):
    with closing(Federation({"remote": whoosh(notes)}, AMPLE)) as federation:

        def found():
            (answer,) = federation.ask(parse("vpn"), selection("author:Ann Lee"))()
            return answer.problem or sorted(hit.document.id for hit in answer.hits)

        assert found() == ["vpn"]
        shutil.rmtree(notes)
        rebuilt = write(notes, [NOTES[0] | {"id": "again"}, NOTES[1]])
        assert found() == ["again"]
        add(rebuilt, [NOTES[0]])
        assert found() == ["again", "vpn"]
        add(rebuilt, [NOTES[0] | {"id": "again", "author": "Bo", "title": "New"}])
        assert (found(), federation.document("remote:again").title) == (["vpn"], "New")
        shutil.rmtree(notes)
        write(notes, [])
        assert found() == []
        shutil.rmtree(notes)
        assert found() == "cannot open the index"


def test_a_slow_index_holds_up_no_other_engine(notes, mock, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(WhooshSearch, "search", lambda *_: release.wait(AMPLE))
    engines = {"slow": whoosh(notes), "quick": engine("json", mock(reply()).url)}
    with closing(Federation(engines, 3)) as federation:
        answers = federation.ask(parse("vpn"))()
        release.set()
    assert [(it.problem, len(it.hits)) for it in answers] == [("timed out", 0), (None, 1)]


def test_wrong_settings_are_diagnosed(notes):
    assert check(whoosh(notes)).status == "ok"
    assert "`path`" in check(whoosh(notes.parent)).message
    assert 'no field "body"' in check(whoosh(notes, fields={"text": "body"})).message
    with pytest.raises(ValidationError, match="whole path"):
        whoosh("notes")


@pytest.fixture
def beside_a_collection(tmp_path):
    write(tmp_path / "notes", [NOTES[0], NOTES[1] | {"author": "Bo"}])
    table = f'deadline = 20\nengines.notes = {{kind = "whoosh", path = "{tmp_path}/notes"}}'
    own = Document("faq", "VPN questions", fields=(TypedField("author", "keyword", ("Cy",)),))
    with make_site(tmp_path / "site", table, [own]) as site:
        yield site


def test_the_pages_facets_offer_the_values_that_are_not_chosen(beside_a_collection):
    def offered(*filters):
        facets = ("author", "collection")
        request = SearchRequest("vpn", filters=filters, facets=facets, drill_sideways=True)
        found = beside_a_collection.searcher.search(request)
        return [result.id for result in found], *found.facets.values()

    (own,) = beside_a_collection.index.collections()
    assert offered("author:Bo") == (["mail"], {"Ann Lee": 1, "Bo": 1, "Cy": 1}, {"notes": 1})
    assert offered(f"collection:{own}") == (["faq"], {"Cy": 1}, {"notes": 2, own: 1})


def test_a_blocked_hit_is_not_counted(beside_a_collection):
    beside_a_collection.overrides.set("", "notes:mail", None)
    facets = beside_a_collection.search("vpn", facets=["author", "collection"]).facets
    assert (facets["author"], facets["collection"]["notes"]) == ({"Ann Lee": 1, "Cy": 1}, 1)


def test_a_repeated_search_keeps_its_list_until_the_index_changes(beside_a_collection, tmp_path):
    def search():
        return beside_a_collection.searcher.search(SearchRequest("vpn", visitor="ann"))

    first = search()
    assert search().impression == first.impression
    add(index.open_dir(tmp_path / "notes"), [NOTES[0] | {"id": "new"}])
    assert {it.id for it in search()} == {"new", *(it.id for it in first)}
