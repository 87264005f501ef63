from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from striver import Site
from striver.core.documents import Document
from striver.serving.pipeline import REPEAT_SECONDS
from striver.serving.request import SearchRequest
from tests.support import add_documents

HOSTILE = "<script>alert(1)</script><img src=x onerror=\"alert('2')\">"


def titles(page):
    return [node.text() for node in page.css(".result h2")]


def test_a_page_shows_titles_addresses_marked_snippets_and_a_count(visit):
    page = visit("/search", q="Firewalls")
    assert page.css_first("h1").text().split()[:2] == ["30", "results"]
    assert len(titles(page)) == 10
    assert {node.text().lower() for node in page.css(".snippet mark")} == {"firewall"}
    assert all(".example.org/firewall/" in node.text() for node in page.css(".address"))


@pytest.mark.parametrize("cookies", [True, False])
@pytest.mark.parametrize("method", ["team-draft", "balanced"])
def test_paging_and_going_back_keep_one_order_and_one_impression(
    app, visit, logged, striver, method, cookies
):
    striver("experiment", "start", "bm25", "expansion", "--method", method)
    browser = app.test_client(use_cookies=cookies)
    pages = [visit("/search", browser=browser, q="office gateway salary")]
    while following := pages[-1].css_first("[rel=next]"):
        pages.append(visit(following.attributes["href"], browser=browser))
    back = visit(pages[1].css_first("[rel=prev]").attributes["href"], browser=browser)
    assert len({title for page in pages for title in titles(page)}) == 100
    assert titles(back) == titles(pages[0])
    assert [(each.seen, each.flag) for each in logged()] == [(100, None)]


def test_a_reload_is_the_same_impression_until_half_an_hour_has_passed(site, client, logged):
    assert client.get("/api/search?q=vpn").json == client.get("/api/search?q=vpn").json
    (first,) = logged()
    later = SearchRequest("vpn", first.visitor, first.time + REPEAT_SECONDS - 1)
    assert site.searcher.serve(later).impression.id == first.id
    assert site.searcher.serve(replace(later, time=later.time + 2)).impression.id != first.id


def test_a_paging_link_passed_to_another_visitor_casts_no_vote(client, logged):
    impression = client.get("/api/search?q=vpn&visitor=ann").json["impression"]
    client.get(f"/api/search?q=vpn&visitor=bob&page=2&impression={impression}")
    assert [(each.seen, bool(each.flag)) for each in logged()] == [(10, False), (20, True)]


def test_visitors_cannot_tell_the_sides_apart(client, striver):
    striver("experiment", "start", "dirichlet", "toprank")
    for path in ("/search", "/api/search"):
        response = client.get(f"{path}?q=vpn+gateway")
        everything = response.text + str(response.headers)
        assert not any(word in everything for word in ("dirichlet", "toprank", "team"))


def test_a_split_keeps_each_visitor_in_one_arm_and_a_share_leaves_the_rest_out(
    client, striver, logged
):
    striver("experiment", "start", "bm25", "title", "--method", "split", "--share", "0.5")
    for visitor in range(100):
        for query in ("vpn", "budget"):
            client.get(f"/api/search?q={query}&visitor={visitor}")
    arms = [each.listing.arm for each in logged()]
    assert arms[::2] == arms[1::2]
    assert all(arms[::2].count(arm) >= least for arm, least in [(None, 25), (0, 6), (1, 6)])


def test_the_logged_features_are_the_served_ones(site):
    served = site.searcher.serve(SearchRequest("office vpn", "ann", 0.0))
    ((_, stored),) = site.store.log.stream("real", snapshots=True)
    used = served.rankings.features.snapshot
    rows = [used.keys.index(key) for key in stored.snapshot.keys]
    assert stored.listing == served.impression.listing
    assert np.array_equal(stored.snapshot.measures, used.measures[:, rows])
    assert np.array_equal(stored.snapshot.ranks, used.ranks[:, rows])


