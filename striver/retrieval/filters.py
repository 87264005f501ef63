"""Which documents pass the filters on fields."""

from collections.abc import Iterator, Sequence

import numpy as np

from striver.core.arrays import Array
from striver.core.selection import RANGE, Filter
from striver.indexing.added_columns import AddedColumn
from striver.indexing.field_columns import FieldColumn
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.indexing.spelling import terms_starting
from striver.retrieval.joining import marked_names
from striver.retrieval.known_fields import columns_of, has_live, kinds_of
from striver.retrieval.terms import MAX_PHRASE_WORDS, MAX_PREFIX_TERMS
from striver.text.synonyms import Form, Prefix, as_written
from striver.text.words import lower

_EXAMPLES = {
    "number": "a number or a range, such as 2015, 2015..2020 or 2015..",
    "date": "a date or a range, such as 2024, 2024-03-14 or 2024-01..2024-06",
}


def passing(reader: IndexReader, group: Sequence[Filter]) -> Array:
    """By document: whether it passes one of a group of `Selection.by_field`."""
    passes = np.zeros(reader.size, bool)
    for each in group:
        for segment, base, column in columns_of(reader, each.field):
            column.mark(_ordinals(column, each), passes[base : base + segment.size])
        for docs, base in _holders(reader, each):
            passes[base:][docs] = True
    return ~passes if group[0].negated else passes


def misfit(reader: IndexReader, filter: Filter) -> str | None:
    """Why the filter's value is none that its field could have, if so."""
    field, kinds = filter.field, kinds_of(reader, filter.field)
    for kind in sorted(kinds & _EXAMPLES.keys()):
        if bounds := filter.bounds_as(kind):
            low, high = bounds
            if None in bounds or (low[: len(high)] if kind == "date" else low) <= high:
                return None
            return f"A range starts at its low end: write {RANGE.join(filter.bounds[::-1])}."
    if kinds and kinds <= _EXAMPLES.keys():
        return f"`{field}` takes {_EXAMPLES[min(kinds)]}; “{filter.value}” is none."
    is_range = RANGE in filter.value and any(filter.bounds_as(kind) for kind in ("number", "date"))
    if kinds and is_range and not _is_a_value(reader, filter):
        return f"`{field}` holds words, not numbers or dates, so it has no range “{filter.value}”."
    return None


def _is_a_value(reader: IndexReader, filter: Filter) -> bool:
    columns = columns_of(reader, filter.field)
    return any(has_live(segment, it, _ordinals(it, filter)) for segment, _, it in columns)


def _holders(reader: IndexReader, filter: Filter) -> Iterator[tuple[Array | slice, int]]:
    """Documents in the filter's collection or with its words, and the number they count from."""
    if filter.field == "collection":
        for name, segment, base in zip(
            reader.collections, reader.segments, reader.bases, strict=False
        ):
            if lower(name) == lower(filter.value):
                yield slice(segment.size), base
    worded = ("text", "keyword") if filter.by_words else ("text",)
    columns = [each for each in columns_of(reader, filter.field) if each[2].kind in worded]
    for _, base, column in columns:
        if isinstance(column, AddedColumn):
            yield from ((docs, base) for docs in column.holders_of_words(filter.value))
    if columns and (sought := _sought(reader, filter.value)):
        form, length = sought
        lookup = Lookup(reader, [(form,)])
        for segment, base, column in columns:
            for _, starts in lookup.positions(reader.segments.index(segment)):
                docs, fields = np.divmod(
                    segment.arrays["fences"].searchsorted(starts) - 1, len(Field)
                )
                docs, starts = (each[fields == Field.METADATA] for each in (docs, starts))
                spans = segment.arrays["value_span_starts"]
                first, last = (spans.searchsorted(starts + it, "right") for it in (0, length - 1))
                is_own = segment.arrays["value_span_columns"].take(first - 1) == column.number
                yield docs[is_own & (first == last)], base


def _sought(reader: IndexReader, value: str) -> tuple[Form, int] | None:
    """The words as they are written, or a lone prefix; and how many they are."""
    words = reader.analyzer.query_words(value)[:MAX_PHRASE_WORDS]
    if len(words) == 1 and value.endswith("*"):
        terms = terms_starting(reader, words[0].folded, MAX_PREFIX_TERMS)
        return Prefix(words[0].folded, tuple(terms)), 1
    # The marks keep `3.1` from matching `3.1.4`.
    marks = marked_names(value).get(range(len(words)), ()) if value[0].isdigit() else ()
    return (as_written(words, marks), len(words)) if words else None


def _ordinals(column: FieldColumn, filter: Filter) -> range:
    bounds = filter.bounds_as(column.kind)
    return column.between(*bounds) if bounds else range(0)
