"""Sources into a collection, start to finish."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from striver.core.decoding import STDIN
from striver.core.documents import Document
from striver.core.errors import IdTaken, StriverError
from striver.core.keys import safe_url
from striver.ingest.formats.file_types import BY_SUFFIX, USUAL_GROUPS
from striver.ingest.formats.tables import RECORD_SUFFIXES, suffix_of
from striver.ingest.options import SourceSettings, is_url
from striver.ingest.parsers import Parsers
from striver.ingest.pictures.naming import is_picture_file
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.file_ids import readable
from striver.ingest.sources.folder import FileSource, documents_within
from striver.ingest.sources.locations import (
    FILES,
    PUSHED,
    absolute,
    described,
    kind_of,
    name_in_index,
)
from striver.ingest.sources.record_file import RecordSource, put_records
from striver.ingest.sources.unrecorded import refuse_doubtful
from striver.ingest.sync import DocumentSink, Source, SourceRules, Sync, SyncSummary

_OTHER_OFFICE_FILES = (".msg", ".pst", ".pages", ".numbers", ".key", ".odg", ".zip", ".parquet")

_SOURCE_ADVICE = (
    "To keep both, give one its own --collection. If it is a new version of that source, add"
    " --source with that name; to replace just these, add --replace."
)
_PUSH_ADVICE = (
    "To keep both, push to another collection. To replace them, add replace=true, or --replace"
    " to the command."
)


def update(sink: DocumentSink, locations: Sequence[str | Path], **options: Any) -> SyncSummary:
    """Bring these files, folders and web sites into a collection, and record nothing."""
    options.setdefault("formats", USUAL_GROUPS)
    runs = [SourceRun(SourceSettings(location=absolute(it), **options)) for it in locations]
    return Pipeline(sink).run(runs)


class Pipeline:
    """One change to a collection. After a StriverError the caller must not commit.

    `cache` is a folder where crawls remember pages, and `advance` is called for each document.
    `known_as` gives the user's name for a source's name in the index. With `confirmed`, a source
    that has all but vanished is believed. Scans are read in the `language`. `on_parsing` is called
    when other processes start to read pages.
    """

    def __init__(
        self,
        sink: DocumentSink,
        cache: Path | None = None,
        advance: Callable[[], None] = lambda: None,
        known_as: Callable[[str], str] = described,
        confirmed: bool = False,
        language: str = "english",
        on_parsing: Callable[[], None] = lambda: None,
    ):
        self.summary = SyncSummary()
        self._sink, self._cache, self._advance = sink, cache, advance
        self._known_as, self._confirmed, self._language = known_as, confirmed, language
        self._on_parsing = on_parsing
        self._done: list[Sync] = []
        self._removed: set[str] = set()

    def run(self, runs: Sequence[SourceRun]) -> SyncSummary:
        """Bring the collection up to date with each of these."""
        for run in runs:
            check_run(run)
        for run in runs:
            if run.former:
                self.remove(run.former, but=name_in_index(run.source))
        with closing(Parsers(self._language, self._on_parsing)) as parsers:
            for source, its in self._sources(runs, parsers):
                replace = any(run.source.replace for run in its)
                above = {name_in_index(it) for run in its for it in run.related if it.replace}
                self._ingest(source, its, () if replace else sorted(above - {source.name}))
        whole = [run for run in runs if not run.part]
        used = {pattern for run in whole for pattern in run.exclusions.used}
        for pattern in dict.fromkeys(it for run in whole for it in run.source.exclude):
            if pattern not in used:
                self.summary.notes.append(f"--exclude {pattern!r} matches nothing.")
        self.summary.notes += self.summary.fields.notes.values()
        return self.summary

    def apply_rules(self, runs: Sequence[SourceRun]) -> SyncSummary:
        """Give the sources' documents today's access lists and declarations, and read nothing."""
        with closing(Parsers()) as parsers:
            sources = list(self._sources(runs, parsers))
            # A path that has gone no longer tells whether it held records or pages.
            if gone := [it for it in runs if kind_of(it.source) == "records"]:
                sources.append((FileSource(gone, parsers), gone))
        for source, its in sources:
            sync = Sync(self._sink, source.name, self.summary, self._advance)
            sync.apply(self._held(source, its, sync))
            self._count(sync)
        return self.summary

    def push(self, documents: Iterable[Document], replace: bool) -> SyncSummary:
        """Add a batch to the pushed documents, without reading the stamps of all earlier ones."""
        sync = Sync(self._sink, PUSHED, self.summary, self._advance)
        put_records(sync, "The batch", documents, stamped=False)
        self._guard_others(sync, replace)
        self._count(sync)
        return self.summary

    def _ingest(self, source: Source, runs: Sequence[SourceRun], above: Sequence[str]) -> None:
        """Write what has changed and remove what has gone. The sources `above` keep their ids."""
        taken = {identifier for name in above for identifier in self._sink.stamps(name)}
        replace = any(run.source.replace for run in runs)
        pushed = set() if replace else self._pushed_over(source)
        sync = Sync(self._sink, source.name, self.summary, self._advance, taken | pushed)
        gone: set[str] = set()
        rules = self._held(source, runs, sync)
        for location, held, gives, fewest in source.scan(sync):
            if held and fewest and not self._confirmed and gives < max(fewest, len(held) / 10):
                raise StriverError(
                    f"{location} had {len(held):,} documents and now gives {gives:,}, so nothing"
                    " was changed. If the rest are really gone, index again with --prune."
                )
            gone.update(held)
        self._guard_others(sync, replace)
        if left := pushed & sync.found:
            self.summary.notes.append(
                f"In {self._known_as(source.name)}, pushed documents stand in for {len(left):,}"
                f" with the same id, such as {min(left)!r}. `striver delete` gives an id back."
            )
        self._remove(gone - sync.found)
        sync.apply(rules)
        self._done.append(sync)
        self._count(sync)

    def _held(
        self, source: Source, runs: Sequence[SourceRun], sync: Sync
    ) -> dict[str, SourceRules]:
        has_lists = any(run.source.access is not None or run.restricted for run in runs)
        if not (has_lists or sync.had_rules or self._sink.fields.signature):
            return {}
        held = source.held(sync)
        if doubting := next((run for run in runs if run.unrecorded), None):
            opened = [id_ for id_, it in held.items() if it.access is None]
            refuse_doubtful(doubting.location, list(filter(sync.was_restricted, opened)))
        return held

    def _count(self, sync: Sync) -> None:
        self.summary.indexed += len(sync.written)
        self.summary.unchanged += len(sync.found) - sum(it in sync.found for it in sync.written)
        hidden = [identifier for identifier, name in sync.restricted.items() if not name]
        if count := len(sync.restricted) - len(hidden):
            name = next(filter(None, sync.restricted.values()))
            self.summary.notes.append(
                f"{count:,} of the documents indexed can be found only by the users and groups"
                f" that their access lists name, such as {name!r}."
            )
        if hidden:
            self.summary.notes.append(
                f"Nobody can find {len(hidden):,} of the documents indexed, such as {hidden[0]!r}."
                " Their access lists are empty or malformed, or share no name with the source's."
            )

    def remove(self, source: SourceSettings, inner: Sequence[str] = (), but: str = "") -> None:
        """Remove a source's documents, but for those at the `inner` paths or under one name."""
        # A path that has gone no longer tells whether it held records or pages.
        self._sink.fields.release(readable(source.location))
        if (name := name_in_index(source)) not in (FILES, but):
            self._remove(set(self._sink.stamps(name)))
        if but != FILES:
            files = self._sink.stamps(FILES)
            self._remove(
                documents_within([source.location], files) - documents_within(inner, files)
            )

    def _pushed_over(self, source: Source) -> set[str]:
        """The ids that a source leaves to pushed documents. A new source is refused them."""
        pushed = set() if source.name == PUSHED else set(self._sink.stamps(PUSHED))
        return pushed if pushed and self._sink.stamps(source.name) else set()

    def _remove(self, identifiers: set[str]) -> None:
        for identifier in identifiers:
            self._sink.remove(identifier)
        self._removed |= identifiers
        self.summary.removed += len(identifiers)

    def _guard_others(self, sync: Sync, replace: bool) -> None:
        """Stop, unless it is meant, if the source has written over another's documents."""
        owners = self._sink.sources_of(sync.written.keys() - self._removed)
        for earlier in self._done:
            owners |= dict.fromkeys(earlier.written.keys() & sync.written.keys(), earlier.source)
        for owner, count in Counter(owners.values()).items():
            # An address is the same page, whichever crawl comes to it.
            if owner == sync.source or (owner.startswith("site:") and sync.source[:5] == "site:"):
                continue
            new = "The batch" if sync.source == PUSHED else self._known_as(sync.source)
            old = self._known_as(owner)
            example = min(identifier for identifier, name in owners.items() if name == owner)
            shared = f"{count:,} of the documents of {old} with the same id, such as {example!r}"
            if not replace:
                advice = _PUSH_ADVICE if sync.source == PUSHED else _SOURCE_ADVICE
                raise IdTaken(f"{new} would replace {shared}, so nothing was changed. {advice}")
            self.summary.notes.append(f"{new} replaced {shared}.")

    def _sources(
        self, runs: Sequence[SourceRun], parsers: Parsers
    ) -> Iterator[tuple[Source, list[SourceRun]]]:
        files = []
        for run in sorted(runs, key=lambda run: run.source.replace):
            match kind_of(run.source):
                case "site":
                    from striver.ingest.sources.crawl.crawl import CrawlSource

                    yield CrawlSource(run, parsers, self._cache), [run]
                case "records":
                    yield RecordSource(run), [run]
                case "files":
                    files.append(run)
        if files:
            yield FileSource(files, parsers), files


