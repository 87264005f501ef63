"""The panels and marks in headless Chromium, against a real server."""

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from striver.cli import main
from striver.core.documents import Document
from tests.journeys.conftest import serious_faults
from tests.manual_pages import SUBJECTS, write_manual
from tests.support import add_documents, make_site, serving


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    manual = write_manual(tmp_path_factory.mktemp("pages") / "manual")
    with make_site(tmp_path_factory.mktemp("site")) as site:
        for words in (
            ("index", manual, "--collection", "manual"),
            ("experiment", "start", "bm25", "title"),
        ):
            arguments = list(map(str, ("--site", site.folder, *words)))
            assert CliRunner().invoke(main, arguments).exit_code == 0
        yield site


@pytest.fixture(scope="module")
def url(site):
    with serving(site.folder) as server:
        yield server.url


@pytest.fixture
def operator(page, site, url):
    page.goto(f"{url}/operator")
    page.get_by_label("Secret").fill(site.secrets.operator)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def panel(page, heading):
    return page.locator(".panels section", has=page.get_by_role("heading", name=heading))


def follow(page, name, **options):
    with page.expect_navigation():
        page.get_by_role("link", name=name, **options).first.click()


def test_a_manuals_topics_are_its_subjects_and_an_overview_lists_a_topics_documents(operator, url):
    operator.goto(f"{url}/search?q=thread")
    expect(panel(operator, "Topics").locator("bdi")).to_have_text(list(SUBJECTS))
    expect(panel(operator, "Categories")).to_have_count(0)
    operator.goto(f"{url}/operator/topics")
    row = operator.locator("table").last.locator("tr").nth(1)
    count = int(row.locator("td").nth(1).inner_text())
    row.get_by_role("link").click()
    expect(operator.locator("main li")).to_have_count(count)


def test_under_an_experiment_no_result_of_the_first_page_vanishes_from_its_category(page, url):
    page.goto(f"{url}/search?q=office+guide+vpn")
    expect(panel(page, "Categories").get_by_role("listitem")).to_have_text(
        ["finance 120", "network 120"]
    )
    expect(panel(page, "Categories")).to_contain_text("80 of these results have no category")
    first_page = [it for it in page.locator(".result h2").all_inner_texts() if it.startswith("Vpn")]
    follow(page, "network 120")
    expect(page.locator("h1")).to_have_text("120 results")
    found = set(page.locator(".result h2").all_inner_texts())
    for _ in range(3):
        follow(page, "Next")
        found.update(page.locator(".result h2").all_inner_texts())
    assert first_page
    assert found.issuperset(first_page)


def test_a_topics_link_outlasts_a_change_of_the_documents(page, site, url):
    page.goto(f"{url}/search?q=budget+router")
    with page.expect_navigation():
        panel(page, "Topics").get_by_role("link").first.click()
    before = set(page.locator(".result h2").all_inner_texts())
    add_documents(site, [Document(f"r{n}", "Router budget", "okapi " * 9) for n in range(9)], "new")
    page.reload()
    assert before & set(page.locator(".result h2").all_inner_texts())


@pytest.mark.parametrize("javascript", [True, False])
def test_marks_last_across_pages_and_keep_the_query_and_its_filter(browser, url, javascript):
    page = browser.new_page(java_script_enabled=javascript)
    page.goto(f"{url}/search?q=office&category=finance")
    titles, marked = page.locator(".result h2"), page.locator(".marks bdi")
    first_page = titles.all_inner_texts()
    for name in ("Mark result 2", "Mark result 9"):
        follow(page, name, exact=True)
    expect(titles).to_have_text(first_page)
    expect(titles.nth(8)).to_be_in_viewport()
    follow(page, "Next")
    follow(page, "Mark result 11", exact=True)
    chosen = [first_page[1], first_page[8], titles.first.inner_text()]
    expect(marked).to_have_text(chosen)
    follow(page, f"Unmark {chosen.pop(0)}", exact=True)
    follow(page, "Find more like the marked results")
    chips = page.locator(".chips li")
    expect(chips).to_contain_text(["Category: finance", *chosen])
    follow(page, f"Remove Like: {chosen[0]}", exact=True)
    expect(chips).to_contain_text(["Category: finance", chosen[1]])
    follow(page, "More like this")
    expect(chips).to_have_count(2)
    expect(page.locator("#q")).to_have_value("office")


def test_the_operator_corrects_a_category_from_a_list_of_names_and_undoes_it(operator, url):
    operator.goto(f"{url}/search?q=pension+guide+5")
    follow(operator, "Correct the category: finance")
    expect(operator.get_by_role("heading", level=1)).to_contain_text("Pension guide 5")
    assert serious_faults(operator) == []
    operator.get_by_label("finance").uncheck()
    operator.get_by_label("New ones").fill("NETWORK; Legal")
    operator.get_by_role("button", name="Save").click()
    expect(operator.get_by_role("status")).to_contain_text("is now in network, Legal")
    follow(operator, "Legal 1")
    expect(operator.locator(".result h2")).to_have_text(["Pension guide 5"])
    operator.goto(f"{url}/operator/topics")
    operator.get_by_role("button", name="Undo for Pension guide 5").click()
    expect(operator.get_by_role("status")).to_contain_text("has its own categories again")
    operator.goto(f"{url}/search?q=category:legal")
    expect(operator.locator("h1")).to_have_text("No results")


def test_a_remote_result_offers_neither_marks_nor_more_like_this(page, url, tmp_path):
    peer = f'deadline = 20\n[engines.peer]\nkind = "striver"\nurl = "{url}"'
    with (
        make_site(tmp_path, peer, [Document("own", "Wifi here", "wifi")]),
        serving(tmp_path) as own,
    ):
        page.goto(f"{own.url}/search?q=wifi")
        expect(page.locator(".result")).to_have_count(10)
        offering = page.locator(".result", has_text="More like this")
        expect(offering.locator("h2")).to_have_text(["Wifi here"])
        expect(page.get_by_role("link", name="Mark result")).to_have_count(1)


def test_a_phone_is_offered_the_panels_only_if_there_are_any(browser, url):
    page = browser.new_page(viewport={"width": 340, "height": 700}, color_scheme="dark")
    page.goto(f"{url}/search?q=vpn+budget&mark=//memos.example.org/vpn/1")
    assert serious_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    page.get_by_role("link", name="Narrow down").click()
    expect(panel(page, "Categories")).to_be_in_viewport()
    page.goto(f"{url}/search?q=glossary")
    expect(page.locator(".result")).to_have_count(1)
    expect(page.get_by_role("link", name="Narrow down")).to_be_hidden()
