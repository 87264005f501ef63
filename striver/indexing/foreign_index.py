"""A Whoosh index that another program keeps, such as Haystack, read by Whoosh's own searcher."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from whoosh import fields, index, query
from whoosh.collectors import TimeLimitCollector
from whoosh.searching import TimeLimit

from striver.core.fields import FieldKind


class ForeignField(NamedTuple):
    kind: FieldKind
    is_stored: bool
    has_words: bool
    is_ngrams: bool


class Sought(NamedTuple):
    """Words in some fields, each of which may have a boost, as in `title^2`."""

    text: str
    fields: Sequence[str]
    is_phrase: bool = False
    is_prefix: bool = False


class ForeignIndex:
    """The index as it was when opened, which unpickles its schema. For one thread at a time."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._version = self._latest_version()
        self._searcher = index.open_dir(str(folder), name, readonly=True).searcher()
        self._schema = self._searcher.schema
        self.fields = {name: _described(field) for name, field in self._schema.items()}

    @property
    def is_current(self) -> bool:
        return self._version == self._latest_version()

    def documents(self) -> list[int]:
        return list(self._searcher.reader().all_doc_ids())

    def segments(self) -> dict[str, range]:
        """By each segment's unique name, the numbers of its documents, deleted ones included."""
        return {
            reader.segment().segment_id(): range(first, first + reader.doc_count_all())
            for reader, first in self._searcher.reader().leaf_readers()
            if reader.doc_count_all()
        }

    def is_deleted(self, doc: int) -> bool:
        return bool(self._searcher.reader().is_deleted(doc))

    def holders(self, choices: Iterable[Sought]) -> set[int]:
        """The documents that match any of these."""
        return set(self._searcher.docs_for_query(self._query(choices)))

    def scores(self, choices: Iterable[Sought], seconds: float) -> dict[int, float]:
        """Those documents with their BM25F scores. Raises TimeoutError after so long."""
        collector = self._searcher.collector(limit=None)
        try:
            # An alarm is a signal, which only the main thread may set.
            limited = TimeLimitCollector(collector, seconds, use_alarm=False)
            self._searcher.search_with_collector(self._query(choices), limited)
        except TimeLimit:
            raise TimeoutError from None
        return {doc: score for score, doc in collector.results().top_n}

    def stored(self, doc: int) -> dict[str, Any]:
        """The document's stored fields as plain values, with lists of keywords split."""
        found = self._searcher.stored_fields(doc)
        return {name: self._plain(name, value) for name, value in found.items()}

    def close(self) -> None:
        self._searcher.close()

    def _latest_version(self) -> set[tuple[str, int]]:
        """A rebuilt index counts its generations from the start, so their number is not enough."""
        contents = self._folder.glob(f"_{self._name}_*.toc")
        return {(file.name, file.stat().st_mtime_ns) for file in contents}

    def _plain(self, name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [each for item in value for each in _listed(self._plain(name, item))]
        field = self._schema[name] if name in self._schema else None  # noqa: SIM401
        if isinstance(value, str) and isinstance(field, fields.KEYWORD | fields.IDLIST):
            tokenizer = getattr(field.analyzer, "items", [field.analyzer])[0]
            return [word for token in tokenizer(value) if (word := token.text.strip())]
        if isinstance(value, date):
            return value.isoformat()
        return value if value is None or isinstance(value, str | int | float) else str(value)

    def _query(self, choices: Iterable[Sought]) -> Any:
        parts = []
        for sought in choices:
            for name, _, boost in (each.partition("^") for each in sought.fields):
                if name in self._schema and self._schema[name].analyzer:
                    found = self._field_queries(sought, name)
                    parts += [each.with_boost(float(boost or 1)) for each in found]
        return query.Or(parts) if parts else query.NullQuery

    def _field_queries(self, sought: Sought, name: str) -> list[Any]:
        field = self._schema[name]
        if sought.is_prefix:
            return [query.Prefix(name, sought.text.rstrip("*").lower())]
        words = list(field.process_text(sought.text, mode="query"))
        terms = [query.Term(name, word) for word in words]
        if not (sought.is_phrase and len(words) > 1):
            return terms
        return [query.Phrase(name, words) if field.supports("positions") else query.And(terms)]


def _described(field: Any) -> ForeignField:
    has_words = isinstance(field, fields.TEXT)
    kind: FieldKind = "keyword"
    if isinstance(field, fields.NUMERIC):
        kind = "date" if isinstance(field, fields.DATETIME) else "number"
    elif has_words and not (field.stored and field.column_type):  # Haystack's CharField has both.
        kind = "text"
    return ForeignField(kind, bool(field.stored), has_words, isinstance(field, fields.NGRAM))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
