import threading

from playwright.sync_api import expect
from werkzeug.serving import make_server

from striver import Site
from striver.serving.extraction.marking import exported_marks
from striver.web.app import create_app
from tests.journeys.conftest import serious_faults

TEXT = "\n🙂🙂 Head office: Ann Arbor\r\nJob Location: Ann Arbor, or Köln"
SELECT = """words => {
    const node = document.getElementById("text").lastChild, at = node.data.lastIndexOf(words);
    getSelection().setBaseAndExtent(node, at, node, at + words.length);
    document.dispatchEvent(new MouseEvent("mouseup"));
}"""


def test_the_operator_marks_by_selecting(page, tmp_path):
    with Site.create(tmp_path, "[extract.location]\n") as site:
        site.put_documents({"id": "job", "text": TEXT})
        server = make_server("127.0.0.1", 0, create_app(site), threaded=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.port}"
            page.request.post(f"{url}/operator/sign-in", form={"secret": site.secrets.operator})
            page.goto(f"{url}/document?key=documents:job")
            page.get_by_role("link", name="Mark fields").click()
            expect(page.locator("#how")).to_be_visible()
            page.evaluate(SELECT, "nn Arb")
            page.evaluate(SELECT, " Köln")
            expect(page.locator("#text mark")).to_have_text(["Ann Arbor", "Köln"])
            assert serious_faults(page) == []
            page.get_by_role("checkbox", name="Köln").uncheck()
            page.get_by_role("button", name="Save", exact=True).click()
            expect(page.get_by_role("status").first).to_contain_text("has Ann Arbor.")
        finally:
            server.shutdown()
        (marked,) = exported_marks(site.extraction.field("location"))
    start = marked["text"].rindex("Ann")
    assert marked["spans"] == [[start, start + 9, "location"]]
