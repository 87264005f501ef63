"""Folders and lone page files as a source."""

import json
import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from striver.core.alongside import map_ahead
from striver.core.decoding import read_bytes
from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.core.keys import safe_url
from striver.ingest.access import Access
from striver.ingest.fields.publisher import FieldPublisher
from striver.ingest.formats.file_types import BY_SUFFIX, FileType, filetype_of, type_by_name
from striver.ingest.formats.registry import READERS_VERSION
from striver.ingest.formats.tables import suffix_of
from striver.ingest.options import SourceSettings
from striver.ingest.parsers import Parsers
from striver.ingest.pictures.naming import is_picture_file
from striver.ingest.pictures.signs import PICTURES_ADVICE, holds_only_pictures
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.file_ids import FileIds, FileRoot, FileStamp, is_within, readable
from striver.ingest.sources.folder_contents import list_folder
from striver.ingest.sources.gaps import Gaps, unread_line
from striver.ingest.sources.locations import FILES, root_of
from striver.ingest.sources.mailboxes import mailbox_digest, read_mailbox
from striver.ingest.sources.page_documents import (
    LINK_ENDINGS,
    Sections,
    in_section,
    listings_note,
    page_document,
    published,
)
from striver.ingest.sources.publishing import Publishing, is_generated
from striver.ingest.sources.table_reading import read_table
from striver.ingest.sources.unrecorded import doubtful_files, refuse_doubtful
from striver.ingest.sync import (
    DocumentSink,
    Extent,
    SourceRules,
    Sync,
    SyncSummary,
    digest_of,
    own_stamp,
)

_MAY_HOLD_SCANS = ("pdf", "mail", "mbox")


class _PlannedFile(NamedTuple):
    stamp: FileStamp
    section: str
    options: SourceSettings
    access: Access


class _Survey(NamedTuple):
    """A run, its path as the index spells it, and the files that were indexed there."""

    run: SourceRun
    top: str
    before: list[FileStamp]
    excluded: list[FileStamp]


