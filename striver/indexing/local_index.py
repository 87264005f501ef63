"""All the collections in a site's `index/` folder."""

import math
import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from striver.core import kernels
from striver.core.arrays import reuse_freed_memory
from striver.core.errors import StriverError
from striver.core.field_registry import FieldRegistry
from striver.core.files import sync
from striver.indexing import merge_policy
from striver.indexing.checksums import FileState, file_state
from striver.indexing.collection import DRAFTS_FOLDER, Collection, Mapped, OpenCommit
from striver.indexing.commits import COMMIT_FILE, SegmentInfo, is_collection
from striver.indexing.embedding import encoder
from striver.indexing.field_file import read_kinds, write_kinds
from striver.indexing.merger import MERGER, Mergers
from striver.indexing.options import IndexOptions
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Revision
from striver.indexing.segment import stamps_by_source
from striver.indexing.write_lock import WriteLock
from striver.text.analysis import Analyzer

if TYPE_CHECKING:
    from striver.indexing.writer import IndexWriter

RETRY_SECONDS = 10
"""How soon a collection that could not be read is tried again, if nothing is committed."""

_PURGE = "purge"
_SETTLED_NANOSECONDS = 3_000_000_000
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")

_Opened = tuple[IndexReader, list[str], dict[str, FileState]]
"""A reader, the folders that it found, and the state of each file that it read."""


def check_name(name: str) -> None:
    """Refuse a name that could not be a collection's folder."""
    if not _NAME.fullmatch(name):
        raise StriverError(
            f"{name!r} cannot name a collection. Use up to 64 letters, digits, dots, hyphens and "
            "underscores, starting with a letter or a digit."
        )


