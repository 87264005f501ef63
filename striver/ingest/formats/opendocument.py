"""OpenDocument's ODT, ODS and ODP. What is hidden is taken out before anydoc reads them."""

from collections.abc import Iterator

from lxml import etree

from striver.core.errors import StriverError
from striver.ingest.formats.office_blocks import SLIDE_MARK, OfficeContent
from striver.ingest.formats.office_package import (
    DAMAGED,
    Element,
    OfficePackage,
    attribute,
    local_name,
    remove,
)
from striver.ingest.formats.office_properties import described, properties_in, titled_by_heading
from striver.ingest.formats.page import Page

_TEXT, _TABLE, _DRAW, _STYLE, _PRESENTATION = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("text", "table", "drawing", "style", "presentation")
)
_REPEATED = f"{_TABLE}number-columns-repeated"
_NEVER_SHOWN = ("{*}tracked-changes", "{*}table-of-content", "{*}ruby-text", "{*}page-number")
_HIDING = {("display", "none"), ("display", "false"), ("visibility", "hidden")}
_SPACES = (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break")


def read(content: bytes) -> Page:
    """What a reader sees, with notes and comments. Tracked changes count as accepted."""
    package = OfficePackage(content)
    root, styles = package.part("content.xml"), package.part("styles.xml")
    if root is None or (body := root.find("{*}body/*")) is None:
        raise StriverError(DAMAGED)
    styles = etree.Element("styles") if styles is None else styles
    _remove_hidden(body, _hiding_styles(styles, root))
    match local_name(body):
        case "spreadsheet":
            sheets = {attribute(it, "name"): _prepare_sheet(it) for it in body.iterfind("{*}table")}
            page = OfficeContent(package.repacked({"content.xml": root}), "ods").sheets(sheets)
        case "presentation":
            slides = [_prepare_slide(it) for it in body.iterfind("{*}page")]
            parsed = OfficeContent(package.repacked({"content.xml": root}), "odp")
            page = titled_by_heading(parsed.slides(slides))
        case _:
            _turn_comments_into_notes(body)
            _separate_shapes(body)
            parsed = OfficeContent(package.repacked({"content.xml": root}), "odt")
            page = titled_by_heading(parsed.text(_headers_and_footers(styles)))
    return _described(page, package.part("meta.xml"))


def _described(page: Page, meta: Element | None) -> Page:
    about = properties_in(meta)
    # Here the "creator" is whoever saved it last.
    about["creator"] = about["initial-creator"] or about["creator"]
    about["keywords"], about["date"] = about["keyword"], about["date"] + about["creation-date"]
    custom = () if meta is None else meta.iter("{*}user-defined")
    return described(page, about, {attribute(it, "name"): it.text or "" for it in custom})


def _hiding_styles(*parts: Element) -> set[str]:
    """The names of the styles that hide text, a sheet or a slide, themselves or by a parent."""
    hides: dict[str, bool] = {}
    parents = {}
    for style in (it for part in parts for it in part.iter(f"{_STYLE}style")):
        name = attribute(style, "name")
        parents[name] = attribute(style, "parent-style-name")
        hides.pop(name, None)  # The content's automatic styles reuse the names of the others.
        for properties in style:
            said = {(key, attribute(properties, key)) for key in ("display", "visibility")}
            if any(value for _, value in said):
                hides[name] = not _HIDING.isdisjoint(said)
    hiding = {name for name, is_hiding in hides.items() if is_hiding}
    while heirs := {it for it, of in parents.items() if of in hiding and it not in hides} - hiding:
        hiding |= heirs
    return hiding


def _remove_hidden(body: Element, styles: set[str]) -> None:
    """A hidden slide is left empty, so that those after it keep their numbers."""
    hidden = list(body.iter(*_NEVER_SHOWN))
    hidden += (it for it in body.iter(f"{_TABLE}table-row") if _is_collapsed(it))
    for element in body.iter(f"{_TEXT}section", f"{_TEXT}hidden-text", f"{_TEXT}hidden-paragraph"):
        if attribute(element, "display") == "none" or attribute(element, "is-hidden") == "true":
            is_paragraph = local_name(element) == "hidden-paragraph"
            hidden.append(next(element.iterancestors()) if is_paragraph else element)
    hidden += body.iterfind(f".//*[@{_DRAW}display='none']")
    styled = (f"{_TEXT}span", f"{_TEXT}p", f"{_TEXT}h", f"{_TABLE}table", f"{_DRAW}page")
    for element in body.iter(*styled) if styles else ():
        if attribute(element, "style-name") in styles:
            hidden += list(element) if local_name(element) == "page" else [element]
    for element in hidden:
        remove(element)


def _is_collapsed(row_or_column: Element) -> bool:
    return row_or_column.get(f"{_TABLE}visibility", "visible") != "visible"


def _prepare_sheet(sheet: Element) -> list[str]:
    """Remove its hidden columns, and take out its comments and text boxes."""
    hidden = [span for it, span in _spans(sheet.iter("{*}table-column")) if _is_collapsed(it)]
    for row in sheet.iter("{*}table-row") if hidden else ():
        for cell, span in list(_spans(iter(row))):
            lost = sum(len(range(max(span[0], it[0]), min(span.stop, it.stop))) for it in hidden)
            if lost == len(span):
                remove(cell)
            elif lost:
                cell.set(_REPEATED, str(len(span) - lost))
    return _take_texts(sheet, "{*}annotation", f"{_DRAW}*")


def _spans(cells: Iterator[Element]) -> Iterator[tuple[Element, range]]:
    """Each cell or column, and the positions at which it is repeated."""
    start = 0
    for cell in cells:
        span = range(start, start + max(int(cell.get(_REPEATED, 1)), 1))
        yield cell, span
        start = span.stop


def _prepare_slide(slide: Element) -> list[str]:
    """Mark its start, and take out its comments."""
    mark = etree.Element(f"{_DRAW}frame", {f"{_PRESENTATION}class": "title"})  # Titles come first.
    etree.SubElement(etree.SubElement(mark, f"{_DRAW}text-box"), f"{_TEXT}p").text = SLIDE_MARK
    slide.insert(0, mark)
    return _take_texts(slide, "{*}annotation")


def _turn_comments_into_notes(body: Element) -> None:
    for number, comment in enumerate(body.findall(".//{*}annotation")):
        paragraphs = [it for it in comment if local_name(it) in ("p", "list")]
        comment[:] = []
        comment.text = None
        comment.tag = f"{_TEXT}note"
        comment.set(f"{_TEXT}id", f"comment-{number}")
        etree.SubElement(comment, f"{_TEXT}note-body").extend(paragraphs)


def _separate_shapes(body: Element) -> None:
    """anydoc would run a shape's words into those of the paragraph that holds it."""
    for shape in body.iter(f"{_DRAW}*"):
        for part in shape.iterchildren("{*}p", "{*}title", "{*}desc"):
            part.text, part.tail = f" {part.text or ''}", " "


def _headers_and_footers(styles: Element) -> list[str]:
    pages = styles.findall(".//{*}master-page")
    for page in pages:
        _remove_hidden(page, _hiding_styles(styles))
    parts = (it for page in pages for it in page if attribute(it, "display") != "false")
    return [text for part in parts for text in _paragraphs(part)]


def _take_texts(within: Element, *tags: str) -> list[str]:
    found = list(within.iter(*tags))
    for element in found:
        remove(element)
    return [text for element in found for text in _paragraphs(element)]


def _paragraphs(within: Element) -> list[str]:
    for space in within.iter(*_SPACES):
        space.text = " "
    return ["".join(map(str, it.itertext())) for it in within.iter(f"{_TEXT}p")]
