"""Filters, facets, sorts and access lists in indexes that other programs fill, and in Striver's."""

from contextlib import closing

import httpx
import orjson
import pytest

from striver import Site
from striver.engines.federation import Federation
from striver.ingest.opensearch.writer import open_writer
from striver.ingest.records import documents_from
from tests.engines.catalogue import check_first_results, check_searches, records, searching
from tests.engines.engines import AMPLE, ask, check, engine, selection

pytestmark = pytest.mark.servers

TYPED = ("author", "year", "price", "tags")
KEYWORD = {"type": "keyword"}
MAPPING = {
    **dict.fromkeys(("author", "tags", "categories", "access"), KEYWORD),
    "date": {"type": "date", "format": "yyyy/MM/dd"},
    "year": {"type": "integer"},
}
SOLR_ENDINGS = {"author": "_s", "year": "_i", "price": "_d", "tags": "_ss", "access": "_ss"}
SOLR_ENDINGS |= {"date": "_dt", "categories": "_ss"}


def fill(kind, url, documents):
    if kind == "solr":
        sent = httpx.post(f"{url}/update?commit=true", json=documents, timeout=60)
    else:
        lines = (orjson.dumps(it) + b"\n" for each in documents for it in ({"index": {}}, each))
        headers = {"Content-Type": "application/x-ndjson"}
        sent = httpx.post(
            f"{url}/_bulk?refresh=true", content=b"".join(lines), headers=headers, timeout=60
        )
    assert not sent.raise_for_status().json().get("errors")


def settings(kind, url, names, size=100):
    typed = ", ".join(f'{name} = "{names(name)}"' for name in TYPED)
    return f"""deadline = 20
        [engines.books]
        kind = "{kind}"
        url = "{url}"
        size = {size}
        fields = {{ date = "{names("date")}", categories = "{names("categories")}" }}
        typed_fields = {{ {typed} }}
        access_field = "{names("access")}"
        access_required = false"""


@pytest.mark.parametrize("has_schema", [False, True])
@pytest.mark.parametrize("kind", ["opensearch", "solr"])
def test_an_index_of_the_users_own_equals_plain_python(request, tmp_path, kind, has_schema):
    url, catalogue = request.getfixturevalue(kind), records()
    names = {
        name: name + it for name, it in SOLR_ENDINGS.items() if (kind, has_schema) == ("solr", True)
    }
    documents = [{names.get(name, name): it for name, it in each.items()} for each in catalogue]
    if (kind, has_schema) == ("opensearch", True):
        httpx.put(url, json={"mappings": {"properties": MAPPING}}, timeout=60).raise_for_status()
        documents = [
            it | {"date": it["date"].replace("-", "/")} if "date" in it else it for it in documents
        ]
    fill(kind, url, documents)
    with Site.create(tmp_path / "a", settings(kind, url, lambda it: names.get(it, it))) as site:
        check_searches(searching(site), catalogue)
        assert check(site.settings.engines["books"]).status == "ok"
    with Site.create(tmp_path / "b", settings(kind, url, lambda it: names.get(it, it), 7)) as site:
        check_first_results(site, catalogue, 7)


@pytest.fixture(params=["opensearch", "solr"])
def memos(request):
    """Gives the options of an engine with three memos."""
    kind, url = request.param, request.getfixturevalue(request.param)
    lists = {"open": ["all"], "pay": ["staff-pay"], "bare": []}
    memo = {
        "title": "Memo",
        "text": "Short.",
        "year_i": 2015,
        "sent_b": True,
        "summary_t": "A binary search",
    }
    if kind == "opensearch":
        split = dict.fromkeys(("acl_txt", "summary_t"), {"type": "text"})  # noqa: RUF024
        httpx.put(url, json={"mappings": {"properties": split}}, timeout=60).raise_for_status()
    fill(kind, url, [memo | {"id": id, "acl_ss": it, "acl_txt": it} for id, it in lists.items()])
    return lambda **settings: engine(kind, url, **settings)


