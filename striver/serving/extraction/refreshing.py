"""Keeps a site's extracted fields in step with its documents."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from striver.core.errors import NoSuchDocument, StriverError
from striver.core.extract_settings import ExtractSettings
from striver.core.fields import field_name
from striver.indexing.local_index import LocalIndex
from striver.serving.extraction.source_texts import SourceTexts, identities_of
from striver.settings import FILE_NAME, Settings
from striver.store.database import Database
from striver.store.extractions import ExtractionStore

if TYPE_CHECKING:
    from striver.serving.extraction.extracted_field import ExtractedField


class Extraction:
    def __init__(self, settings: Settings, index: LocalIndex, database: Database) -> None:
        self._settings, self._index = settings, index
        self._store = ExtractionStore(database)

    def field(self, written: str) -> "ExtractedField":
        from striver.serving.extraction.extracted_field import ExtractedField

        if (name := field_name(written)) not in self._settings.extract:
            raise StriverError(
                f"There is no extracted field `{name}`. Add the line [extract.{name or 'FIELD'}]"
                f" at the end of {FILE_NAME}, and restart any server."
            )
        return ExtractedField(name, self._settings.extract[name], self._index, self._store)

    def fields(self) -> list["ExtractedField"]:
        return list(map(self.field, self._settings.extract))

    def covers(self, key: str) -> bool:
        """Whether any field is extracted from this document. A remote engine's has none."""
        reader = self._index.reader()
        names = reader.names(np.array(list(reader.find([key]).values()), np.intp))
        tables = self._settings.extract.values()
        return any(it.covers(name.partition(":")[0]) for name in names for it in tables)

    def field_for(self, document: str) -> "ExtractedField":
        """The first that is extracted in this document's collection."""
        for field in self.fields():
            with suppress(NoSuchDocument):
                field.text(document)
                return field
        raise NoSuchDocument(
            f"No field is extracted from {document!r}. Only indexed documents are read, in the"
            f" `collections` of an [extract.FIELD] table of {FILE_NAME}."
        )

    def refresh(self, thorough: bool) -> str | None:
        """Read what has changed. Only if `thorough`, learn from new marks too."""
        self.purge()
        notes, failures = [], []
        for field in self.fields():
            from striver.serving.extraction.field_review import FieldReview

            try:
                is_learned, read = field.refresh(thorough)
            except StriverError as error:
                failures.append(str(error))
                continue
            if is_learned:
                notes.append(" ".join(FieldReview(field).sentences()))
            elif read:
                notes.append(f"Read {read:,} document{'s' * (read != 1)} for `{field.name}`.")
        if failures:
            raise StriverError(" ".join(dict.fromkeys(failures)))
        return " ".join(notes) or None

    def after_write(self, collection: str, ids: Sequence[str]) -> list[str]:
        """Read or forget just these documents. Says what failed, since they are stored anyway."""
        notes, identities = [], identities_of(collection, ids)
        for field in (it for it in self.fields() if it.settings.covers(collection)):
            try:
                if (texts := field.texts()).reader.problems:
                    continue
                docs = texts.find(identities)
                if gone := np.setdiff1d(identities, texts.identities[docs]).tolist():
                    with self._store.write(field.name, announced=False) as tables:
                        tables.remove_marks(gone)
                        tables.remove_values(gone)
                field.fill(texts, docs)
            except StriverError as error:
                notes.append(f"`{field.name}` waits for the next `striver retrain`. {error}")
        return notes

    def purge(self) -> bool:
        """Drop what is kept of deleted documents, and the values of fields that are not declared.

        Returns whether any field has anything stored.
        """
        # The index is read after the store, lest a document that has just come count as gone.
        for field in (fields := self._store.fields()):
            with self._store.read(field) as tables:
                state, marks = tables.state(), tables.marks()
                read = np.array([row[0] for row in tables.stamps()], np.int64)
            settings, reader = self._settings.extract.get(field), self._index.reader()
            if reader.problems:
                continue
            texts = SourceTexts(reader, ExtractSettings())
            kept = texts.identities[SourceTexts(reader, settings).docs] if settings else read[:0]
            unread = np.setdiff1d(read, kept).tolist()
            # The marks of a removed collection hold no words, and apply if it is indexed again.
            gone = {
                document: marks[document]
                for document in np.setdiff1d(list(marks), texts.identities[texts.docs]).tolist()
                if marks[document].collection in self._index.collections()
            }
            is_dropped = not settings and bool(state.run)
            if not (unread or gone or is_dropped):
                continue
            moved = _by_digest(texts, [mark.digest for mark in gone.values()])
            with self._store.write(field, announced=is_dropped) as tables:
                tables.remove_values(unread)
                tables.remove_marks(list(gone))
                for mark in gone.values():  # A file that is renamed keeps its marks.
                    if (new := moved.get(mark.digest)) and new[0] not in marks:
                        tables.set_mark(mark._replace(document=new[0], collection=new[1]))
                        tables.remove_values([new[0]])
                if is_dropped:
                    tables.update(published=False, run=0, model=None, summary=None)
        return bool(fields)


def _by_digest(texts: SourceTexts, digests: list[int]) -> dict[int, tuple[int, str]]:
    """A document with each of these texts, and its collection."""
    docs = texts.docs[np.isin(texts.digests(texts.docs), digests)] if digests else texts.docs[:0]
    return {it.digest: (it.document, it.collection) for it in texts.read(docs)}
