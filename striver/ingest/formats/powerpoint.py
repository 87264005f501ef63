"""PowerPoint's PPTX. What is hidden is taken out before anydoc reads it."""

from lxml import etree

from striver.core.errors import StriverError
from striver.ingest.formats.office_blocks import SLIDE_MARK, OfficeContent
from striver.ingest.formats.office_package import (
    DAMAGED,
    OFF,
    ON,
    Element,
    OfficePackage,
    drawn_paragraphs,
    related_id,
    relationships_part,
    remove,
)
from striver.ingest.formats.office_properties import titled_by_heading, with_core_properties
from striver.ingest.formats.page import Page

_SHAPE = """<sp xmlns="http://schemas.openxmlformats.org/presentationml/2006/main"><txBody>
<p xmlns="http://schemas.openxmlformats.org/drawingml/2006/main"><r><t>{}</t></r></p>
</txBody></sp>"""


def read(content: bytes) -> Page:
    """A passage for each slide that is shown, with its notes and comments."""
    package = OfficePackage(content)
    name, presentation = package.main_part("presentation")
    related = package.relationships(name)
    changed: dict[str, Element] = {}
    asides = []
    for entry in presentation.iterfind("{*}sldIdLst/{*}sldId"):
        target = related[related_id(entry)].target
        if (slide := package.part(target)) is None:
            raise StriverError(DAMAGED)
        is_shown = slide.get("show") not in OFF
        _prepare(slide, is_shown)
        changed[target] = slide
        if not is_shown:
            changed[relationships_part(target)] = etree.Element("Relationships")
        asides.append(_comments(package, target) if is_shown else [])
    page = OfficeContent(package.repacked(changed), "pptx").slides(asides)
    return with_core_properties(titled_by_heading(page), package)


def text_shape(mark: str) -> Element:
    """A shape that has nothing but this text, which must need no escaping."""
    return etree.fromstring(_SHAPE.format(mark))


def _prepare(slide: Element, is_shown: bool) -> None:
    """A hidden slide is left empty, so that those after it keep their numbers."""
    for shapes in slide.iterfind("{*}cSld/{*}spTree"):
        if not is_shown:
            shapes.clear()
        for properties in shapes.findall(".//*/*/{*}cNvPr[@hidden]"):
            if properties.get("hidden") in ON:
                remove(list(properties.iterancestors())[1])
        for placeholder in shapes.findall("{*}sp/{*}nvSpPr/{*}nvPr/{*}ph"):
            if placeholder.get("type") in ("title", "ctrTitle"):  # It may be drawn last.
                shapes.insert(0, list(placeholder.iterancestors())[2])
        shapes.insert(0, text_shape(SLIDE_MARK))


def _comments(package: OfficePackage, slide: str) -> list[str]:
    """Older versions write plain text, and newer ones threads of paragraphs."""
    return [
        text
        for part in package.related(slide, "comments")
        for text in (*(it.text or "" for it in part.iter("{*}text")), *drawn_paragraphs(part))
    ]
