"""What visitors opened together is offered, once it says nothing of any one of them."""

import time
from dataclasses import replace

import pytest

from striver import Site, StriverError
from striver.core.documents import Document
from striver.core.networks import MANY
from striver.core.tokens import make_token, named_user
from striver.serving.request import SearchRequest
from striver.store.opens import newest_opens
from striver.web.app import create_app
from tests.support import add_documents, make_site

TOPICS = {
    "vpn": "tunnel gateway certificate laptop remote",
    "leave": "holiday manager days approval absence",
    "canteen": "lunch menu soup vegetarian voucher",
}
ALSO = "Visitors who opened this also opened"
VPN, LUNCH = "documents:vpn0", "documents:canteen2"


def documents():
    for topic, words in TOPICS.items():
        for number, letter in enumerate("abck"):
            yield Document(f"{topic}{number}", f"<{topic}{letter}>", f"{topic} {words}")


@pytest.fixture
def site(tmp_path):
    with make_site(tmp_path / "site", documents=documents()) as site:
        yield site


def read(client, visitor, *keys, network=0, **options):
    address = {"REMOTE_ADDR": f"10.0.{network}.1"}
    for key in keys:
        asked = {"key": key, "visitor": visitor}
        response = client.get("/api/related", query_string=asked, environ_base=address, **options)
        assert response.status_code == 200, response.text


def crowd(client, count, *keys, name="reader", **options):
    for number in range(count):
        read(client, f"{name}{number}", *(keys or (VPN, LUNCH)), **options)


def by_visitors(site, key=VPN, **options):
    return [each.key for each in site.related(key, **options) if each.reason == "visitors"]


def learned(site, key=VPN):
    site.retrain()
    return by_visitors(site, key)


def lists(page):
    return {
        nav.css_first("h2").text(): [link.text() for link in nav.css("a")]
        for nav in page.css(".related")
    }


def test_text_serves_a_new_site_and_a_new_document_and_claims_no_visitors(site, visit):
    assert lists(visit("/document", key=VPN)) == {"Similar pages": ["<vpnb>", "<vpnc>", "<vpnk>"]}
    site.put_documents({"id": "new", "text": "vpna vpna tunnel"})
    assert "new" in [each.id for each in site.related(VPN)]
    assert site.related("documents:new")[0].key == site.related("new")[0].key == VPN


def test_a_pair_needs_five_visitors_and_a_retrain(site, client, visit):
    crowd(client, 4)
    assert learned(site) == []
    read(client, "fifth", LUNCH, VPN)
    assert by_visitors(site) == []
    assert "Found what else the visitors of 2 documents opened." in site.retrain()
    assert by_visitors(site, LUNCH) == [VPN]
    assert lists(visit("/document", key=VPN)) == {
        ALSO: ["<canteenc>"],
        "Similar pages": ["<vpnb>", "<vpnc>", "<vpnk>"],
    }
    first = client.get("/api/related", query_string={"key": VPN}).json["results"][0]
    assert (first["rank"], first["id"], first["heading"]) == (1, "canteen2", ALSO)


def test_clicks_pages_and_offered_links_all_teach(any_site):
    app = create_app(any_site)
    for _ in range(5):
        browser = app.test_client()
        for query in ("vpn 5", "payroll 7"):
            browser.get(browser.get(f"/api/search?q={query}").json["results"][0]["click_url"])
        browser.get("/document?key=//memos.example.org/wifi/1")
        offered = browser.get("/api/related?key=https://memos.example.org/budget/2&size=1").json
        (link,) = offered["results"]
        assert browser.get(link["click_url"]).location == link["url"]
    pages = ["//guides.example.org/payroll/7", "//memos.example.org/wifi/1"]
    assert set(learned(any_site, "https://guides.example.org/vpn/5")) == {*pages, link["key"]}
    suggested = browser.get("/api/recommended").json["results"]
    assert len(suggested) == 5
    assert not {each["key"] for each in suggested} & set(pages)


def test_one_person_is_not_counted_under_a_name_and_again_by_a_cookie(site, client):
    (result, *_) = client.get("/api/search?q=vpn&visitor=ann").json["results"]
    assert "Similar pages" in client.get(result["click_url"], follow_redirects=True).text
    opens = [(each.visitor, each.key) for each in newest_opens(site.store.database, 10)]
    assert opens == [(site.secrets.pseudonym("ann"), result["key"])]


