"""Matches in the order of a field's values. Ties go to the better match."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from striver.core.arrays import Array
from striver.core.documents import Document, TypedField
from striver.core.fields import FieldKind
from striver.core.selection import TITLE, Sort
from striver.core.top import best
from striver.indexing.field_arrays import filterable_fields, sort_key
from striver.indexing.field_columns import FieldColumn
from striver.indexing.segment import Segment
from striver.retrieval.matches import Matches

_KINDS: tuple[FieldKind, ...] = ("number", "date", "keyword")

Value = tuple[int, Any]
"""Comparable even where a field has values of several kinds, which keep their order either way."""


def sorted_keys(
    matches: Matches, hits: Mapping[str, Document], sort: Sort, count: int
) -> list[str]:
    """The keys of the first of the local matches and the engines' hits."""
    docs, values = _first_matches(matches, sort, count)
    by_key = dict(zip(matches.reader.strings("key", docs), values, strict=True))
    by_key |= {key: _value_of(hit, sort) for key, hit in hits.items() if key not in by_key}
    valued = {key: value for key, value in by_key.items() if value is not None}
    ordered = sorted(valued, key=valued.__getitem__, reverse=sort.descending)
    return [*ordered, *(key for key in by_key if key not in valued)][:count]


def _first_matches(matches: Matches, sort: Sort, count: int) -> tuple[Array, list[Value | None]]:
    """Those that may be among the first, the best match first, and their values."""
    reader, docs = matches.reader, matches.docs
    scores = matches.bm25 if len(matches.weights) else np.zeros(len(docs))
    merits = scores / np.float64(
        2 * scores.max(initial=1.0)
    )  # Under 1, so that they only break ties.
    edges = docs.searchsorted(reader.bases).tolist()
    values: dict[int, Value | None] = {}
    is_lacking = np.ones(len(docs), bool)
    for segment, base, span in zip(
        reader.segments, reader.bases, map(slice, edges, edges[1:]), strict=False
    ):
        for column in _columns(segment, sort.field):
            places, ordinals = column.extreme(docs[span] - base, sort.descending)
            places = places + span.start
            is_lacking[places] = False
            first = best(merits.take(places) + ordinals * (1.0 if sort.descending else -1.0), count)
            own = column.values(ordinals.take(first))
            for place, value in zip(places.take(first).tolist(), own, strict=True):
                values[place] = _comparable(column.kind, value, sort)
    if len(values) < count:
        lacking = is_lacking.nonzero()[0]
        values |= dict.fromkeys(lacking.take(best(merits.take(lacking), count)).tolist())
    chosen = np.array(sorted(values), np.intp)
    chosen = chosen.take((-merits.take(chosen)).argsort(kind="stable"))
    return docs.take(chosen), [values[place] for place in chosen.tolist()]


def _columns(segment: Segment, field: str) -> Iterator[FieldColumn]:
    columns = [segment.title_column] if field == TITLE else segment.columns.get(field, ())
    return (column for column in columns if column.kind in _KINDS)


def _value_of(document: Document, sort: Sort) -> Value | None:
    fields: Iterable[TypedField] = filterable_fields(document)
    if sort.field == TITLE and document.title:
        fields = [TypedField(TITLE, "keyword", (document.title,))]
    values = [
        _comparable(field.kind, value, sort)
        for field in fields
        if field.name == sort.field and field.kind in _KINDS
        for value in field.values
    ]
    return (max if sort.descending else min)(values, default=None)


def _comparable(kind: FieldKind, value: Any, sort: Sort) -> Value:
    return _KINDS.index(kind) * (-1 if sort.descending else 1), sort_key(kind, value)
