import multiprocessing
import time

import pytest

from striver import Site
from striver.core.errors import StoreUnavailable
from striver.store.sessions import Sessions
from striver.web import signin
from striver.web.app import create_app
from striver.web.throttle import BURST, SECONDS_PER_GUESS, GuessThrottle, subscriber
from tests.forms import form_on, submit

COOKIE = "striver_operator"
PAGE = "/operator/explain?q=vpn"
BLOCK = {"q": "vpn", "key": "//memos.example.org/vpn/0"}
STRANGER = {"environ_base": {"REMOTE_ADDR": "203.0.113.7"}}


def with_cookie(app, cookie):
    browser = app.test_client()
    browser.set_cookie(COOKIE, cookie.value)
    return browser


def test_signing_out_ends_a_copied_cookie_on_another_node_and_no_other_session(
    site, app, client, operate
):
    colleague = app.test_client()
    colleague.post("/operator/sign-in", data={"secret": site.secrets.operator})
    with Site.open(site.folder) as node:
        copy = with_cookie(create_app(node), client.get_cookie(COOKIE))
        assert copy.get(PAGE).status_code == 200
        operate("sign-out")
        assert copy.get(PAGE).status_code == 401
        assert "/operator" not in copy.get("/search?q=vpn").text
    assert colleague.get(PAGE).status_code == 200


def test_signing_in_again_ends_the_earlier_session(site, app, client, operate):
    copy = with_cookie(app, client.get_cookie(COOKIE))
    client.post("/operator/sign-in", data={"secret": site.secrets.operator})
    assert (client.get(PAGE).status_code, copy.get(PAGE).status_code) == (200, 401)


def test_without_the_database_no_session_is_believed(site, app, client, operate, monkeypatch):
    asked = []

    def fail(*_):
        asked.append(True)
        raise StoreUnavailable("down")

    monkeypatch.setattr(Sessions, "is_open", fail)
    assert (app.test_client().get("/search?q=vpn").status_code, asked) == (200, [])
    page = client.get("/search?q=vpn")
    assert (page.status_code, "/operator" in page.text, len(asked)) == (200, False, 1)
    assert client.get(PAGE).status_code == 503
    bearer = {"Authorization": f"Bearer {site.secrets.operator}"}
    assert app.test_client().get("/metrics", headers=bearer, **STRANGER).status_code == 200


@pytest.fixture
def clock(app):
    now = [1000.0]
    app.extensions["throttle"] = GuessThrottle(lambda: now[0])
    return now


@pytest.mark.parametrize("way", ["form", "bearer", "ticket"])
def test_wrong_secrets_hold_up_their_own_address_for_a_while(site, app, clock, way):
    def attempt(right, **sender):
        secret, browser = site.secrets.operator if right else "guess", app.test_client()
        if way == "form":
            return browser.post("/operator/sign-in", data={"secret": secret}, **sender)
        if way == "bearer":
            return browser.get(PAGE, headers={"Authorization": f"Bearer {secret}"}, **sender)
        ticket = signin.ticket(site.secrets) | ({} if right else {"ticket": secret})
        return browser.get("/operator/sign-in", query_string=ticket, **sender)

    statuses = [attempt(False, **STRANGER).status_code for _ in range(BURST + 20)]
    assert statuses == [401] * BURST + [429] * 20
    refused = attempt(True, **STRANGER)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, str(SECONDS_PER_GUESS))
    assert attempt(True).status_code < 400
    clock[0] += SECONDS_PER_GUESS
    assert attempt(True, **STRANGER).status_code < 400
    assert [attempt(False, **STRANGER).status_code for _ in range(2)] == [401, 429]


def test_a_public_page_is_no_way_around_the_throttle(site, client, clock):
    def shows_operator(token):
        page = client.get("/", headers={"Authorization": f"Bearer {token}"})
        assert page.status_code in ((200,) if "/operator" in page.text else (401, 429))
        return "/operator" in page.text

    assert shows_operator(site.secrets.operator)
    assert not any(shows_operator(f"guess{number}") for number in range(BURST))
    assert not shows_operator(site.secrets.operator)


def test_a_login_proxys_own_token_does_not_keep_the_operator_out(site, client, clock):
    client.environ_base["HTTP_AUTHORIZATION"] = "Bearer the-proxys-token"
    pages = [client.get(PAGE) for _ in range(2 * BURST)]
    assert submit(client, pages[-1], secret=site.secrets.operator).location == PAGE
    assert client.get(PAGE).status_code == 200


def test_forked_workers_count_together():
    throttle = GuessThrottle(lambda: 1000.0)
    for _ in range(BURST):
        assert throttle.wait("stranger") == 0
        worker = multiprocessing.get_context("fork").Process(
            target=throttle.count_wrong, args=["stranger"]
        )
        worker.start()
        worker.join()
    assert throttle.wait("stranger") == SECONDS_PER_GUESS


def test_one_senders_addresses_count_as_one():
    assert subscriber("2001:db8:0:1::1") == subscriber("2001:db8:0:1:ffff::2")
    assert subscriber("2001:db8:0:1::1") != subscriber("2001:db8:0:2::1")
    assert subscriber("::ffff:203.0.113.7") == subscriber("203.0.113.7") == "203.0.113.7"


@pytest.fixture(params=["the cookie expired", "the session expired"])
def stale_page(request, site, client, operate):
    page = client.get(PAGE)
    if request.param == "the cookie expired":
        client.delete_cookie(COOKIE)
    else:
        with client.session_transaction() as session:
            session["id"] = site.store.sessions.open(time.time() - 1, 0)
    return page


def test_a_form_sent_too_late_takes_effect_after_signing_in(site, client, stale_page):
    asked = submit(client, stale_page, "overrides", **BLOCK)
    mistyped = submit(client, asked, secret="mistyped")
    assert (asked.status_code, mistyped.status_code, site.overrides.all()) == (401, 401, [])
    assert "mistyped" not in mistyped.text
    assert submit(client, mistyped, secret=site.secrets.operator).location == PAGE
    assert [each.key for each in site.overrides.all()] == [BLOCK["key"]]
    assert client.get(PAGE).status_code == 200


@pytest.mark.parametrize(
    ("token", "headers"), [({"csrf": "a.guess"}, {}), ({}, {"Sec-Fetch-Site": "cross-site"})]
)
def test_another_sites_form_is_not_sent_again(site, client, stale_page, token, headers):
    address, fields = form_on(stale_page, "overrides", **BLOCK, **token)
    asked = client.post(address, data=fields, headers=headers)
    assert submit(client, asked, secret=site.secrets.operator).location == PAGE
    assert site.overrides.all() == []


def test_signing_out_too_late_asks_for_no_secret(client, stale_page):
    assert submit(client, stale_page, "sign-out").location == "/"