def test_a_running_server_sees_a_replaced_document(site, client):
    assert client.get("/api/search?q=zebra").json["results"] == []
    add_documents(Site.open(site.folder), [Document("vpn-1", text="a zebra")])
    assert [each["id"] for each in client.get("/api/search?q=zebra").json["results"]] == ["vpn-1"]


def test_two_collections_may_use_the_same_id(site, client, logged):
    for collection in ("one", "two"):
        add_documents(site, [Document("7", text="zebra")], collection)
    answer = client.get("/api/search?q=zebra").json
    client.post("/api/click", json={**answer, "id": answer["results"][1]["id"]})
    assert [click.rank for click in logged()[0].clicks] == [2]


TYPED = [
    '"open', "(a [b", "AND NOT", "NOT OR foobar", "(NOT a)", "title:", "\0", "a\0b", "🙂", "*", "-",
    "http:", '22" BX', "", " ", "-vpn", "vpn " * 400, "x" * 10_000, "{{7*7}}", "%s%n",
]  # fmt: skip


@pytest.mark.parametrize("query", TYPED, ids=lambda query: ascii(query[:12]))
def test_nothing_typed_is_an_error(client, query):
    for path in ("/search", "/api/search", "/suggest"):
        response = client.get(path, query_string={"q": query})
        assert (response.status_code, bool(response.text)) == (200, True)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    path=st.sampled_from(["/search", "/api/search", "/click", "/document", "/operator/sign-in"]),
    parameters=st.dictionaries(
        st.sampled_from(["q", "page", "size", "like", "topic", "impression", "s", "key", "until"]),
        st.text() | st.integers().map(str) | st.just("vpn"),
    ),
)
def test_no_parameter_gives_a_server_error(client, path, parameters):
    response = client.get(path, query_string=parameters)
    assert (response.status_code < 500, bool(response.text)) == (True, True)


@pytest.mark.parametrize(
    ("parameters", "named"),
    [("page=0", "page"), ("page=11", "page"), ("size=x", "size"), ("size=101", "size")],
)
def test_a_bad_parameter_is_named(client, parameters, named):
    response = client.get(f"/api/search?q=vpn&{parameters}")
    assert (response.status_code, f"`{named}`" in response.json["error"]) == (400, True)


def test_queries_and_documents_stay_text(site, visit, operate):
    hostile = Document(HOSTILE, HOSTILE, HOSTILE, "javascript:alert(3)", categories=(HOSTILE,))
    add_documents(site, [hostile])
    key = f"documents:{HOSTILE}"
    operate("overrides", action="pin", q=HOSTILE, key=key)
    pages = [
        visit("/search", q=HOSTILE),
        visit("/search", q=HOSTILE, like=key, category=HOSTILE),
        visit("/document", key=key),
        visit("/operator/explain", q=HOSTILE),
        visit("/operator/explain", 400, ranker=HOSTILE),
    ]
    for page in pages:
        assert "<script>alert(1)</script>" in page.body.text()
        assert page.css("body script, img, [onerror], [href^=javascript]") == []


def test_empty_states_say_what_to_do(site, visit):
    assert "check the spelling" in visit("/search", q="qqqqzz").text()
    assert visit("/search", q="firewal").css_first(".suggestion a").text() == "firewall"
    site.index.remove("documents")
    assert "striver index" in visit("/").text()
    assert "striver index" in visit("/search", q="vpn").text()


def test_a_search_can_be_left_out_of_the_log(client, logged):
    answer = client.get("/api/search?q=vpn&log=false&size=100").json
    assert (answer["impression"], len(answer["results"]), logged()) == (None, 30, [])


def test_the_manual_describes_every_field_of_the_api(client):
    answer = client.get("/api/search?q=vpn&typing=true").json
    manual = (Path(__file__).parents[2] / "docs" / "web.md").read_text(encoding="utf-8")
    assert [name for name in (*answer, *answer["results"][0]) if f"`{name}`" not in manual] == []


def test_a_mistyped_wish_not_to_be_logged_is_refused(client, handbook_site):
    answer = client.get("/api/search?q=vpn&log=flase")
    assert (answer.status_code, answer.json["error"]) == (400, "`log` must be true or false.")
    assert handbook_site.store.log.volume().impressions == 0
