"""From a file's bytes to its figures and thumbnails."""

import struct
import zlib
from base64 import b64decode, b64encode

import pytest
from PIL import Image

from striver.ingest.formats import ocr
from striver.ingest.formats.page import ReadOptions
from striver.ingest.formats.registry import read_page
from striver.ingest.pictures.naming import telling_words
from tests.ingest.samples import read
from tests.pictures.drawn import (
    FILES,
    colour_at_middle,
    opened,
    page,
    png,
    saved,
    screenshot,
    shape,
    svg,
)

RED, BLUE, WHITE = (1, 0, 0), (0, 0, 1), (1, 1, 1)


def thumbnails(content, parts=(), language=""):
    options = ReadOptions(parts=tuple(parts), language=language)
    return read_page("a", "picture", content, options=options).thumbnails


def colour(thumbnail):
    return colour_at_middle(b64decode(thumbnail.webp))


@pytest.mark.parametrize("suffix", ["docx", "odt", "pdf", "pptx", "odp"])
def test_a_documents_pictures_have_their_words_and_passages(suffix):
    content = (FILES / f"lamps.{suffix}").read_bytes()
    document = read(f"a.{suffix}", content, finds_figures=True)
    first, second = document.figures  # The third of a talk is on a hidden slide.
    assert first.label == "A glowing lamp" * (suffix != "pdf")
    assert first.caption == "Figure 1: The warning light" * (suffix in ("docx", "odt", "pdf"))
    for figure, word in ((first, "Unplug"), (second, "blinks")):
        passage = document.passages[figure.passage]
        assert word in figure.context and word in document.text[passage.start : passage.end]
    assert first.passage != second.passage and not second.caption
    assert list(map(colour, thumbnails(content, [first.part, second.part]))) == [RED, BLUE]
    plain = read(f"a.{suffix}", content)
    assert (plain.text, plain.passages, plain.figures) == (document.text, document.passages, ())


def test_only_the_content_of_a_page_has_figures():
    body = """<h2 id="net">Network</h2><p>Plug it in.</p>
    <figure id="f1"><img src="a.png" alt="Rear panel"><figcaption>The sockets</figcaption></figure>
    <h2 id="power">Power</h2><p>Press here. <img src="data:," data-src="lazy.png"></p>
    <img src="rule.png" role="presentation"><div hidden><img src="hidden.png"></div>"""
    source = page("Router", body) + "<nav><img src='menu.png'></nav>"
    figures = read("a.html", source, finds_figures=True).figures
    assert [(it.address, it.label, it.caption, it.anchor) for it in figures] == [
        ("a.png", "Rear panel", "The sockets", "f1"),
        ("lazy.png", "", "", "power"),
    ]
    assert "Plug it in." in figures[0].context and "Plug" not in figures[1].context
    refusing = page("Router", body, '<meta name="robots" content="noimageindex">')
    assert read("a.html", refusing, finds_figures=True).figures == ()


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.md", "# Router\n\n## Ports\n\nPlug it in.\n\n![Rear panel](img/a.png)\n"),
        ("a.rst", "Router\n======\n\nPorts\n-----\n\n.. image:: img/a.png\n   :alt: Rear panel\n"),
    ],
)
def test_markup_languages_have_figures(name, source):
    (figure,) = read(name, source, finds_figures=True).figures
    assert (figure.address, figure.label, figure.anchor) == ("img/a.png", "Rear panel", "ports")


def test_a_page_keeps_its_text_when_its_figures_cannot_be_found(monkeypatch):
    monkeypatch.delattr("striver.ingest.pictures.in_html.placed")
    document = read("a.html", page("A", "Plug it in. <img src=a.png>"), finds_figures=True)
    assert "Plug it in." in document.text and "pictures cannot be read" in document.omissions[0]


