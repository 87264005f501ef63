from xml.etree import ElementTree

import pytest

from striver.serving.autocomplete import Completer
from striver.store.popular import LEAST_VISITORS
from striver.web.app import create_app
from tests.support import make_site


def test_a_query_is_offered_to_others_only_once_several_people_have_made_it(site, app, client):
    def offered():
        completer = Completer(site.store.database, site.searcher.breaker)
        return completer.complete("VPN s", site.searcher.visible())

    for number in range(2 * LEAST_VISITORS):
        app.test_client(use_cookies=False).get("/api/search?q=vpn+secret")
        client.get(f"/api/search?q=vpn+secret&visitor={number % (LEAST_VISITORS - 1)}")
    assert offered() == []
    client.get("/api/search?q=VPN+secret&visitor=another")
    assert offered() == ["vpn secret"]


def test_a_browser_can_add_the_site_and_get_suggestions(client, visit):
    link = visit("/").css_first("link[rel=search]").attributes
    response = client.get(link["href"])
    assert response.mimetype == link["type"]
    urls = ElementTree.fromstring(response.data).iter("{http://a9.com/-/spec/opensearch/1.1/}Url")
    url = {each.get("type"): each.get("template").format(searchTerms="vpn g") for each in urls}
    assert visit(url["text/html"]).css(".result")
    typed, completions = client.get(url["application/x-suggestions+json"]).json
    assert (typed, sorted(completions)) == ("vpn g", ["Vpn guide 5", "Vpn guide 7"])


@pytest.mark.parametrize(
    ("origin", "status"), [("https://docs.example.org", 200), ("https://other.example", 403)]
)
def test_only_listed_origins_may_use_the_api(tmp_path, origin, status):
    site = make_site(tmp_path / "open", 'origins = ["https://Docs.example.org/"]')
    response = create_app(site).test_client().get("/api/search?q=vpn", headers={"Origin": origin})
    assert response.status_code == status
    assert response.access_control_allow_origin == (origin if status == 200 else None)
    assert site.store.log.volume().impressions == (status == 200)


def test_a_busy_address_is_refused_but_its_links_and_local_load_tests_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr("striver.web.limits.time", type("Clock", (), {"time": lambda: 45.0}))
    client = create_app(make_site(tmp_path / "busy", "requests_per_minute = 2")).test_client()
    far = {"environ_base": {"REMOTE_ADDR": "203.0.113.7"}}
    first, second, third = (client.get("/api/search?q=vpn", **far) for _ in range(3))
    assert (second.status_code, third.status_code, third.headers["Retry-After"]) == (200, 429, "15")
    assert client.get(first.json["results"][0]["click_url"], **far).status_code == 302
    assert {client.get("/api/search?q=vpn").status_code for _ in range(3)} == {200}
