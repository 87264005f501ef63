"""The addresses of a folder's files, where a site generator stands between them and the web."""

import os
import posixpath
import re
from pathlib import Path, PurePosixPath

from striver.core.decoding import read_text
from striver.core.errors import StriverError
from striver.ingest.formats.file_types import BY_SUFFIX
from striver.ingest.formats.front_matter import FrontMatter
from striver.ingest.formats.tables import suffix_of
from striver.ingest.options import GeneratorName
from striver.ingest.sources.file_ids import FileRoot, is_within, quoted_path
from striver.ingest.sources.generators import GENERATORS, FileNames, Generator, configured
from striver.ingest.sync import digest_of

_REPOSITORY = re.compile(r"/(blob|raw|src/branch)/|//raw\.")
_FOLDERS_ABOVE = 4


def is_generated(path: str) -> bool:
    """Whether it is of a format that generators make pages from."""
    kind = BY_SUFFIX.get(suffix_of(path))
    return kind is not None and kind.reader in ("markdown", "rst")


class Publishing:
    """How the files of one root are served. The base URL is that of the root itself."""

    def __init__(self, root: FileRoot, named: GeneratorName | None):
        top = root.path if Path(root.path).is_dir() else posixpath.dirname(root.path)
        self._root, self._urls = root, dict[str, str | None]()
        self._generator, self._content = _recognise(top, named, root.base_url or "")
        self._base = (root.base_url or "").rstrip("/")
        if top != self._content and is_within(top, self._content):
            index = PurePosixPath(os.path.relpath(top, self._content), "index.md")
            own = "/" + self._generator.path(index, FrontMatter("")).removesuffix("index.html")
            if self._base.endswith(own := quoted_path(own).rstrip("/")):
                self._base = self._base.removesuffix(own)
            else:  # Such as one language or version, which is served as a site of its own.
                self._content = top
        elif top != self._content and (below := self._generator.content_path.strip("/")):
            self._base = f"{self._base.removesuffix(f'/{below}')}/{below}"
        self.reading = self._generator.reading

    def signature(self, path: str) -> str:
        """Changes when the configuration changes how the file is read or served."""
        file = self._source_file(path)
        served = file and self._generator.path(file, FrontMatter(""))
        return digest_of(ascii((self.reading, self._base, served, self.publishes(path))).encode())

    def publishes(self, path: str) -> bool:
        file = self._source_file(path)
        return file is None or self._generator.publishes(file)

    def url(self, path: str) -> str | None:
        if path not in self._urls:
            self._urls[path] = self._url(path)
        return self._urls[path]

    def _url(self, path: str) -> str | None:
        file = self._source_file(path)
        if file is None or self._root.base_url is None or _yields_to_index(Path(path)):
            return self._root.url(path)
        try:
            served = self._generator.path(file, FrontMatter(read_text(path)))
        except (StriverError, RecursionError):  # Reading the file itself reports why.
            served = self._generator.path(file, FrontMatter(""))
        whole = posixpath.normpath("/" + served.lstrip("/")).rstrip("/")
        return self._base + quoted_path(whole + "/" * (not whole or served.endswith("/")))

    def _source_file(self, path: str) -> PurePosixPath | None:
        if is_generated(path) and is_within(path, self._content):
            return PurePosixPath(path[len(self._content) + 1 :])
        return None


def _recognise(top: str, named: GeneratorName | None, base_url: str) -> tuple[Generator, str]:
    """The generator, by the nearest configuration that takes in the folder; and its content."""
    if not named and _REPOSITORY.search(f"{base_url}/"):
        return FileNames(), top
    kinds = [GENERATORS[named]] if named else list(GENERATORS.values())
    for folder in (Path(top), *Path(top).parents[:_FOLDERS_ABOVE], Path(top).parent / "website"):
        for generator in filter(None, (configured(folder, kind) for kind in kinds)):
            content = os.path.normpath(folder / generator.content_folder)
            if is_within(top, content) or (folder == Path(top) and Path(content).is_dir()):
                return generator, content
            if folder / "versioned_docs" in Path(top).parents:
                return generator, top
    return kinds[0]() if named else Generator(), top


def _yields_to_index(file: Path) -> bool:
    """Two files must not share an address."""
    return file.stem.lower() == "readme" and any(
        file.with_name(name).exists() for name in ("index.md", "index.mdx", "index.html")
    )
