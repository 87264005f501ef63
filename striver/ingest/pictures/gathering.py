"""After a collection's documents are committed: brings their pictures up to date."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from striver.core.documents import Document, Figure
from striver.core.errors import StriverError
from striver.core.keys import document_key, url_key
from striver.indexing.segment import stamps_by_source
from striver.indexing.writer import IndexWriter
from striver.ingest.formats.page import one_line
from striver.ingest.parsers import Parsers
from striver.ingest.pictures.figures import LONGEST_CAPTION
from striver.ingest.pictures.ledger import PictureLedger
from striver.ingest.pictures.loose import caption_files, leftovers, mentioned_files, picture_files
from striver.ingest.pictures.origins import FolderOrigin, PictureOrigin
from striver.ingest.pictures.picture_index import (
    LEDGERS,
    PLACES,
    PictureIndex,
    PictureStamp,
    field_text,
    holder_version,
)
from striver.ingest.pictures.uses import Holder, PictureUse, without_logos
from striver.ingest.source_run import SourceRun
from striver.ingest.sources.file_ids import FileIds, is_within, readable
from striver.ingest.sources.locations import FILES, kind_of, name_in_index, root_of
from striver.ingest.sync import SyncSummary, digest_of

_BATCH = 256


@dataclass
class PictureGatherer:
    """For one collection. `language` is that of OCR, and empty for none."""

    index: PictureIndex
    collection: str
    language: str
    summary: SyncSummary
    advance: Callable[[], None] = lambda: None

    def run(self, runs: Sequence[SourceRun], read: Collection[str]) -> None:
        """`runs` has all of the collection's sources. Every folder's pictures are read, as their
        rules reach into each other; of the sites, those at the `read` locations. Only those
        locations are reported on."""
        self._read = read
        wanted = {_source_of(run): run for run in runs if run.source.pictures}
        for part in (self.index.places, self.index.thumbnails):
            # All of a damaged one can be made again.
            if self.collection in (part.verify() if wanted else part.collections()):
                part.remove(self.collection)
        if not wanted:
            return
        with self.index.writer(self.collection) as writer, closing(Parsers(self.language)) as it:
            self._open(writer, it, runs)
            for source in self._stored.keys() - wanted.keys():
                self._replace(source, {})
            for run in wanted.values():
                if kind_of(run.source) != "site":
                    self._gather_folder(run)
                elif run.location in read:
                    self._gather_site(run)
            with self.index.thumbnails.writer(self.collection) as thumbnails:
                for source in thumbnails.stamps(LEDGERS).keys() - wanted.keys():
                    thumbnails.remove(source)

    def _open(self, writer: IndexWriter, parsers: Parsers, runs: Sequence[SourceRun]) -> None:
        self._writer, self._parsers, self._reader = writer, parsers, self.index.documents.reader()
        if problem := self._reader.problems.get(self.collection):
            raise StriverError(problem)
        segments = zip(self._reader.collections, self._reader.segments, strict=True)
        self._stamps = stamps_by_source(it for name, it in segments if name == self.collection)
        self._known = FileIds(self._stamps.get(FILES, {}))
        self._roots = {root_of(it.source) for it in runs if kind_of(it.source) != "site"}
        self._stored: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for id_, stamp in writer.stamps(PLACES).items():
            self._stored[PictureStamp.parse(stamp).source][id_] = stamp

    def _gather_folder(self, run: SourceRun) -> None:
        top, real = self._known.spelling(run.location), root_of(run.source)
        inner = [top + it.removeprefix(real) for it in self._roots - {real} if is_within(it, real)]

        def is_own(path: str) -> bool:
            return not any(is_within(path, it) for it in inner)

        origin, ledger = FolderOrigin(run, top), self._ledger(run)
        pages = {it.identifier: it.path for it in self._known.within(top) if is_own(it.path)}
        uses = list(self._uses(origin, FILES, pages))
        loose = []
        if Path(top).is_dir() and origin.is_mounted:
            files = list(filter(is_own, picture_files(top, run.exclusions)))
            shown = {it.location for it in uses}
            claimed = _claimed_files(top, ledger, shown)
            if unshown := claimed.intersection(files) - shown:
                origin.left_out["belong to pages, but no indexed content shows them"] = unshown
            loose = [] if run.source.paused else [it for it in files if it not in claimed]
            if unused := leftovers(files, loose):
                origin.left_out["lie among the pages' pictures, but no page shows them"] = unused
                loose = [it for it in loose if it not in unused]
        uses = [*without_logos(uses), *self._loose_uses(top, loose, pages)]
        self._gather(run, origin, ledger, uses)

    def _gather_site(self, run: SourceRun) -> None:
        from striver.ingest.pictures.site_origin import SiteOrigin

        name = name_in_index(run.source)
        try:
            origin = SiteOrigin(run)
        except StriverError as error:
            self.summary.skipped.append(f"the pictures of {run.location}: {error}")
            return
        with closing(origin):
            uses = self._uses(origin, name, {url: url for url in self._stamps.get(name, ())})
            self._gather(run, origin, self._ledger(run), without_logos(uses))

    def _ledger(self, run: SourceRun) -> PictureLedger:
        parts = self.index.thumbnails, self.collection, _source_of(run)
        return PictureLedger(*parts, self._parsers, self.advance)

    def _holders(self, source: str, pages: Mapping[str, str]) -> Iterator[tuple[Holder, Document]]:
        """The documents with these ids, each of which has its location."""
        docs = self._reader.named([f"{self.collection}:{it}" for it in sorted(pages)])
        for start in range(0, len(docs), _BATCH):
            for it in self._reader.stored(docs[start : start + _BATCH]):
                version = holder_version(source, self._stamps[source][it.id])
                about = document_key(self.collection, it), it.title, it.url, it.access
                yield Holder(it.id, version, *about, field_text(it, "_name"), pages[it.id]), it

    def _uses(
        self, origin: PictureOrigin, source: str, pages: Mapping[str, str]
    ) -> Iterator[PictureUse]:
        for holder, document in self._holders(source, pages):
            for figure in document.figures:
                location = "" if figure.part else origin.locate(holder.location, figure.address)
                if location is not None:
                    yield PictureUse(holder, figure, location)

    def _loose_uses(
        self, top: str, files: Sequence[str], pages: Mapping[str, str]
    ) -> Iterator[PictureUse]:
        """The first line of an indexed text file with the picture's name is its caption."""
        beside = {it for file in files for it in caption_files(file)}
        texts = self._holders(FILES, {id_: path for id_, path in pages.items() if path in beside})
        captions = {
            holder.location: (holder, one_line(it.text.partition("\n")[0])[:LONGEST_CAPTION])
            for holder, it in texts
        }
        for file in files:
            found = filter(None, map(captions.get, caption_files(file)))
            holder, caption = next(found, (Holder(), ""))
            yield PictureUse(holder, Figure(caption=caption), file, readable(file[len(top) + 1 :]))

    def _gather(
        self, run: SourceRun, origin: PictureOrigin, ledger: PictureLedger, uses: list[PictureUse]
    ) -> None:
        by_name, containers = defaultdict(list), defaultdict[str, dict[str, str]](dict)
        for use in uses:
            by_name[use.name].append(use)
            if use.figure.part:
                containers[use.holder.location][use.name] = use.figure.part
        files = (use.location for use in uses if use.location)
        ledger.read(
            origin, files, containers, lambda name, it: any(u.is_wanted(it) for u in by_name[name])
        )
        ledger.save()
        shown: dict[str, PictureUse] = {}
        problems = dict.fromkeys(sorted(ledger.failures.values()))
        for use in uses:
            if (seen := ledger.seen.get(use.name)) is None:
                if (use.location or use.holder.location) not in ledger.failures:
                    origin.left_out["are missing, or not to be indexed"].add(use.name)
            elif seen.problem:
                where = use.location or f"a picture in {use.holder.location}"
                problems[readable(f"{where}: {seen.problem}")] = None
            elif use.is_wanted(seen):
                place = readable(use.location) if use.loose_path else use.holder.id
                shown.setdefault(f"{ledger.source}\n{place}\n{seen.digest}", use)
        count = self._write(_source_of(run), origin, ledger, shown)
        if run.location not in self._read:
            return
        self.summary.skipped += problems
        self.summary.notes += (
            f"Some pictures {why} ({len(names):,}, such as {readable(min(names))[:200]})."
            for why, names in origin.left_out.items()
        )
        self.summary.notes.append(f"Pictures of {readable(run.location)}: {count:,}.")

    def _write(
        self, source: str, origin: PictureOrigin, ledger: PictureLedger, uses: dict[str, PictureUse]
    ) -> int:
        """Gives the number of different pictures."""
        thumbnails, stamps, digests = self.index.thumbnails.reader(), {}, set()
        numbers = thumbnails.find(list({it.digest for it in ledger.seen.values()}), "id")
        for id_, use in uses.items():
            seen, holder = ledger.seen[use.name], use.holder
            if seen.digest not in numbers:
                continue
            url = origin.url(use.location) if use.location else None
            access = origin.access(use.location) if use.location else None
            written = digest_of(ascii((use, url, access, ledger.reading)).encode())
            parts = source, seen.digest, holder.id, holder.version, url_key(url) or "", written
            stamps[id_] = str(PictureStamp(*parts))
            digests.add(seen.digest)
            if self._stored[source].get(id_) != stamps[id_]:
                (thumbnail,) = thumbnails.stored(np.array([numbers[seen.digest]]))
                document = replace(use.document(id_, seen, thumbnail, url), access=access)
                self._writer.add(document, PLACES, stamps[id_])
                self.summary.changed_pictures += 1
        self._replace(source, stamps)
        return len(digests)

    def _replace(self, source: str, kept: Collection[str]) -> None:
        """Remove a source's other pictures."""
        for id_ in self._stored[source].keys() - kept:
            self._writer.remove(id_)
            self.summary.changed_pictures += 1


def _claimed_files(top: str, ledger: PictureLedger, shown: Collection[str]) -> set[str]:
    """The files that a page names or has named, the excluded ones too. The ledger notes them."""
    files = picture_files(top)
    claimed = {it for it in files if it in shown or ledger.was_claimed(it)}
    if unclaimed := [it for it in files if it not in claimed]:
        claimed |= mentioned_files(top, unclaimed)
    ledger.set_claimed(claimed)
    return claimed


def _source_of(run: SourceRun) -> str:
    return readable(run.location)