def check_run(run: SourceRun) -> None:
    """Find the mistakes in a source's settings before any long work."""
    location, source = run.location, run.source
    if not (is_url(location) or location == STDIN or Path(location).exists()):
        raise StriverError(
            f"{location}: no such file or folder, so nothing was changed."
            " Check the path; a web address starts with https://."
        )
    if suffix_of(location) in _OTHER_OFFICE_FILES and Path(location).is_file():
        formats = ", ".join([*BY_SUFFIX, *sorted(RECORD_SUFFIXES)])
        raise StriverError(f"{location}: Striver cannot read this format. It reads {formats}.")
    if is_picture_file(location) and Path(location).is_file():
        raise StriverError(
            f"{location} is a picture. Index the folder that holds it, with --pictures."
        )
    kind = BY_SUFFIX.get(suffix_of(location))
    if source.fields and kind and kind.group and Path(location).is_file():
        raise StriverError(
            f"{location} is read as one document, so --field does not apply."
            " For a record from each row, save the sheet as CSV."
        )
    try:
        " ".encode(source.encoding or "ascii")
    except LookupError:
        raise StriverError(f"No encoding is {source.encoding!r}. Name one like cp1251.") from None
    if source.base_url is None:
        return
    if re.search(r"//[^/]*@", source.base_url):
        raise StriverError("A password in --base-url would be shown in every result. Remove it.")
    if safe_url(source.base_url) is None or re.search(r"[?#\s]", source.base_url):
        raise StriverError(
            "--base-url is not a folder's address. Write it as https://example.org/docs/ or /docs/."
        )