def test_robots_scripts_and_simulated_users_teach_nothing(site, client):
    crowd(client, 6, headers={"User-Agent": "Googlebot/2.1"})
    crowd(client, 6, headers={"Sec-Purpose": "prefetch"})
    client.get("/api/related", query_string={"key": VPN})
    for number in range(6):
        for query, id in (("vpn", "vpn0"), ("lunch", "canteen2")):
            asked = SearchRequest(query, f"v{number}")
            for request in (replace(asked, origin="simulated"), replace(asked, robot=True)):
                site.searcher.click(site.searcher.serve(request).impression.id, id)
    assert list(newest_opens(site.store.database, 1000)) == []
    assert learned(site) == []


def test_names_from_one_network_are_one_visitor_unless_a_relay_vouches(site, client):
    for network in range(1, MANY + 1):
        read(client, f"other{network}", "documents:leave0", network=network)
    crowd(client, 30)
    assert learned(site) == []
    key = site.store.api_keys.create("front", ["relay"], time.time())
    crowd(client, 5, name="relayed", headers={"Authorization": f"Bearer {key}"})
    assert learned(site) == [LUNCH]


@pytest.mark.parametrize("signed_in", [False, True])
def test_invented_names_lift_no_one_of_another_network_into_view(site, client, signed_in):
    token = make_token(site.secrets.token, named_user("ann", []), 4e9)
    ann = {"headers": {"Authorization": f"Bearer {token}"}} if signed_in else {"network": 1}
    read(client, "ann", VPN, LUNCH, **ann)
    crowd(client, 4, name="invented")
    crowd(client, 5, "documents:leave0", "documents:leave1", name="filler")
    assert learned(site) == []
    assert {each.id for each in site.recommended()} == {"leave0", "leave1"}


def test_five_networks_count_on_a_small_site_even_with_one_open_each(site, client):
    for network in range(5):
        read(client, f"reader{network}", VPN, network=network)
    site.retrain()
    assert [each.key for each in site.recommended()] == [VPN]


def test_one_more_visitor_changes_no_list(site, client):
    """Not even the one who completes a pair, or would reorder two."""
    crowd(client, 9, VPN, LUNCH, "documents:leave0")
    crowd(client, 4, VPN, "documents:leave3", name="few")
    site.retrain()
    before = site.related(VPN, size=10)
    read(client, "ann", VPN, "documents:leave3", LUNCH)
    site.retrain()
    assert site.related(VPN, size=10) == before
    crowd(client, 4, "documents:vpn2", "documents:vpn3", name="later")
    assert "documents:leave3" in learned(site)


def test_forgetting_reaches_servers_and_backups_and_spares_the_others(
    site, client, striver, tmp_path
):
    crowd(client, 5)
    crowd(client, 5, VPN, "documents:leave0", name="other")
    assert len(learned(site)) == 2
    striver("log", "forget", "reader3")
    assert by_visitors(site) == ["documents:leave0"]
    assert site.recommended("reader3")[0].reason == "popular"
    striver("backup", tmp_path / "backup.zip")
    striver("--site", tmp_path / "new", "restore", tmp_path / "backup.zip")
    with Site.open(tmp_path / "new") as restored:
        assert by_visitors(restored) == ["documents:leave0"]
    striver("log", "prune", "--keep-days", 0)
    assert by_visitors(site) == []


def test_pairs_counted_during_an_erasure_are_not_stored(site, client, striver, monkeypatch):
    crowd(client, 5)

    def read_then_forget(*arguments):
        opens = list(newest_opens(*arguments))
        monkeypatch.undo()
        striver("log", "forget", "reader0")
        return opens

    monkeypatch.setattr("striver.serving.related_pairs.newest_opens", read_then_forget)
    assert "deleted meanwhile" in site.recommendations.pairs.refresh()
    assert by_visitors(site) == []


def test_suggestions_are_shown_to_their_visitor_alone(site, app, client, visit):
    personal = "Suggested from what you opened"
    assert lists(visit("/")) == lists(visit("/search", q="zzzzzz")) == {}
    visit("/document", key="documents:leave0")
    expected = {personal: ["<leaveb>", "<leavec>", "<leavek>"]}
    assert lists(visit("/")) == lists(visit("/search", q="zzzzzz")) == expected
    assert lists(visit("/search", q="vpn")) == {}

    other = app.test_client()
    read(other, "u17", LUNCH)
    other.set_cookie("striver_visitor", "u17")
    assert lists(visit("/", browser=other)) == {}
    assert other.get("/api/recommended").json == {"results": []}
    assert other.get("/api/recommended?visitor=u17").status_code == 400
    relay = {"Authorization": f"Bearer {site.store.api_keys.create('front', ['relay'], 1.0)}"}
    results = other.get("/api/recommended?visitor=u17", headers=relay).json["results"]
    assert [each["id"] for each in results] == ["canteen0", "canteen1", "canteen3"]

    for number in range(5):
        read(other, f"reader{number}", VPN, f"documents:leave{number % 4}")
    site.retrain()
    assert lists(visit("/search", q="zzzzzz", browser=other)) == {"Often opened": ["<vpna>"]}


