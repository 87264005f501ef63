import json
import time

import pytest

from striver.core.documents import Document
from striver.web.signin import ticket
from tests.support import add_documents

KEY = "//memos.example.org/vpn/0"


def ids(client, query, visitor="ann"):
    answer = client.get("/api/search", query_string={"q": query, "visitor": visitor}).json
    return [result["id"] for result in answer["results"]]


def operator_routes(app, method):
    adapter = app.url_map.bind("localhost")
    return [
        adapter.build(rule.endpoint, {"kind": "json"}, method=method)
        for rule in app.url_map.iter_rules()
        if rule.rule.startswith("/operator") and method in rule.methods
        if rule.endpoint != "signin.sign_in"
    ]


def test_every_operators_route_needs_the_secret(site, app, client):
    right, wrong = ({"Authorization": f"Bearer {each}"} for each in (site.secrets.operator, "é"))
    for method in ("GET", "POST"):
        for number, route in enumerate(operator_routes(app, method)):
            sender = {"REMOTE_ADDR": f"203.0.113.{number}"}  # One address would be throttled.
            refusal = client.open(route, method=method, headers=wrong, environ_base=sender)
            assert refusal.status_code == 401
    statuses = {it: client.get(it, headers=right).status_code for it in operator_routes(app, "GET")}
    assert statuses.pop("/operator/extract/mark?kind=json") == 404  # It needs a document.
    assert set(statuses.values()) == {200}
    for secret in ("", site.secrets.signing):
        assert client.post("/operator/sign-in", data={"secret": secret}).status_code == 401


def test_every_change_needs_the_forms_token(app, client, operate):
    routes = operator_routes(app, "POST")
    assert {client.post(route, data={"csrf": "guess"}).status_code for route in routes} == {403}
    operate("sign-out")
    assert client.get("/operator/models").status_code == 401


def test_a_ticket_signs_in_until_it_expires(site, client):
    valid, expired = ticket(site.secrets), ticket(site.secrets, int(time.time()) - 1)
    for parameters, status in [
        (expired, 401),
        ({**expired, "until": valid["until"]}, 401),
        (valid, 303),
    ]:
        assert client.get("/operator/sign-in", query_string=parameters).status_code == status


@pytest.mark.parametrize("after", ["https://evil.example", "//evil.example", "/\\evil.example"])
def test_signing_in_never_leads_to_another_site(site, client, after):
    form = {"secret": site.secrets.operator, "after": after}
    assert client.post("/operator/sign-in", data=form).location == "/operator/"


def test_a_pin_wins_for_every_spelling_even_if_the_document_does_not_match(client, striver):
    striver("pin", "VPN gateways", "budget-3", "--rank", 2)
    assert {ids(client, "the vpn gateway", visitor)[1] for visitor in "abcdefgh"} == {"budget-3"}
    assert "budget-3" not in ids(client, "vpn")
    striver("pin", "the vpn gateway", "budget-3", "--remove")
    assert "budget-3" not in ids(client, "the vpn gateway")


def test_a_block_wins_over_a_pin_a_stored_list_and_completion(client, striver, operate):
    striver("pin", "vpn", "https://memos.example.org/vpn/0")
    before = client.get("/api/search?q=vpn").json
    assert "Vpn memo 0" in client.get("/suggest?q=vpn+memo+0").json[1]
    operate("overrides", action="block everywhere", key=KEY)
    after = client.get(f"/api/search?q=vpn&impression={before['impression']}").json
    assert after["results"] == before["results"][1:]
    assert "vpn-0" not in ids(client, "vpn")
    assert "Vpn memo 0" not in client.get("/suggest?q=vpn+memo+0").json[1]
    assert client.get("/document", query_string={"key": KEY}).status_code == 404
    assert len(json.loads(striver("overrides", "--json").stdout)["overrides"]) == 2


def test_a_pin_wins_over_a_phrase(client, striver):
    striver("pin", '"packet tunnel"', "payroll-5")
    assert ids(client, '"packet tunnel"')[0] == "payroll-5"


def test_a_block_of_a_page_covers_its_sections(site, client, striver, visit):
    sections = [Document(n, "Layoffs", "zebra", f"https://example.org/page#{n}") for n in "ab"]
    add_documents(site, sections)
    striver("block", "https://example.org/page#a")
    assert ids(client, "zebra") == ["b"]
    striver("block", "https://example.org/page")
    assert ids(client, "zebra") == []
    assert "Layoffs" not in visit("/search", q="vpn", like="//example.org/page#b").text()
    assert client.get("/suggest?q=lay").json[1] == []


def test_a_rule_for_an_unknown_or_ambiguous_document_is_refused(site, striver):
    for collection in ("one", "two"):
        add_documents(site, [Document("7", text=collection)], collection)
    assert "one:7, two:7" in striver("block", "7", succeeds=False).output
    assert "Blocked two:7" in striver("block", "7", "--query", "two").output
    assert "No document" in striver("pin", "vpn", "nothing", succeeds=False).output
    assert "not indexed" in striver("pin", "vpn", "https://example.org/typo", succeeds=False).output


def test_an_explanation_adds_up_to_the_order_that_is_served(site, striver, visit, operate):
    results = json.loads(striver("explain", "vpn gateway", "--json").stdout)["results"]
    assert [each["id"] for each in results] == [each.id for each in site.search("vpn gateway")]
    by_bm25 = [each.id for each in site.search("vpn gateway", "bm25", size=100)]
    for each in results:
        total = sum(part["contribution"] for part in each["parts"])
        assert total == pytest.approx(each["score"], abs=1e-4)
        assert by_bm25[each["backend_ranks"]["bm25"] - 1] == each["id"]
    assert results[0]["parts"][0]["label"] in visit("/operator/explain", q="vpn gateway").text()
    assert "Ranks: bm25 1" in striver("explain", "vpn", "--ranker", "bm25").stdout


def test_an_experiment_started_on_the_page_is_taken_up_at_once(client, operate, logged):
    operate("experiments", ranker=["bm25", "title"], method="balanced")
    ids(client, "vpn")
    operate("experiments/stop")
    ids(client, "vpn")
    assert [each.listing.rankers for each in logged()] == [("bm25", "title"), ("default",)]
