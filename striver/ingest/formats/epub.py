"""EPUB: a ZIP of XHTML chapters, which the HTML reader reads in the book's order."""

import posixpath
import re
from dataclasses import replace
from html import unescape
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser

from striver.core.documents import Passage
from striver.core.errors import StriverError
from striver.ingest.formats.joining import all_content, joined
from striver.ingest.formats.office_package import DAMAGED, Element, OfficePackage
from striver.ingest.formats.office_properties import described, properties_in, titled_by_heading
from striver.ingest.formats.page import DEFAULT_READING, Page, ReadOptions, one_line
from striver.ingest.formats.registry import read_page

# To an HTML parser, XHTML's <title/> or <a/> would be open until the chapter ends.
_SELF_CLOSED = re.compile(rb"<(?!br\b)([\w:]+)((?:\s[^<>]*)?)/>")
_TAG = re.compile(r"<[^<>]*>")


def read(content: bytes, options: ReadOptions = DEFAULT_READING) -> Page:
    """A chapter that has no heading gets its name from the table of contents."""
    package = OfficePackage(content)
    name = next(iter(_values(package, "META-INF/container.xml", "rootfile", "full-path")), "")
    if (book := package.part(name)) is None:
        raise StriverError(DAMAGED)
    items = {item.get("id"): item for item in book.iter("{*}item")}
    spine = (items.get(it.get("idref")) for it in book.iter("{*}itemref"))
    files = [
        _resolve(name, item.get("href", ""))
        for item in spine
        if item is not None and "html" in item.get("media-type", "") and not _is_contents(item)
    ]
    locked = _values(package, "META-INF/encryption.xml", "CipherReference", "URI")
    if {_resolve("", it) for it in locked}.intersection(files):  # Fonts alone often are.
        raise StriverError("locked by DRM. Index a copy without it.")
    labels = _labels(package, name, list(items.values()))
    page = joined(_chapter(package, it, labels.get(it, ""), options) for it in dict.fromkeys(files))
    if not page.text:
        raise StriverError("no text. If it holds scans, save it as a PDF.")
    about = properties_in(book.find("{*}metadata"))
    about["keywords"] = about.pop("subject", [])
    about["description"] = [unescape(_TAG.sub(" ", it)) for it in about["description"]]
    about["date"] += (it.text or "" for it in book.iterfind(".//*[@property='dcterms:modified']"))
    return described(titled_by_heading(page), about)


def _chapter(
    package: OfficePackage, file: str, label: str, options: ReadOptions
) -> tuple[str, Page]:
    if (source := package.content(file)) is None:
        return "", Page(omissions=(f"the chapter {file} is missing.",))
    source = all_content(_SELF_CLOSED.sub(rb"<\1\2></\1>", source))
    page = read_page(file, "html", source, options=options)
    if page.headings or not page.text:
        return "", page
    if page.text.partition("\n")[0] != label:
        return label, page
    first, *rest = page.passages or [Passage(0, len(page.text))]  # A heading only by its looks.
    return "", replace(page, headings=(label,), passages=(replace(first, heading=label), *rest))


def _labels(package: OfficePackage, book: str, items: list[Element]) -> dict[str, str]:
    """Each file's first entry in EPUB 3's navigation document, or in EPUB 2's NCX."""
    labels: dict[str, str] = {}
    for item in items:
        file = _resolve(book, item.get("href", ""))
        if _is_contents(item):
            links = LexborHTMLParser(package.content(file) or b"").css("nav a[href]")
            entries = [(link.attrs["href"] or "", link.text()) for link in links]
        elif "dtbncx" in item.get("media-type", ""):
            tree = LexborHTMLParser(package.content(file) or b"")
            pairs = zip(tree.css("navpoint content"), tree.css("navpoint text"), strict=False)
            entries = [(place.attrs.get("src") or "", label.text()) for place, label in pairs]
        else:
            continue
        for address, label in entries:
            labels.setdefault(_resolve(file, address), one_line(label))
    return labels


def _is_contents(item: Element) -> bool:
    return "nav" in item.get("properties", "").split()


def _values(package: OfficePackage, name: str, tag: str, key: str) -> list[str]:
    part = package.part(name)
    return [] if part is None else [it.get(key, "") for it in part.iter(f"{{*}}{tag}")]


def _resolve(file: str, address: str) -> str:
    path = posixpath.join(posixpath.dirname(file), unquote(address.partition("#")[0]))
    return posixpath.normpath(path)
