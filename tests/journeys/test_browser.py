"""The pages in headless Chromium, against a real server."""

import re
import time
import uuid

import pytest
from axe_playwright_python.sync_playwright import Axe
from click.testing import CliRunner
from playwright.sync_api import expect

from striver.cli import main
from striver.core.documents import Document
from striver.core.tokens import make_token, named_user
from striver.ingest.pipeline import update
from tests.journeys.conftest import serious_faults
from tests.support import add_documents, make_site, serving, simulate

WHITE = "rgb(255, 255, 255)"
TAPIR = """<title>Tapir</title><h1>Tapir</h1><p>An animal of the forest.
<h2 id="food">Feeding</h2><p>Give it leaves, and start feeding at dawn.
<h2 id="young">Feeding the young</h2><p>Feeding takes milk for six months."""


@pytest.fixture(scope="module")
def site(tmp_path_factory, own_pages):
    # Yellow, because a site's own colour must not cost it contrast.
    settings = f'name = "Handbook"\ncolour = "#ffe000"\norigins = ["{own_pages[1]}"]'
    with make_site(tmp_path_factory.mktemp("site"), settings) as site:
        zoo = [Document(f"z{n}", f"🦓 Zebra <b>{n}</b>", "zebra" + " grass" * n) for n in range(15)]
        add_documents(site, zoo, "zoo")
        (own_pages[0] / "docs").mkdir()
        (own_pages[0] / "docs" / "tapir.html").write_text(TAPIR)
        indexing = ["--site", site.folder, "index", own_pages[0] / "docs", "--base-url", "/docs/"]
        assert CliRunner().invoke(main, list(map(str, indexing))).exit_code == 0
        for _ in range(2):
            simulate(site, 150, "perfect")
            site.retrain()
        yield site


@pytest.fixture(scope="module")
def url(site):
    with serving(site.folder) as server:
        yield server.url


@pytest.fixture
def embed(page, url, own_pages):
    """Opens a page of the operator's own site. In its markup, TAG starts the script's tag."""

    def go(markup="<body>TAG></script>", page=page, host="127.0.0.1"):
        folder, origin = own_pages
        name = f"{uuid.uuid4()}.html"
        markup = markup.replace("TAG", f'<script src="{url}/static/embed.js"')
        start = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Docs</title>'
        viewport = '<meta name="viewport" content="width=device-width">'
        (folder / name).write_text(start + viewport + markup)
        page.goto(f"{origin.replace('127.0.0.1', host)}/{name}")

    return go


def search_in_dialog(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)
    expect(page.locator(".striver-panel")).to_be_visible()
    expect(page.locator(".striver-loading")).to_have_count(0)
    return page.locator(".striver-best")


def newest(site):
    return list(site.store.log.stream("real"))[-1][1]


@pytest.mark.parametrize("javascript", [True, False])
def test_search_click_go_back_page_and_filter(browser, site, url, javascript):
    page = browser.new_page(java_script_enabled=javascript)
    page.goto(url)
    page.fill("#q", "zebra")
    page.keyboard.press("Enter")
    results = page.locator(".result h2 a")
    expect(results).to_have_count(10)
    first_page = results.all_inner_texts()
    results.nth(2).click()
    expect(page.locator("h1")).to_have_text(first_page[2])
    page.go_back()
    page.reload()
    expect(results).to_have_text(first_page)
    page.get_by_role("link", name="Next").click()
    expect(results).to_have_count(5)
    assert not set(results.all_inner_texts()) & set(first_page)
    assert (newest(site).seen, [click.rank for click in newest(site).clicks]) == (15, [3])

    page.goto(f"{url}/search?q=vpn+budget")
    page.locator(".panels").get_by_role("link", name="finance").click()
    expect(page.locator("h1")).to_contain_text("30 results")


def test_the_box_shows_results_while_typing_and_keeps_the_typed_text(page, site, url):
    page.goto(f"{url}/search?q=vpn")
    page.keyboard.press("/")
    page.keyboard.type("budget gu")
    options, box = page.get_by_role("option"), page.locator("#q")
    expect(page.locator(".striver-completion")).to_have_count(2)
    expect(page.locator(".striver-loading")).to_have_count(0)
    expect(options.first).to_contain_text("Budget guide")
    assert serious_faults(page) == []
    options.first.click(button="right")
    page.keyboard.press("ArrowDown")
    with page.expect_response("**/api/impression"):
        page.keyboard.press("Escape")
    expect(options).to_have_count(0)
    expect(box).to_have_value("budget gu")
    assert newest(site).query == "budget gu"

    box.fill("zeb")
    expect(options.first).to_contain_text("Zebra")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Zebra")
    assert (newest(site).query, [click.rank for click in newest(site).clicks]) == ("zeb", [2])


