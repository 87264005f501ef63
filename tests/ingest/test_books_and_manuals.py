"""EPUB, notebooks and man pages."""

import gzip
import json
import shutil

import pytest

from striver.core.errors import StriverError
from striver.ingest.formats.file_types import MAN_PAGE as MAN_TYPE
from striver.ingest.formats.file_types import file_type
from tests.ingest.samples import MAN_PAGE, fields, outline, read, zipped

PACKAGE = """<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">
<metadata><dc:title>Tides</dc:title><dc:creator>Harbour Office</dc:creator><dc:date>1999</dc:date>
<dc:subject>Sea</dc:subject><dc:description>&lt;p&gt;A guide&lt;/p&gt;</dc:description></metadata>
<manifest><item id="b" href="text/b.xhtml" media-type="application/xhtml+xml"/>
<item id="a" href="text/a%20z.xhtml" media-type="application/xhtml+xml"/>
<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest>
<spine><itemref idref="a"/><itemref idref="b"/></spine></package>"""
BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
    "b/book.opf": PACKAGE,
    "b/toc.ncx": "<ncx><navPoint><navLabel><text>Flood</text></navLabel>"
    '<content src="text/b.xhtml#top"/></navPoint></ncx>',
    "b/text/b.xhtml": "<html><head><title/></head><body><p>It&nbsp;rises.</p></body></html>",
    "b/text/a z.xhtml": "<html><body><script/><header><h1>Ebb</h1></header><p>It falls.</p>"
    "<aside>Twice a day.</aside></body></html>",
}


class TestBooks:
    def test_chapters_come_in_the_books_order_under_their_names(self):
        page = read("a.epub", zipped(BOOK))
        assert outline(page) == [
            ("Ebb", None, "Ebb\nIt falls.\nTwice a day."),
            ("Flood", None, "Flood\nIt rises."),
        ]
        assert (page.title, page.date) == ("Tides", "1999")
        about = {"description": ("A guide",), "keywords": ("Sea",), "author": ("Harbour Office",)}
        assert fields(page) == about

    def test_a_heading_that_only_looks_like_one_is_not_doubled(self):
        page = read("policy.epub")
        assert page.headings == ("Booking",) and page.text.startswith("Booking\nBook ")

    def test_a_locked_chapter_is_refused_and_a_locked_font_is_not(self):
        def locking(file):
            listing = f'<encryption><CipherReference URI="{file}"/></encryption>'
            return zipped(BOOK | {"META-INF/encryption.xml": listing})

        assert read("a.epub", locking("b/font.otf")).title == "Tides"
        with pytest.raises(StriverError, match="locked by DRM"):
            read("a.epub", locking("b/text/a%20z.xhtml"))

    def test_a_missing_chapter_is_named(self):
        page = read("a.epub", zipped({k: it for k, it in BOOK.items() if k != "b/text/b.xhtml"}))
        assert page.omissions == ("the chapter b/text/b.xhtml is missing.",)


def cell(kind, source, *outputs, tags=()):
    return {"cell_type": kind, "source": source, "outputs": outputs, "metadata": {"tags": tags}}


class TestNotebooks:
    def test_prose_code_and_outputs(self):
        picture = {"data": {"image/png": "AAAA", "text/plain": ["<Figure size 640x480>"]}}
        cells = [
            cell("markdown", ["# Rain\n", "Daily *totals*."]),
            cell("code", "# Sum\nprint('```')", {"text": ["\x1b[1m42 mm\x1b[0m\n"]}, picture),
            cell("code", "secret", {"text": "secret"}, tags=["remove-cell"]),
            cell("markdown", "## Wind"),
            cell("code", "secret", {"data": {"text/plain": "calm"}}, tags=["remove_input"]),
            cell("code", "plot()", {"text": "secret"}, tags=["remove-output"]),
        ]
        about = {"authors": [{"name": "Weather Desk"}]}
        page = read("a.ipynb", json.dumps({"cells": cells, "metadata": about}))
        assert outline(page) == [
            ("Rain", None, "Rain\nDaily totals.\n    # Sum\n    print('```')\n    42 mm"),
            ("Rain", "Wind", None, "Wind\n    calm\n    plot()"),
        ]
        assert (page.title, fields(page)) == ("Rain", {"author": ("Weather Desk",)})

    def test_version_3(self):
        cells = [cell("heading", "Rain"), {"cell_type": "code", "input": ["x = 1"]}]
        page = read("a.ipynb", json.dumps({"worksheets": [{"cells": cells}]}))
        assert (page.title, page.text) == ("Rain", "Rain\n    x = 1")

    @pytest.mark.parametrize("source", ["", "[]", '{"cells": [1]}', "<<<<<<< HEAD\n{}"])
    def test_what_is_no_notebook(self, source):
        with pytest.raises(StriverError, match="not a notebook"):
            read("a.ipynb", source)


class TestManPages:
    @pytest.fixture
    def mandoc(self, needs):
        needs("mandoc", shutil.which("mandoc"))

    def test_sections_and_options_are_passages(self, mandoc):
        page = read("brew.1", MAN_PAGE)
        assert (page.title, page.date) == ("brew(1) - make café coffee", "2024-03-25")
        assert outline(page)[-1] == ("OPTIONS", "--strong", None, "--strong\nUse more beans.")

    def test_no_other_file_is_included(self, mandoc, tmp_path, monkeypatch):
        (tmp_path / "private").write_text("secret\n")
        monkeypatch.chdir(tmp_path)
        page = read("brew.1", f"{MAN_PAGE}.so private\n.so {tmp_path}/private\n")
        assert "secret" not in page.text and len(page.omissions) == 2

    def test_another_name_for_a_page_is_empty(self):
        assert read("steep.1", ".so man1/brew.1\n").text == ""

    def test_without_mandoc_the_message_names_it(self, monkeypatch):
        monkeypatch.setenv("PATH", "")
        with pytest.raises(StriverError, match=r"mandoc\. Install it"):
            read("brew.1", MAN_PAGE)

    @pytest.mark.parametrize(
        ("name", "content", "is_page"),
        [
            ("brew.1", MAN_PAGE.encode(), True),
            ("Brew.3pm.gz", gzip.compress(MAN_PAGE.encode()), True),
            ("brew.8", b".Dd March 25, 2024\r\n.Dt BREW 8\r\n", True),
            ("backup.1", b"Monday\n", False),
            ("libbrew.so.1", b"\x7fELF\0\n.TH A 1", False),
            ("brew.7z", MAN_PAGE.encode(), False),
            ("cut.1.gz", b"\x1f\x8b\x08", False),
        ],
    )
    def test_the_content_decides(self, tmp_path, name, content, is_page):
        (tmp_path / name).write_bytes(content)
        assert file_type(str(tmp_path / name)) == (MAN_TYPE if is_page else None)
