"""The block of related documents on the operator's own pages, in Chromium."""

from playwright.sync_api import expect

from striver.core.documents import Document
from tests.journeys.conftest import serious_faults
from tests.support import make_site, serving

TEXTS = {"vpn": "tunnel gateway", "router": "tunnel gateway", "lunch": "soup", "tea": "milk"}
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Docs</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src {url};
  connect-src {url}; require-trusted-types-for 'script'">
<script src="{url}/static/related.js" defer></script><main><h1>Docs</h1></main>"""


def test_the_block_finds_its_page_and_learns_from_its_visitors(page, own_pages, tmp_path):
    folder, origin = own_pages
    documents = [Document(it, f"<b>{it}", text, f"/{it}.html") for it, text in TEXTS.items()]
    site = make_site(tmp_path / "site", f'origins = ["{origin}"]', documents)
    with site, serving(site.folder) as server:
        for name in (*TEXTS, "unindexed"):
            (folder / f"{name}.html").write_text(PAGE.format(url=server.url))

        def read(name):
            with page.expect_response(lambda it: "/api/related" in it.url):
                page.goto(f"{origin}/{name}.html?highlight=x#top")

        headings, links = page.locator("main h2"), page.locator("main a")
        read("vpn")
        expect(headings).to_have_text(["Similar pages"])
        expect(links).to_have_text(["<b>router"])
        links.click()
        expect(page).to_have_url(f"{origin}/router.html")
        expect(links).to_have_text(["<b>vpn"])

        for _ in range(5):
            page.evaluate("localStorage.clear()")
            read("lunch")
            read("vpn")
        site.retrain()
        page.reload()
        expect(headings).to_have_text(["Visitors who opened this also opened", "Similar pages"])
        expect(links).to_have_text(["<b>lunch", "<b>router"])
        assert serious_faults(page) == []

        # As a site does that navigates without reloading.
        page.evaluate("history.pushState(0, '', 'router.html'); document.body.append('moved')")
        expect(links).to_have_text(["<b>vpn"])

        for address, cause in (
            (f"{origin}/unindexed.html", "not in the index"),
            (f"{origin.replace('127.0.0.1', 'localhost')}/vpn.html", "Add it to `origins`"),
        ):
            with page.expect_console_message(lambda it, cause=cause: cause in it.text):
                page.goto(address)
            expect(links).to_have_count(0)