def test_a_pause_and_then_enter_make_one_impression(browser, site, url):
    page = browser.new_page()
    page.goto(url)
    before = site.store.log.volume().impressions
    with page.expect_response("**/api/impression"):
        page.fill("#q", "firew")
    page.keyboard.press("Enter")
    expect(page.locator(".result")).to_have_count(10)
    assert site.store.log.volume().impressions == before + 1


def test_j_and_k_go_on_from_where_the_visitor_is(page, url):
    page.goto(f"{url}/search?q=zebra")
    links = page.locator(".result h2 a")
    page.keyboard.type("jjk")
    expect(links.first).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.type("jj")
    expect(links.nth(2)).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.go_back()
    page.keyboard.press("j")
    expect(links.nth(3)).to_be_focused()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 340)])
def test_a_document_opens_at_its_passage_without_javascript(
    browser, site, url, write, scheme, width
):
    parts = "".join(f"## Part {n}\n\n{'Hay and water. ' * 99}\n\n" for n in range(5))
    wide = f"```\n{'okapi ' * 40}\n```\n\n|{'Column|' * 20}\n|{'-|' * 20}\n\n"
    with site.index.writer("guides") as writer:
        update(writer, [write("guide.md", f"# Keeping\n\n{parts}## Okapi\n\n{wide}{parts}")])
    screen = {"color_scheme": scheme, "viewport": {"width": width, "height": 800}}
    page = browser.new_page(java_script_enabled=False, **screen)
    page.goto(f"{url}/search?q=okapi")
    page.locator(".result h2 a").first.click()
    expect(page.locator(".text h2 mark")).to_be_in_viewport()

    audited = browser.new_page(**screen)
    audited.goto(page.url)
    assert Axe().run(audited).response["violations"] == []
    assert audited.evaluate("document.documentElement.scrollWidth") <= width
    page.get_by_role("link", name="Back to the results").click()
    expect(page).to_have_url(f"{url}/search?q=okapi")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 340)])
def test_every_page_fits_and_has_no_serious_accessibility_fault(browser, site, url, scheme, width):
    page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})

    def check(path):
        page.goto(url + path)
        assert serious_faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path

    for path in ("/", "/search?q=vpn+budget&category=finance", "/document?key=zoo:z1", "/operator"):
        check(path)
    page.get_by_label("Secret").fill(site.secrets.operator)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("h1")).to_have_text("Overview")
    for path in ("", "/details", "/sources", "/models", "/explain?q=vpn", "/topics"):
        check(f"/operator{path}")
    check("/search?q=vpn")


def test_the_dialog_opens_the_place_on_the_embedding_host_and_logs_that_search_alone(
    page, embed, site, own_pages
):
    embed()
    before = site.store.log.volume().impressions
    results = search_in_dialog(page, "feedi")
    expect(results).to_have_count(1)
    expect(results.locator(".striver-breadcrumb")).to_have_text("Tapir")
    expect(results.locator(".striver-snippet mark").first).to_have_text("feeding", ignore_case=True)
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option", selected=True)).to_have_text("Feeding the young")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{own_pages[1]}/docs/tapir.html#young")
    assert site.store.log.volume().impressions == before + 1
    assert (newest(site).query, [click.rank for click in newest(site).clicks]) == ("feedi", [1])

    page.go_back()
    page.keyboard.press("Control+k")
    page.get_by_role("link", name="Results page").click()
    assert site.store.log.volume().impressions == before + 1
    page.locator(".result h2 a").click()
    expect(page).to_have_url(f"{own_pages[1]}/docs/tapir.html#food")


def test_the_dialog_shows_more_keeps_text_as_text_and_gives_the_focus_back(page, embed, site):
    embed("<body><a href=#a>Home</a>TAG></script>")
    page.keyboard.press("Tab")
    results = search_in_dialog(page, "zebra")
    expect(results.first.locator(".striver-title mark")).to_have_text("Zebra")
    expect(results.first).to_contain_text("<b>")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(results).to_have_count(15)
    expect(results.nth(10)).to_have_attribute("aria-selected", "true")
    assert len(set(results.locator(".striver-address").all_inner_texts())) == 15
    for _ in ("Close", "All results", "the box"):
        page.keyboard.press("Tab")
    expect(page.get_by_role("combobox")).to_be_focused()
    with page.expect_response("**/api/impression"):
        page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="Home")).to_be_focused()
    assert (newest(site).query, newest(site).seen, newest(site).clicks) == ("zebra", 15, ())


