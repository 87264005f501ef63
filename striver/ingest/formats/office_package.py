"""The ZIP of XML parts that an Office Open XML file (ECMA-376, part 2), an ODT or an EPUB is.

Strict and Transitional files differ in their namespaces, so names are read without them.
"""

import posixpath
import zlib
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import BadZipFile, ZipFile

from lxml import etree

from striver.core.decoding import MAX_BYTES, megabytes
from striver.core.errors import StriverError

Element = etree._Element

DAMAGED = "damaged or locked by a password. Open it, and save it again without one."
ON, OFF = ("1", "true", "on"), ("0", "false", "off")
_PARSED = (".xml", ".rels", "mimetype")
_MAX_UNPACKED = 2 * MAX_BYTES
# ZipFile raises RuntimeError for a member that is encrypted, or packed by an unknown method.
_UNREADABLE = (BadZipFile, zlib.error, etree.XMLSyntaxError, EOFError, ValueError, RuntimeError)


class Relationship(NamedTuple):
    """`target` is a part's name in the package, or an address outside it."""

    kind: str
    target: str


class OfficePackage:
    """A part that is named but missing counts as absent."""

    def __init__(self, content: bytes) -> None:
        try:
            self._archive = ZipFile(BytesIO(content))
        except _UNREADABLE as error:
            raise StriverError(DAMAGED) from error
        members = self._archive.infolist()
        if sum(member.file_size for member in members) > _MAX_UNPACKED:
            raise StriverError(f"unpacks to over {megabytes(_MAX_UNPACKED)}. Split it up.")
        self._members = {_part_name(member.filename): member for member in members}

    def content(self, name: str) -> bytes | None:
        """The part's bytes, and never more than the archive says that it has."""
        if not (member := self._members.get(_part_name(name))):
            return None
        try:
            with self._archive.open(member) as file:
                return file.read(member.file_size + 1)
        except _UNREADABLE as error:
            raise StriverError(DAMAGED) from error

    def part(self, name: str) -> Element | None:
        """The root of the part's XML."""
        if (content := self.content(name)) is None:
            return None
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        try:
            return etree.fromstring(content, parser)
        except _UNREADABLE as error:
            raise StriverError(DAMAGED) from error

    def main_part(self, tag: str) -> tuple[str, Element]:
        """The name and the root of the document, workbook or presentation."""
        for kind, name in self.relationships().values():
            root = self.part(name) if kind == "officeDocument" else None
            if root is not None and local_name(root) == tag:
                return name, root
        raise StriverError(DAMAGED)

    def related(self, name: str, *kinds: str) -> Iterator[Element]:
        """The parts of these kinds that a part refers to."""
        for kind, target in dict.fromkeys(self.relationships(name).values()):
            if kind in kinds and (part := self.part(target)) is not None:
                yield part

    def repacked(self, changed: Mapping[str, Element]) -> bytes:
        """The package with these parts in place of its own, and without its pictures."""
        new, file = {_part_name(name): root for name, root in changed.items()}, BytesIO()
        with ZipFile(file, "w") as archive:
            for name, member in self._members.items():
                if name in new:
                    archive.writestr(member.filename, etree.tostring(new[name], encoding="utf-8"))
                elif name.endswith(_PARSED):
                    archive.writestr(member.filename, self.content(name) or b"")
        return file.getvalue()

    def relationships(self, name: str = "") -> dict[str, Relationship]:
        """What a part refers to, by id; without a name, what the package does."""
        folder, listed = posixpath.dirname(name), self.part(relationships_part(name))
        found = {}
        for each in () if listed is None else listed.iterfind("{*}Relationship"):
            target = each.get("Target", "")
            if each.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join("/", folder, target))
            found[each.get("Id", "")] = Relationship(
                posixpath.basename(each.get("Type", "")), target
            )
        return found


def local_name(element: Element) -> str:
    """The tag without its namespace; empty for an entity."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def attribute(element: Element | None, name: str) -> str:
    """The value of the attribute, in any namespace; empty if it or the element is absent."""
    for key, value in () if element is None else element.items():
        if str(key).rpartition("}")[2] == name:
            return str(value)
    return ""


def relationships_part(name: str) -> str:
    """The name of the part that lists what this one refers to."""
    folder, file = posixpath.split(name)
    return f"{folder}/_rels/{file}.rels"


def related_id(element: Element) -> str:
    """The relationship that it names. A slide's entry has a plain `id` too."""
    return next((str(value) for key, value in element.items() if str(key).endswith("}id")), "")


def drawn_paragraphs(within: Element) -> list[str]:
    """The text of each paragraph of DrawingML."""
    return [
        "".join(it.text or " " for it in paragraph.iter("{*}t", "{*}br"))
        for paragraph in within.iter("{*}p")
    ]


def remove(element: Element) -> None:
    """Take the element out, but not the text that follows it."""
    if (parent := element.getparent()) is None:
        return
    if element.tail and (before := element.getprevious()) is not None:
        before.tail = (before.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def _part_name(name: str) -> str:
    return unquote(name).replace("\\", "/").lstrip("/").lower()
