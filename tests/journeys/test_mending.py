"""The operator mends searches in headless Chromium, against a real server."""

import httpx
import pytest
from playwright.sync_api import expect

from striver.core.records import EXPLORED
from striver.experiments import lifecycle
from striver.serving.request import SearchRequest
from tests.journeys.conftest import serious_faults
from tests.support import make_site, serving, simulate

JUNK = 45


@pytest.fixture(scope="module")
def site(tmp_path_factory, own_pages):
    settings = f'origins = ["{own_pages[1]}"]\ndemo = true'
    with make_site(tmp_path_factory.mktemp("site"), settings) as site:
        yield site


@pytest.fixture(scope="module")
def url(site):
    with serving(site.folder, "--workers", "2") as server, httpx.Client(timeout=60) as client:

        def ask(query, visitor, clicks=False):
            parameters = {"q": query, "visitor": visitor}
            answer = client.get(f"{server.url}/api/search", params=parameters).json()
            if clicks:
                client.get(server.url + answer["results"][0]["click_url"])

        for number in range(JUNK):
            ask("payroll office", f"a{number}", clicks=True)
            ask(f"zz{number}", f"b{number}")
        ask('"office payroll"', "c")
        for number in range(3):
            ask("wages", f"d{number}")
            ask("payroll", f"d{number}", clicks=True)
        yield server.url


@pytest.fixture
def operator(page, site, url):
    page.goto(f"{url}/operator/failed/")
    sign_in(page, site)
    yield page
    with site.store.change() as state:
        for rule in state.curation.overrides():
            state.curation.remove_override(rule)
        for fix in state.curation.fixes():
            state.curation.remove_fix(fix)


def sign_in(page, site):
    page.get_by_label("Secret").fill(site.secrets.operator)
    press(page, "Sign in")


def press(page, name, role="button", within=None):
    with page.expect_navigation():
        (within or page).get_by_role(role, name=name).first.click()


def test_the_list_keeps_spellings_apart_and_goes_on_to_its_end(operator):
    rows = {}
    for range_shown in ("1–20", "21–40", "41–47"):
        expect(operator.locator(".paging")).to_contain_text(f"{range_shown} of {JUNK + 2}")
        names, counts = (operator.locator(it).all_inner_texts() for it in (".work h2", ".affected"))
        rows |= dict(zip(names, counts, strict=True))
        if operator.get_by_role("link", name="Next").count():
            press(operator, "Next", "link")
    assert (len(rows), next(iter(rows))) == (JUNK + 2, "wages")
    assert rows['"office payroll"'] == "1 visitor"


def test_a_synonym_confirmed_after_the_sign_in_expired_is_made_and_undone(operator, site):
    press(operator, "Try synonym “payroll”", "link")
    expect(operator.locator(".sides h3")).to_have_text(["Before 0 results", "After 30 results"])
    operator.context.clear_cookies()
    press(operator, "Make this synonym")
    assert site.fixes.all() == []
    sign_in(operator, site)
    expect(operator.get_by_role("status")).to_have_text("“wages” also finds “payroll”.")
    assert site.search("wages").total == 30
    press(operator, "Undo")
    expect(operator.locator(".work h2").first).to_have_text("wages")


def test_pins_and_blocks_confirm_keep_ranks_apart_and_fail_on_their_page(operator, site, url):
    def pin(address):
        operator.get_by_label("Pin another document").fill(address)
        press(operator, "Pin at the top")

    operator.goto(f"{url}/search?q=router")
    copied = operator.locator(".result h2 a").first.evaluate("link => link.href")
    operator.goto(f"{url}/operator/explain?q=vpn")
    pin(f"{url}/document?key=//guides.example.org/wifi/5&s=1")
    expect(operator.get_by_role("status")).to_contain_text("wifi/5 at rank 1")
    pin(copied)
    expect(operator.get_by_role("status")).to_contain_text("wifi/5 moved down to rank 2")
    assert sorted(rule.rank for rule in site.overrides.all()) == [1, 2]

    third = site.search("vpn")[2]
    press(operator, "Block everywhere", within=operator.locator(".reasons").nth(2))
    expect(operator.get_by_role("status")).to_have_text(f"Blocked {third.key} for every query.")
    pin(third.id)
    expect(operator.get_by_role("alert")).to_contain_text("is blocked for every query")
    expect(operator.get_by_label("Pin another document")).to_have_value(third.id)
    assert len(site.overrides.all()) == 3


