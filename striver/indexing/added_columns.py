"""A view of the index in which documents have values that they were not indexed with."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from striver.core.arrays import Array
from striver.core.fields import FieldKind, plain_number
from striver.indexing.field_arrays import column_arrays
from striver.indexing.field_columns import FieldColumn
from striver.indexing.reader import IndexReader
from striver.text.words import fold_accents, lower

_NO_POSITIONS = -2  # The arrays give -1 to words that belong to no column.
_WORD = re.compile(r"\w+(?:\.\d+)*")


class AddedColumn(FieldColumn):
    """Its values' words are not in the index, so it looks for them itself."""

    def __init__(self, kind: FieldKind, docs: list[int], values: list[Any], size: int) -> None:
        super().__init__(kind, column_arrays(kind, docs, values, size), _NO_POSITIONS)

    def holders_of_words(self, words: str) -> Iterator[Array]:
        """For each value that has these words in a row. The last may end with `*`."""
        if (sought := _spaced(words)).strip():
            sought = sought.rstrip() if words.endswith("*") else sought
            found = (at for at, value in enumerate(self._words) if sought in value)
            yield from (self.holders(range(at, at + 1)) for at in found)

    @cached_property
    def _words(self) -> list[str]:
        return list(map(_spaced, self.values(np.arange(len(self)))))


def with_columns(
    reader: IndexReader, added: Sequence[Mapping[str, Sequence[AddedColumn]]], fields: Sequence[str]
) -> IndexReader:
    """`added` has each segment's further columns, by field."""
    view = copy(reader)
    view.added_fields, view.words_memo = tuple(fields), reader.words_memo.emptied()
    view.segments = list(map(copy, reader.segments))
    for segment, own in zip(view.segments, added, strict=True):
        joined = {name: [*segment.columns.get(name, ()), *more] for name, more in own.items()}
        segment.columns = segment.columns | joined
    return view


def added_values(reader: IndexReader, keys: Sequence[str]) -> dict[str, dict[str, Any]]:
    """By key and field, as results show them: one value, or a list of several."""
    declared, docs = reader.options.fields, reader.find(keys)
    fields = [it for it in reader.added_fields if it not in declared or declared[it].shown]
    found: list[dict[str, list[Any]]] = [{} for _ in docs]
    for index, places, own in reader.by_segment(np.array(list(docs.values()), np.intp)):
        for field in fields:
            for column in reader.segments[index].columns.get(field, ()):
                if isinstance(column, AddedColumn):
                    holders, ordinals = column.of(own)
                    for at, value in zip(places[holders], column.values(ordinals), strict=True):
                        shown = plain_number(value) if column.kind == "number" else value
                        found[at].setdefault(field, []).append(shown)
    return {
        key: {field: values if values[1:] else values[0] for field, values in own.items()}
        for key, own in zip(docs, found, strict=True)
        if own
    }


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(fold_accents(lower(text))))} "
