"""The work list and its fixes, through the operator's pages and the commands."""

import csv
import io
import json
import time

import pytest
from selectolax.lexbor import LexborHTMLParser

from striver import Site
from striver.core.documents import Document
from striver.reporting.failed_searches import work_list
from striver.web.app import create_app
from tests.forms import form_on, submit
from tests.support import add_documents, make_site

LIST = "/operator/failed/"
GUIDE = "https://guides.example.org/vpn/5"


def ask(client, query, visitor="ann", **parameters):
    parameters |= {"q": query, "visitor": visitor}
    return client.get("/api/search", query_string=parameters).json


def visitors(client, query, count, clicking=False, name="v"):
    for number in range(count):
        answer = ask(client, query, f"{name}{number}")
        if clicking:
            client.get(answer["results"][0]["click_url"])


def follow(client, response):
    assert response.status_code == 303, response.text
    return client.get(response.location)


def texts(page, selector):
    return [" ".join(each.text().split()) for each in LexborHTMLParser(page.text).css(selector)]


def preview(client, query, **fix):
    return client.get(f"{LIST}fix", query_string={"q": query, **fix})


def make(client, query, **fix):
    return follow(client, submit(client, preview(client, query, **fix), "failed/fix"))


def test_a_synonym_is_suggested_previewed_made_once_and_then_helps(client, operate, site):
    for number in range(4):
        ask(client, "wages", f"v{number}")
        client.get(ask(client, "payroll", f"v{number}")["results"][0]["click_url"])
    page = client.get(LIST)
    assert texts(page, ".work h2") == ["wages"]
    assert texts(page, ".work .muted")[0] == "4 got no results. Then “payroll” worked for 4."
    page = client.get(LexborHTMLParser(page.text).css_first(".suggested").attributes["href"])
    assert texts(page, ".sides h3") == ["Before 0 results", "After 30 results"]
    assert site.search("wages").total == 0

    first = follow(client, submit(client, page, "failed/fix"))
    stored = site.fixes.all()
    second = follow(client, submit(client, page, "failed/fix"))
    assert texts(first, "[role=status]") == ["“wages” also finds “payroll”."]
    assert "already" in texts(second, "[role=status]")[0]
    assert (site.fixes.all(), texts(second, ".work h2")) == (stored, [])

    assert texts(client.get(f"{LIST}fixes"), ".verdict") == ["Too early to tell"]
    visitors(client, "wages", 5, clicking=True, name="later")
    effects = client.get(f"{LIST}fixes")
    assert texts(effects, ".verdict") == ["Helped"]
    assert "5 of 5 visitors found something. Before, 0 of 4" in texts(effects, ".work .muted")[0]

    for said in ("Undone. This no longer holds: “wages”", "That was undone already."):
        assert texts(follow(client, submit(client, first, "undo")), "[role=status]")[0].startswith(
            said
        )
    assert site.search("wages").total == 0


def test_synonyms_reach_another_node_at_once_beside_those_of_the_settings(any_site, striver):
    file = any_site.folder / "striver.toml"
    file.write_text(file.read_text() + 'synonyms = [["wlan", "wifi"]]\n')
    with Site.open(any_site.folder) as node:
        assert node.search("wages").total == 0
        assert "After: 30 found" in striver("synonym", "wages", "payroll", "--dry-run").stdout
        assert node.search("wages").total == 0
        striver("synonym", "wages", "payroll")
        striver("synonym", "old age money", "pension")
        striver("synonym", "router", "firewall")
        totals = [
            node.search(it).total for it in ("Wage", "old age money", "wlan", "router", "firewall")
        ]
        assert totals == [30, 30, 30, 60, 30]
        striver("synonym", "router", "firewall", "--both-ways")
        assert node.search("firewall").total == 60
        striver("synonym", "Wage", "--remove")
        assert node.search("wages").total == 0
    assert len(json.loads(striver("fixes", "--json").stdout)["fixes"]) == 2
    assert "no such" in striver("synonym", "wages", "--remove", succeeds=False).output


