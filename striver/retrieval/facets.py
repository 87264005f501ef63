"""How many of a search's matches have each value of a field."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array, distinct, locate, numbered, runs, starts_of
from striver.core.documents import Answer, Document
from striver.core.fields import FieldKind
from striver.core.selection import MAX_FACET_VALUES, facet_label, number_label
from striver.core.top import best
from striver.indexing.field_arrays import filterable_fields
from striver.indexing.field_columns import FieldColumn
from striver.indexing.reader import IndexReader
from striver.text.words import lower

_YEAR, _MONTH = 10_000, 100
"""What divides a date's code, to leave that much of it."""


class _Values(NamedTuple):
    """A column's values among the counted documents."""

    column: FieldColumn
    results: Array
    """For each: its result's number, if others in the list may belong to that too; else -1."""
    ordinals: Array


class FacetCounter:
    """Counts over some documents, which ascend. Versions of one page count as one result."""

    def __init__(self, reader: IndexReader, docs: Array) -> None:
        self._reader = reader
        self._docs = docs
        edges = docs.searchsorted(reader.bases).tolist()
        self._spans = list(map(slice, edges, edges[1:]))
        self._groups = _groups(reader, docs)

    def count(self, field: str, by_month: bool = False) -> dict[str, int]:
        """The commonest values, first. Dates count by year, or by month."""
        if field == "collection":
            return merge_counts([self._by_collection()])
        by_kind: dict[FieldKind, list[_Values]] = {}
        reader = self._reader
        for segment, base, span in zip(reader.segments, reader.bases, self._spans, strict=False):
            for column in segment.columns.get(field, ()) if span.stop > span.start else ():
                if column.kind != "text":
                    by_kind.setdefault(column.kind, []).append(self._values(column, base, span))
        period = _MONTH if by_month else _YEAR
        counts = [_counts(each, period) for each in by_kind.values()]
        return counts[0] if len(counts) == 1 else merge_counts(counts)

    def _values(self, column: FieldColumn, base: int, span: slice) -> _Values:
        places, ordinals = column.of(self._docs[span] - base)
        results = places[:0] if self._groups is None else self._groups[span].take(places)
        if column.kind == "date" and column.is_multivalued:  # Two of them may share a year.
            own = self._reader.size * 2 + span.start + places
            results = own if self._groups is None else np.where(results < 0, own, results)
        return _Values(column, results, ordinals)

    def _by_collection(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        grouped: dict[str, list[Array]] = {}
        for name, span in zip(self._reader.collections, self._spans, strict=True):
            counts[name] += span.stop - span.start
            if self._groups is not None:
                grouped.setdefault(name, []).append(self._groups[span][self._groups[span] >= 0])
        for name, parts in grouped.items():
            counts[name] -= sum(map(len, parts)) - len(distinct(np.concatenate(parts)))
        return +counts


def merge_counts(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """The commonest values of all, first. Case does not count; the commonest spelling stands."""
    merged: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for value, count in sorted((pair for each in counts for pair in each.items()), key=_by_count):
        merged[spellings.setdefault(lower(value), value)] += count
    return dict(sorted(merged.items(), key=_by_count)[:MAX_FACET_VALUES])


def counts_without(answer: Answer, hidden: Iterable[Document]) -> dict[str, dict[str, int]]:
    """An engine's counts, less those of its hits that this site hides."""
    uses = Counter[tuple[str, str]]()
    for document in hidden:
        fields = filterable_fields(document)
        held = {
            (it.name, lower(facet_label(it.kind, value))) for it in fields for value in it.values
        }
        uses.update([*held, ("collection", lower(answer.backend))])
    return {
        name: {it: left for it in counts if (left := counts[it] - uses[name, lower(it)]) > 0}
        for name, counts in answer.facets.items()
    }


def _by_count(pair: tuple[str, int]) -> tuple[int, str]:
    return -pair[1], pair[0]


def _groups(reader: IndexReader, docs: Array) -> Array | None:
    """For each document, a number that its other versions and copies share; -1 if it has none."""
    (shared, keys), versions = reader.shared_keys, reader.versions
    if not (len(shared) or len(versions.docs)):
        return None
    groups = np.full(len(docs), -1)
    of_versions = len(shared) + np.arange(len(versions.sizes)).repeat(versions.sizes)
    for members, numbers in ((shared, numbered(keys)[1]), (versions.docs, of_versions)):
        at, held = locate(docs, members)
        groups[at[held]] = numbers[held]
    return groups


def _counts(parts: list[_Values], period: int) -> dict[str, int]:
    """Of columns of one kind. Their values are merged by code, and only the best are read."""
    used, tallies = zip(*map(_tally, parts), strict=True)
    uses = np.concatenate(tallies)
    own_codes = [_codes(each.column, it, period) for each, it in zip(parts, used, strict=True)]
    codes, value_of = numbered(np.concatenate(own_codes))
    counts = np.bincount(value_of, uses, len(codes)) - _repeats(parts, codes, period)

    is_best = np.zeros(len(codes), bool)
    is_best[best(counts, MAX_FACET_VALUES)] = True
    rows = is_best.take(value_of).nonzero()[0]
    rows = rows[uses.take(rows).argsort(kind="stable")]
    commonest = dict(zip(value_of.take(rows).tolist(), rows.tolist(), strict=True))
    rows = np.sort(np.fromiter(commonest.values(), np.intp))
    ordinals, edges = (
        np.concatenate(used, dtype=np.intp).take(rows),
        rows.searchsorted(starts_of(list(map(len, used)))),
    )
    labels = []
    for part, (start, end) in zip(parts, pairwise(edges.tolist()), strict=True):
        labels += _labels(part.column, ordinals[start:end], period)
    found = zip(labels, counts.take(value_of.take(rows)).astype(int).tolist(), strict=True)
    return dict(sorted(found, key=_by_count))


def _tally(values: _Values) -> tuple[Array, Array]:
    """The ordinals that are used, ascending, and how often."""
    if len(values.ordinals) < len(values.column):
        return runs(np.sort(values.ordinals))
    counts = np.bincount(values.ordinals)
    used = counts.nonzero()[0]
    return used, counts.take(used)


def _repeats(parts: list[_Values], codes: Array, period: int) -> Array | int:
    """By value: how often it was counted again for a result that had it already."""
    pairs = []
    for column, results, ordinals in parts:
        if len(shared := (results >= 0).nonzero()[0]):
            values = codes.searchsorted(_codes(column, ordinals.take(shared), period))
            pairs.append(results.take(shared) * len(codes) + values)
    if not pairs:
        return 0
    ordered = np.sort(np.concatenate(pairs))
    return np.bincount(ordered[1:][ordered[1:] == ordered[:-1]] % len(codes), None, len(codes))


def _codes(column: FieldColumn, ordinals: Array, period: int) -> Array:
    codes: Array = column.codes.take(ordinals)
    return codes // np.uint64(period) if column.kind == "date" else codes


def _labels(column: FieldColumn, ordinals: Array, period: int) -> list[str]:
    values = column.values(ordinals)
    if column.kind == "date":
        return [value[: len("2024" if period == _YEAR else "2024-03")] for value in values]
    return list(map(number_label, values)) if column.kind == "number" else values