def test_a_picture_inside_a_page_is_taken_out_of_it():
    source = page("A", f'<p>See <img src="data:image/png;base64,{b64encode(png()).decode()}">')
    (figure,) = read("a.html", source, finds_figures=True).figures
    assert colour(*thumbnails(source.encode(), [figure.part])) == RED


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *(("PNG", "P"), ("PNG", "RGBA"), ("JPEG", "RGB"), ("JPEG", "CMYK"), ("GIF", "P")),
        *(("WEBP", "RGB"), ("AVIF", "RGB"), ("BMP", "RGB"), ("TIFF", "CMYK")),
    ],
)
def test_each_format_gives_the_same_thumbnail(format, mode):
    (made,) = thumbnails(saved(shape(size=(800, 600)).convert(mode), format))
    assert (made.width, made.height, colour(made)) == (800, 600, RED)
    assert opened(b64decode(made.webp)).size == (400, 300)


def test_a_photograph_is_turned_upright_and_loses_its_metadata():
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = 6, "A private name"
    (made,) = thumbnails(saved(shape(), "JPEG", exif=exif))
    assert (made.width, made.height) == opened(b64decode(made.webp)).size == (90, 120)
    assert b"private" not in b64decode(made.webp)


def test_a_huge_picture_is_refused_by_its_header():
    header = b"IHDR" + struct.pack(">II5B", 60_000, 60_000, 8, 2, 0, 0, 0)
    content = png()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png()[33:]
    assert "over the limit of 100,000,000 pixels" in thumbnails(content)[0].problem


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        png()[:200],
        saved(shape(), "JPEG")[:700],
        saved(shape(), "EPS"),
        b"<html>Not found</html>",
        svg("<g>"),
        svg("<text>&e9;</text>", f'<!DOCTYPE svg [<!ENTITY e0 "ha">{LAUGHS}]>'),
    ],
    ids=range(7),
)
def test_a_damaged_picture_is_named_as_such(content):
    (made,) = thumbnails(content)
    assert made.problem.startswith("damaged") and not made.webp


def test_an_svg_becomes_pixels_and_gives_its_text():
    (made,) = thumbnails(svg("<script>alert(1)</script><title>Flow</title><text>Ingest</text>"))
    assert (made.width, made.height, made.text) == (200, 100, "Flow Ingest")
    assert opened(b64decode(made.webp)).format == "WEBP"


def test_an_svg_may_be_saved_as_utf_16():
    assert thumbnails(svg("").decode().encode("utf-16")) == thumbnails(svg(""))


def test_an_svg_reads_no_file_and_no_address(write, web):
    picture, text = write("private.png", png()), write("private.txt", "password")
    web.pages["/a.png"] = png()

    def showing(address, name="href"):
        return colour(*thumbnails(svg(f'<image width="200" height="100" {name}="{address}"/>')))

    assert showing(f"data:image/png;base64,{b64encode(png()).decode()}") == RED
    for address in (picture, picture.as_uri(), f"{web.url}/a.png"):
        assert showing(address) == showing(address, "xlink:href") == WHITE
    entity = f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{text.as_uri()}">]>'
    assert "password" not in str(thumbnails(svg("<text>&x;</text>", entity)))
    assert not web.requests


def test_tesseract_reads_a_screenshot_and_is_spared_the_rest(needs, monkeypatch):
    needs("Tesseract", ocr.installed_data())
    content = screenshot("Connection refused", "Check the proxy settings")
    assert "Connection refused" in thumbnails(content, language="english")[0].text
    monkeypatch.delattr(ocr, "recognise")
    photograph = saved(Image.effect_noise((400, 300), 60))
    assert thumbnails(photograph, language="english")[0].text == ""


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("red_panda-2.jpg", "red panda"),
        ("loginDialog.PNG", "login Dialog"),
        ("IMG_2041.jpg", ""),
        ("Screenshot 2024-03-01 at 10.22.01.png", ""),
        ("flow-3fa85f64a1b2.svg", "flow"),
        ("猫.jpg", "猫"),
    ],
)
def test_what_a_name_tells(name, words):
    assert telling_words(name) == words