def test_the_dialog_offers_the_query_as_typed_and_says_when_nothing_matches(page, embed, site):
    embed()
    expect(search_in_dialog(page, "firewoll").first).to_contain_text("Firewall")
    expect(page.get_by_role("dialog")).to_contain_text("Showing results for firewall")
    page.get_by_role("button", name="firewoll").click()
    expect(page.get_by_role("dialog")).to_contain_text("No results for firewoll")
    assert serious_faults(page) == []
    with page.expect_response("**/api/impression"):
        page.keyboard.press("Enter")
    assert (newest(site).query, newest(site).seen) == ("firewoll", 0)
    page.get_by_role("button", name="firewall").click()
    expect(page.get_by_role("combobox")).to_have_value("firewall")


def test_the_dialog_offers_other_versions_in_the_texts_direction_and_the_pages_colour(
    page, embed, site, own_pages
):
    text = "שלום " + " ".join(f"מילה{n}" for n in range(300))
    add_documents(site, [Document(v, "מדריך", text, f"/{v}/a.html") for v in ("1.0", "2.0")], "he")
    embed("<style>:root { --striver-accent: rgb(1, 2, 3) }</style><body>TAG></script>")
    best = search_in_dialog(page, "שלום")
    expect(best).to_have_css("direction", "rtl")
    expect(best.locator("mark").first).to_have_css("color", "rgb(1, 2, 3)")
    page.get_by_role("option", name="Version: 1.0").click()
    expect(page).to_have_url(f"{own_pages[1]}/1.0/a.html")


def test_a_late_answer_is_dropped_and_a_composition_keeps_the_list_and_the_keys(page, embed):
    embed()
    held = []
    page.route("**/api/search?q=vpn&*", lambda route: held.append(route))
    page.keyboard.press("/")
    with page.expect_request("**/api/search?q=vpn&*"):
        page.get_by_role("combobox").fill("vpn")
    page.get_by_role("combobox").fill("zebra")
    results = page.locator(".striver-best")
    expect(results.first).to_contain_text("Zebra")
    with page.expect_request_finished():
        held[0].continue_()

    composition = {"text": "qqzz", "selectionStart": 4, "selectionEnd": 4}
    page.get_by_role("combobox").select_text()
    page.context.new_cdp_session(page).send("Input.imeSetComposition", composition)
    expect(page.locator(".striver-loading")).to_have_count(0)
    page.get_by_role("combobox").dispatch_event("keydown", {"key": "Escape", "isComposing": True})
    expect(page.get_by_role("combobox")).to_have_value("qqzz")
    expect(results.first).to_contain_text("Zebra")


def test_the_dialog_says_why_it_cannot_search(page, embed):
    embed(host="localhost")
    search_in_dialog(page, "vpn")
    expect(page.get_by_role("alert")).to_contain_text("Pages on http://localhost:")
    expect(page.get_by_role("alert")).to_contain_text("`origins`")
    embed()
    page.route("**/api/*", lambda route: route.abort())
    results = search_in_dialog(page, "vpn")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute("**/api/*")
    page.keyboard.press("Enter")
    expect(results).to_have_count(10)


@pytest.mark.parametrize(
    ("markup", "parent"),
    [
        ("TAG></script><body><p>Text", "body"),
        ('TAG data-target="#here" defer></script><body><p id=here>', "p"),
        ('TAG data-target="#here"></script><body><p id=here>', "p"),
        ("<body><nav>TAG async></script></nav>", "nav"),
    ],
)
def test_one_button_stands_in_its_place_and_outlasts_the_pages_content(
    page, embed, url, markup, parent
):
    embed(markup)
    for _ in range(2):
        page.locator(f"{parent} > striver-search").get_by_role("button").click()
        page.get_by_role("combobox").fill("vpn")
        expect(page.locator(".striver-best")).to_have_count(10)
        page.evaluate(
            """markup => document.body.replaceChildren(
                document.createRange().createContextualFragment(markup))""",
            markup.replace("TAG", f'<script src="{url}/static/embed.js"'),
        )


def test_the_pages_own_box_opens_the_dialog_and_its_shortcuts_take_no_letters(page, embed):
    shortcuts = "addEventListener('keydown', e => e.target.id || e.preventDefault())"
    embed(f'<body><input id=own><script>{shortcuts}</script>TAG data-trigger="#own"></script>')
    page.keyboard.press("Control+k")
    page.keyboard.press("Control+k")
    page.locator("#own").press_sequentially("vpn")
    expect(page.get_by_role("combobox")).to_have_value("vpn")
    expect(page.locator(".striver-best")).to_have_count(10)
    expect(page.locator("striver-search")).to_have_count(0)


