"""Another Striver gets the filters, the sort and the facets."""

import httpx
import pytest

from striver import Site
from striver.ingest.records import documents_from
from tests.engines.catalogue import check_first_results, check_searches, records, searching
from tests.engines.engines import ask, engine, selection
from tests.support import serving

OPEN = records(restricted=False)
HIDDEN = {"id": "pay", "title": "Pay", "text": "apple", "salary": 5, "access": ["hr"]}


@pytest.fixture(scope="module")
def peer(tmp_path_factory):
    with Site.create(tmp_path_factory.mktemp("peer"), "") as site:
        with site.index.writer("books") as writer:
            for document in documents_from([*OPEN, HIDDEN], writer.fields):
                writer.add(document)
        with serving(site.folder, "--workers", "1") as server:
            yield server.url


def test_its_answers_equal_plain_python(peer, tmp_path):
    table = f'deadline = 20\n[engines.other]\nkind = "striver"\nurl = "{peer}"\n'
    with Site.create(tmp_path / "a", table) as site:
        check_searches(searching(site), OPEN, rounds=30)
    with Site.create(tmp_path / "b", f"{table}size = 7") as site:
        check_first_results(site, OPEN, 7)


def test_it_lists_the_fields_that_the_caller_may_see(peer):
    fields = httpx.get(f"{peer}/api/fields", timeout=60).json()["fields"]
    assert (fields["year"], fields["date"], fields["author"]) == ("number", "date", "keyword")
    assert "salary" not in fields


def test_a_filter_that_it_refuses_or_that_would_widen_the_operators_leaves_it_out(peer):
    options = engine("striver", peer, params={"filter": "year:3"})
    for refused in ("year:4", "price:low", "salary:5"):
        answer = ask(options, "apple", selection=selection(refused))
        assert (bool(answer.left_out), answer.problem) == (True, None)
    answer = ask(options, "", selection=selection("price:1..", facets=("year",)))
    assert answer.facets == {
        "year": {"3": sum(it.get("year") == 3 and it.get("price", 0) > 1 for it in OPEN)}
    }
