"""What a run did not read: whole files by their type, and parts of others."""

from collections import Counter, defaultdict
from collections.abc import Collection
from mimetypes import types_map
from typing import get_args

from striver.ingest.formats.file_types import (
    BY_SUFFIX,
    USUAL_GROUPS,
    FileType,
    FormatGroup,
    ending_of,
)
from striver.ingest.formats.page import Page
from striver.ingest.options import is_url
from striver.ingest.pictures.naming import is_picture_file
from striver.ingest.pictures.signs import seems_to_show_pictures
from striver.ingest.sync import SyncSummary

MEDIA = ("image/", "audio/", "video/", "font/", "text/css")
"""How the media types start that never hold a page."""

_OTHER_ASSETS = ".js .mjs .map .woff .woff2 .ttf .otf .eot .webp .inv .doctree .pickle"
_OTHER_DOCUMENTS = ".msg .pst .one .vsdx .pub .pages .numbers .key .odg .djvu .mobi .xps .zip .7z"
_NAMED_TYPES = 8


class Gaps:
    """Any thread may add to it. Names are paths or URLs, as messages show them."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[FileType | None, Collection[str]]] = {}
        self._pages: list[tuple[str, Page]] = []
        self._met_pictures = False

    def add_file(
        self, name: str, kind: FileType | None = None, formats: Collection[str] = ()
    ) -> None:
        """A file that no reader knows, or whose `kind` is not among its source's `formats`."""
        self._files[name] = kind, formats

    def look_for_pictures(self, reader: str, content: bytes) -> None:
        if not self._met_pictures and seems_to_show_pictures(reader, content):
            self._met_pictures = True

    def add_page(self, name: str, page: Page) -> None:
        if page.notes or page.omissions or page.unread:
            gaps = Page(notes=page.notes, omissions=page.omissions, unread=page.unread)
            self._pages.append((name, gaps))

    def report(self, summary: SyncSummary) -> None:
        names = [it.partition("?")[0] if is_url(it) else it for it in self._files]
        summary.unread.update(map(ending_of, names))
        summary.met_pictures |= self._met_pictures or any(map(is_picture_file, names))
        noted = defaultdict(list)
        for name, page in sorted(self._pages, key=lambda entry: entry[0]):
            summary.unread.update(page.unread)
            summary.skipped += (f"{name}: {omission}" for omission in page.omissions)
            for note in page.notes:
                noted[note].append(name)
        summary.notes += (
            f"{note} This concerns {len(names):,} of the files, such as {names[0]}."
            for note, names in noted.items()
        )
        summary.notes += self._formats_note()

    def _formats_note(self) -> list[str]:
        held = {
            name: (kind.group, *formats)
            for name, (kind, formats) in self._files.items()
            if kind and kind.group in USUAL_GROUPS
        }
        if not held:
            return []
        wanted = {group for groups in held.values() for group in groups}
        option = ",".join(it for it in get_args(FormatGroup) if it in wanted)
        return [
            f"Some files are not among their source's formats ({len(held):,}, such as {min(held)})."
            f" If they may be published, index the source with --formats {option}."
        ]


def unread_line(unread: Counter[str]) -> str:
    """Documents come first, then other types by their number, and a site's assets as one."""
    types = sorted(
        (it for it in unread if not _is_asset(it)),
        key=lambda it: (it not in (*BY_SUFFIX, *_OTHER_DOCUMENTS.split()), -unread[it], it),
    )
    counts = [(unread[it], it) for it in types[:_NAMED_TYPES]]
    counts.append((sum(unread[it] for it in types[_NAMED_TYPES:]), "of other types"))
    counts.append((sum(unread[it] for it in filter(_is_asset, unread)), "media, style or script"))
    return f"Files not read: {', '.join(f'{count:,} {what}' for count, what in counts if count)}."


def _is_asset(ending: str) -> bool:
    return ending in _OTHER_ASSETS.split() or types_map.get(ending, "").startswith(MEDIA)