@pytest.mark.parametrize(
    ("fix", "said"),
    [
        ({"kind": "synonym", "target": "Wage"}, "already"),
        ({"kind": "synonym", "target": "?!"}, "needs words"),
        ({"kind": "synonym", "term": "salary", "target": "payroll"}, "does not look for"),
        ({"kind": "pin", "target": "https://example.org/typo"}, "not indexed"),
        ({"kind": "other"}, "`kind`"),
        *(
            ({"kind": "redirect", "target": url}, "needs an address")
            for url in ("javascript:alert(1)", "//a.example", "/\\a.example", "https://a@b.example")
        ),
    ],
)
def test_a_fix_that_cannot_work_is_refused_on_its_own_page(client, operate, site, fix, said):
    assert said in texts(preview(client, "wages", **fix), "[role=alert]")[0]
    page = follow(client, submit(client, preview(client, "wages"), "failed/fix", **fix))
    assert said in texts(page, "[role=alert]")[0]
    assert site.fixes.all() == []


def test_a_pin_is_chosen_by_words_and_its_record_goes_when_it_is_lifted(
    client, operate, site, striver
):
    choices = preview(client, "wages", kind="pin", target="payroll guide")
    page = client.get(LexborHTMLParser(choices.text).css_first(".suggested").attributes["href"])
    (after,) = texts(page, ".sides section:last-child li > a")
    assert site.search("wages").total == 0
    follow(client, submit(client, page, "failed/fix"))
    assert [each.title for each in site.search("wages")] == [after]
    striver("pin", "wages", site.search("wages")[0].key, "--remove")
    assert site.fixes.all() == []


def test_a_redirect_leads_on_and_leaves_ways_back(app, client, striver, logged):
    striver("redirect", "VPN", "https://help.example.org/köln")
    sent = client.get("/search?q=vpn")
    assert (sent.status_code, sent.location) == (302, "https://help.example.org/k%C3%B6ln")
    assert logged()[-1].flag == "redirected"
    again = client.get("/search?q=vpn")
    assert (len(texts(again, ".result")), logged()[-1].flag) == (10, None)
    assert "usually leads to" in texts(again, ".suggestion")[0]
    for parameters in ("redirect=false", "page=2", "filter=category:network", "sort=-date"):
        assert app.test_client().get(f"/search?q=vpn&{parameters}").status_code != 302
    assert app.test_client().get("/search?q=vpn+gateway").status_code == 200
    # A program that knows nothing of redirects gets its results, and they teach as before.
    answer = ask(client, "vpn", "bob")
    assert (answer["redirect"], len(answer["results"])) == ("https://help.example.org/köln", 10)
    assert logged()[-1].flag is None


def test_redirects_to_searches_make_no_loop(app, striver):
    striver("redirect", "vpn", "/search?q=wifi")
    striver("redirect", "wifi", "http://localhost/search?q=vpn")
    for query in ("vpn", "wifi"):
        assert len(app.test_client().get(f"/search?q={query}", follow_redirects=True).history) == 1


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/plan/#top",
        "http://www.example.org/plan",
        "/document?key=//example.org/plan/",
    ],
)
def test_a_redirect_never_tells_of_a_hidden_page(site, striver, url):
    add_documents(
        site, [Document("p", "Plan", "cuts", "https://example.org/plan/", access=("hr",))]
    )
    striver("redirect", "vpn", url)
    assert [site.search("vpn", groups=groups).redirect for groups in ([], ["hr"])] == [None, url]
    striver("block", "//example.org/plan/")
    assert site.search("vpn", groups=["hr"]).redirect is None
    assert "blocked" in striver("redirect", "wifi", url, succeeds=False).output


def test_missing_content_is_exported_as_text_and_its_arrival_is_noticed(client, operate, site):
    query = '=cmd|"zebra"'
    visitors(client, query, 2)
    page = follow(client, submit(client, client.get(LIST), "failed/fix", kind="missing"))
    assert texts(page, ".work h2") == []

    def exported():
        _, row = csv.reader(io.StringIO(client.get(f"{LIST}missing.csv").data.decode("utf-8-sig")))
        return row[0], row[1], row[-1]

    add_documents(site, [Document("other", "Okapi", "okapi")])
    assert exported() == (f"'{query}", "2", "")
    add_documents(site, [Document("z", "Zebra", "cmd zebra", "https://example.org/z")])
    assert exported()[2] == "https://example.org/z"
    page = client.get(f"{LIST}missing")
    assert "A new page may answer it: Zebra" in texts(page, ".work p")
    removed = follow(client, submit(client, page, "remove"))
    assert texts(removed, ".work h2") == []
    assert texts(follow(client, submit(client, removed, "undo")), ".work h2") == [query]