class LocalIndex:
    """Reads and changes the collections. Any number of threads and processes may share them."""

    def __init__(self, folder: Path, options: IndexOptions) -> None:
        self.folder = Path(folder)
        self.options = options
        if (kept := self.folder / ".kernels") not in kernels.site_folders:
            kernels.site_folders.append(kept)
        self._analyzer = Analyzer(options.language)
        self._opening = threading.Lock()
        self._current: _Opened | None = None
        self._listing: tuple[FileState, list[str]] = None, []
        self._retry_at = math.inf
        self._mapped: dict[str, Mapped] = {}
        """By collection. With these, a new commit costs its readers only the new segments."""
        self._locks: dict[str, WriteLock] = {}
        self._mergers = Mergers(self.folder, options)

    def reader(self) -> IndexReader:
        """The documents as last committed. The view never changes: ask again for each search."""
        if (reader := self._unchanged()) is not None:
            return reader
        with self._opening:
            if (reader := self._unchanged()) is None:
                self._current = self._open()
                reader = self._current[0]
            return reader

    def collections(self) -> dict[str, int]:
        """How many documents each collection holds; 0 for one that cannot be read."""
        counts = dict.fromkeys(filter(self._exists, self._names()), 0)
        for name in counts:
            with suppress(StriverError):
                counts[name] = len(self._collection(name).last_commit())
        return counts

    def stamps(self, name: str) -> dict[str, dict[str, str]]:
        """The stamps of a collection's documents, by source and id. It waits for no writer."""
        commits, problems, _ = self._open_commits(Collection.open, [name])
        if problems and not commits:
            raise StriverError(problems[name])
        return stamps_by_source(segment for commit in commits for segment in commit.segments)

    @contextmanager
    def writer(
        self, name: str, on_wait: Callable[[], object] = lambda: None
    ) -> Iterator["IndexWriter"]:
        """Change a collection, making it if need be. An exception leaves it as it was.

        If another writer is at work, `on_wait` is called, and this one waits its turn.
        """
        with self._writing(name, on_wait) as writer:
            writer.open()
            yield writer

    @contextmanager
    def quick_writer(
        self, name: str, patience: float = math.inf, on_wait: Callable[[], object] = lambda: None
    ) -> Iterator["IndexWriter"]:
        """As `writer`, for frequent small changes: another process does the longer merges.

        Raises IndexBusy after waiting `patience` seconds for another writer.
        """
        with self._writing(name, on_wait, patience, quick=True) as writer:
            writer.open()
            yield writer
        if writer.has_merges_due():
            with suppress(OSError):  # The change is stored, and the next one tries again.
                self._mergers.start(name)

    def merge(self, name: str) -> bool:
        """Do one merge, if any is due. The caller holds the collection's lock on merging."""
        collection = self._collection(name)
        commit = collection.last_commit()
        with _unless_replaced(collection, commit.segments):
            infos = {collection.segment(info): info for info in commit.segments}
            parts = [infos[it] for it in merge_policy.for_background(list(infos))]
            if not parts or commit.language != self._analyzer.language:
                return False
            self._merge_aside(name, parts, MERGER)
        return True

    def close(self) -> None:
        """Wait for the merges that this process has started."""
        self._mergers.finish()

    def rebuild(self, name: str, revise: Revision | None = None) -> int:
        """Write a collection afresh from whatever can be read; gives the documents kept."""
        self._require(name)
        with self._writing(name) as writer:
            writer.salvage(revise)
        return self.collections()[name]

    def refresh(self) -> dict[str, str]:
        """Bring up to date what commits leave alone, as it rests on a whole collection.

        Gives what failed, by collection.
        """
        return self._open_commits(partial(Collection.open, refresh=True), self._names())[1]

    def purge(self) -> dict[str, str]:
        """Refresh, and leave no deleted document on disk; gives what failed, by collection."""
        # A lock is all that tells of a killed first commit, or of a killed removal.
        locked = (path.stem.removeprefix(".") for path in self.folder.glob(".*.lock"))
        problems = {}
        for name in sorted({*self.collections(), *filter(_NAME.fullmatch, locked)}):
            try:
                clean = self._expunge_aside(name)
                with self.writer(name) as writer:
                    writer.expunge_deletes(but=clean)
            except (StriverError, OSError) as error:
                problems[name] = str(error)
        return self.refresh() | problems

    def verify(self) -> dict[str, str]:
        """Check every byte, making damaged arrays again; gives what is wrong, by collection."""
        return self._open_commits(Collection.verify, self._names())[1]

    def verify_model(self) -> str | None:
        """Load the embedding model, fetching it if need be; gives what is wrong, if anything."""
        try:
            if self.options.semantic:
                encoder(self.options.semantic)
        except StriverError as error:
            return f"Only keywords are searched. {error}"
        return None

    @contextmanager
    def clean_copy(self, name: str) -> Iterator[tuple[Path, int | None]]:
        """A folder with the collection, sound and without deleted documents, while the block runs.

        Also gives how many documents were lost to damage; None if there was none. The collection
        itself is left as it is, and its writers wait.
        """
        with self._lock(name):
            try:
                copy = LocalIndex(self._aside(name), self.options)
                # Files are replaced and never changed, so links will do. These are the exceptions.
                skipped = shutil.ignore_patterns("*.checked", "lock", "*.tmp", DRAFTS_FOLDER)
                source = (self.folder / name).resolve()
                shutil.copytree(
                    source, copy.folder / name, ignore=skipped, copy_function=os.symlink
                )
                lost = None
                if copy.verify() or copy.purge():
                    # The model may be missing too; embeddings are made again after a restore.
                    copy = LocalIndex(
                        copy.folder, self.options.model_copy(update={"semantic": None})
                    )
                    lost = copy.collections().get(name, 0) - copy.rebuild(name)
                    copy.refresh()
                yield copy.folder / name, lost
            finally:
                shutil.rmtree(self._aside(name), ignore_errors=True)

    def remove(self, name: str) -> None:
        """Delete a collection."""
        self._require(name)
        with self._lock(name):
            shutil.rmtree((self.folder / name).rename(self._aside(name)))

    @contextmanager
    def _writing(
        self,
        name: str,
        on_wait: Callable[[], object] = lambda: None,
        patience: float = math.inf,
        quick: bool = False,
    ) -> Iterator["IndexWriter"]:
        from striver.indexing.writer import IndexWriter

        with self._lock(name, on_wait, patience):
            collection = self._collection(name)
            commit = collection.last_commit()
            collection.folder.mkdir(exist_ok=True)
            if not commit.generation:
                sync(self.folder)
            collection.delete_unused(commit)
            writer = IndexWriter(collection, commit, quick)
            writer.fields = FieldRegistry(self.options.fields, read_kinds(collection.folder))
            try:
                yield writer
                write_kinds(collection.folder, writer.fields.kinds)
                writer.commit()
            finally:
                collection.delete_unused(collection.last_commit())
                with suppress(OSError):
                    collection.folder.rmdir()  # Succeeds only if nothing was ever committed.

    @contextmanager
    def _lock(
        self, name: str, on_wait: Callable[[], object] = lambda: None, patience: float = math.inf
    ) -> Iterator[None]:
        check_name(name)
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._locks.setdefault(name, WriteLock(self.folder, name)).held(on_wait, patience):
            shutil.rmtree(self._aside(name), ignore_errors=True)  # Left by a killed process.
            yield

    def _merge_aside(self, name: str, parts: Sequence[SegmentInfo], job: str) -> str:
        """Write segments as one, and give its name. Writers wait only while it is put in place."""
        from striver.indexing.writer import write_merged

        collection = self._collection(name)
        try:
            merged = write_merged(collection, parts, draft := collection.draft(job))
            draft.segment(merged)  # Checks its files now, and not under the lock.
            with collection.kept_open(parts), self._writing(name, quick=True) as writer:
                writer.open()
                writer.adopt(merged, draft, parts)
        finally:
            collection.delete_draft(job)
        return merged.name

    def _expunge_aside(self, name: str) -> set[str]:
        """Write again the segments that have deleted documents; gives the new ones' names."""
        collection, written = self._collection(name), set()
        for job in (MERGER, _PURGE):
            if (collection.folder / DRAFTS_FOLDER / job).exists():  # It may have been killed.
                with self._mergers.unless_running(name, job) as lock:
                    if lock is not None:
                        collection.delete_draft(job)
        if infos := [it for it in collection.last_commit().segments if it.deleted]:
            with self._mergers.unless_running(name, _PURGE) as lock:
                for info in infos if lock is not None else ():
                    with _unless_replaced(collection, [info]):
                        written.add(self._merge_aside(name, [info], _PURGE))
        return written

    def _aside(self, name: str) -> Path:
        """Where a collection is while it is being removed, and its copy while that is in use."""
        return self.folder / f".{name}.removed"

    def _collection(self, name: str) -> Collection:
        mapped = self._mapped.setdefault(name, {})
        return Collection(self.folder / name, self._analyzer, self.options.semantic, mapped)

    def _exists(self, name: str) -> bool:
        return is_collection(self.folder / name)

    def _require(self, name: str) -> None:
        check_name(name)
        if not self._exists(name):
            known = ", ".join(self.collections()) or "none"
            raise StriverError(f"There is no collection {name!r}. The site has: {known}.")

    def _names(self) -> list[str]:
        try:
            return sorted(filter(_NAME.fullmatch, os.listdir(self.folder)))  # noqa: PTH208
        except FileNotFoundError:
            return []

    def _present_names(self) -> list[str]:
        """Those last listed, while the folder's state shows that it has not changed."""
        state, (listed_in, names) = file_state(str(self.folder)), self._listing
        if state is None or state != listed_in:
            # Soon after a change, another could come within the same tick of the file's clock.
            is_settled = state is not None and time.time_ns() - state[-1] > _SETTLED_NANOSECONDS
            names = self._names()
            self._listing = state if is_settled else None, names
        return names

    def _unchanged(self) -> IndexReader | None:
        # Mapped files are watched too: reading one that was cut short would kill the process.
        if self._current is not None and time.monotonic() < self._retry_at:
            reader, names, files = self._current
            if names == self._present_names() and [*map(file_state, files)] == [*files.values()]:
                return reader
        return None

    def _open(self) -> _Opened:
        reuse_freed_memory()
        names = self._names()
        for removed in set(self._mapped).difference(names):
            self._mapped.pop(removed, None)
        commits, problems, files = self._open_commits(Collection.open, names)
        self._retry_at = time.monotonic() + RETRY_SECONDS if problems else math.inf
        return IndexReader(commits, self._analyzer, self.options, problems), names, files

    def _open_commits(
        self, open_: Callable[[Collection], OpenCommit], names: list[str]
    ) -> tuple[list[OpenCommit], dict[str, str], dict[str, FileState]]:
        """Each collection's last commit, the problems met, and the state of each file read."""
        commits = []
        problems: dict[str, str] = {}
        files: dict[str, FileState] = {}
        for name in names:
            while True:
                collection, commit = self._collection(name), None
                record = collection.watch(collection.folder / COMMIT_FILE)
                try:
                    commit = open_(collection) if self._exists(name) else None
                    problem = commit.problem if commit else None
                except (StriverError, OSError) as error:
                    problem = str(error)
                # Files also vanish when a writer replaces the commit while it is being opened.
                if not problem or file_state(record) == collection.files[str(record)]:
                    break
            commits += [commit] if commit else []
            problems |= {name: problem} if problem else {}
            files |= collection.files
        return commits, problems, files


@contextmanager
def _unless_replaced(collection: Collection, read: Sequence[SegmentInfo]) -> Iterator[None]:
    """Ends the block quietly if it fails because a writer has merged or removed these segments."""
    try:
        yield
    except (StriverError, OSError):
        current = {info.name for info in collection.last_commit().segments}
        if all(info.name in current for info in read):
            raise
