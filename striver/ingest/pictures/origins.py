"""Where a source's pictures may come from, and how their bytes are had. A page decides neither."""

import os
import posixpath
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import unquote

from striver.core.decoding import read_bytes
from striver.ingest.access import Access
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.file_ids import FileRoot, is_within
from striver.ingest.sources.folder_contents import file_status

_STATIC_FOLDERS = ("", "/static", "/public")  # Generators serve these at the site's root.


class Fetched(NamedTuple):
    version: str
    """With it, the next run learns that nothing has changed."""
    content: bytes | None = None
    """None if nothing has."""


class PictureOrigin(Protocol):
    """A location is a path or a URL. `left_out` has, for each reason, those that it concerns."""

    threads: int
    left_out: defaultdict[str, set[str]]

    def locate(self, page: str, address: str) -> str | None:
        """Where the address on the page at this location leads, unless that must not be read."""

    def fetch(self, location: str, version: str) -> Fetched | None:
        """None if it has gone or is not to be indexed. Raises if that cannot be told for now."""

    def access(self, location: str) -> Access: ...

    def url(self, location: str) -> str | None: ...


class FolderOrigin:
    """The files below a source's folder; for a source of one file, below the one that it is in."""

    threads = 4

    def __init__(self, run: SourceRun, top: str) -> None:
        self.left_out: defaultdict[str, set[str]] = defaultdict(set)
        self.run, self.top = run, posixpath.dirname(top) if Path(top).is_file() else top
        self._real, self._base = os.path.realpath(self.top), run.source.base_url or ""
        self.is_mounted = _has_entries(self.top)
        """A share that is not mounted is missing or empty, and has lost no picture."""

    def locate(self, page: str, address: str) -> str | None:
        paths = [posixpath.normpath(it) for it in self._paths(page, address)]
        path = next(filter(os.path.isfile, paths), None)
        if path and is_within(os.path.realpath(path), self._real):
            spellings = (os.path.realpath(path), self._real + path.removeprefix(self.top))
            return None if any(map(self.run.exclusions.excludes, spellings)) else path
        if path or not paths:
            self.left_out["lie outside the folder"].add(address)
            return None
        return paths[0] if is_within(paths[0], self.top) else None

    def fetch(self, location: str, version: str) -> Fetched | None:
        if not os.path.isfile(location):  # noqa: PTH113
            return Fetched(version) if version and not self.is_mounted else None
        if not is_within(os.path.realpath(location), self._real):
            return None
        status = file_status(Path(location).stat())
        return Fetched(status, None if status == version else read_bytes(location))

    def access(self, location: str) -> Access:
        return self.run.rules_at(os.path.realpath(location)).access

    def url(self, location: str) -> str | None:
        return FileRoot(self.top, "", self._base or None).url(location)

    def _paths(self, page: str, address: str) -> list[str]:
        address = unquote(address.partition("#")[0].partition("?")[0])
        own = self._base.rstrip("/") + "/"
        if "//" in own and address.startswith(own):
            address = "/" + address.removeprefix(own)
        elif address.startswith("//") or "://" in address:
            return []
        if not address.startswith("/"):
            return [f"{posixpath.dirname(page)}/{address}"]
        published = "/" + "".join(own.split("//")[-1].split("/", 1)[1:])
        return [f"{self.top}{it}/{address.removeprefix(published)}" for it in _STATIC_FOLDERS]


def _has_entries(folder: str) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entries)
    return False