def test_the_dialog_works_under_a_strict_policy(page, embed, url):
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    policy = f"default-src 'none'; script-src {url}; connect-src {url}"
    policy += "; require-trusted-types-for 'script'"
    embed(f'<meta http-equiv="Content-Security-Policy" content="{policy}"><body>TAG></script>')
    expect(search_in_dialog(page, "vpn")).to_have_count(10)
    expect(page.locator(".frame")).to_have_css("background-color", WHITE)
    assert complaints == []


@pytest.mark.parametrize(
    ("system", "style", "is_dark", "width"),
    [
        ("light", "* { color: navy; font-size: 9px; direction: rtl }", False, 1200),
        ("dark", "", True, 340),
        ("light", "body { background: #111; color: oklch(0.9 0 0) }", True, 1200),
        ("dark", "body { background: white }", False, 340),
    ],
)
def test_the_dialog_follows_the_pages_theme_fits_and_has_no_serious_accessibility_fault(
    browser, embed, system, style, is_dark, width
):
    size = {"width": width, "height": 700}
    page = browser.new_page(color_scheme=system, viewport=size, has_touch=width < 600)
    embed(f"<style>{style}</style><body>TAG></script>", page)
    search_in_dialog(page, "feeding office -vpn")
    frame = page.locator(".frame")
    expect(frame).to_have_css("background-color", "rgb(26, 31, 38)" if is_dark else WHITE)
    expect(page.get_by_role("combobox")).to_have_css("font-size", "17.6px")
    assert (frame.bounding_box() == {"x": 0, "y": 0, **size}) == (width < 600)
    assert frame.evaluate("frame => frame.scrollWidth <= frame.clientWidth")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Close").click()
    assert serious_faults(page) == []


@pytest.fixture(scope="module")
def intranet(tmp_path_factory, own_pages):
    """A site that requires a login, and its address."""
    settings = f'origins = ["{own_pages[1]}"]\n[login]\nrequired = true'
    documents = [
        Document("bands", "Pay bands", "salary bands", access=("hr",)),
        Document("leave", "Leave", "holiday rules", f"{own_pages[1]}/docs/", access=("hr",)),
    ]
    with (
        make_site(tmp_path_factory.mktemp("intranet"), settings, documents) as site,
        serving(site.folder) as server,
    ):
        yield site, server.url.replace("127.0.0.1", "localhost")


def test_the_dialog_searches_and_opens_documents_as_the_pages_user(
    page, embed, own_pages, intranet
):
    site, url = intranet

    def give_token(seconds):
        token = make_token(site.secrets.token, named_user("ann", ["hr"]), time.time() + seconds)
        (own_pages[0] / "token.txt").write_text(token)

    embed(f'<body><script src="{url}/static/embed.js"></script>')
    search_in_dialog(page, "salary")
    expect(page.locator(".striver-error")).to_contain_text("only with a login")

    give_token(-5)
    tag = f'<body><script src="{url}/static/embed.js" data-token-url="/token.txt"></script>'
    embed(tag)
    search_in_dialog(page, "holiday")
    expect(page.locator(".striver-error")).to_contain_text("expired")
    give_token(600)
    page.keyboard.press("Enter")
    page.locator(".striver-best").click()
    expect(page).to_have_url(re.compile("/docs/$"))
    assert page.context.cookies() == []

    embed(tag)
    search_in_dialog(page, "salary").click()
    expect(page.locator("h1")).to_have_text("Pay bands")
    expect(page.locator("header")).to_contain_text("Searching as ann")
    assert serious_faults(page) == []
    assert sorted((it.query, len(it.clicks)) for _, it in site.store.log.stream("real")) == [
        ("holiday", 1),
        ("salary", 1),
    ]
    page.fill("#q", "holi")
    expect(page.locator(".striver-best")).to_contain_text("Leave")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert serious_faults(page) == []


def test_the_dialog_can_send_the_search_servers_cookies(page, embed, intranet):
    site, url = intranet[0], intranet[1].replace("localhost", "127.0.0.1")
    token = make_token(site.secrets.token, named_user("bob", ["hr"]), time.time() + 600)
    page.goto(f"{url}/login?token={token}")
    embed(f'<body><script src="{url}/static/embed.js" data-credentials="include"></script>')
    expect(search_in_dialog(page, "holiday")).to_contain_text("Leave")
