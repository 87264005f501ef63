"""The postings and positions of a query's terms, as kernels read them.

A word's lists are the segment's own. Those of a phrase, or of several forms, are made to look so.
"""

import numpy as np

from striver.core.kernels import (
    Bools,
    Bytes,
    Float64s,
    Int32s,
    Int64s,
    Table,
    UInt16s,
    UInt32s,
    formula,
    int64,
    kernel,
)
from striver.core.mapped_arrays import array_at, mapped
from striver.core.sorted_lists import in_order, seek
from striver.indexing import phrases
from striver.indexing.addresses import BASE as SEGMENT_BASE
from striver.indexing.addresses import Segments
from striver.indexing.dictionary import code_of, find_term, padded
from striver.indexing.phrases import (
    COUNT,
    EXTENTS,
    FIRST,
    KIND,
    LONGEST_SPAN,
    PAIR,
    SPAN_BITS,
    EncodedForms,
    match,
    most_matches,
)
from striver.indexing.schema import FIELDS, METADATA, TEXT

TermLists = Table[Int64s]
"""A row for each term and each segment that has it, in that order."""
TERM, SEGMENT, BASE, _DOCS, _COUNTS, _POSITIONS, _SPANS, _SPAN, _EXTENTS = range(9)
"""`BASE` is the segment's first document, and the next four are addresses. Without one for the
spans, `_SPAN` says how many more positions each match covers."""
_COLUMNS = _EXTENTS + EXTENTS
_FORM_TERM = phrases.TERM
_MAX_COUNT = 0xFFFF
_FIELD_BITS = FIELDS.bit_length()

Made = tuple[Int32s, UInt16s, UInt32s, Bytes]
"""Documents, counts, positions and spans."""


@formula
def docs_of(row: Int64s, field: int) -> Int32s:
    """The segment's own numbers, ascending, of the documents that have the term in a field."""
    start, end = row[_EXTENTS + field], row[_EXTENTS + field + 1]
    return array_at(row[_DOCS] + 4 * start, end - start, np.int32)


@formula
def counts_of(row: Int64s, field: int) -> UInt16s:
    start, end = row[_EXTENTS + field], row[_EXTENTS + field + 1]
    return array_at(row[_COUNTS] + 2 * start, end - start, np.uint16)


@formula
def starts_of_matches(row: Int64s) -> UInt32s:
    """The position of each match's first word, ascending, in any field of any document."""
    start, end = row[_COLUMNS - 2], row[_COLUMNS - 1]
    return array_at(row[_POSITIONS] + 4 * start, end - start, np.uint32)


@formula
def span_of(row: Int64s, at: int) -> int:
    """How many more positions a match covers."""
    if not row[_SPANS]:
        return int64(row[_SPAN])
    return int64(array_at(row[_SPANS] + row[_COLUMNS - 2] + at, 1, np.uint8)[0])


@formula
def word_row(segments: Segments, segment: int, dictionary_row: int, term: int, row: Int64s) -> None:
    """Fill a row of `TermLists` with a word's own lists."""
    row[TERM], row[SEGMENT], row[BASE] = term, segment, segments[segment, SEGMENT_BASE]
    row[_DOCS] = mapped(segments, segment, "docs").ctypes.data
    row[_COUNTS] = mapped(segments, segment, "counts").ctypes.data
    row[_POSITIONS] = mapped(segments, segment, "positions").ctypes.data
    row[_SPANS] = row[_SPAN] = 0
    extents = mapped(segments, segment, "extents")
    for at in range(EXTENTS * (dictionary_row >= 0)):
        row[_EXTENTS + at] = extents[dictionary_row * EXTENTS + at]


@formula
def empty_lists(count: int) -> TermLists:
    return np.zeros((count, _COLUMNS), np.int64)


