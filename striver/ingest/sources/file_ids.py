"""Which folder a file belongs to. That gives the file its id, which outlives a move."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from striver.core.decoding import read_bytes
from striver.core.errors import StriverError
from striver.ingest.sync import digest_of, own_stamp

_MANY = 20


class FileRoot(NamedTuple):
    """A folder, or a lone file, that was indexed. The ids of its files start with its label."""

    path: str
    label: str
    base_url: str | None

    def identifier(self, path: str) -> str:
        """The id of a file at or below the root."""
        return readable(self.label + path.removeprefix(self.path))

    def url(self, path: str) -> str | None:
        """Where that file is published, if anywhere."""
        if self.base_url is None:
            return None
        relative = path.removeprefix(self.path) or f"/{Path(path).name}"
        return self.base_url.rstrip("/") + quoted_path(relative)


class FileStamp(NamedTuple):
    """What the index remembers of a file, as JSON, with each document that came from it."""

    root: FileRoot
    path: str
    status: str
    """Its size and times: if they are the same, it need not be read. Empty if it must be."""
    digest: str
    reading: str
    """Everything else that went into its documents."""

    @property
    def identifier(self) -> str:
        return self.root.identifier(self.path)


def quoted_path(path: str) -> str:
    """A path as a URL has it."""
    return quote(os.fsencode(path), safe="/+,=@()")


def readable(name: str) -> str:
    """A file name as valid text, whatever its bytes."""
    return os.fsencode(name).decode(errors="backslashreplace")


def is_within(path: str, root: str) -> bool:
    """Whether the path is the root or lies below it."""
    return path == root or path.startswith(f"{root}/")


class FileIds:
    """The files that a collection holds, and the roots that give them their ids."""

    def __init__(self, stamps: Mapping[str, str]):
        self.stamps: dict[str, FileStamp] = {}
        """By the file's id."""
        self.documents: dict[str, list[str]] = defaultdict(list)
        """By the file's id: the ids of its documents. A table has many."""
        for document, text in stamps.items():
            root, *rest = json.loads(own_stamp(text))
            stamp = FileStamp(FileRoot(*root), *rest)
            self.stamps[file := stamp.identifier] = stamp
            self.documents[file].append(document)
        self._by_path = {stamp.path: stamp for stamp in self.stamps.values()}
        self._members: dict[str, list[FileStamp]] = defaultdict(list)
        for stamp in self.stamps.values():
            self._members[stamp.root.path].append(stamp)
        self._roots = {path: stamps[-1].root for path, stamps in self._members.items()}
        self._labels = {stamp.root.label for stamp in self.stamps.values()}
        self._real_roots = {os.path.realpath(path): path for path in self._roots}

    def spelling(self, path: str) -> str:
        """The path as it was first given, if this one reaches the same place through a link."""
        real = os.path.realpath(path)
        root = None if path in self._roots else _innermost(real, self._real_roots)
        return self._real_roots[root] + real.removeprefix(root) if root else path

    @property
    def roots(self) -> list[FileRoot]:
        return list(self._roots.values())

    def within(self, top: str) -> list[FileStamp]:
        """The files at or below the path."""
        if file := self._by_path.get(top):
            return [file]
        return [it for it in self.stamps.values() if is_within(it.path, top)]

    def documents_of(self, files: Iterable[FileStamp]) -> list[str]:
        return [it for file in files for it in self.documents[file.identifier]]

    def adopt(self, new: FileRoot, former: str | None, apart: Container[str]) -> None:
        """Give the files at the new root's path a label: the one they have, or had at `former`.

        A base URL holds for all that lies below, but for the roots that are `apart`.
        """
        top = new.path
        moved = self._roots.pop(former, None) if former and former != top else None
        root = self._roots.get(top) or moved
        if root is None and new.base_url is None and _innermost(top, self._roots):
            return
        if new.base_url is not None and Path(top).is_dir():
            roots = self._roots.items()
            self._roots = {at: it for at, it in roots if at in apart or not is_within(at, top)}
        label = root.label if root else next(it for it in _labels(top) if it not in self._labels)
        self._labels.add(label)
        self._roots[top] = new._replace(label=label)

    def root(self, path: str) -> FileRoot:
        """The innermost root that holds the path."""
        return self._roots[_innermost(path, self._roots) or path]

    def former_root(self, new: FileRoot, paths: Collection[str]) -> FileRoot | None:
        """The root that these files had before: it is gone, or was published at the same URL."""
        if new.path in self._roots or (not new.base_url and _innermost(new.path, self._roots)):
            return None
        ending = f"/{Path(new.path).name}" if new.path in paths else ""
        for top, stamps in self._members.items():
            if not top.endswith(ending) or not (root := self._roots.get(top)):
                continue
            pairs = [(stamp, new.path + stamp.path.removeprefix(top)) for stamp in stamps]
            shared = [(stamp, path) for stamp, path in pairs if path in paths]
            if 2 * len(shared) < len(stamps):
                continue
            if new.base_url and new.url(new.path + "/") == root.url(top + "/"):
                return root
            if any(os.path.lexists(stamp.path) for stamp in stamps):
                continue
            # Two small folders may share names such as index.html by chance.
            if len(shared) >= _MANY or 2 * _count_alike(shared) >= len(shared):
                return root
        return None


def _innermost(path: str, roots: Collection[str]) -> str | None:
    while path and path not in roots:
        path = path.rpartition("/")[0]
    return path or None


def _count_alike(shared: list[tuple[FileStamp, str]]) -> int:
    try:
        return sum(stamp.digest == digest_of(read_bytes(path)) for stamp, path in shared)
    except StriverError:
        return 0


def _labels(root: str) -> Iterator[str]:
    name = Path(root).name
    yield name
    yield from (f"{name}-{number}" for number in count(2))