class FileSource:
    """All the paths of a run are read together, so that their pages can link to each other."""

    name = FILES

    def __init__(self, runs: Sequence[SourceRun], parsers: Parsers):
        tops = {run.location for run in runs}
        # An inner folder comes later, so that its own options hold.
        self._runs = sorted(
            runs, key=lambda run: len(tops & set(map(str, Path(run.location).parents)))
        )
        self._apart = {run.source.location for run in runs if run.source.base_url}
        self._parsers = parsers
        self._files: dict[str, _PlannedFile] = {}  # By path.
        self._roots: dict[str, FileRoot] = {}  # By path, for each file that a link can lead to.
        self._targets: dict[tuple[FileRoot, str], str | None] = {}
        self._sections: dict[str, Sections] = {}
        self._counts: dict[str, int] = {}  # By path: how many documents it gives now.
        self._publishing: dict[FileRoot, Publishing] = {}
        self._listings: list[str] = []
        self._unread: dict[str, tuple[FileType | None, tuple[str, ...]]] = {}
        self._gaps = Gaps()
        self._problems: list[str] = []

    def scan(self, sync: Sync) -> Iterator[Extent]:
        known = FileIds(sync.stamps)
        self._roots = {stamp.path: stamp.root for stamp in known.stamps.values()}
        surveys = [self._survey(run, known, sync) for run in self._runs]
        stale = []
        for file in self._files.values():
            old = known.stamps.get(file.stamp.identifier)
            if old and old._replace(digest="") == file.stamp:
                self._keep(file.stamp, known, sync)
            else:
                stale.append((file, old))
        served: dict[str, str] = {}  # By URL: the first file of this run that is served there.
        for stamp, result in map_ahead(partial(self._read, sync), stale, 2 * len(self._parsers)):
            if isinstance(result, list):
                text, file = json.dumps(stamp), self._files[stamp.path]
                for document in result:
                    sync.put(in_section(document, file.section), text, file.access)
                self._counts[stamp.path] = len(result)
                url = result and self._url(stamp.root, stamp.path)
                if url and (first := served.setdefault(url, stamp.path)) != stamp.path:
                    both = readable(f"{first} and {stamp.path}")
                    sync.summary.notes.append(f"{both} share the URL {url}, so only one is found.")
                continue
            if result:
                sync.summary.skipped.append(readable(str(result)))
            self._keep(stamp, known, sync)
        sync.summary.skipped += sorted(map(readable, self._problems))
        sync.summary.notes += listings_note(map(readable, self._listings))
        for path in self._unread.keys() - self._files.keys():
            self._gaps.add_file(readable(path), *self._unread[path])
        self._gaps.report(sync.summary)
        is_new = not any(survey.before or survey.excluded for survey in surveys)
        if is_new and not (sync.found or any(map(is_for_pictures, self._runs))):
            raise self._nothing(sync.summary)
        for run, top, before, excluded in surveys:
            if run.unrecorded:
                refuse_doubtful(readable(top), doubtful_files(run, self._giving(run, top), before))
            yield Extent(readable(top), known.documents_of(excluded), 0, fewest=0)
            if Path(top).is_dir():
                count = sum(it for path, it in self._counts.items() if is_within(path, top))
                yield Extent(readable(top), known.documents_of(before), count)
            else:
                yield Extent(readable(top), known.documents_of(before), 0, fewest=0)

    def held(self, sync: Sync) -> dict[str, SourceRules]:
        known = FileIds(sync.stamps)
        held: dict[str, SourceRules] = {}
        for run in self._runs:
            real = root_of(run.source)
            for top in {known.spelling(it.location) for it in (run.source, run.former) if it}:
                for stamp in known.within(top):
                    rules = run.rules_at(real + stamp.path.removeprefix(top))
                    held |= dict.fromkeys(known.documents_of([stamp]), rules)
        return held

    def _survey(self, run: SourceRun, known: FileIds, sync: Sync) -> _Survey:
        """Plan the files at the run's location."""
        # A link such as `current` keeps its name when it is pointed at the next release.
        top, whole = known.spelling(run.location), known.spelling(run.source.location)
        # A file that is a source by itself is meant, whatever its format.
        formats = run.source.formats if Path(whole).is_dir() else None
        contents = list_folder(top, run.exclusions, formats)
        for path, kind in contents.unread.items():
            if not (run.source.pictures and is_picture_file(path)):
                self._unread[path] = kind, run.source.formats
            self._files.pop(path, None)  # An outer folder's formats do not hold here.
        root = FileRoot(whole, "", run.source.base_url)
        former = known.spelling(run.former.location) if run.former else None
        if not former and (moved := known.former_root(root, contents.files)):
            former = moved.path
        known.adopt(root, former, self._apart)
        self._plan(top, contents.files, run, known, sync.sink.fields.signature)
        survey, real = _Survey(run, top, [], []), os.path.realpath(top)
        for place in {top, former or top}:
            for stamp in known.within(place):
                now = real + stamp.path.removeprefix(place)
                is_excluded = stamp.path in contents.unread or (
                    stamp.path not in contents.files and run.exclusions.excludes(now)
                )
                (survey.excluded if is_excluded else survey.before).append(stamp)
        for path, reason in contents.unreadable.items():
            sync.summary.skipped.append(f"{readable(path)}: {reason}.")
            for stamp in survey.before:
                if is_within(stamp.path, path):
                    self._keep(stamp, known, sync)
        if links := contents.outward_links:
            sync.summary.notes.append(
                f"Links that leave the folder are not followed ({len(links):,}, such as"
                f" {readable(links[0])}). To index one, name its target."
            )
        return survey

    def _plan(
        self, top: str, statuses: dict[str, str], run: SourceRun, known: FileIds, declared: str
    ) -> None:
        options, outer, real = run.source, known.root(top).path, os.path.realpath(top)
        self._roots |= {path: known.root(path) for path in statuses}
        # Indexing a part of a folder again gives the same sections as indexing all of it.
        if outer == top:
            self._sections[outer] = Sections(statuses)
        elif outer not in self._sections:
            self._sections[outer] = Sections(it for it in self._roots if is_within(it, outer))
        mapping = f"{sorted(options.fields.items())}{options.dates}"
        for path, status in statuses.items():
            section = readable(self._sections[outer].of(path)) if options.sections else ""
            kind = type_by_name(path)
            # A page's fields depend on whether there is a mapping, and a table's on what it is.
            fields = bool(options.fields) if kind else mapping
            reading = f"{section}/{READERS_VERSION}/{fields}{declared}"
            if kind and kind.reader in _MAY_HOLD_SCANS:
                reading += f"/{self._parsers.scan_reading()}"
            if is_generated(path):
                reading += f"/{self._published(self._roots[path], options).signature(path)}"
            reading += f"/{options.encoding}" if options.encoding else ""
            reading += "/pictures" if kind and options.pictures else ""
            stamp = FileStamp(self._roots[path], path, status, "", reading)
            access = run.rules_at(real + path.removeprefix(top)).access
            self._files[path] = _PlannedFile(stamp, section, options, access)

    def _published(self, root: FileRoot, options: SourceSettings | None = None) -> Publishing:
        if root not in self._publishing:
            self._publishing[root] = Publishing(root, options.generator if options else None)
        return self._publishing[root]

    def _url(self, root: FileRoot, path: str) -> str | None:
        return self._published(root).url(path) if is_generated(path) else root.url(path)

    def _giving(self, run: SourceRun, top: str) -> list[FileStamp]:
        """The run's files that give documents, where the earlier options are not known."""
        real = os.path.realpath(top)
        return [
            file.stamp
            for path, file in self._files.items()
            if self._counts[path] and file.options is run.source and is_within(path, top)
            if any(is_within(real + path.removeprefix(top), root) for root in run.unrecorded)
        ]

    def _read(
        self, sync: Sync, pair: tuple[_PlannedFile, FileStamp | None]
    ) -> tuple[FileStamp, list[Document] | StriverError | None]:
        """The new stamp with its digest, and the documents: None if the file was only touched."""
        (stamp, _, options, _), old = pair
        path, identifier, kind = stamp.path, stamp.identifier, type_by_name(stamp.path)
        try:
            is_mailbox = kind is not None and kind.reader == "mbox"
            content = b"" if is_mailbox else read_bytes(path)
            digest = mailbox_digest(path) if is_mailbox else digest_of(content)
            stamp = stamp._replace(digest=digest)
            if old and old.status and old._replace(status=stamp.status) == stamp:
                return stamp, None
            if is_mailbox:
                return stamp, self._messages(stamp, partial(sync.publisher, options))
            if not kind:
                problems: list[str] = []
                publisher = sync.publisher(options, readable(path))
                records = read_table(path, options, publisher, problems.append)
                rows = [replace(it, id=f"{identifier}#{it.id}") for it in records]
                return self._noting(stamp, problems), rows
            publishing, url = self._published(stamp.root), self._url(stamp.root, path)
            if not publishing.publishes(path):
                return stamp, []
            reading = publishing.reading._replace(
                finds_figures=options.pictures, keeps_markup=url is None, keeps_leads=False
            )
            page = self._parsers.read(path, kind.reader, content, options.encoding or "", reading)
        except StriverError as error:
            return stamp, error
        self._gaps.add_page(readable(path), page)
        self._gaps.look_for_pictures(kind.reader, content)
        if page.is_source_listing:
            self._listings.append(path)
        if page.noindex or not (page.text or page.title):
            return stamp, []
        page = published(page, path, filetype_of(path, kind), sync.publisher(options))
        stamp = self._noting(stamp, page.problems)
        if page.expires:
            stamp = stamp._replace(status="")
        return stamp, [page_document(page, identifier, url, partial(self._target, stamp))]

    def _messages(self, file: FileStamp, publisher: Callable[[], FieldPublisher]) -> list[Document]:
        """They have no URLs, as no link can lead to one message of a file."""
        report = partial(self._gaps.add_page, readable(file.path))
        name, target, messages = file.identifier, partial(self._target, file), []
        for key, message in read_mailbox(file.path, self._parsers, report):
            page = published(message, f"{file.path}#{key}", "eml", publisher())
            self._problems += page.problems
            messages.append(replace(page_document(page, name, None, target), id=f"{name}#{key}"))
        return messages

    def _noting(self, stamp: FileStamp, problems: Sequence[str]) -> FileStamp:
        """A file with a problem is read again, so that each run names it until it is mended."""
        self._problems += problems
        return stamp._replace(status="") if problems else stamp

    def _target(self, file: FileStamp, link: str) -> str | None:
        """The URL or id of what a link leads to."""
        if link.startswith(("http://", "https://")):
            return safe_url(link)
        root, address = file.root, unquote(link.partition("#")[0].partition("?")[0])
        if not address:
            return None
        if address.startswith("/"):
            published = "/" + "".join((root.base_url or "").split("//")[-1].split("/", 1)[1:])
            path = f"{root.path}/{address.removeprefix(published.rstrip('/') + '/')}"
        else:
            path = f"{file.path.rpartition('/')[0]}/{address}"
        place = root, posixpath.normpath(path)
        if place not in self._targets:
            self._targets[place] = self._target_at(*place)
        return self._targets[place]

    def _target_at(self, root: FileRoot, path: str) -> str | None:
        for target in (path + ending for ending in LINK_ENDINGS):
            if found := self._roots.get(target):
                return self._url(found, target) or found.identifier(target)
        # The file may be written later, when this page is not read again.
        awaited = is_within(path, root.path) and suffix_of(path) in BY_SUFFIX
        return self._url(root, path) or root.identifier(path) if awaited else None

    def _keep(self, stamp: FileStamp, known: FileIds, sync: Sync) -> None:
        documents = known.documents[stamp.identifier]
        self._counts[stamp.path] = len(documents)
        for document in documents:
            sync.keep(document)

    def _nothing(self, summary: SyncSummary) -> StriverError:
        if self._files and summary.skipped:
            return StriverError(summary.skipped[-1])
        nothing = (
            f"{readable(self._runs[0].location)}: nothing to index. Striver reads web pages, text,"
            " PDF, office files, books, notebooks, mail, man pages, JSON Lines and CSV, and leaves"
            " out files that are hidden, excluded, empty or marked noindex."
        )
        why = [unread_line(summary.unread), *summary.notes] if summary.unread else []
        if summary.met_pictures and not self._runs[0].source.engine:
            why.append(PICTURES_ADVICE)
        return StriverError(" ".join([nothing, *why]))


def is_for_pictures(run: SourceRun) -> bool:
    """Whether it is no mistake if the run gives no document."""
    return run.source.pictures or (not run.source.engine and holds_only_pictures(run.location))


def documents_within(locations: Sequence[str], stamps: Mapping[str, str]) -> set[str]:
    """The ids of the documents from the files at or below these paths."""
    known = FileIds(stamps if locations else {})
    return {
        it for path in locations for it in known.documents_of(known.within(known.spelling(path)))
    }


def forget_reading(identifiers: Collection[str], sink: DocumentSink) -> None:
    """Have the next run read the tables of these rows again, as it does a page that is missing."""
    stored = sink.stamps(FILES) if identifiers else {}
    known = FileIds(stored)
    # By its id, since a row is not among the table's documents while a pushed one stands in.
    tables = {it[:at] for it in identifiers for at, mark in enumerate(it) if mark == "#"}
    for file, rows in known.documents.items():
        if file in tables:
            stamp = json.dumps(known.stamps[file]._replace(status="", digest=""))
            for document in filter(None, map(sink.document, rows)):
                old = stored[document.id]
                sink.add(document, FILES, stamp + old.removeprefix(own_stamp(old)))
