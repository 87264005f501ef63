"""A view of the index in which some documents have other categories than they were given."""

from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from striver.core.arrays import Array
from striver.core.documents import Document
from striver.indexing.field_arrays import column_arrays
from striver.indexing.field_columns import FieldColumn
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.indexing.spelling import terms_starting
from striver.text.synonyms import Forms, Prefix

CATEGORY = "category"

_PREFIX_TERMS = 1000


def with_corrections(reader: IndexReader, corrections: Mapping[str, Sequence[str]]) -> IndexReader:
    """Filters, facets and `category:` find these keys by these names alone."""
    docs = reader.under(list(corrections))
    keyed = zip(docs.tolist(), reader.strings("key", docs), strict=True)
    names = {doc: tuple(corrections[key]) for doc, key in keyed if key in corrections}
    if not names:
        return reader
    corrected = np.array(list(names), np.intp)
    holders = corrected.repeat(list(map(len, names.values())))
    view = _with_categories(
        reader, holders, [it for own in names.values() for it in own], corrected
    )
    stand_ins = {str(doc): Document(str(doc), categories=own) for doc, own in names.items()}
    view.corrected = corrected, reader.transient(stand_ins)
    return view


def with_predictions(reader: IndexReader, docs: Array, names: Sequence[str]) -> IndexReader:
    """Filters and facets, but not `category:`, find each of `docs` by one of `names`."""
    view = _with_categories(reader, docs, names)
    view.predicted = np.zeros(reader.size, bool)
    view.predicted[docs] = True
    return view


def corrected_holders(reader: IndexReader, forms: Forms, given: Array) -> Array:
    """The documents that have these words in a category, from those that were `given` such."""
    if not reader.corrected:
        return given
    corrected, names = reader.corrected
    own = (
        Prefix(it.start, tuple(terms_starting(names, it.start, _PREFIX_TERMS)))
        if isinstance(it, Prefix)
        else it
        for it in forms
    )
    named = corrected[Lookup(names, [tuple(own)]).postings(Field.CATEGORIES).docs]
    return np.append(given[~np.isin(given, corrected)], named)


def categories_of(reader: IndexReader, docs: Array) -> list[tuple[str, ...]]:
    found: list[tuple[str, ...]] = [()] * len(docs)
    for index, places, own in reader.by_segment(docs):
        for column in reader.segments[index].columns.get(CATEGORY, ()):
            holders, ordinals = column.of(own)
            for place, value in zip(places[holders].tolist(), column.values(ordinals), strict=True):
                found[place] += (value,)
    return found


def uncategorised(reader: IndexReader) -> Array:
    """By document: whether it is live, has no category, and was not corrected to have none."""
    lacks = reader.live.copy()
    for segment, base in zip(reader.segments, reader.bases, strict=False):
        for column in segment.columns.get(CATEGORY, ()):
            lacks[base:][column.holders(range(len(column)))] = False
    if reader.corrected:
        lacks[reader.corrected[0]] = False
    return lacks


def _with_categories(
    reader: IndexReader, docs: Array, names: Sequence[str], cleared: Array | None = None
) -> IndexReader:
    """Each of `docs` gains one of `names`, and those that are `cleared` lose what they had."""
    view = copy(reader)
    view.segments = list(map(copy, reader.segments))
    for index, _, own in reader.by_segment(cleared) if cleared is not None else ():
        segment = view.segments[index]
        columns = [
            _ColumnWithout(it, own, segment.size) for it in segment.columns.get(CATEGORY, ())
        ]
        segment.columns = segment.columns | {CATEGORY: [*columns]}
    for index, places, own in reader.by_segment(docs):
        segment, values = view.segments[index], [names[place] for place in places.tolist()]
        added = FieldColumn("keyword", column_arrays("keyword", own.tolist(), values, segment.size))
        segment.columns = segment.columns | {CATEGORY: [*segment.columns.get(CATEGORY, ()), added]}
    return view


class _ColumnWithout(FieldColumn):
    """A column in which some documents have no value."""

    def __init__(self, column: FieldColumn, docs: Array, size: int) -> None:
        vars(self).update(vars(column))
        self._kept = np.ones(size, bool)
        self._kept[docs] = False

    def holders(self, ordinals: range) -> Array:
        docs = super().holders(ordinals)
        return docs.compress(self._kept.take(docs))

    def mark(self, ordinals: range, passes: Array) -> None:
        passes[self.holders(ordinals)] = True

    def of(self, docs: Array) -> tuple[Array, Array]:
        places, ordinals = super().of(docs)
        kept = self._kept.take(docs.take(places))
        return places[kept], ordinals[kept]