def test_searches_that_say_nothing_of_the_query_are_not_listed(client, site):
    add_documents(site, [Document("p", "Plan", "layoffs", access=("hr",))])
    ask(client, "layoffs", "a")
    ask(client, "vpn", "b", filter="category:finance")
    ask(client, "category:finance vpn", "b2")
    client.get("/api/search?q=zebra", headers={"User-Agent": "Googlebot/2.1"})
    for visitor, text in (("c", "firewa"), ("d", "vpn k8s"), ("e", "k8s")):
        pending = ask(client, text, visitor, typing="true")["pending"]
        client.post("/api/impression", json={"pending": pending})
    work = work_list(site)
    assert {row.query for row in work.rows} == {"k8s", "vpn k8s"}
    assert [row.query for row in work.hidden] == ["layoffs"]
    assert work.recent.left_out == {"hidden": 1, "filtered": 2, "robot": 1, "half-typed": 1}


def test_forgetting_and_pruning_reach_the_queries_in_fixes(any_site, striver):
    client = create_app(any_site).test_client()
    for query in ("zebra of ann", "wages of ann"):
        ask(client, query, "ann")
    visitors(client, "okapi", 5)
    visitors(client, "tapir", 2)
    for query in ("zebra of ann", "okapi", "tapir", "never searched"):
        striver("missing", query)
    any_site.fixes.make(any_site.fixes.propose("synonym", "wages of ann", "payroll", "wages"))
    striver("log", "forget", "v0")
    striver("log", "forget", "ann")
    assert [it.query for it in any_site.fixes.all()] == [
        "okapi",
        "tapir",
        "never searched",
        "wages",
    ]
    if file := any_site.store.database.file:
        assert not any(b"of ann" in each.read_bytes() for each in file.parent.glob("striver.db*"))
    time.sleep(0.01)
    striver("log", "prune", "--keep-days", 0)
    assert [it.query for it in any_site.fixes.all()] == ["okapi", "never searched", "wages"]
    assert any_site.search("wages").total == 30


def test_hostile_queries_stay_text_on_every_page(client, operate):
    query = '<img src=x onerror=alert(1)>"'
    visitors(client, query, 1)
    pages = [client.get(LIST), preview(client, query, kind="synonym", target=f"{query} vpn")]
    for kind in ("missing", "ignored"):
        pages += [make(client, query, kind=kind, target=query), client.get(f"{LIST}{kind}")]
    pages += [make(client, query, kind="redirect", target=GUIDE), client.get(f"{LIST}fixes")]
    for page in pages:
        assert query in LexborHTMLParser(page.text).text()
        assert not LexborHTMLParser(page.text).css("img")


def test_an_undo_restores_moved_pins_and_spares_later_changes(client, operate, site):
    page = client.get("/operator/explain?q=vpn")

    def pin(id):
        address, fields = form_on(page, "overrides", key=id)
        return follow(client, client.post(address, data=fields | {"action": "pin"}))

    def pins():
        return {rule.document: rule.rank for rule in site.overrides.all()}

    first, second = pin("vpn-5"), pin("vpn-7")
    assert pins() == {"documents:vpn-7": 1, "documents:vpn-5": 2}
    assert (
        "changed since" in texts(follow(client, submit(client, first, "undo")), "[role=alert]")[0]
    )
    follow(client, submit(client, second, "undo"))
    assert pins() == {"documents:vpn-5": 1}
    forged = follow(client, submit(client, second, "undo", edit="W10.x"))
    assert "damaged" in texts(forged, "[role=alert]")[0]


def test_undoing_a_lift_blocks_without_the_database_too(client, operate, site, striver):
    striver("block", "vpn-5")
    page = client.get("/operator/explain")
    lifted = follow(client, submit(client, page, "overrides"))
    assert "already" in follow(client, submit(client, page, "overrides")).text
    follow(client, submit(client, lifted, "undo"))
    assert "vpn/5" in (site.folder / "blocks.json").read_text()


def test_a_script_gets_an_error_and_no_redirect(tmp_path):
    with make_site(tmp_path, documents=[]) as site:
        headers = {"Authorization": f"Bearer {site.secrets.operator}"}
        form = {"action": "pin", "q": "a", "key": "b", "after": "/operator/explain"}
        client = create_app(site).test_client()
        assert client.post("/operator/overrides", data=form, headers=headers).status_code == 400
