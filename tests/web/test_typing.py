"""Searches while typing: what is logged of them, and what they teach."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from striver import Site
from striver.core.documents import Document
from striver.serving.autocomplete import Completer
from striver.serving.pipeline import REPEAT_SECONDS
from striver.serving.request import SearchRequest
from striver.store.popular import LEAST_VISITORS
from striver.web.app import create_app
from striver.web.limits import KEYSTROKES_PER_REQUEST
from tests.support import SUBJECTS, add_documents, make_site

DOCS = "https://docs.example.org"


@pytest.fixture
def typed(client):
    def get(text, visitor="ann", **more):
        parameters = {"q": text, "typing": "true", "visitor": visitor, **more}
        return client.get("/api/search", query_string=parameters).json

    return get


@pytest.fixture
def settle(client):
    return lambda answer: client.post("/api/impression", json={"pending": answer["pending"]})


def keys(answer):
    return [each["key"] for each in answer["results"]]


def test_keystrokes_log_nothing_and_any_worker_logs_the_list_that_is_clicked(
    site, typed, logged, striver
):
    striver("experiment", "start", "bm25", "expansion")
    text = "office gatew "
    answers = [typed(text[:length], size=7) for length in range(1, len(text) + 1)]
    assert ({each["impression"] for each in answers}, logged()) == ({None}, [])
    assert len({tuple(keys(typed("office gatew", f"v{n}"))) for n in range(8)}) > 1

    shown, worker = answers[-2], create_app(Site.open(site.folder)).test_client()
    for result in (shown["results"][at] for at in (4, 1, 4)):
        assert worker.get(result["click_url"]).location == result["link"]
    (impression,) = logged()
    assert (impression.query, impression.seen, impression.flag) == ("office gatew", 7, None)
    assert impression.listing.keys[:7] == impression.snapshot.keys[:7] == keys(shown)
    assert impression.listing.rankers == ("bm25", "expansion")
    assert [click.rank for click in impression.clicks] == [5, 2]

    served = site.searcher.serve(SearchRequest("office gatew", typing=True)).rankings.features
    rows = [served.snapshot.keys.index(key) for key in impression.snapshot.keys]
    assert np.array_equal(impression.snapshot.measures, served.snapshot.measures[:, rows])


def test_links_opened_at_the_same_moment_make_one_impression(any_site):
    app = create_app(any_site)
    answer = app.test_client().get("/api/search?q=vpn&typing=true").json
    links = [each["click_url"] for each in answer["results"][:4]]
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda link: app.test_client().get(link).status_code, links)) == {302}
    volume = any_site.store.log.volume()
    assert (volume.impressions, volume.clicks) == (1, 4)


def test_settling_logs_once_and_longer_lists_and_clicks_continue_it(client, typed, settle, logged):
    first = typed("vpn")
    assert settle(first).json == settle(first).json == {"impression": logged()[0].id}
    longer = typed("vpn", size=20)
    assert (longer["impression"], keys(longer)[:10], logged()[0].seen) == (None, keys(first), 10)
    client.get(longer["results"][14]["click_url"])
    assert [(each.seen, [click.rank for click in each.clicks]) for each in logged()] == [(20, [15])]


def test_a_later_page_belongs_to_the_same_list(client, typed, logged, striver):
    striver("experiment", "start", "bm25", "expansion")
    first, second = typed("office gatew"), typed("office gatew", page=2)
    client.get(second["results"][0]["click_url"])
    (impression,) = logged()
    assert (impression.listing.keys[:20], impression.flag) == (keys(first) + keys(second), None)


def test_a_search_without_results_reaches_the_report(typed, settle, striver):
    settle(typed("qqqqzz"))
    assert "qqqqzz" in striver("report").stdout


@pytest.mark.parametrize("change", ["index", "experiment", "order", "time"])
def test_a_list_that_cannot_be_made_again_is_not_logged_but_its_links_open(
    site, client, typed, settle, logged, striver, monkeypatch, change
):
    answer = typed("vpn")
    if change == "index":
        add_documents(site, [Document("new", "VPN", "vpn vpn")])
    elif change == "experiment":
        striver("experiment", "start", "bm25", "expansion")
    elif change == "order":  # As when a remote engine answers otherwise.
        monkeypatch.setattr("striver.ranking.listings.with_pins", lambda slots, _: slots[::-1])
    else:
        later = SimpleNamespace(time=lambda: time.time() + REPEAT_SECONDS + 1)
        monkeypatch.setattr("striver.web.pending.time", later)
    assert client.get(answer["results"][0]["click_url"]).location == answer["results"][0]["link"]
    assert (settle(answer).status_code, logged()) == (404, [])


def test_a_settled_list_takes_clicks_after_the_index_has_changed(
    site, client, typed, settle, logged
):
    settle(answer := typed("vpn"))
    add_documents(site, [Document("new", "VPN", "vpn vpn")])
    client.get(answer["results"][2]["click_url"])
    assert [click.rank for click in logged()[0].clicks] == [3]


def test_neither_a_prefetch_nor_a_damaged_token_nor_log_false_logs(client, typed, logged):
    answer = typed("vpn")
    client.get(answer["results"][0]["click_url"], headers={"Sec-Purpose": "prefetch"})
    for token in ("x" + answer["pending"], "é", 7, None):
        assert client.post("/api/impression", json={"pending": token}).status_code == 400
    unlogged = typed("vpn", log="false")
    client.get(unlogged["results"][0]["click_url"])
    assert (unlogged["pending"], logged()) == (None, [])


def test_a_query_too_long_for_a_link_is_logged_by_settling(client, typed, settle, logged):
    answer = typed("vpn " + "東京" * 400)
    link = answer["results"][0]["click_url"]
    assert len(link) < 4000
    settle(answer)
    client.get(link)
    assert len(logged()[0].clicks) == 1


def test_the_results_page_continues_the_list_of_the_dialog(typed, settle, visit, logged):
    visit("/")  # Here the visitor has a cookie, and in the dialog a name.
    settle(answer := typed("firew"))
    page = visit("/search", q="firew", typing="true", pending=answer["pending"])
    titles = [node.text() for node in page.css(".result h2")]
    assert titles == [each["title"] for each in answer["results"]]
    visit(page.css_first("[rel=next]").attributes["href"])
    assert [(each.seen, each.flag) for each in logged()] == [(20, None)]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("firew", "firewall"),
        ("office FIREW", "office firewall"),
        ("pay", "pay"),  # Both payslip and payment are common.
        ("port", "port"),
        ("fi", "fi"),
        ("firewall -offi", "firewall -offi"),
    ],
)
def test_half_a_word_takes_the_key_of_the_whole_only_where_that_is_clear(
    site, typed, settle, logged, text, meant
):
    add_documents(site, [Document("p", text="portal " * 5000 + "payslip " * 1000)])
    settle(typed(text))
    assert logged()[0].query_key == site.searcher.parse(SearchRequest(meant)).query_key


def test_the_rules_of_the_whole_word_hold_while_it_is_typed(typed, striver):
    striver("pin", "firewall", "budget-3")
    assert typed("firew")["results"][0]["id"] == "budget-3"


def test_simulated_clicks_from_half_typed_words_train_a_model_and_decide_its_trial(
    site, client, typed
):
    rng, subjects = random.Random(0), [each for each in SUBJECTS if len(each) > 5]

    def browse(visitors):
        for visitor in visitors:
            for result in typed(rng.choice(subjects)[:5], str(visitor))["results"]:
                if "guide" in result["title"]:
                    client.get(result["click_url"])

    def first_two():
        return {each.id for each in site.search("firewall")[:2]}

    assert first_two() != {"firewall-5", "firewall-7"}
    browse(range(150))
    site.retrain()
    assert "//guides.example.org/firewall/5" in site.ranker("v1").remembered("firewal")
    assert site.searcher.deployment().live == "v1"
    assert first_two() == {"firewall-5", "firewall-7"}


def test_only_whole_queries_become_completions(site, typed, settle):
    for visitor in map(str, range(LEAST_VISITORS)):
        typed("office router", visitor)
        for text in ("office f", "office firew", "office firewall", "office firewoll "):
            settle(typed(text, visitor))
    completer = Completer(site.store.database, site.searcher.breaker)
    assert completer.complete("office", site.searcher.visible()) == ["office firewall"]


def test_keystrokes_have_a_rate_limit_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setattr("striver.web.limits.time", SimpleNamespace(time=lambda: 45.0))
    client = create_app(make_site(tmp_path / "busy", "requests_per_minute = 1")).test_client()

    def status(more):
        far = {"REMOTE_ADDR": "203.0.113.7"}
        return client.get(f"/api/search?q=vpn{more}", environ_base=far).status_code

    assert {status("&typing=true") for _ in range(KEYSTROKES_PER_REQUEST)} == {200}
    assert (status(""), status("&typing=true")) == (200, 429)


def test_a_path_opens_on_the_host_of_the_page_that_searches(tmp_path, visit):
    guide = Document("g", "Guide", "zebra", "/docs/guide/")
    client = create_app(make_site(tmp_path / "s", f'origins = ["{DOCS}"]', [guide])).test_client()
    answer = client.get("/api/search?q=zebra", headers={"Origin": DOCS}).json
    assert client.get(answer["results"][0]["click_url"]).location == f"{DOCS}/docs/guide/"
    for origin, host in ((DOCS, DOCS), ("https://other.example", "")):
        page = visit("/search", browser=client, q="zebra", origin=origin)
        link = page.css_first(".result h2 a").attributes["href"]
        assert client.get(link).location == f"{host}/docs/guide/"
        assert len(page.css("form [name=origin]")) == len(page.css("form")) * bool(host)


def test_the_last_page_names_the_limit_and_one_past_it_keeps_the_query(visit):
    assert "best 100 of 240" in visit("/search", q="office", page=10).text()
    assert "best 100 of" not in visit("/search", q="vpn", page=3).text()
    beyond = visit("/search", 400, q="office", page=11)
    assert beyond.css_first("#q").attributes["value"] == "office"
    assert visit(beyond.css_first("main a").attributes["href"]).css(".result")


def test_results_with_one_title_and_no_url_can_be_told_apart(site, visit):
    add_documents(site, [Document(id, "Minutes", "zebra") for id in ("may.txt", "june.txt")])
    addresses = {node.text() for node in visit("/search", q="zebra").css(".address")}
    assert addresses == {"may.txt", "june.txt"}
