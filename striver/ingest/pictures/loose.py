"""The picture files of a folder that belong to no page.

A file that a draft, an excluded page or a style sheet names belongs to that, and stays out with it.
"""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from html import unescape
from urllib.parse import unquote

from striver.core.decoding import read_bytes
from striver.core.errors import StriverError
from striver.ingest.formats.file_types import BY_SUFFIX
from striver.ingest.formats.tables import suffix_of
from striver.ingest.pictures.naming import SUFFIXES, is_picture_file
from striver.ingest.sources.exclusions import Exclusions
from striver.ingest.sources.folder_contents import list_folder

_SHOWING_READERS = ("html", "markdown", "rst", "notebook")
_OTHERS_THAT_SHOW = (".css", ".scss", ".tex", ".adoc")
_ENDING = re.compile(rf"(?:{'|'.join(map(re.escape, SUFFIXES))})\b".encode(), re.IGNORECASE)
_BEFORE_NAME = re.compile(r"""[\s"'(<>=,:|\[{\\]""")
_LONGEST_MENTION = 300
_NAMED_FOR_A_LEFTOVER, _LEAST_NAMED = 4, 10


def picture_files(top: str, exclusions: Exclusions | None = None) -> list[str]:
    """Those below a folder."""
    return sorted(filter(is_picture_file, list_folder(top, exclusions).unread))


def mentioned_files(top: str, files: Collection[str]) -> set[str]:
    """Those of the files that anything below `top` names, with their twins in other formats."""
    contents, paths, names = list_folder(top), set[str](), set[str]()
    for page in filter(_may_show_pictures, [*contents.files, *contents.unread]):
        for spellings in _mentions(page):
            beside = (posixpath.normpath(f"{posixpath.dirname(page)}/{it}") for it in spellings)
            if path := next(filter(os.path.isfile, beside), None):
                paths.add(path)
            else:  # Its generator may know where that is.
                names.update(posixpath.basename(it).lower() for it in spellings)
    paths.update(it for it in files if posixpath.basename(it).lower() in names)
    stems = {os.path.realpath(it).rpartition(".")[0] for it in paths}
    return {it for it in files if os.path.realpath(it).rpartition(".")[0] in stems}


def leftovers(files: Collection[str], loose: Collection[str]) -> set[str]:
    """The loose files in folders whose other pictures nearly all belong to pages. Those are a
    theme's, or were taken off their pages."""
    every, unnamed = (Counter(map(posixpath.dirname, it)) for it in (files, loose))
    of_pages = {
        folder
        for folder, count in unnamed.items()
        if every[folder] - count >= max(_NAMED_FOR_A_LEFTOVER * count, _LEAST_NAMED)
    }
    return {it for it in loose if posixpath.dirname(it) in of_pages}


def caption_files(picture: str) -> tuple[str, str]:
    """Where a text file may describe it."""
    return f"{picture}.txt", f"{picture.rpartition('.')[0]}.txt"


def _may_show_pictures(path: str) -> bool:
    kind = BY_SUFFIX.get(suffix := suffix_of(path))
    return suffix in _OTHERS_THAT_SHOW or bool(kind and kind.reader in _SHOWING_READERS)


def _mentions(page: str) -> Iterator[list[str]]:
    """For each name of a picture, the ways in which it may start, the longest first."""
    content = b""
    with suppress(StriverError):
        content = read_bytes(page)
    for ending in _ENDING.finditer(content):
        line = content[max(ending.start() - _LONGEST_MENTION, 0) : ending.end()].rpartition(b"\n")
        text = unescape(line[2].rpartition(b'"')[2].decode(errors="replace"))
        starts = [0, *(it.end() for it in _BEFORE_NAME.finditer(text))]
        yield [unquote(text[start:]) for start in starts[-8:]]
