"""Known users in a browser, their lists and clicks, and what their searches tell others."""

import base64
import json
import time
from dataclasses import replace

import pytest

from striver.core.documents import Document, Link, Passage
from striver.core.tokens import make_token, named_user
from striver.serving.autocomplete import Completer
from striver.web.app import create_app
from tests.support import add_documents, make_site

PLAN = Document("plan", "Closing plan", "office closing plan", access=("board",))
DOCUMENTS = [
    PLAN,
    Document("hours", "Hours", "office closing hours, and a plan of the rooms"),
    *(Document(f"memo{number}", text=f"office memo {number}") for number in range(14)),
]
ORIGIN = "https://intranet.example.org"
REQUIRED = f'origins = ["{ORIGIN}"]\n[login]\nrequired = true\n'


@pytest.fixture
def settings():
    return ""


@pytest.fixture
def site(tmp_path, settings):
    with make_site(tmp_path / "site", settings, DOCUMENTS) as site:
        yield site


@pytest.fixture
def token(site):
    def make(name="ann", groups=("board",), seconds=600):
        return make_token(site.secrets.token, named_user(name, groups), time.time() + seconds)

    return make


@pytest.fixture
def user(app, token):
    """Gives a program that sends someone's token."""

    def client(*who):
        made = app.test_client()
        made.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token(*who)}"
        return made

    return client


def ids(response):
    return [each["id"] for each in response.json["results"]]


@pytest.mark.parametrize("settings", [REQUIRED])
def test_a_site_that_requires_a_login_has_few_open_routes(app, client):
    rules = [rule for rule in app.url_map.iter_rules() if "<" not in rule.rule]
    statuses = {
        (
            rule.rule,
            client.open(rule.rule, method=method, headers={"X-Forwarded-For": "x"}).status_code,
        )
        for rule in rules
        for method in rule.methods - {"OPTIONS"}
    }
    assert {pair for pair in statuses if pair[1] not in (401, 403)} == {
        *((path, 200) for path in ("/healthz", "/readyz", "/robots.txt", "/api/origin")),
        *((path, 400) for path in ("/click", "/open")),  # Their links are signed.
        ("/logout", 303),
    }


@pytest.mark.parametrize("settings", [REQUIRED])
def test_a_browser_carries_its_token_in_a_cookie(site, client, visit, token):
    form = visit("/search?q=closing", 401).css_first("main form")
    after = form.css_first("[name=next]").attributes["value"]
    answer = client.post(form.attributes["action"], data={"token": token(), "next": after})
    assert answer.location == "/search?q=closing"
    assert "HttpOnly; Path=/; SameSite=Lax" in answer.headers["Set-Cookie"]
    page = visit(answer.location)
    assert "Searching as ann" in page.text()
    opened = client.get(page.css_first(".result a").attributes["href"], follow_redirects=True)
    assert "Closing plan" in opened.text
    assert opened.headers["Cache-Control"] == "no-store"
    assert site.store.log.volume().clicks == 1
    assert client.get("/suggest?q=clos").json[1] == ["Closing plan"]
    client.post("/logout")
    visit("/", 401)


def test_an_expired_cookie_is_told_and_can_be_dropped(client, visit, token):
    client.set_cookie("striver_token", token(seconds=-5))
    page = visit("/search?q=closing", 401)
    assert "expired" in page.text()
    client.post(page.css_first("header form[method=post]").attributes["action"])
    assert "1 result" in visit("/search?q=closing").text()


@pytest.mark.parametrize("settings", [REQUIRED + 'url = "https://sso.example.org/in?app=1"'])
def test_the_login_takes_only_good_tokens_and_leads_only_to_its_own_site(client, visit, token):
    link = visit("/search?q=a", 401).css_first("main a").attributes["href"]
    assert link == "https://sso.example.org/in?app=1&next=/search%3Fq%3Da"

    def log_in(token, **fields):
        return client.post("/login", data={"token": token, **fields}, headers={"Origin": "null"})

    assert log_in(token(seconds=-5)).status_code == 401
    assert "4,000" in log_in(token("ann", [f"group {n}" for n in range(400)])).text
    assert client.get_cookie("striver_token") is None
    for away in ("https://other.example.org/", "//other.example.org", "/\\other.example.org"):
        assert log_in(token(), next=away).location == "/"


@pytest.mark.parametrize("settings", [REQUIRED])
def test_a_listed_page_may_send_a_token_and_read_a_refusal(client):
    asking = client.options("/api/search", headers={"Origin": ORIGIN})
    assert asking.status_code == 200
    assert "Authorization" in asking.access_control_allow_headers
    refusal = client.get("/api/search?q=a", headers={"Origin": ORIGIN})
    assert (refusal.status_code, refusal.access_control_allow_origin) == (401, ORIGIN)


@pytest.mark.parametrize("settings", [REQUIRED])
def test_the_operator_needs_no_other_login(operate, visit):
    assert "1 result" in visit("/search?q=closing").text()


