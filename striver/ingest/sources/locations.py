"""What a source's location says: its kind, how far it reaches, and its name in the index."""

import os
from ast import literal_eval
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from striver.core.decoding import STDIN
from striver.ingest.formats.file_types import file_type
from striver.ingest.options import SourceSettings, is_url

FILES = "files"
"""The name in the index that all folders and page files share; their stamps tell them apart."""
PUSHED = "records:-"
"""The name that the documents from the API, Python and standard input share."""


def kind_of(source: SourceSettings) -> Literal["site", "files", "records"]:
    """A spreadsheet's "Unicode text" ends in .txt too; a field mapping tells it from a page."""
    if is_url(source.location):
        return "site"
    is_page = not source.fields and file_type(source.location)
    return "files" if is_page or Path(source.location).is_dir() else "records"


def root_of(source: SourceSettings) -> str:
    """The real path, or the unquoted address, at or below which all of its documents lie."""
    if is_url(source.location):
        return unquote(_prefix(source)).removesuffix("/")
    return os.path.realpath(source.location)


def name_in_index(source: SourceSettings) -> str:
    """What the index stores with each of the source's documents."""
    if source.indexed_as:
        return source.indexed_as
    if source.location == STDIN:
        return PUSHED
    if is_url(source.location):
        return f"site:{_prefix(source)}"
    return FILES if kind_of(source) == "files" else f"records:{source.location!a}"


def location_of(name: str) -> str | None:
    """The path or address that a name in the index was made from, if any."""
    if name == PUSHED:
        return STDIN
    kind, _, location = name.partition(":")
    if kind == "records" and location.endswith(("'", '"')):
        return str(literal_eval(location))
    return location if kind == "site" else None


def described(name: str) -> str:
    """A name in the index, as messages give it."""
    kinds = {
        FILES: "a folder",
        PUSHED: "the source pushed",
        "": "a program that wrote to the index",
    }
    return kinds.get(name) or location_of(name) or name


def absolute(location: str | Path, folder: Path = Path()) -> str:
    """A path from the root, with its links kept: `current` may be pointed at the next release."""
    if is_url(str(location)):
        return str(location)
    if location in ("-", STDIN):
        return STDIN
    return os.path.normpath((folder / location).absolute())


def is_stream(location: str) -> bool:
    """Whether it is a pipe, which can be read only once."""
    is_own = location == STDIN or location.startswith(("/dev/stdin", "/dev/fd/", "/proc/"))
    return is_own or Path(location).is_fifo()


def can_be_read_again(location: str) -> bool:
    """Pipes and temporary files cannot."""
    return is_url(location) or (Path(location).exists() and not is_stream(location))


def _prefix(source: SourceSettings) -> str:
    from striver.ingest.sources.crawl.scope import Scope

    return Scope(source.location, source.scope).prefix
