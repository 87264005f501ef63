"""One search of an existing Whoosh index.

Whoosh matches and scores. Filters, sorts, facets and access lists read stored values, since
Haystack indexes a plain string only as stemmed words.
"""

import re
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from itertools import filterfalse
from typing import Any

from striver.core.fields import FieldKind, field_name, is_internal
from striver.core.json_values import items_of
from striver.core.selection import MAX_FACET_VALUES, Filter, Sort, facet_label
from striver.engines.index_schema import (
    IndexedField,
    IndexSchema,
    fields_for,
    is_by_words,
    require_fields,
)
from striver.engines.options import MappedField, WhooshOptions
from striver.engines.question import Question
from striver.engines.replies import TEXT_LENGTH, EngineReply, ReplyReader, Row, typed_field
from striver.indexing.foreign_index import ForeignIndex, Sought
from striver.text.syntax import Clause
from striver.text.words import clean, fold, fold_accents, lower, split

_NO_FIELDS = ("collection", "category", "date", "access", "id", "django_id")
_LEAD_IN = 200

_Column = dict[Any, list[int]]
_ColumnName = tuple[str, FieldKind | None]
_Columns = dict[_ColumnName, _Column]


class WhooshSearch:
    """Over the index as it was when this was made."""

    def __init__(self, options: WhooshOptions, earlier: "WhooshSearch | None" = None) -> None:
        self.index = ForeignIndex(options.path, options.index_name)
        known = self.index.fields
        # Haystack asks for no title.
        require_fields(options, {*known, *({"title"} - options.fields.model_fields_set)})
        held = {
            name: IndexedField(
                each.kind if each.is_stored else "text",
                name,
                name if each.is_stored else None,
                name if each.has_words else None,
                each.is_stored and each.kind != "text",
            )
            for name, each in known.items()
            if (each.is_stored or each.has_words) and not each.is_ngrams
        }
        if "typed_fields" not in options.model_fields_set:
            options = options.model_copy(update={"typed_fields": _further_fields(options, held)})
        self._options = options
        self.schema = IndexSchema.of(options, held)
        self._columns: _Columns = {}
        self.by_segment: dict[str, _Columns] = earlier.by_segment if earlier else {}
        """A segment never changes but for deletions, so its values are read once."""

    def search(self, question: Question) -> EngineReply:
        self.schema.screen(question)
        selection = question.selection
        scores = self._scores(question)
        docs = self._visible(set(scores), question.principals)
        for group in selection.by_field:
            passing = set().union(*map(self._passing, group))
            docs = docs - passing if group[0].negated else docs & passing
        order = sorted(docs, key=lambda doc: (-(scores[doc] or 0), doc))
        if sort := question.order("date" in self.schema.sortable):
            order = self._sorted(order, sort)
        rows = [
            _with_excerpt(self.index.stored(doc), self._options.fields.text, question)
            | {"_score": scores[doc]}
            for doc in order[: question.size(self._options.size)]
        ]
        counted = self.schema.countable(selection)
        facets = {name: self._counts(field, docs) for name, field in counted.items()}
        return replace(self._reply(rows), total=len(docs), facets=facets)

    def sample(self) -> EngineReply:
        return replace(self.search(Question.unworded(None)), warning=self.schema.misfit())

    def fetch(self, id: str, principals: tuple[str, ...]) -> EngineReply:
        held = self._column(self._options.fields.id).get(id, ())
        named = set(filterfalse(self.index.is_deleted, held))
        return self._reply(list(map(self.index.stored, self._visible(named, principals))), True)

    def _scores(self, question: Question) -> dict[int, float | None]:
        """The documents that pass the query's conditions."""
        words = [Sought(question.words, self._options.searched)] * bool(question.words)
        signed = [(sign, list(map(self._sought, it))) for sign, it in question.conditions]
        optional = words + [each for sign, choices in signed if not sign for each in choices]
        required = [each for sign, choices in signed if sign == "+" for each in choices]
        scores: Mapping[int, float | None]
        if question.is_browsing or not question.text:
            scores = dict.fromkeys(self.index.documents())
        else:
            seconds = min(question.seconds, threading.TIMEOUT_MAX)
            scores = self.index.scores(optional or required, seconds)
        docs = set(scores)
        for sign, choices in signed:
            if sign:
                holders = self.index.holders(choices)
                docs = docs & holders if sign == "+" else docs - holders
        return {doc: scores[doc] for doc in docs}

    def _sought(self, clause: Clause) -> Sought:
        return Sought(clause.value, fields_for(clause, self._options), True, clause.is_prefix)

    def _visible(self, docs: set[int], principals: tuple[str, ...] | None) -> set[int]:
        options = self._options
        if not options.access_field or principals is None:
            return docs
        column = self._column(self.schema.access)
        listed = _holders(column, set(options.admitted(principals)).__contains__)
        if not options.access_required:
            listed |= docs.difference(*column.values())
        return docs & listed

    def _passing(self, filter: Filter) -> set[int]:
        field, value = self.schema.fields[filter.field], filter.value
        is_prefix = value.endswith("*") and value[:-1].isalnum()
        by_words = is_by_words(filter, field.kind)
        worded = set()
        if by_words and field.analysed:
            worded = self.index.holders([Sought(value, [field.analysed], True, is_prefix)])
            if field.kind == "text":
                return worded
        column = self._column(field.stored, field.kind)
        if by_words:
            sought = _spaced(value)[: -1 if is_prefix else None]
            return worded | _holders(column, lambda held: sought in _spaced(held))
        if field.kind == "keyword":
            return _holders(column, lambda held: lower(held) == lower(value))
        low, high = filter.bounds_as(field.kind) or (None, None)
        if field.kind == "date" and high:
            high += "~"  # After any day of that year or month.
        return _holders(
            column, lambda held: (low is None or low <= held) and (high is None or held <= high)
        )

    def _sorted(self, order: list[int], sort: Sort) -> list[int]:
        field = self.schema.sortable[sort.field]
        column = self._column(field.stored, field.kind)
        keys = {
            it: (fold_accents(it), lower(it)) if field.kind == "keyword" else it for it in column
        }
        first: dict[int, Any] = {}
        for value in sorted(column, key=keys.__getitem__, reverse=not sort.descending):
            first |= dict.fromkeys(column[value], keys[value])
        having = sorted(
            filter(first.__contains__, order), key=first.__getitem__, reverse=sort.descending
        )
        return having + [doc for doc in order if doc not in first]

    def _counts(self, field: IndexedField, docs: set[int]) -> dict[str, int]:
        holders: dict[str, set[int]] = {}
        for value, held in self._column(field.stored, field.kind).items():
            holders.setdefault(facet_label(field.kind, value), set()).update(held)
        counts = +Counter({label: len(held & docs) for label, held in sorted(holders.items())})
        return dict(counts.most_common(MAX_FACET_VALUES))

    def _column(self, name: str, kind: FieldKind | None = None) -> _Column:
        """The documents that have each value. Without a kind, values are kept as they are."""
        if (name, kind) not in self._columns:
            self._read_columns()
        return self._columns[name, kind]

    def _read_columns(self) -> None:
        """All at once, since Whoosh reads all of a document's stored fields to give one."""
        options = self._options
        typed = [*self.schema.fields.values(), *self.schema.sortable.values()]
        names: dict[_ColumnName, None] = {(it.stored, it.kind): None for it in typed if it.whole}
        names |= {(name, None): None for name in (options.fields.id, options.access_field) if name}
        columns: _Columns = {name: {} for name in names}
        earlier, self.by_segment = self.by_segment, {}
        for segment, docs in self.index.segments().items():
            own = earlier.get(segment, {})
            if own.keys() != names.keys():
                own = self._segment_columns(docs, names)
            self.by_segment[segment] = own
            for name, column in own.items():
                for value, held in column.items():
                    columns[name].setdefault(value, []).extend(doc + docs.start for doc in held)
        self._columns = columns

    def _segment_columns(self, docs: range, names: Iterable[_ColumnName]) -> _Columns:
        columns: _Columns = {name: {} for name in names}
        for place, doc in enumerate(docs):
            row = {} if self.index.is_deleted(doc) else self.index.stored(doc)
            for (name, kind), column in columns.items():
                found = [each for each in items_of([row.get(name)]) if each is not None]
                for value in typed_field(name, kind, found).values if kind else map(str, found):
                    column.setdefault(value, []).append(place)
        return columns

    def _reply(self, rows: list[Row], whole: bool = False) -> EngineReply:
        reader = ReplyReader("", score="_score", complete=self.schema.complete)
        return reader.read(rows, self._options, self._options.size, whole=whole)


