"""One collection's folder. Its Whoosh segments are the record; arrays are a cache made of them."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from striver.core.alongside import alongside
from striver.core.arrays import Arrays
from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.core.keys import document_key
from striver.indexing import array_files
from striver.indexing.checksums import NOTE_SUFFIX, FileState, file_state, is_intact, move
from striver.indexing.commits import (
    COMMIT_FILE,
    RECOVERED,
    Commit,
    SegmentInfo,
    is_collection,
    read_commit,
)
from striver.indexing.embedding import are_unit, local_encoder
from striver.indexing.embedding_arrays import (
    EMBEDDING_VERSION,
    Embedded,
    embed_segment,
    signature_of,
)
from striver.indexing.field_file import FIELDS_FILE
from striver.indexing.inversion import ARRAYS_VERSION, invert, take_long
from striver.indexing.link_arrays import (
    NO_LINKS,
    HashedLinks,
    hashed_links,
    link_arrays,
    place_arrays,
)
from striver.indexing.links import carry_over, link_graph
from striver.indexing.passage_arrays import Division, division_of
from striver.indexing.schema import Entry
from striver.indexing.segment import Segment
from striver.indexing.signatures import signature_arrays
from striver.text.analysis import Analyzer

ARRAYS_FOLDER = "arrays"
DRAFTS_FOLDER = "merging"
_GRAPH = "links"

_Cache = tuple[Path, str]
"""A file of arrays, and the label that says from what and how they must have been made."""
Mapped = dict[Path, tuple[FileState, str, Arrays]]
"""The files of arrays that are open, each with its state and label."""


class Prepared(NamedTuple):
    """A writer works this out as each document comes, while the parsers read the next ones."""

    division: Division | None
    links: HashedLinks


_PLAIN = Prepared(None, NO_LINKS)


@dataclass(frozen=True)
class OpenCommit:
    """A collection at one commit."""

    collection: str
    version: str
    segments: Sequence[Segment]
    graph: Arrays | None = None
    """What `links.link_graph` gave; None where no document has links."""
    problem: str | None = None
    """Damage that needs mending, though searches are still right."""


class Collection:
    """Opens a collection's arrays, and makes again any that are missing, damaged or stale.

    `thorough` is as in `checksums.is_intact`. Whoosh is slow to import, so it waits until needed.
    """

    def __init__(self, folder: Path, analyzer: Analyzer, model: str | None, mapped: Mapped) -> None:
        self._mapped = mapped
        self.folder = folder
        self.analyzer = analyzer
        self.model = model
        self.files: dict[str, FileState] = {}
        """The state of each file before it was read."""
        # Keys hold the collection's name, so a renamed folder needs new arrays.
        self._label = f"{ARRAYS_VERSION} {analyzer.signature} {folder.name}"

    def last_commit(self) -> Commit:
        """The current state; from Whoosh's table of contents if our own file is damaged."""
        if not is_collection(self.folder):
            return Commit(0, "", self.analyzer.language)
        if (commit := read_commit(self.folder)) is not None:
            return commit
        from striver.indexing.whoosh_files import read_contents

        try:
            return read_contents(self.folder)
        except Exception as error:  # Whoosh meets damage with errors of any kind.
            raise StriverError(
                f"The collection {self.folder.name!r} has no readable table of contents. Run "
                f"`striver collection remove {self.folder.name}` and index its documents again."
            ) from error

    def open(self, thorough: bool = False, refresh: bool = False) -> OpenCommit:
        """Everything needed to search the last commit. `refresh` gives it a graph of its own."""
        commit = self.last_commit()
        segments = [self.segment(info, thorough) for info in commit.segments]
        graph = self.last_graph(commit, segments, thorough)
        if graph is not None and graph["commit"].item() != commit.token:
            graph = _graph(commit, segments) if refresh else carry_over(graph, segments)
            if refresh:
                array_files.save(*self._graph_file(), graph)
        if refresh:
            self._delete_graphs(keep=graph is not None)
        self._unmap_unused(commit)
        lost = (info.file_name for info in commit.segments if not self._is_intact(info, thorough))
        version = f"{self.folder.name}:{commit.generation}:{commit.token}"
        return OpenCommit(
            self.folder.name, version, segments, graph, next(map(self._damage, lost), None)
        )

    def verify(self) -> OpenCommit:
        """As `open`, but reads every byte, of the files that searches do not need too."""
        opened, commit = self.open(thorough=True), self.last_commit()
        contents, expected = self.folder / commit.contents_name, commit.contents_checksum
        if commit.token == RECOVERED:
            return replace(opened, problem=self._damage(COMMIT_FILE))
        if not (is_intact(contents, expected, True) if expected else contents.exists()):
            return replace(opened, problem=self._damage(contents.name))
        for info in commit.segments:
            if not info.checksum:
                self.stored(info)
        return opened

    def segment(self, info: SegmentInfo, thorough: bool = False) -> Segment:
        """A committed segment."""
        file = self._arrays_file(info)
        arrays = self._cached(file, lambda: self.invert(self.stored(info)), thorough)
        return Segment({**arrays, **self.embeddings(info, thorough)}, info.deleted)

    def embeddings(self, info: SegmentInfo, thorough: bool = False) -> Arrays:
        """A segment's embeddings; none if they are off, or must be made while the model is missing.

        `thorough` also replaces those that were made with other files than the model has today.
        """
        if not (model := self.model):
            return {}
        file = self._embeddings_file(info)

        def make() -> Arrays:
            # Embedding takes hours, so vectors of format 1 are kept if they all have length 1.
            old = array_files.load_unchecked(file[0], f"{EMBEDDING_VERSION} {model}")
            if old and are_unit(old["embedding"]):
                return old
            return self.embed(self.stored(info), {}) if local_encoder(model) else {}

        arrays = self._cached(file, make, thorough)
        if (
            thorough
            and (encoder := local_encoder(model))
            and not encoder.made(signature_of(arrays))
        ):
            array_files.save(*file, arrays := self.embed(self.stored(info), {}))
        return arrays

    def last_graph(
        self, commit: Commit, segments: Sequence[Segment], thorough: bool = False
    ) -> Arrays | None:
        """The link graph that was saved last, of whichever commit. Without one, this commit's."""
        if not any(len(segment.arrays["link_sources"]) for segment in segments):
            return None
        return self._cached(self._graph_file(), lambda: _graph(commit, segments), thorough)

    def prepare(self, document: Document) -> Prepared:
        """The part of `invert` that needs no other document."""
        if not (document.passages or document.links):
            return _PLAIN
        return Prepared(division_of(document), hashed_links(document, self.folder.name))

    def invert(self, entries: Sequence[Entry], prepared: Sequence[Prepared] = ()) -> Arrays:
        """The arrays of a segment that holds these documents, which may have been prepared."""
        documents, name = [entry.document for entry in entries], self.folder.name
        prepared = prepared or list(map(self.prepare, documents))
        keys = [document_key(name, document) for document in documents]
        links = partial(link_arrays, [each.links for each in prepared], self.analyzer)
        with alongside(links, take_long(entries)) as linked:
            arrays = invert(entries, keys, self.analyzer, [each.division for each in prepared])
            arrays |= signature_arrays(documents, keys, arrays)
            return arrays | place_arrays(documents, keys) | linked()

    def embed(self, entries: Sequence[Entry], known: Mapping[str, Embedded]) -> Arrays:
        """The embeddings of a segment that holds these documents, given some of them by id."""
        documents = [entry.document for entry in entries]
        return embed_segment(self.model, documents, known) if self.model else {}

    def save(
        self, name: str, written: Callable[[], SegmentInfo], arrays: Arrays, embeddings: Arrays
    ) -> SegmentInfo:
        """Keep the arrays of a new segment, while `written` waits for Whoosh's file of it."""
        info = cache(written)
        path = self._path(name, self.analyzer.language)
        array_files.save(path, lambda: self._arrays_file(info())[1], arrays)
        self._is_intact(info())  # Notes that it was checked, so that no reader has to.
        if embeddings:
            array_files.save(*self._embeddings_file(info()), embeddings)
        return info()

    def draft(self, job: str) -> "Collection":
        """An empty folder in which to write a segment while other writers go on."""
        self.delete_draft(job)
        (self.folder / DRAFTS_FOLDER).mkdir(exist_ok=True)
        folder = self.folder / DRAFTS_FOLDER / job / self.folder.name  # Keys hold the name.
        folder.parent.mkdir()
        folder.mkdir()
        return Collection(folder, self.analyzer, self.model, {})

    def delete_draft(self, job: str) -> None:
        shutil.rmtree(self.folder / DRAFTS_FOLDER / job, ignore_errors=True)

    def take(self, info: SegmentInfo, draft: "Collection") -> None:
        """Move a segment's files here."""
        (self.folder / ARRAYS_FOLDER).mkdir(exist_ok=True)
        for path in list(draft.folder.rglob(f"{info.name}.*")):
            if path.suffix != NOTE_SUFFIX:
                move(path, self.folder / path.relative_to(draft.folder))
        self.require_intact(info)

    @contextmanager
    def kept_open(self, infos: Sequence[SegmentInfo]) -> Iterator[None]:
        """Deleting these segments is quick meanwhile, as their room is freed only afterwards."""
        with ExitStack() as stack:
            for info in infos:
                arrays = self._arrays_file(info)[0], self._embeddings_file(info)[0]
                for path in (self.folder / info.file_name, *arrays):
                    with suppress(FileNotFoundError):
                        stack.enter_context(path.open("rb"))
            yield

    def require_intact(self, info: SegmentInfo, thorough: bool = False) -> None:
        """Refuse a Whoosh segment that is not as it was written."""
        if not self._is_intact(info, thorough):
            raise StriverError(self._damage(info.file_name))

    def stored(self, info: SegmentInfo) -> list[Entry]:
        """A segment's documents, the deleted ones too, from Whoosh."""
        from striver.indexing.whoosh_files import read_entries

        self.require_intact(info, thorough=True)
        if len(entries := read_entries(self.folder, info)) < info.documents:
            raise StriverError(self._damage(info.file_name))
        return list(entries.values())

    def salvage(self, info: SegmentInfo) -> list[Entry]:
        """A segment's live documents: from Whoosh, else from sound arrays, else those left."""
        from striver.indexing.whoosh_files import read_entries

        try:
            entries = dict(enumerate(self.stored(info)))
        except StriverError:
            if arrays := array_files.load(*self._arrays_file(info), thorough=True):
                entries = dict(enumerate(Segment(arrays).entries(np.arange(info.documents))))
            else:
                entries = read_entries(self.folder, info)
        return [entries[doc] for doc in sorted(entries.keys() - info.deleted)]

    def delete_unused(self, commit: Commit) -> None:
        """Delete our files that a commit does not need, such as those of a killed writer."""
        needed = self._unmap_unused(commit)
        for pattern in ("MAIN_*", f"{ARRAYS_FOLDER}/*.arrays*"):
            for path in self.folder.glob(pattern):
                if path.name.partition(".")[0] not in needed:
                    path.unlink(missing_ok=True)
        for path in (*self.folder.glob("_MAIN_*.toc*"), *self.folder.glob("commit.json.*")):
            if path.name != commit.contents_name:
                path.unlink(missing_ok=True)
        if not commit.generation:
            shutil.rmtree(self.folder / ARRAYS_FOLDER, ignore_errors=True)
            (self.folder / FIELDS_FILE).unlink(missing_ok=True)

    def watch(self, path: Path) -> Path:
        """Note the state of a file that is about to be read."""
        self.files[str(path)] = file_state(path)
        return path

    def _unmap_unused(self, commit: Commit) -> set[str]:
        """A mapped file keeps its room on the disk. Gives the names that are in use."""
        needed = {info.name for info in commit.segments} | {_GRAPH}
        for path in list(self._mapped):
            if path.name.partition(".")[0] not in needed:
                self._mapped.pop(path, None)
        return needed

    def _delete_graphs(self, keep: bool) -> None:
        """Older graphs, such as another language's, hold the link text of deleted documents."""
        current = self._graph_file()[0].name
        for path in self.folder.glob(f"{ARRAYS_FOLDER}/{_GRAPH}*"):
            if not (keep and path.name.removesuffix(NOTE_SUFFIX) == current):
                path.unlink(missing_ok=True)

    def _is_intact(self, info: SegmentInfo, thorough: bool = False) -> bool:
        path = self.watch(self.folder / info.file_name)
        if info.checksum:
            return is_intact(path, info.checksum, thorough)
        return path.exists() and info.file_bytes in (0, path.stat().st_size)  # Format 1.

    def _damage(self, name: str) -> str:
        return (
            f"{self.folder / name} is missing or damaged. Run `striver collection rebuild "
            f"{self.folder.name}`, then `striver index` to restore what could not be saved."
        )

    def _cached(self, file: _Cache, make: Callable[[], Arrays], thorough: bool) -> Arrays:
        path, label = file

        def load() -> Arrays | None:
            state = self.files[str(self.watch(path))]
            if not thorough and (known := self._mapped.get(path)) and known[:2] == (state, label):
                return known[2]
            if (loaded := array_files.load(path, label, thorough)) is not None:
                self._mapped[path] = state, label, loaded
            return loaded

        if (arrays := load()) is not None:
            return arrays
        from filelock import FileLock

        with ExitStack() as stack:
            with suppress(OSError):  # A folder that cannot be written is served from memory.
                path.parent.mkdir(exist_ok=True)
                stack.enter_context(FileLock(path.parent / "lock"))
            if (arrays := load()) is not None:  # Another worker has made them meanwhile.
                return arrays
            if made := make():
                with suppress(OSError):
                    array_files.save(path, label, made)
                    return load() or made
            return made

    def _arrays_file(self, info: SegmentInfo) -> _Cache:
        label = f"{self._label} {info.name} {info.checksum}"
        return self._path(info.name, self.analyzer.language), label

    def _embeddings_file(self, info: SegmentInfo) -> _Cache:
        label = f"{EMBEDDING_VERSION} {self.model} {info.name} {info.checksum}"
        return self._path(info.name, "embedding"), label

    def _graph_file(self) -> _Cache:
        return self._path(_GRAPH, self.analyzer.language), self._label

    def _path(self, name: str, kind: str) -> Path:
        return self.folder / ARRAYS_FOLDER / f"{name}.{kind}.arrays"


def _graph(commit: Commit, segments: Sequence[Segment]) -> Arrays:
    return link_graph(segments) | {"commit": np.array([commit.token])}
