"""Scanned pages, by the real Tesseract."""

import shutil

import pytest

from striver.core.errors import StriverError
from striver.ingest.formats import ocr
from tests.ingest.samples import outline, read, scanned

LINES = [f"The harbour office opens at {hour} and closes when the tide turns" for hour in range(5)]


@pytest.fixture(autouse=True)
def tesseract(needs):
    needs("tesseract", shutil.which("tesseract"))
    ocr.installed_data.cache_clear()
    yield
    ocr.installed_data.cache_clear()


def test_a_scan_on_its_side_among_pages_of_text(pdf):
    page = read("a.pdf", scanned(pdf(*LINES), after=pdf("Cover letter"), rotation=90))
    assert outline(page) == [("", 1, "Cover letter"), ("", 2, "\n".join(LINES))]
    assert page.notes == ()


@pytest.mark.parametrize("served", [False, True])
def test_a_later_run_reads_what_had_to_wait(collection, pdf, tmp_path, monkeypatch, site, served):
    (folder := tmp_path / "docs").mkdir()
    files = {
        "mixed.pdf": scanned(pdf("Harbour dues"), after=pdf("Cover")),
        "a.pdf": scanned(pdf("Tide table")),
    }
    site.pages["/"] = '<a href="mixed.pdf"></a><a href="a.pdf"></a>'
    for name, content in files.items():
        (folder / name).write_bytes(content)
        site.pages[f"/{name}"] = 200, {"Content-Type": "application/pdf"}, content
    source = site.url if served else folder
    with monkeypatch.context() as without:
        without.setenv("PATH", "")
        summary = collection.index(source)
    assert "Install Tesseract" in summary.skipped[0]
    assert any("Install Tesseract" in it and "mixed.pdf" in it for it in summary.notes)
    ocr.installed_data.cache_clear()
    assert collection.changes(source) == (2, 0, 0)
    assert {it.text for it in collection.documents.values()} == {
        "Cover\nHarbour dues",
        "Tide table",
    }
    assert collection.changes(source) == (0, 2, 0)


def test_the_sites_language_is_used_where_its_data_is(monkeypatch):
    monkeypatch.setattr(ocr, "installed_data", lambda: ("deu", "eng", "osd", "swe"))
    assert [ocr.data_for(it) for it in ("german", "swedish", "greek")] == ["deu", "swe", "eng"]
    assert not ocr.shortcoming("german") and "Install 'ell'" in ocr.shortcoming("greek")
    monkeypatch.undo()


@pytest.mark.parametrize("limit", ["MAX_SCANNED_PAGES", "PROGRAM_SECONDS"])
def test_past_a_limit_the_text_pages_stay(pdf, monkeypatch, limit):
    ocr.installed_data()
    monkeypatch.setattr(f"striver.ingest.limits.{limit}", 0)
    page = read("a.pdf", scanned(pdf("Harbour dues"), after=pdf("Cover")))
    assert page.text == "Cover" and "over 0" in page.omissions[0]
    with pytest.raises(StriverError, match="over 0"):
        read("a.pdf", scanned(pdf("Harbour dues")))
