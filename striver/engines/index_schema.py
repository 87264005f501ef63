"""The fields of an index that another program fills, as the settings and its own schema say."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from striver.core.documents import Document
from striver.core.fields import FieldKind
from striver.core.json_values import items_of, values_at
from striver.core.selection import TITLE, Filter, Selection
from striver.engines.options import IndexMapping, MappedField
from striver.engines.question import Question, unknown_operator
from striver.engines.replies import EngineError, LeftOut, Row, typed_field
from striver.text.syntax import Clause

_DOCUMENT_PARTS = ("date", "category")


class IndexedField(NamedTuple):
    """A field, with the names that the index has for it."""

    kind: FieldKind
    stored: str
    whole: str | None = None
    """Where its values are kept unsplit; none for text."""
    analysed: str | None = None
    """Where its words are."""
    has_doc_values: bool = True
    """Whether the index can count and sort by `whole`."""
    integer_bits: int = 0
    """Of a number that takes no fraction."""
    is_boolean: bool = False
    """Whether it is a keyword that is only ever `true` or `false`."""

    @classmethod
    def of(cls, name: str, kind: FieldKind, has_doc_values: bool = True, bits: int = 0) -> Self:
        if kind == "text":
            return cls(kind, name, analysed=name, has_doc_values=False)
        return cls(kind, name, name, None, has_doc_values, bits)

    def with_copy(self, copy: Self | None) -> Self:
        """Text that is also kept whole, as schemaless indexes keep it, is a keyword."""
        if self.kind == "text" and copy and copy.kind == "keyword" and not copy.is_boolean:
            return copy._replace(stored=self.stored, analysed=self.analysed)
        return self


@dataclass(frozen=True, slots=True)
class IndexSchema:
    """By Striver's names, the fields that can be filtered by."""

    options: IndexMapping
    fields: Mapping[str, IndexedField] = field(default_factory=dict)
    held: Mapping[str, IndexedField] | None = None
    """By the index's names; None if it does not tell."""

    @classmethod
    def of(cls, options: IndexMapping, held: Mapping[str, IndexedField] | None) -> Self:
        found = {name: _indexed(each, held) for name, each in mapped_fields(options).items()}
        if (date := found["date"]) and (held is None or date.kind != "date"):
            del found["date"]
        return cls(options, {name: each for name, each in found.items() if each}, held)

    @property
    def kinds(self) -> dict[str, FieldKind]:
        return {name: each.kind for name, each in self.fields.items()}

    @property
    def sortable(self) -> dict[str, IndexedField]:
        found = {TITLE: (self.held or {}).get(self.options.fields.title), **self.fields}
        return {name: each for name, each in found.items() if each and each.has_doc_values}

    @property
    def access(self) -> str:
        """Where the names of `access_field` are whole. Split, `staff` would open `staff-pay`."""
        name = self.options.access_field
        found = (self.held or {}).get(name or "")
        if not (found and found.whole and found.kind == "keyword" and not found.is_boolean):
            advice = f'Change `access_field`: the index has no keyword field "{name}".'
            if self.held is None:
                advice = "Let this login read the index's schema, which `access_field` needs."
            raise EngineError("wrong field mapping", advice)
        return found.whole

    def misfit(self) -> str | None:
        """For the operator: a declared field that cannot be filtered by. Raises as `access`."""
        if self.options.access_field:
            _ = self.access
        for name, each in self.options.typed_fields.items():
            if name not in self.fields and self.held is None:
                return f"Give `typed_fields.{name}` a `type`: the index's schema cannot be read."
            if name not in self.fields:
                what = f'{each.type or "searchable"} field "{each.field}"'
                return f"Change `typed_fields.{name}`: the index has no {what}."
        return None

    def screen(self, question: Question) -> None:
        """Raise LeftOut unless every filter and the sort can be applied."""
        question.require(self.fields, self.sortable)
        for each in question.selection.filters:
            kind = self.fields[each.field].kind
            if kind != "text" and not each.bounds_as(kind):
                raise LeftOut(f"its {each.field} takes a {kind}")

    def countable(self, selection: Selection) -> dict[str, IndexedField]:
        sortable = self.sortable
        return {name: sortable[name] for name in selection.facets if name in sortable}

    def complete(self, document: Document, row: Row) -> Document:
        """The result with its further fields and its access list."""
        options = self.options
        found = (
            typed_field(name, each.kind, items_of(values_at(row, each.stored)))
            for name, each in self.fields.items()
            if name not in _DOCUMENT_PARTS
        )
        document = replace(document, fields=tuple(each for each in found if each.values))
        if not options.access_field:
            return document
        listed = items_of(values_at(row, options.access_field))
        names = tuple(str(each) for each in listed if each is not None)
        is_public = options.access_public in names or not (names or options.access_required)
        return document if is_public else replace(document, access=names)


def mapped_fields(options: IndexMapping) -> dict[str, MappedField]:
    parts = {"date": options.fields.date, "category": options.fields.categories}
    return {name: MappedField(field=own) for name, own in parts.items()} | options.typed_fields


def fields_for(clause: Clause, options: IndexMapping) -> list[str]:
    """The fields in which a condition applies. A visitor can name no others."""
    if clause.field == "headings":
        raise unknown_operator(clause)
    fields = options.fields
    named = {"title": fields.title, "url": fields.url, "categories": fields.categories}
    return [named[clause.field]] if clause.field in named else options.searched


def require_fields(options: IndexMapping, known: Collection[str]) -> None:
    """Refuse a mapping that names fields which the index does not have."""
    wanted = {
        f"fields.{part}": getattr(options.fields, part)
        for part in sorted(options.fields.model_fields_set)
    }
    if not options.search_fields:
        wanted |= {"fields.title": options.fields.title, "fields.text": options.fields.text}
    named = [*wanted.items(), *(("search_fields", name) for name in options.search_fields)]
    for setting, name in named:
        field = name.partition("^")[0]
        if field not in known and "*" not in field:
            listed = ", ".join(sorted(name for name in known if not name.startswith("_")))
            advice = f'Change `{setting}`: the index has no field "{field}".'
            raise EngineError("wrong field mapping", advice, f"its fields are {listed}")


def is_by_words(filter: Filter, kind: FieldKind) -> bool:
    return kind == "text" or (kind == "keyword" and filter.by_words)


def _indexed(mapped: MappedField, held: Mapping[str, IndexedField] | None) -> IndexedField | None:
    if held is None:
        return IndexedField.of(mapped.field, mapped.type) if mapped.type else None
    found = held.get(mapped.field)
    if found and mapped.type == "text" and found.kind == "keyword":
        return found._replace(kind="text", has_doc_values=False)
    if found and mapped.type == "keyword" and found.kind == "text" and found.whole:
        return found._replace(kind="keyword", has_doc_values=True)
    return found if found and mapped.type in (None, found.kind) else None
