"""Word's DOCX."""

import re
from collections.abc import Iterator
from functools import cache, partial

from striver.core.errors import StriverError
from striver.ingest.formats.office_package import OFF, Element, OfficePackage, attribute, local_name
from striver.ingest.formats.office_properties import titled_by_heading, with_core_properties
from striver.ingest.formats.outline import TERM_LEVEL, Line, cut
from striver.ingest.formats.page import Page, one_line

_NOTES = ("footnote", "endnote", "comment")
_NOTE_REFERENCES = tuple(f"{{*}}{kind}Reference" for kind in _NOTES)
_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
# Word stores a text box twice, the second time as a fallback. `rt` is a reading aid above a word.
_NOT_SHOWN = frozenset(("del", "moveFrom", "Fallback", "rt"))
_DESCRIPTIONS = {"docPr": ("title", "descr"), "shape": ("alt",), "textpath": ("string",)}
_HEADING_STYLE = re.compile(r"heading ?([1-9])|title")
_CONTENTS_STYLE = re.compile(r"toc ?[1-9]")
_OUTLINE_LEVELS = {str(level): level + 1 for level in range(9)}


def read(content: bytes) -> Page:
    """What a reader sees. Notes and comments follow their paragraph; headers and footers end it."""
    package = OfficePackage(content)
    document = _WordDocument(package)
    lines = list(document.lines())
    if not lines:
        raise StriverError("no text. If it holds scans, save it as a PDF.")
    text, passages = cut(lines)
    headings = tuple(line.heading for line in lines if line.heading)
    page = Page(text=text, headings=headings, passages=passages, links=tuple(document.links))
    return with_core_properties(titled_by_heading(page), package)


class _WordDocument:
    """The main part and those that it refers to, as lines. Reading them fills `links`."""

    def __init__(self, package: OfficePackage) -> None:
        name, body = package.main_part("document")
        self.links: list[tuple[str, str]] = []
        self._body, self._parts = body, partial(package.related, name)
        self._related = package.relationships(name)
        self._styles = {
            attribute(style, "styleId"): style
            for part in self._parts("styles")
            for style in part.iterfind("{*}style")
        }
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTES
            for part in self._parts(f"{kind}s")
            for note in part.iterfind(f"{{*}}{kind}")
        }
        self._style_level = cache(self._level_of_style)
        self._style_hides = cache(self._is_hidden_style)

    def lines(self) -> Iterator[Line]:
        """Every line that has text."""
        yield from self._block(self._body)
        rest = [*self._notes.values(), *self._parts("diagramData", "chart", "header", "footer")]
        texts = dict.fromkeys(line.text for part in rest for line in self._block(part))
        # They belong to no section, so the first of them ends all that are open.
        yield from (Line(text, level=0 if place else 1) for place, text in enumerate(texts))

    def _block(self, element: Element) -> Iterator[Line]:
        """The lines of a paragraph, or of all the paragraphs in a table, a note or a part."""
        pieces: list[str] = []
        asides: list[Line] = []
        self._gather(element, pieces, asides)
        if text := one_line("".join(pieces)):
            level = self._level(element)
            if level is not None:
                yield Line(text, text if level else "", min(level, TERM_LEVEL - 1))
        yield from asides

    def _gather(self, element: Element, pieces: list[str], asides: list[Line]) -> None:
        """Add the element's own text to `pieces`, and the lines that it holds to `asides`."""
        for child in element:
            name = local_name(child)
            if name == "t":
                pieces.append(child.text or "")
            elif name in ("pPr", "rPr"):
                continue
            elif name == "p":
                asides += self._block(child)
            elif name in _CHARACTERS:
                pieces.append(_CHARACTERS[name])
            elif name in _NOT_SHOWN or (name == "r" and self._is_hidden(child)):
                for reference in child.iter(*_NOTE_REFERENCES) if name != "Fallback" else ():
                    self._take_note(reference)
            elif name.endswith("Reference"):
                if (note := self._take_note(child)) is not None:
                    asides += (Line(line.text) for line in self._block(note))
            else:
                for key in _DESCRIPTIONS.get(name, ()):
                    if description := one_line(attribute(child, key)):
                        asides.append(Line(description))
                start = len(pieces)
                self._gather(child, pieces, asides)
                if name == "hyperlink":
                    self._add_link(child, "".join(pieces[start:]))

    def _add_link(self, link: Element, text: str) -> None:
        # Each part numbers its relationships for itself.
        is_in_body = link.getroottree().getroot() is self._body
        if is_in_body and (related := self._related.get(attribute(link, "id"))):
            self.links.append((related.target, one_line(text)))

    def _take_note(self, reference: Element) -> Element | None:
        kind = local_name(reference).removesuffix("Reference")
        return self._notes.pop((kind, attribute(reference, "id")), None)

    def _is_hidden(self, run: Element) -> bool:
        if not len(run) or local_name(run[0]) != "rPr":
            return False
        if (vanish := _child(run[0], "vanish")) is not None:
            return attribute(vanish, "val") not in OFF
        return self._style_hides(attribute(_child(run[0], "rStyle"), "val"))

    def _is_hidden_style(self, style_id: str) -> bool:
        for style in self._lineage(style_id):
            if (vanish := style.find("{*}rPr/{*}vanish")) is not None:
                return attribute(vanish, "val") not in OFF
        return False

    def _level(self, paragraph: Element) -> int | None:
        """A heading's level; 0 for body text; None for an entry of the table of contents."""
        if (properties := _child(paragraph, "pPr")) is None:
            return 0
        if outline := attribute(_child(properties, "outlineLvl"), "val"):
            return _OUTLINE_LEVELS.get(outline, 0)
        return self._style_level(attribute(_child(properties, "pStyle"), "val"))

    def _level_of_style(self, style_id: str) -> int | None:
        for style in self._lineage(style_id):
            # Built-in styles are stored under their English names in every language.
            name = attribute(_child(style, "name"), "val").lower()
            if _CONTENTS_STYLE.fullmatch(name):
                return None
            if heading := _HEADING_STYLE.fullmatch(name):
                return int(heading[1] or 1)
            if outline := attribute(style.find("{*}pPr/{*}outlineLvl"), "val"):
                return _OUTLINE_LEVELS.get(outline, 0)
        return 0

    def _lineage(self, style_id: str) -> Iterator[Element]:
        """A style, and then those that it is based on."""
        seen = set()
        while style_id in self._styles and style_id not in seen:
            seen.add(style_id)
            yield self._styles[style_id]
            style_id = attribute(_child(self._styles[style_id], "basedOn"), "val")


def _child(element: Element, name: str) -> Element | None:
    return next(element.iterchildren(f"{{*}}{name}"), None)