def _further_fields(options: WhooshOptions, names: Collection[str]) -> dict[str, MappedField]:
    """The schema's other fields, less the copies that Haystack makes for its own facets."""
    taken = {*options.fields.model_dump().values(), options.access_field}
    taken |= {f"{name}_exact" for name in names}
    return {
        name: MappedField(field=own)
        for own in names
        if own not in taken
        and (name := field_name(own)) not in _NO_FIELDS
        and not is_internal(name)
    }


def _holders(column: _Column, passes: Callable[[Any], bool]) -> set[int]:
    return {doc for value, docs in column.items() if passes(value) for doc in docs}


def _spaced(text: str) -> str:
    return f" {' '.join(map(fold, split(clean(text))[1]))} "


def _with_excerpt(row: Row, text_field: str, question: Question) -> Row:
    """A hit keeps only so much text, which should have a word of the query in it."""
    text, words = row.get(text_field), "|".join(map(re.escape, question.words.split()))
    if not (words and isinstance(text, str) and len(text) > TEXT_LENGTH):
        return row
    found = re.search(rf"\b({words})", text, re.IGNORECASE)
    start = text.rfind(" ", 0, max(found.start() - _LEAD_IN, 0)) + 1 if found else 0
    return row | {"_excerpts": text[start:]}