def test_an_access_field_decides_searches_and_document_pages(memos):
    options = memos(access_field="acl_ss", access_public="all")
    many = tuple(f"group {number}" for number in range(5000))
    with closing(Federation({"remote": options}, AMPLE)) as federation:
        for user, seen in (((), []), (("staff",), []), ((*many, "staff-pay"), ["pay"])):
            hits = ask(options, "memo", principals=user).hits
            expected = {"open": None} | dict.fromkeys(seen, ("staff-pay",))
            assert {hit.document.id: hit.document.access for hit in hits} == expected
            pages = [
                id for id in ("open", "pay", "bare") if federation.document(f"remote:{id}", user)
            ]
            assert pages == list(expected)
    assert ask(memos(access_field="acl_ss"), "memo").total == 0


@pytest.mark.parametrize("field", ["acl_txt", "misspelled"])
def test_an_access_field_that_is_split_or_absent_shows_nothing(memos, field):
    options = memos(access_field=field, access_required=False)
    answer = ask(options, "memo", principals=("staff",))
    assert (answer.problem, answer.hits) == ("wrong field mapping", ())
    assert "`access_field`" in check(options).message


def test_what_an_index_cannot_do_is_named(memos):
    options = memos(typed_fields={"year": "year_i", "summary": "summary_t", "gone": "absent"})
    reasons = {
        selection("author:Knuth"): "it cannot filter by author",
        selection("gone:1"): "it cannot filter by gone",
        selection("year:soon"): "its year takes a number",
        selection(sort="summary"): "it cannot sort by summary",
    }
    for asked, reason in reasons.items():
        answer = ask(options, "memo", selection=asked)
        assert (answer.left_out, answer.problem, answer.hits) == (reason, None, ())
    assert ask(options, "heading:memo").left_out == "it cannot apply heading:"
    answer = ask(options, "memo", selection=selection(facets=("summary", "year", "filetype")))
    assert answer.facets == {"year": {"2015": 3}}
    assert answer.note == "The counts by summary, filetype leave out remote."
    assert "`typed_fields.gone`" in check(options).message


def test_a_boolean_is_the_keyword_true_or_false(memos):
    options = memos(typed_fields={"sent": "sent_b"})
    for value, total in (("false", 0), ("truly", 0), ("TRUE", 3)):
        answer = ask(options, "memo", selection=selection(f"sent:{value}", facets=("sent",)))
        assert answer.total == total
    assert answer.facets == {"sent": {"true": 3}}
    assert answer.hits[0].document.fields[0].values == ("true",)


def test_a_text_field_is_filtered_by_its_words(memos):
    options = memos(typed_fields={"summary": "summary_t"})
    totals = {"binary search": 3, "search binary": 0, "bin*": 3, "?!": 0, "*": 0, '"a\\': 3}
    asked = {it: ask(options, "memo", selection=selection(f"summary:{it}")) for it in totals}
    assert {text: answer.total for text, answer in asked.items()} == totals


def test_the_operators_own_filter_in_solr_holds_beside_a_visitors(solr):
    fill("solr", solr, [{"id": n, "title": "Memo", "text": "A", "year_i": n} for n in range(1, 5)])
    params = {"fq": "year_i:[* TO 3]", "sort": "id asc"}
    options = engine("solr", solr, typed_fields={"year": "year_i"}, params=params)
    hits = ask(options, "memo", selection=selection("year:2..", sort="-year")).hits
    assert [hit.document.id for hit in hits] == ["3", "2"]


def test_an_index_that_striver_wrote_equals_plain_python(opensearch, tmp_path):
    catalogue = records()
    table = f'deadline = 20\n[engines.books]\nkind = "opensearch"\nurl = "{opensearch}"\n'
    with Site.create(tmp_path / "a", table) as site:
        with open_writer(site.settings.engines, "books") as writer:
            for document in documents_from(catalogue, writer.fields):
                writer.add(document)
        check_searches(searching(site), catalogue)
    with Site.create(tmp_path / "b", f"{table}size = 7") as site:
        check_first_results(site, catalogue, 7)
