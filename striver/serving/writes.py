"""Adding, replacing and deleting a site's documents by id, for HTTP, Python and the commands."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from striver.core.errors import StriverError, WriteFailed
from striver.engines.options import OpenSearchOptions
from striver.indexing.local_index import LocalIndex, check_name
from striver.ingest import pushing
from striver.ingest.fields.report import FieldReport
from striver.ingest.options import DEFAULT_COLLECTION
from striver.ingest.records import documents_from
from striver.ingest.sync import DocumentSink
from striver.serving.news.site_news import News
from striver.serving.overrides import Overrides
from striver.settings import Settings


@dataclass(frozen=True, slots=True)
class PushResult:
    """What became of a batch."""

    indexed: int
    fields: dict[str, str]
    """The further fields that were published, with their types."""
    left_out: dict[str, str]
    """The fields that were not, each with the reason."""
    notes: list[str]


@dataclass(frozen=True)
class Writes:
    """Writes to one collection or engine; by default, to where the documents are.

    A write is whole or not at all, and is on disk and searchable when it returns. If another
    writer is at work, it calls `on_wait` and waits up to `patience` seconds.
    """

    settings: Settings
    index: LocalIndex
    overrides: Overrides
    news: News
    collection: str | None = None
    engine: str | None = None
    patience: float = math.inf
    on_wait: Callable[[str], object] = lambda _: None
    on_written: Callable[[str, Sequence[str]], list[str]] = lambda _collection, _ids: []
    """Is told which ids of a collection were put or deleted, and returns notes."""
    on_withdrawn: Callable[[], None] = lambda: None
    """Is called when documents of any source may have left a collection."""

    def put(self, records: Iterable[object], replace: bool = False) -> PushResult:
        """Add a document for each JSON record, in place of any pushed one with its id."""
        kind, name = self._named() or self._default()
        report = FieldReport()
        self.news.before_push()
        with self._writer(kind, name) as sink:
            documents = documents_from(records, sink.fields, report)
            if kind == "collection" and any(
                (old := sink.document(new.id)) and old.url != new.url for new in documents
            ):
                self.overrides.bind_before_change()
            summary = pushing.push(sink, documents, replace)
        notes = [*summary.notes, *report.notes.values()]
        if kind == "collection":
            ids = [document.id for document in documents]
            notes += filter(None, [*self.on_written(name, ids), self.news.note_push(name, ids)])
            if replace:
                self.on_withdrawn()
        return PushResult(summary.indexed, dict(report.published), report.left_out, notes)

    def delete(self, ids: Sequence[str]) -> int:
        """Delete these documents, whichever source gave them; returns how many."""
        if not ids:
            return 0
        kind, name = self._named() or self._holder(set(ids)) or self._default()
        with self._writer(kind, name) as sink:
            count = pushing.delete(sink, ids, f"{kind} {name}")
        if kind == "collection":
            self.on_written(name, ids)
            self.on_withdrawn()
        return count

    def _named(self) -> tuple[str, str] | None:
        if self.collection is not None and self.engine is not None:
            raise StriverError("Give a collection or an engine, not both.")
        if self.engine is not None:
            if self.engine not in self._engines():
                raise StriverError(
                    f'striver.toml needs [engines.{self.engine}] with kind = "opensearch" and the'
                    " url of an index."
                )
            return "engine", self.engine
        if self.collection is None:
            return None
        check_name(self.collection)
        return "collection", self.collection

    def _holder(self, ids: set[str]) -> tuple[str, str] | None:
        reader = self.index.reader()
        counts = {
            name: len(reader.named([f"{name}:{it}" for it in ids]))
            for name in self.index.collections()
        }
        with_all = [name for name, count in counts.items() if count == len(ids)]
        names = with_all or [name for name, count in counts.items() if count]
        if len(names) > 1:
            raise StriverError(
                f"{'That id is' if len(ids) == 1 else 'Those ids are'} in {', '.join(names)}, so"
                " nothing was changed. Delete from one collection at a time, and say which with"
                " --collection or `collection`."
            )
        return ("collection", names[0]) if names else None

    def _default(self) -> tuple[str, str]:
        """A collection made by mistake on one of several nodes would be searched on that alone."""
        if not (engines := self._engines()) or self.index.collections():
            return "collection", DEFAULT_COLLECTION
        filled = {it.engine for it in self.settings.sources.values() if it.engine in engines}
        if len(filled) == 1:
            return "engine", str(filled.pop())
        raise StriverError(
            f"Say where the documents are: with `engine` ({', '.join(engines)}) or `collection`."
        )

    def _engines(self) -> list[str]:
        engines = self.settings.engines.items()
        return [name for name, options in engines if isinstance(options, OpenSearchOptions)]

    @contextmanager
    def _writer(self, kind: str, name: str) -> Iterator[DocumentSink]:
        """What fails in opening or committing is no fault of the batch, and raises WriteFailed."""
        refusal = None
        try:
            with self._open(kind, name) as sink:
                try:
                    yield sink
                except StriverError as error:
                    refusal = error
                    raise
        except (StriverError, OSError) as error:
            if error is refusal or isinstance(error, WriteFailed):
                raise
            raise WriteFailed(str(error)) from error

    def _open(self, kind: str, name: str) -> AbstractContextManager[DocumentSink]:
        if kind == "collection":
            return self.index.quick_writer(name, self.patience, lambda: self.on_wait(name))
        from striver.ingest.opensearch.writer import open_writer

        settings = self.settings
        return open_writer(settings.engines, name, settings.language, settings.fields)
