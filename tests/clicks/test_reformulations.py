import json
import time

import pytest

from striver.core.documents import Document
from striver.serving.request import SearchRequest
from tests.support import add_documents

START = time.time() - 86_400


def visit(site, visitor, at, text, click=None, **options):
    """A search at this minute, with a click five seconds later."""
    name, when = site.secrets.pseudonym(visitor), START + 60 * at
    served = site.searcher.serve(SearchRequest(text, name, when, **options))
    if click:
        site.searcher.click(served.impression.id, click, when=when + 5)


def reword(site, visitors, first="remote working", later="vpn", found="vpn-0", gap=0.5, **options):
    for turn, visitor in enumerate(visitors):
        visit(site, visitor, 100 * turn, first, **options)
        visit(site, visitor, 100 * turn + gap, later, found, **options)


def learned(striver):
    striver("train")
    pairs = json.loads(striver("log", "reformulations", "--json").stdout)["reformulations"]
    return [(each["first"], each["later"], each["visitors"]) for each in pairs]


def results(site, text, **options):
    request = SearchRequest(text, ranker=site.rankers.model("v1"), **options)
    search = site.searcher.serve(request)
    return search.candidates.ids(search.keys)


def test_a_query_without_results_leads_to_what_its_visitors_found_next(handbook_site, striver):
    reword(handbook_site, "abc")
    assert learned(striver) == [("remote working", "vpn", 3)]
    assert results(handbook_site, "Remote working") == ["vpn-0"]
    assert "remote working" in striver("log", "reformulations").stdout


def test_a_query_with_useless_results_leads_there_first(handbook_site, striver):
    for turn, visitor in enumerate("abc"):
        visit(handbook_site, visitor, 100 * turn, "payroll", "payroll-0")
        visit(handbook_site, visitor, 100 * turn + 0.2, "pension", "pension-1")
    assert learned(striver) == [("payroll", "pension", 3)]
    assert results(handbook_site, "payroll")[0] == "pension-1"


def test_opening_a_result_in_a_tab_and_searching_on_is_no_failure(handbook_site, striver):
    for turn, visitor in enumerate("abc"):
        visit(handbook_site, visitor, 100 * turn, "payroll", "payroll-0")
        visit(handbook_site, visitor, 100 * turn + 0.1, "pension", "pension-1")
    assert learned(striver) == []


@pytest.mark.parametrize(("visitors", "gap"), [("ab", 0.5), ("aaaaab", 0.5), ("abc", 20)])
def test_too_few_visitors_or_a_long_pause_make_no_pair(handbook_site, striver, visitors, gap):
    reword(handbook_site, visitors, gap=gap)
    assert learned(striver) == []


def test_a_query_that_everybody_makes_anyway_is_no_rewording(handbook_site, striver):
    reword(handbook_site, "abc")
    for turn in range(40):
        visit(handbook_site, f"other{turn}", 400 + turn, "vpn", "vpn-0")
    assert learned(striver) == []


def test_a_restricted_document_stays_hidden(handbook_site, striver):
    add_documents(handbook_site, [Document("secret", "Merger", "merger", access=("board",))])
    reword(handbook_site, "abc", "takeover", "merger", "secret", principals=("board",))
    assert learned(striver) == [("takeover", "merger", 3)]
    assert results(handbook_site, "takeover", principals=("board",)) == ["secret"]
    assert results(handbook_site, "takeover") == []


def test_forgetting_a_visitor_takes_their_support_and_the_texts_away(handbook_site, striver):
    reword(handbook_site, "abc")
    assert learned(striver)
    striver("log", "forget", "b")
    with handbook_site.store.read() as state:
        assert "remot" not in json.dumps(state.models.data("v1"))
    assert "No " in striver("log", "reformulations").stdout