@kernel
def look_up(
    segments: Segments, forms: EncodedForms, text: Bytes, terms: int
) -> tuple[TermLists, Made]:
    """The lists of so many terms, and the arrays that were made for them, which must be kept."""
    names = padded(text)
    rows = np.empty((len(segments), len(names)), np.int64)
    bounds = np.zeros((len(segments), terms), np.int64)
    only = np.full((len(segments), terms), -1, np.int64)  # The form, if one word is all there is.
    for at in range(len(forms)):
        form = forms[at]
        for name in range(form[FIRST], form[FIRST] + form[COUNT]):
            code = code_of(names[name])
            for segment in range(len(segments)):
                rows[segment, name] = find_term(segments, segment, code)
        for segment in range(len(segments)):
            most = most_matches(segments, segment, form, rows[segment])
            if most:
                is_only = form[KIND] <= PAIR and not bounds[segment, form[_FORM_TERM]]
                only[segment, form[_FORM_TERM]] = at if is_only else -1
                bounds[segment, form[_FORM_TERM]] += most
    room = 0
    for segment in range(len(segments)):
        for term in range(terms):
            room += bounds[segment, term] * (only[segment, term] < 0)
    docs, counts = np.empty(2 * room, np.int32), np.empty(2 * room, np.uint16)
    made = docs, counts, np.empty(room, np.uint32), np.empty(room, np.uint8)

    lists, size, used, first = empty_lists(terms * len(segments)), 0, 0, 0
    for term in range(terms):
        end = first
        while end < len(forms) and forms[end, _FORM_TERM] == term:
            end += 1
        for segment in range(len(segments)):
            at = only[segment, term]
            if at >= 0:
                word_row(segments, segment, rows[segment, forms[at, FIRST]], term, lists[size])
                lists[size, _SPAN] = forms[at, KIND] == PAIR
                size += 1
            elif bounds[segment, term]:
                keys, count = np.empty(bounds[segment, term] + 1, np.int64), 0
                for form in forms[first:end]:
                    count += match(segments, segment, form, rows[segment], names, keys[count:])
                word_row(segments, segment, -1, term, lists[size])
                _invert(
                    mapped(segments, segment, "fences"),
                    in_order(keys[:count]),
                    made,
                    used,
                    lists[size],
                )
                size, used = size + (count > 0), used + count
        first = end
    return lists[:size], made


@formula
def _invert(fences: UInt32s, keys: Int64s, made: Made, used: int, row: Int64s) -> None:
    """Write matches, as `phrases.match` gives them, into the arrays from a place on."""
    docs, counts, positions, spans = made
    row[_DOCS], row[_COUNTS] = docs.ctypes.data, counts.ctypes.data
    row[_POSITIONS], row[_SPANS] = positions.ctypes.data, spans.ctypes.data
    size = doc = held = 0
    ends = fences[FIELDS::FIELDS]
    for key in keys:  # The keys make way for their documents and fields.
        position = key >> SPAN_BITS
        if not size or position != positions[used + size - 1]:
            positions[used + size], spans[used + size] = (
                position,
                LONGEST_SPAN - (key & LONGEST_SPAN),
            )
            doc, field = seek(ends, doc, position), 0
            for later in range(1, FIELDS):
                field += fences[np.uint64(doc * FIELDS + later)] < position
            keys[size] = doc << _FIELD_BITS | field
            held |= 1 << field | (field <= METADATA) << TEXT
            size += 1
    row[_COLUMNS - 2], row[_COLUMNS - 1] = used, used + size
    end = row[_EXTENTS] = 2 * used
    for field in range(FIELDS):
        last = count = -1
        for text in keys[: size * (held >> field & 1)]:
            doc, own = text >> _FIELD_BITS, text & (1 << _FIELD_BITS) - 1
            if own == field or (field == TEXT and own <= METADATA):
                end, count, last = end + (doc != last), count * (doc == last) + 1, doc
                docs[np.uint64(end - 1)], counts[np.uint64(end - 1)] = doc, min(count, _MAX_COUNT)
        row[_EXTENTS + field + 1] = end


@kernel
def statistics(
    lists: TermLists, terms: int, field: int, live: Bools, has_removed: bool
) -> Table[Float64s]:
    """Two rows, by term: how many live documents have it in a field, and how often in all."""
    return field_statistics(lists, terms, field, live, has_removed)


@formula
def field_statistics(
    lists: TermLists, terms: int, field: int, live: Bools, has_removed: bool
) -> Table[Float64s]:
    found = np.zeros((2, terms))
    for row in lists:
        docs, counts, own = docs_of(row, field), counts_of(row, field), live[row[BASE] :]
        uses = 0
        if has_removed:
            for at in range(len(docs)):
                uses += own[np.uint32(docs[at])] * int64(counts[at])
        else:
            for at in range(len(counts)):
                uses += int64(counts[at])
        found[0, row[TERM]] += holders_of(row, field, live, has_removed)
        found[1, row[TERM]] += uses
    return found


@formula
def holders_of(row: Int64s, field: int, live: Bools, has_removed: bool) -> int:
    """How many live documents of a list have its term in a field."""
    docs, own, holders = docs_of(row, field), live[row[BASE] :], 0
    for at in range(len(docs) * has_removed):
        holders += own[np.uint32(docs[at])]
    return holders if has_removed else len(docs)