def test_a_users_list_is_theirs_alone_while_they_keep_their_rights(app, user):
    first = user().get("/api/search?q=office").json
    paging = f"/api/search?q=office&page=2&impression={first['impression']}"
    assert user().get(paging).json["impression"] == first["impression"]
    for other in (app.test_client(), user("bob", ["board"]), user("ann", [])):
        assert other.get(paging).json["impression"] != first["impression"]
    assert user("ann", []).get(paging).json["total"] == first["total"] - 1


def test_a_click_does_not_tell_what_anothers_list_held(client, user):
    answer = user().get("/api/search?q=closing").json

    def click(browser, id):
        response = browser.post("/api/click", json={"impression": answer["impression"], "id": id})
        return response.status_code, response.json

    assert click(client, "plan") == click(client, "no such document")
    assert click(user(), "plan") == (200, {"stored": True})
    link = next(each["click_url"] for each in answer["results"] if each["id"] == "plan")
    for other in (client, user("ann", [])):
        assert other.get(link, follow_redirects=True).status_code == 404


def test_a_typed_search_is_logged_with_the_users_token_and_names_no_group(site, client, user):
    answer = user().get("/api/search?q=closing&typing=true").json
    assert b"board" not in base64.urlsafe_b64decode(answer["pending"].partition(".")[0] + "==")
    click = {"pending": answer["pending"], "id": "plan"}
    for other in (client, user("bob", ["board"])):
        assert other.post("/api/click", json=click).status_code == 404
    assert site.store.log.volume().impressions == 0
    assert user().post("/api/click", json=click).status_code == 200
    assert client.get(answer["results"][1]["click_url"]).status_code == 302
    assert site.store.log.volume().impressions == 1


@pytest.mark.parametrize("clicks", [True, False])
def test_a_query_that_led_to_a_restricted_document_is_offered_only_to_its_readers(
    site, client, user, clicks
):
    def offered(browser):
        site.completer = Completer(site.store.database, site.searcher.breaker)
        return {"plan closing", "plan hours"} & set(browser.get("/suggest?q=plan").json[1])

    for member in (user(f"member{number}") for number in range(5)):
        for text, id in (("plan closing", "plan"), ("plan hours", "hours")):
            answer = member.get("/api/search", query_string={"q": text})
            assert ids(answer)[0] == id
            if clicks:
                member.post("/api/click", json={"impression": answer.json["impression"], "id": id})
    assert offered(user()) == {"plan closing", "plan hours"}
    assert offered(client) == offered(user("bob", [])) == {"plan hours"}
    with site.index.writer("documents") as writer:
        writer.remove("plan")
    assert offered(client) == {"plan hours"}
    # Nor does it pass for an engine's result that anyone may see.
    assert "plan closing" not in site.completer.complete("plan", site.searcher.visible(), True)


@pytest.mark.parametrize(
    ("source", "target", "counts"),
    [
        (None, ("hr",), True),
        (("hr", "it"), ("hr",), True),
        (("it", "hr"), ("hr", "it"), True),
        (("hr",), ("hr", "it"), False),
        (("hr",), None, False),
    ],
)
def test_a_links_text_counts_if_its_targets_readers_may_read_it(site, source, target, counts):
    page = Document("from", text="dismissal", links=(Link("to", "dismissal"),), access=source)
    add_documents(site, [page, Document("to", text="Bob", access=target)], "linked")
    site.index.refresh()
    assert ("to" in [each.id for each in site.search("dismissal", groups=["hr"])]) == counts


def test_a_links_text_stops_counting_as_soon_as_its_page_is_restricted(site):
    page = Document("from", text="dismissal", links=(Link("to", "dismissal"),))
    others = [Document("to", text="Bob"), Document("rules", text="dismissal")]
    add_documents(site, [page, *others], "linked")
    site.index.refresh()
    assert site.search("dismissal").total == 3
    add_documents(site, [replace(page, access=("hr",))], "linked")
    assert [each.id for each in site.search("dismissal")] == ["rules"]


def test_hidden_words_crowd_out_no_completion(site):
    words = " ".join(f"proj{letter}x" for letter in "abcdefghijklmnopqrst")
    secret = Document("codes", text=f"{words} " * 9, access=("board",))
    add_documents(site, [secret, Document("open", text="projector")], "more")
    client = create_app(site).test_client()
    assert ids(client.get("/api/search?q=proj&typing=true&verbatim=true")) == ["open"]


def test_similar_documents_of_one_with_passages(site, visit):
    parts = (Passage(0, 7, "a", heading="office"), Passage(7, 14, "b", heading="closing"))
    add_documents(site, [Document(id, text="office closing", passages=parts) for id in "ab"], "cut")
    assert visit("/search?like=cut:a").css(".result")


def test_the_operator_can_tell_restricted_from_blocked_and_explain_as_someone(
    site, striver, operate, visit
):
    striver("block", "hours")
    explained = json.loads(striver("explain", "closing", "--json").stdout)
    assert (explained["blocked"], explained["restricted"]) == (
        ["documents:hours"],
        ["documents:plan"],
    )
    assert "1. Closing plan" in striver("explain", "closing", "--group", "board").stdout
    assert "Access lists keep out 1" in visit("/operator/explain?q=closing").text()
    assert "Closing plan" in visit("/operator/explain?q=closing&as=ann,+board").text()
