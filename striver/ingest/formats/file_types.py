"""Which reader a file goes to, by its ending or its media type, and which sources read it."""

import mimetypes
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from striver.core.decoding import stream_bytes
from striver.core.errors import StriverError
from striver.ingest.formats.tables import suffix_of

FormatGroup = Literal["office", "epub", "notebook", "mail", "man", "old-office"]
"""Formats that a source reads only if its `formats` option names them."""
USUAL_GROUPS: tuple[FormatGroup, ...] = ("office", "epub", "notebook", "mail", "man")
"""What a new source is recorded with. Old office files would give their deleted text too."""
NO_ENDING = "no ending"


class FileType(NamedTuple):
    """`reader` is a module here. Every source reads a type that has no group."""

    reader: str
    group: FormatGroup | None = None


_OOXML = "application/vnd.openxmlformats-officedocument."
_ODF = "application/vnd.oasis.opendocument."
_MACROS = "application/vnd.ms-{}.macroenabled.12"
# Each type's endings and media types.
_TYPES = {
    FileType("html"): (".html .htm .xhtml", ["text/html", "application/xhtml+xml"]),
    FileType("markdown"): (".md .markdown .mdx", ["text/markdown"]),
    FileType("rst"): (".rst", ["text/x-rst", "text/prs.fallenstein.rst"]),
    FileType("plain"): (".txt .text", ["text/plain"]),
    FileType("pdf"): (".pdf", ["application/pdf"]),
    FileType("word"): (".docx", [f"{_OOXML}wordprocessingml.document"]),
    FileType("word", "office"): (
        ".docm .dotx .dotm",
        [f"{_OOXML}wordprocessingml.template"]
        + [_MACROS.format(f"word.{it}") for it in ("document", "template")],
    ),
    FileType("powerpoint", "office"): (
        ".pptx .pptm .ppsx .ppsm .potx .potm",
        [f"{_OOXML}presentationml.{it}" for it in ("presentation", "slideshow", "template")]
        + [_MACROS.format(f"powerpoint.{it}") for it in ("presentation", "slideshow", "template")],
    ),
    FileType("excel", "office"): (
        ".xlsx .xlsm .xlsb .xltx .xltm .xls",
        [f"{_OOXML}spreadsheetml.{it}" for it in ("sheet", "template")]
        + [_MACROS.format(f"excel.{it}") for it in ("sheet", "sheet.binary", "template")]
        + ["application/vnd.ms-excel"],
    ),
    FileType("opendocument", "office"): (
        ".odt .ott .ods .ots .odp .otp",
        [
            f"{_ODF}{kind}{variant}"
            for kind in ("text", "spreadsheet", "presentation")
            for variant in ("", "-template")
        ],
    ),
    FileType("old_office", "old-office"): (
        ".doc .ppt .pps .rtf",
        ["application/msword", "application/vnd.ms-powerpoint", "application/rtf", "text/rtf"],
    ),
    FileType("epub", "epub"): (".epub", ["application/epub+zip"]),
    FileType("notebook", "notebook"): (".ipynb", ["application/x-ipynb+json"]),
    FileType("mail", "mail"): (".eml", ["message/rfc822"]),
    FileType("mbox", "mail"): (".mbox", ["application/mbox"]),
    FileType("man", "man"): (".man", ["application/x-troff-man", "text/x-troff-man", "text/troff"]),
}
BY_SUFFIX = {it: kind for kind, (suffixes, _) in _TYPES.items() for it in suffixes.split()}
BY_MEDIA_TYPE = {it: kind for kind, (_, types) in _TYPES.items() for it in types}
MAN_PAGE = BY_SUFFIX[".man"]

_MAN_SECTION = re.compile(r"\.([1-9](?!z$)[a-z]{0,8}|n|man)")
_MAN_MACRO = re.compile(
    rb"^[.'] *(TH|Dt)[ \t]+\S|\A(\xef\xbb\xbf)?(\.\\\".*\n)*\.so \S", re.MULTILINE
)
_ENDING = re.compile(r"\.[a-z0-9]{1,10}")


def file_type(path: str) -> FileType | None:
    """That of a page on the disk. `backup.1` is told from a man page by its content."""
    if not may_be_man_page(path):
        return BY_SUFFIX.get(suffix_of(path))
    with suppress(StriverError):
        if Path(path).is_file() and is_man_page(next(stream_bytes(path), b"")):
            return MAN_PAGE
    return None


def type_by_name(name: str) -> FileType | None:
    """The type that a page of this name has, if it is one."""
    return BY_SUFFIX.get(suffix_of(name)) or (MAN_PAGE if may_be_man_page(name) else None)


def filetype_of(name: str, kind: FileType, media_type: str = "") -> str:
    """What the field `filetype` calls a page: its format's ending, whatever its address ends in."""
    endings = _TYPES[kind][0].split() if kind in _TYPES else [""]
    if kind.group is None:  # Each of these is one format, however it is spelled.
        return endings[0][1:]
    likely = (suffix_of(name), media_type and mimetypes.guess_extension(media_type))
    return next((it for it in likely if it and it in endings), endings[0])[1:]


def may_be_man_page(name: str) -> bool:
    """Whether it ends in a section's number, as `ls.1` and `Carp.3perl.gz` do."""
    return bool(_MAN_SECTION.fullmatch(suffix_of(name)))


def is_man_page(start: bytes) -> bool:
    return b"\0" not in start and bool(_MAN_MACRO.search(start))


def is_among(kind: FileType, groups: Collection[str]) -> bool:
    """Whether a source with these `formats` reads the type."""
    return kind.group is None or kind.group in groups


def ending_of(name: str) -> str:
    """What a file that is not read is counted under."""
    return suffix if _ENDING.fullmatch(suffix := suffix_of(name)) else NO_ENDING
