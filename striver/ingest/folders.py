"""A folder, or one page file, as a source."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from striver.errors import StriverError
from striver.ingest.formats.table import BY_SUFFIX
from striver.ingest.homes import KnownFiles, Stamp, is_within, readable
from striver.ingest.ledger import Ledger
from striver.ingest.listing import Listing, file_status, list_folder
from striver.ingest.options import SourceOptions
from striver.ingest.page import Page
from striver.ingest.page_documents import digest_of, in_section, page_document
from striver.ingest.parsers import Parsers, in_order
from striver.ingest.sections import Sections
from striver.ingest.tables import read_documents, suffix_of
from striver.keys import safe_url
from striver.records import Document
from striver.textfiles import read_bytes


class _File(NamedTuple):
    identifier: str
    section: str
    stamp: Stamp


def update_folder(path: Path, ledger: Ledger, options: SourceOptions, parsers: Parsers) -> None:
    """Make the collection hold what lies at the path now."""
    _FolderUpdate(path, ledger, options, parsers).run()


class _FolderUpdate:
    def __init__(self, path: Path, ledger: Ledger, options: SourceOptions, parsers: Parsers):
        self._ledger, self._options, self._parsers = ledger, options, parsers
        self._known = KnownFiles(ledger.stamps)
        # A link such as `current` keeps its name when it is pointed at the next release.
        self._root = self._known.spelling(os.path.normpath(path.absolute()))
        self._alone = not path.is_dir()
        if self._alone:
            self._listing = Listing({self._root: file_status(path.stat())})
        else:
            self._listing = list_folder(self._root, options)
        former = self._known.adopt(self._root, self._listing.files, options.base_url, _digest)
        self._before = {
            file: stamp
            for file, stamp in self._known.stamps.items()
            if is_within(stamp.path, self._root) or stamp.home.root == former
        }
        self._files = {file.stamp.path: file for file in self._plan()}

    def run(self) -> None:
        ledger = self._ledger
        stale = []
        for file in self._files.values():
            old = self._before.get(file.identifier)
            if old and old._replace(digest="") == file.stamp:
                self._keep(file.identifier)
            else:
                stale.append(file)
        for file, documents in in_order(self._read, stale, 2 * len(self._parsers)):
            self._store(file, documents)
        self._note_unlisted()
        held = [document for file in self._before for document in self._known.documents[file]]
        if not ledger.found and not held:
            raise StriverError(
                ledger.outcome.skipped[-1]
                if self._files and ledger.outcome.skipped
                else f"{readable(self._root)}: nothing to index. Striver reads"
                f" {', '.join(BY_SUFFIX)}, JSON Lines and CSV, and leaves out hidden files."
            )
        if not self._options.prune:
            ledger.refuse_collapse(readable(self._root), len(held))
        ledger.remove_unfound(held)

    def _plan(self) -> Iterator[_File]:
        homes = {path: self._known.home(path) for path in self._listing.files}
        # Indexing a part of a folder again gives the same sections as indexing all of it.
        rest = [stamp for file, stamp in self._known.stamps.items() if file not in self._before]
        roots = {home.root for home in homes.values()}
        sections = Sections([*homes, *(stamp.path for stamp in rest if stamp.home.root in roots)])
        mapping = f"{sorted(self._options.fields.items())}{self._options.dates}"
        for path, home in homes.items():
            section = readable(sections.of(path)) if self._options.sections else ""
            reading = section if suffix_of(path) in BY_SUFFIX else section + mapping
            stamp = Stamp(home, path, self._listing.files[path], "", reading)
            yield _File(home.identifier(path), section, stamp)

    def _read(self, file: _File) -> tuple[_File, list[Document] | StriverError | None]:
        """The file with its digest, and its documents: None if it has only been touched."""
        path = file.stamp.path
        try:
            content = read_bytes(path)
            file = file._replace(stamp=file.stamp._replace(digest=digest_of(content)))
            old = self._before.get(file.identifier)
            if old and old._replace(status=file.stamp.status) == file.stamp:
                return file, None
            if kind := BY_SUFFIX.get(suffix_of(path)):
                return file, self._page(file, self._parsers.read(path, kind, content))
            records = read_documents(path, self._options.fields, self._options.dates)
            return file, [replace(it, id=f"{file.identifier}#{it.id}") for it in records]
        except StriverError as error:
            return file, error

    def _page(self, file: _File, page: Page) -> list[Document]:
        if page.noindex or not (page.text or page.title):
            return []
        home, path = file.stamp.home, file.stamp.path
        document = page_document(
            page, file.identifier, home.url(path), lambda link: self._target(file, link)
        )
        return [document]

    def _target(self, file: _File, link: str) -> str | None:
        """The URL or id of what a link leads to."""
        if link.startswith(("http://", "https://")):
            return safe_url(link)
        home, address = file.stamp.home, unquote(link.partition("#")[0].partition("?")[0])
        if not address:
            return None
        if address.startswith("/"):
            published = "/" + "".join((home.base_url or "").split("//")[-1].split("/", 1)[1:])
            path = f"{home.root}/{address.removeprefix(published.rstrip('/') + '/')}"
        else:
            path = f"{file.stamp.path.rpartition('/')[0]}/{address}"
        path = posixpath.normpath(path)
        for ending in ("", "/index.html", ".html", ".md", "/index.md"):
            if target := self._files.get(path + ending):
                return target.stamp.home.url(target.stamp.path) or target.identifier
        return None

    def _store(self, file: _File, documents: Iterable[Document] | StriverError | None) -> None:
        if isinstance(documents, StriverError):
            if self._alone:
                raise documents
            self._ledger.outcome.skipped.append(readable(str(documents)))
        if documents is None or isinstance(documents, StriverError):
            self._keep(file.identifier)
            return
        stamp = file.stamp.dump()
        for document in documents:
            self._ledger.put(in_section(document, file.section), stamp)

    def _keep(self, file: str) -> None:
        for document in self._known.documents.get(file, ()):
            self._ledger.keep(document)

    def _note_unlisted(self) -> None:
        outcome = self._ledger.outcome
        for path, reason in self._listing.unreadable.items():
            outcome.skipped.append(f"{readable(path)}: {reason}.")
            for file, stamp in self._before.items():
                if is_within(stamp.path, path):
                    self._keep(file)
        if links := self._listing.outward_links:
            outcome.notes.append(
                f"Links that leave the folder are not followed ({len(links):,}, such as"
                f" {readable(links[0])}). To index one, name it."
            )


def _digest(path: str) -> str:
    return digest_of(read_bytes(path))
