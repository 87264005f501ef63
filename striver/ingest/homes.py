"""Which folder a file belongs to. That gives the file its id, which outlives a move."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from striver.errors import StriverError

_SAMPLE = 20


class Home(NamedTuple):
    """A folder, or a lone file, that was indexed. The ids of its files start with its label."""

    root: str
    label: str
    base_url: str | None

    def identifier(self, path: str) -> str:
        """The id of a file at or below the root."""
        return readable(self.label + path.removeprefix(self.root))

    def url(self, path: str) -> str | None:
        """Where that file is published, if anywhere."""
        if self.base_url is None:
            return None
        relative = path.removeprefix(self.root) or f"/{Path(path).name}"
        return self.base_url.rstrip("/") + quote(os.fsencode(relative), safe="/+,=@()")


class Stamp(NamedTuple):
    """What the index remembers of a file, with each document that came from it."""

    home: Home
    path: str
    status: str
    """Its size and times: if they are the same, the file need not be read."""
    digest: str
    reading: str
    """Everything else that went into its documents."""

    def dump(self) -> str:
        """The stamp as the index stores it."""
        return json.dumps(self)


def readable(name: str) -> str:
    """A file name as valid text, whatever its bytes."""
    return os.fsencode(name).decode(errors="backslashreplace")


def is_within(path: str, root: str) -> bool:
    """Whether the path is the root or lies below it."""
    return path == root or path.startswith(f"{root}/")


class KnownFiles:
    """The files that a collection holds, and their homes."""

    def __init__(self, stamps: Mapping[str, str]):
        self.stamps: dict[str, Stamp] = {}
        """By the file's id."""
        self.documents: dict[str, list[str]] = defaultdict(list)
        """By the file's id: the ids of its documents. A table has many."""
        for document, text in stamps.items():
            home, *rest = json.loads(text)
            stamp = Stamp(Home(*home), *rest)
            file = stamp.home.identifier(stamp.path)
            self.stamps[file] = stamp
            self.documents[file].append(document)
        self._homes = {stamp.home.root: stamp.home for stamp in self.stamps.values()}

    def spelling(self, root: str) -> str:
        """The path as it was first given, if this one reaches the same place through a link."""
        real = Path(root).resolve()
        return next((known for known in self._homes if Path(known).resolve() == real), root)

    def adopt(
        self, root: str, paths: Collection[str], base_url: str | None, digest: Callable[[str], str]
    ) -> str | None:
        """Give the files below `root` a home. Returns the former root if they have moved."""
        home, former = self._homes.get(root), None
        if home is None:
            if base_url is None and any(is_within(root, known) for known in self._homes):
                return None
            home = self._moved(root, set(paths), base_url, digest)
            if home:
                former = self._homes.pop(home.root).root
        if base_url is not None:
            self._homes = {at: it for at, it in self._homes.items() if not is_within(at, root)}
        if home:
            self._homes[root] = Home(root, home.label, base_url or home.base_url)
        else:
            taken = {stamp.home.label for stamp in self.stamps.values()}
            label = next(label for label in _labels(root) if label not in taken)
            self._homes[root] = Home(root, label, base_url)
        return former

    def home(self, path: str) -> Home:
        """The innermost home that holds the path."""
        while path not in self._homes:
            path = path.rpartition("/")[0]
        return self._homes[path]

    def _moved(
        self, root: str, paths: set[str], base_url: str | None, digest: Callable[[str], str]
    ) -> Home | None:
        """The home that these files used to have: it is gone, or was published at the same URL."""
        for home in self._homes.values():
            stamps = [stamp for stamp in self.stamps.values() if stamp.home.root == home.root]
            pairs = [(stamp, root + stamp.path.removeprefix(home.root)) for stamp in stamps]
            shared = [(stamp, path) for stamp, path in pairs if path in paths]
            if 2 * len(shared) < len(stamps):
                continue
            if base_url is not None and base_url == home.base_url:
                return home
            if any(os.path.lexists(stamp.path) for stamp in stamps):
                continue
            # Two small folders may share names such as index.html by chance.
            if len(shared) >= _SAMPLE or 2 * _alike(shared, digest) >= len(shared):
                return home
        return None


def _alike(shared: list[tuple[Stamp, str]], digest: Callable[[str], str]) -> int:
    try:
        return sum(stamp.digest == digest(path) for stamp, path in shared)
    except StriverError:
        return 0


def _labels(root: str) -> Iterator[str]:
    name = Path(root).name
    yield name
    yield from (f"{name}-{number}" for number in count(2))
