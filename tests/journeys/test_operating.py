"""The operator's overview, sources and models pages in headless Chromium, against a real server."""

import shutil
import threading
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from striver import Site
from striver.serving.request import SearchRequest
from striver.web.app import create_app
from tests.journeys.conftest import serious_faults
from tests.store.visits import visit
from tests.support import simulate


@contextmanager
def operating(page, site):
    """Signs in, and yields the server's address."""
    server = make_server("127.0.0.1", 0, create_app(site), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    try:
        page.goto(f"{url}/operator/models")
        page.get_by_label("Secret").fill(site.secrets.operator)
        press(page, "Sign in")
        yield url
    finally:
        server.shutdown()
        server.server_close()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def press_twice(page, name):
    """As a double click does: the browser shows only the second answer."""
    page.get_by_role("button", name=name, exact=True).evaluate(
        """({form}) => fetch(form.action, {
            method: "POST", body: new URLSearchParams(new FormData(form)), redirect: "manual"
        }).then(() => null)"""
    )
    press(page, name)


def start(page, *rankers):
    for select, name in zip(page.locator("[name=ranker]").all(), rankers, strict=True):
        select.select_option(name)
    press_twice(page, "Start")


def served(site):
    """The rankers that a new visitor's search gets."""
    return site.searcher.serve(SearchRequest("vpn", str(time.time()))).impression.listing.rankers


@pytest.fixture
def site(handbook_site, striver):
    """v1 was live, and v2 is."""
    visit(handbook_site, 20)
    for _ in range(2):
        striver("train")
        striver("model", "promote")
    return handbook_site


def test_a_form_sent_twice_acts_once_and_can_be_undone(page, site):
    with operating(page, site):
        notice, live = page.get_by_role("status"), page.locator(".answer")
        for button, said, version in [
            ("Roll back v2", "Rolled back v2. v1 is live", "v1"),
            ("Promote v1", "v1 is live.", "v1"),
        ]:
            press_twice(page, button)
            expect(notice).to_contain_text(said)
            assert (live.inner_text(), served(site)) == (f"Model {version}", (version,))
            press_twice(page, "Undo")
            expect(notice).to_have_text("Undone. v2 is live again.")
            assert (live.inner_text(), served(site)) == ("Model v2", ("v2",))
        with site.store.read() as state:
            assert state.models.lineage("real") == ["default", "v1", "v2"]
            assert not state.models.is_held("real")

        start(page, "live", "bm25")
        expect(notice).to_contain_text("Started experiment 4: live (v2) against bm25")
        press_twice(page, "Stop experiment 4")
        assert served(site) == ("v2",)
        press(page, "Undo")
        expect(notice).to_have_text("Undone. Experiment 4 goes on.")
        start(page, "title", "bm25")
        assert served(site) == ("title", "bm25")
        press(page, "Undo")
        expect(notice).to_contain_text("Experiment 4 starts again as experiment 6")
        assert served(site) == ("v2", "bm25")


def test_an_old_page_changes_nothing(page, site, striver):
    with operating(page, site):
        refusal = page.get_by_role("alert")
        striver("model", "rollback")
        press(page, "Roll back v2")
        expect(refusal).to_contain_text("v2 is not live")
        striver("experiment", "start", "live", "bm25")
        press(page, "Promote v2")
        expect(refusal).to_contain_text("out of date")
        striver("experiment", "start", "live", "title")
        press(page, "Stop experiment 4")
        expect(page.get_by_role("status")).to_have_text("Experiment 4 had ended already.")
        assert served(site) == ("v1", "title")
        press(page, "Stop experiment 5")
        striver("model", "promote", "v2")
        press(page, "Undo")
        expect(refusal).to_contain_text("another has followed it")
        assert served(site) == ("v2",)


def test_what_is_called_live_is_served_during_the_operators_experiment(page, site):
    with operating(page, site):
        start(page, "live", "bm25")
        for button in ("Roll back v2", "Promote v1"):
            expect(page.locator(".answers")).to_contain_text("get a mix of model v2 and bm25")
            assert served(site) == ("v2", "bm25")
            press(page, button)
            expect(page.get_by_role("status")).to_contain_text("against bm25) was stopped")
            assert (page.locator(".answer").inner_text(), served(site)) == ("Model v1", ("v1",))
            press(page, "Undo")


def test_the_demo_shows_its_visitors_clicks_and_keeps_a_pruned_verdict(
    page, browser, handbook_site, striver
):
    for _ in range(2):
        simulate(handbook_site, 100, "perfect")
        handbook_site.retrain()
    (handbook_site.folder / "striver.toml").write_text("demo = true")
    with Site.open(handbook_site.folder) as demo, operating(page, demo) as url:
        live = demo.searcher.deployment().live
        start(page, "live", "bm25")
        for _ in range(2):
            with browser.new_context(user_agent="Mozilla/5.0 Firefox/130.0") as visitor:
                tab = visitor.new_page()
                tab.goto(f"{url}/search?q=vpn")
                link = tab.locator(".result h2 a").first.evaluate("link => link.href")
                assert visitor.request.get(link, max_redirects=0).status == 302
        page.get_by_role("link", name="against bm25").click()
        expect(page.locator(".caption").first).to_contain_text("2 searches")
        page.get_by_role("link", name="Overview").click()
        expect(page.locator(".series b")).to_have_text(["2", "100%", "0"])
        striver("experiment", "stop")
        assert served(demo) == (live,)

        striver("log", "prune", "--keep-days", 0)
        page.goto(f"{url}/operator?origin=real")
        expect(page.locator(".answer")).to_have_text(["Ready", f"Model {live}", "Yes, clearly"])
        page.goto(f"{url}/operator/details?origin=simulated")
        expect(page.locator(".headline")).to_contain_text("is better than the untrained ranking")


def test_a_troubled_sites_overview_fits_one_screen_and_leads_to_each_fix(
    page, site, striver, write
):
    folders = [write(f"{name}/a.txt", name).parent for name in ("manuals", "policies", "lost")]
    write("manuals/<b>broken.pdf", "no PDF")
    striver("index", *folders, "--collection", "files", succeeds=False)
    striver("index", write("faq.csv", "id,text,author\nq1,Hello,Ann\n"), "--collection", "faq")
    site.put_documents({"id": "q2", "text": "Pushed"}, "faq")
    shutil.rmtree(folders[2])
    striver("sync", succeeds=False)
    simulate(site, 3)
    for number in range(6):
        site.searcher.serve(SearchRequest(f"qqq{number} " * 12, f"visitor {number}"))
    page.set_viewport_size({"width": 1366, "height": 768})
    with operating(page, site) as url:
        page.get_by_role("link", name="Overview").click()
        expect(page.locator(".tasks li").first).to_contain_text("striver sync lost")
        assert page.evaluate("document.documentElement.scrollHeight") <= 768
        assert serious_faults(page) == []
        links = page.locator(".tasks a").evaluate_all("links => links.map(link => link.href)")
        assert {page.request.get(link).status for link in links} == {200}

        page.goto(f"{url}/operator/sources")
        states = page.locator(".source .badge")
        expect(states).to_have_text(["incomplete", "synced", "failed", "synced"])
        for words in ("<b>broken.pdf: damaged", "no such file", "Sent by programs", "author (key"):
            expect(page.locator("main")).to_contain_text(words)
        assert serious_faults(page) == []
