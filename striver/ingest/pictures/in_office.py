"""The pictures inside Word, PowerPoint and OpenDocument files."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from lxml import etree
from xxhash import xxh3_128_hexdigest

from striver.core.documents import Figure
from striver.ingest.formats.html_content import is_description
from striver.ingest.formats.office_package import ON, Element, OfficePackage, attribute, local_name
from striver.ingest.formats.page import Page, one_line
from striver.ingest.formats.powerpoint import text_shape
from striver.ingest.pictures.figures import LONGEST_CAPTION, keeping_text, mark, placed
from striver.ingest.pictures.naming import is_picture_file

_WHOLE = 100_000  # DrawingML crops in thousandths of a percent.
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_UNREAD = "Some pictures are not read: those in EMF or WMF, and cropped ones in OpenDocument."


class _Shown(NamedTuple):
    member: str | None
    """None for one that cannot be shown as its document shows it."""
    label: str
    put_mark: Callable[[str], object]
    crop: str = ""


@keeping_text
def add_figures(page: Page, content: bytes, read: Callable[[bytes], Page]) -> Page:
    """`read` is what made the page of the content."""
    package = OfficePackage(content)
    changed: dict[str, Element] = {}
    figures: list[Figure] = []
    is_whole = True
    for shown in list(_pictures(package, changed)):
        data = shown.member and is_picture_file(shown.member) and package.content(shown.member)
        is_whole &= bool(data)
        if data:
            shown.put_mark(mark(len(figures)))
            label = one_line(shown.label)[:LONGEST_CAPTION] * is_description(shown.label)
            part = f"member:{shown.crop}:{shown.member}"
            figures.append(Figure(part=part, digest=member_digest(data, shown.crop), label=label))
    page = page if is_whole else replace(page, notes=(*page.notes, _UNREAD))
    return placed(page, read(package.repacked(changed)), figures) if figures else page


def member_digest(data: bytes, crop: str) -> str:
    return xxh3_128_hexdigest(data + crop.encode())


def _pictures(package: OfficePackage, changed: dict[str, Element]) -> Iterator[_Shown]:
    if (root := package.part("content.xml")) is not None:
        changed["content.xml"] = root
        yield from _in_opendocument(root, package.part("styles.xml"))
        return
    mains = [it.target for it in package.relationships().values() if it.kind == "officeDocument"]
    slides = [it.target for it in package.relationships(mains[0]).values() if it.kind == "slide"]
    for name in slides or mains[:1]:
        if (root := package.part(name)) is not None:
            changed[name] = root
            targets = {id_: it.target for id_, it in package.relationships(name).items()}
            yield from _in_open_xml(root, targets)


def _in_open_xml(root: Element, targets: dict[str, str]) -> Iterator[_Shown]:
    for picture in root.iter("{*}blip", "{*}imagedata"):
        member = targets.get(attribute(picture, "embed") or attribute(picture, "id"))
        frames = list(picture.iterancestors("{*}pic", "{*}drawing", "{*}pict"))
        if not (member and frames):
            continue
        frame = next((it for it in frames if local_name(it) != "pic"), frames[0])
        about = [*frames[0].iter("{*}cNvPr", "{*}shape"), *frame.iter("{*}docPr")]
        if any(it.get("hidden") in ON for it in about):
            continue
        labels = (attribute(it, name) for it in about for name in ("descr", "alt", "title"))

        def put_mark(text: str, frame: Element = frame) -> None:
            if local_name(frame) == "pic":
                frame.addprevious(text_shape(text))
            else:
                frame.addprevious(run := etree.Element(frame.tag.rpartition("}")[0] + "}t"))
                run.text = text

        yield _Shown(member, next(filter(None, labels), ""), put_mark, _crop(picture))


def _crop(picture: Element) -> str:
    """The shares that are cut off at the left, top, right and bottom. No reader sees them."""
    if local_name(picture) == "imagedata":
        sides = (picture.get(f"crop{it}", "0") for it in ("left", "top", "right", "bottom"))
        shares = [_share(it, 1) for it in sides]
    else:
        box = next(picture.itersiblings("{*}srcRect"), None)
        shares = [_share(attribute(box, side) or "0", _WHOLE) for side in "ltrb"]
    return ",".join(f"{max(it, 0):.4f}" for it in shares) if any(shares) else ""


def _share(written: str, whole: int) -> float:
    """Strict files write percentages, and VML 65,536ths with an f."""
    return float(written.rstrip("%f")) / {"%": 100, "f": 65_536}.get(written[-1], whole)


def _in_opendocument(root: Element, styles: Element | None) -> Iterator[_Shown]:
    cropping = {
        attribute(style, "name")
        for part in (root, styles)
        if part is not None
        for style in part.iter("{*}style")
        if any(digit in attribute(it, "clip") for it in style for digit in "123456789")
    }
    for frame in root.iter("{*}frame"):
        members = [attribute(it, "href") for it in frame.iterchildren("{*}image")]
        if not members or attribute(frame, "display") == "none":
            continue
        labels = (it.text or "" for it in frame.iterchildren("{*}title", "{*}desc"))

        def put_mark(text: str, frame: Element = frame) -> None:
            if next(frame.iterancestors("{*}p", "{*}h"), None) is not None:
                frame.tail = text + (frame.tail or "")
            else:
                frame.addprevious(beside := etree.Element(frame.tag))
                box = etree.SubElement(beside, frame.tag.removesuffix("frame") + "text-box")
                etree.SubElement(box, f"{_TEXT}p").text = text

        member = next(filter(is_picture_file, members), None)
        is_cropped = attribute(frame, "style-name") in cropping
        yield _Shown(None if is_cropped else member, " ".join(labels), put_mark)