def test_a_redirect_to_another_host_works_from_the_box_and_the_dialog(page, site, url, own_pages):
    folder, origin = own_pages
    (folder / "help.html").write_text("<title>Help desk</title>")
    (folder / "docs.html").write_text(f'<body><script src="{url}/static/embed.js"></script>')
    site.fixes.make(fix := site.fixes.propose("redirect", "helpdesk", f"{origin}/help.html"))
    page.goto(url)
    page.locator("#q").fill("helpdesk")
    page.keyboard.press("Enter")
    expect(page).to_have_title("Help desk")
    page.go_back()
    page.locator("#q").fill("helpdesk")
    page.keyboard.press("Enter")
    expect(page.get_by_text("This search usually leads to")).to_be_visible()

    page.goto(f"{origin}/docs.html")
    page.get_by_role("button", name="Search").click()
    page.keyboard.type("helpdesk")
    expect(page.get_by_role("option", selected=True)).to_contain_text("This search leads to")
    page.keyboard.press("Enter")
    expect(page).to_have_title("Help desk")
    site.fixes.remove(fix)


def test_why_this_order_explains_each_page_of_the_list_that_was_shown(operator, site, url):
    with site.store.change() as state:
        lifecycle.start_experiment(state, site.rankers, ["bm25", "title"], 0)
    operator.goto(f"{url}/search?q=vpn+budget+audit&page=1")
    shown = operator.locator(".result h2").all_inner_texts()
    press(operator, "Next", "link")
    shown += operator.locator(".result h2").all_inner_texts()
    press(operator, "Why this order?", "link")
    explained = operator.locator(".reasons h2").all_inner_texts()
    press(operator, "Previous", "link")
    explained[:0] = operator.locator(".reasons h2").all_inner_texts()
    assert explained == [f"{rank}. {title}" for rank, title in enumerate(shown, 1)]
    expect(operator.get_by_text("Picked by title").first).to_be_visible()


def test_explored_results_are_named(operator, site, url):
    simulate(site, 150, "perfect")
    site.retrain()
    with site.store.change() as state:
        lifecycle.stop_by_hand(state, 1, None)
    site.retrain()
    requests = (SearchRequest("vpn", "ann", first=True, seed=seed) for seed in range(1, 200))
    served = (site.searcher.serve(each).impression for each in requests)
    impression = next(each for each in served if EXPLORED in each.listing.teams[:10])
    operator.goto(f"{url}/operator/explain?impression={impression.id}")
    marked = ["by exploration" in it for it in operator.locator(".reasons").all_inner_texts()]
    assert marked == [team == EXPLORED for team in impression.listing.teams[:10]]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_the_pages_fit_and_have_no_serious_accessibility_fault(operator, site, url, scheme, width):
    site.fixes.make(site.fixes.propose("synonym", "wlan", "wifi"))
    site.fixes.make(site.fixes.propose("missing", "z" * 150))
    operator.emulate_media(color_scheme=scheme)
    operator.set_viewport_size({"width": width, "height": 800})
    for path in ("", "fix?q=wages&kind=synonym&target=payroll", "fixes", "missing"):
        operator.goto(f"{url}/operator/failed/{path}")
        assert operator.evaluate("document.documentElement.scrollWidth") <= width, path
        assert serious_faults(operator) == [], path