def test_a_client_without_cookies_does_not_pass_for_many(site, app):
    for _ in range(10):
        assert app.test_client().get(f"/document?key={VPN}").status_code == 200
    site.retrain()
    assert site.recommended() == []


def test_a_hidden_document_is_neither_offered_nor_told_from_a_missing_one(site, client, visit):
    secret = "documents:secret"
    add_documents(site, [Document("secret", "Merger", TOPICS["vpn"], access=("board",))])
    for number in range(5):
        token = make_token(site.secrets.token, named_user(f"u{number}", ["board"]), 4e9)
        read(client, "any", VPN, secret, LUNCH, headers={"Authorization": f"Bearer {token}"})
    assert learned(site) == [LUNCH]
    assert secret in by_visitors(site, groups=["board"])
    assert secret not in [each.key for each in (*site.related(VPN), *site.recommended(user="u0"))]
    assert "Merger" not in visit("/search", q="zzzzzz").text()
    hidden, missing = (client.get(f"/api/related?key={it}") for it in (secret, "documents:none"))
    assert (hidden.status_code, hidden.text) == (404, missing.text)
    assert client.get("/api/related?key=secret").text == missing.text
    site.overrides.set("", LUNCH, None)
    assert by_visitors(site) == []


def test_versions_and_sections_of_a_page_take_one_place(site, client):
    def page(name, release):
        text = " ".join(f"{name}{number} shared{number % 5}" for number in range(40))
        return Document(f"{release}/{name}", name, text, f"https://d.org/{release}/{name}.html")

    pages = [page(name, it) for name in ("ant", "bee", "cow") for it in ("1.0", "2.0", "3.0")]
    pages += [Document(it, it, f"shared1 {it}", f"https://d.org/faq#{it}") for it in "xyz"]
    add_documents(site, pages, "manual")

    def related(address):
        return sorted(each.id for each in site.related(f"https://d.org/{address}"))

    assert related("3.0/ant.html") == ["3.0/bee", "3.0/cow", "x"]
    assert related("1.0/ant?highlight=leg#top") == ["1.0/bee", "1.0/cow", "x"]
    crowd(client, 5, "https://d.org/1.0/ant.html", LUNCH)
    assert learned(site, "https://d.org/3.0/ant.html") == [LUNCH]


def test_a_page_of_many_sections_does_not_crowd_out_the_others(site):
    text = f"vpna vpn {TOPICS['vpn']}"
    add_documents(site, [Document(f"s{n}", "", text, f"/faq#s{n}") for n in range(150)], "faq")
    assert [each.id for each in site.related(VPN)] == ["s0", "vpn1", "vpn2", "vpn3"]


def test_the_report_shows_the_use_of_the_lists(site, client, visit, striver):
    client.get(visit("/document", key=VPN).css_first(".related a").attributes["href"])
    visit("/document", key=LUNCH)
    assert "Related documents" in striver("report").stdout
    assert '"place": "document",' in (report := striver("report", "--json").stdout)
    assert '"shown": 2,\n      "opened": 1' in report


def test_a_damaged_model_leaves_the_text_and_is_learned_again(site, client):
    crowd(client, 5)
    assert learned(site) == [LUNCH]
    with site.store.change() as state:
        name = "visitors:opened together"
        state.curation.set_artefact(name, state.curation.artefact(name)[:-40])
    assert [each.reason for each in site.related(VPN)] == ["text"] * 3
    assert learned(site) == [LUNCH]


@pytest.mark.parametrize("query", ["", f"key={VPN}&size=0", f"key={VPN}&size=51", "kee=1"])
def test_a_bad_request_is_explained(client, query):
    response = client.get(f"/api/related?{query}")
    assert (response.status_code, "`" in response.json["error"]) == (400, True)


def test_the_switch_stops_the_lists_and_their_logging(tmp_path):
    with make_site(tmp_path / "off", "related = false", documents()) as site:
        client = create_app(site).test_client()
        assert "Similar pages" not in client.get(f"/document?key={VPN}").text
        assert "related = true" in client.get(f"/api/related?key={VPN}&visitor=a").json["error"]
        with pytest.raises(StriverError, match="are off"):
            site.recommended("a")
        assert list(newest_opens(site.store.database, 10)) == []
