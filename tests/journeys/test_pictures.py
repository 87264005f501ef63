"""Pictures, from a folder through real parsers and a real server to a browser."""

from playwright.sync_api import expect

from tests.journeys.conftest import serious_faults
from tests.pictures.drawn import FILES, png
from tests.support import serving


def test_a_visitor_finds_a_picture_and_its_passage(striver, write, page, tmp_path):
    write("docs/lamps.docx", (FILES / "lamps.docx").read_bytes())
    write("docs/broken.png", png()[:200])
    striver("init")
    assert striver("index", tmp_path / "docs", "--pictures", succeeds=False).exit_code == 3
    with serving(tmp_path / "site") as server:
        page.set_viewport_size({"width": 340, "height": 700})
        page.goto(f"{server.url}/search?q=router")
        page.get_by_role("link", name="Pictures").click()
        expect(page.locator(".pictures .caption")).to_have_text("Figure 1: The warning light")
        expect(page.locator(".pictures img")).to_have_js_property("naturalWidth", 120)
        assert serious_faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        page.locator("[name=q]").fill("blinks")
        page.keyboard.press("Enter")
        page.locator(".pictures a", has_text="Pairing").click()
        expect(page.locator("h2:has(:target), :target + h2")).to_have_text("Pairing")
        expect(page.locator("h2 + img")).to_have_js_property("naturalWidth", 120)
        page.get_by_role("link", name="Back to the results").click()
        expect(page).to_have_url(f"{server.url}/images?q=blinks")
