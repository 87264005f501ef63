"""The files below a folder that are worth reading."""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from striver.ingest.formats.file_types import FileType, file_type, is_among, type_by_name
from striver.ingest.formats.tables import RECORD_SUFFIXES, suffix_of
from striver.ingest.sources.exclusions import Exclusions

GENERATED_FOLDERS = frozenset({"_sources", "_static", "node_modules", "__pycache__"})
"""Sphinx keeps a second copy of every page in `_sources`."""


@dataclass(slots=True)
class FolderContents:
    """Each file's status by its path, and what could not be or was not listed."""

    files: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    outward_links: list[str] = field(default_factory=list)
    unread: dict[str, FileType | None] = field(default_factory=dict)
    """The files that no reader knows, or whose type is not among the formats."""

    def add(self, file: Path | os.DirEntry[str], formats: Collection[str] | None) -> None:
        kind = file_type(path := os.fspath(file))
        if (formats is None or is_among(kind, formats)) if kind else _holds_records(path):
            self.files[path] = file_status(file.stat())
        else:
            self.unread[path] = kind


def file_status(status: os.stat_result) -> str:
    """Changes whenever the file does; copying tools can keep the other time, but not `ctime`."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def list_folder(
    root: str, exclusions: Exclusions | None = None, formats: Collection[str] | None = None
) -> FolderContents:
    """Walk a folder, or list a file. A link's target is outside, hidden, or listed anyway."""
    contents, real = FolderContents(), os.path.realpath(root)
    if not Path(root).is_dir():
        if not (exclusions and exclusions.excludes(real)):
            contents.add(Path(root), formats)
        return contents
    folders = [root]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            contents.unreadable[folder] = str(error.strerror)
            continue
        for entry in entries:
            # Office's lock files start with ~$.
            if entry.name.startswith((".", "~$")) or entry.name in GENERATED_FOLDERS:
                continue
            try:
                ending = "/" if exclusions and entry.is_dir() else ""
                if exclusions and exclusions.excludes(real + entry.path[len(root) :] + ending):
                    continue
                if entry.is_symlink():
                    wanted = (
                        entry.is_dir() or type_by_name(entry.name) or _holds_records(entry.name)
                    )
                    if wanted and not os.path.realpath(entry.path).startswith(f"{real}/"):
                        contents.outward_links.append(entry.path)
                elif entry.is_dir():
                    folders.append(entry.path)
                elif entry.is_file():
                    contents.add(entry, formats)
            except OSError as error:
                contents.unreadable[entry.path] = str(error.strerror)
    return contents


def _holds_records(name: str) -> bool:
    return suffix_of(name) in RECORD_SUFFIXES
