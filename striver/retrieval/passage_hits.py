"""Which passages a query's terms stand in, and which ones links call as the query."""

import numpy as np

from striver.core.bitsets import Bitset, count_below
from striver.core.kernels import Bools, Float64s, Int32s, Int64s, Table, UInt64s, formula, kernel
from striver.core.mapped_arrays import mapped
from striver.core.sorted_lists import bisect, seek
from striver.indexing.addresses import BASE as SEGMENT_BASE
from striver.indexing.addresses import PASSAGE_BASE, Segments
from striver.indexing.dictionary import find_code
from striver.indexing.passage_arrays import Role
from striver.indexing.schema import FIELDS, METADATA
from striver.indexing.term_lists import BASE, SEGMENT, TERM, TermLists, starts_of_matches

Hits = Table[Int32s]
"""A row for each term and each span in which it stands."""
HIT_TERM, PASSAGE, ROLE, COUNT, LIST, FIRST = range(6)
"""Its matches are `COUNT` of those in a row of the term lists, from the `FIRST` on."""
IN_TEXT, IN_HEADING, IN_ANCHOR = Role.TEXT.value, Role.HEADING.value, Role.ANCHOR.value

_ROLES = len(Role)
_MOST_POSITIONS = 8000


@kernel
def find_hits(
    segments: Segments,
    starts: Bitset,
    codes: Int32s,
    bases: Int64s,
    lists: TermLists,
    terms: int,
    best_docs: Int64s,
) -> tuple[Hits, Float64s]:
    """The hits in these `Spans`, and by term about how many passages have it.

    A very common word is read in all titles and headings, but only in the best documents' texts.
    """
    room, size, frequencies = 0, 0, np.zeros(terms)
    for row in lists:
        room += min(len(starts_of_matches(row)), len(codes))
    hits = np.empty((room, 6), np.int32)
    for number in range(len(lists)):
        row = lists[number]
        segment, term, positions = row[SEGMENT], row[TERM], starts_of_matches(row)
        after, last = bases[segment] + 1, -1
        at = count = in_text = read = 0
        while at < len(positions):
            span = count_below(starts, after + positions[np.uint64(at)]) - 1
            passage, role = divmod(np.uint32(codes[np.uint64(span)]), np.uint32(_ROLES))
            if len(positions) > _MOST_POSITIONS and role == IN_TEXT and span != last:
                doc = mapped(segments, segment, "passage_docs")[
                    passage - segments[segment, PASSAGE_BASE]
                ]
                end = mapped(segments, segment, "fences")[doc * FIELDS + METADATA]
                if positions[at] < end and not _is_among(best_docs, row[BASE] + doc):
                    at = seek(positions, at, end)
                    continue
            # A further match in the same span writes its hit again, which needs no branch.
            is_new, last = span != last, span
            size, count = size + is_new, count * (not is_new) + 1
            in_text, read, at = in_text + (is_new & (role == IN_TEXT)), read + 1, at + 1
            hit = hits[np.uint64(size - 1)]
            hit[HIT_TERM], hit[PASSAGE], hit[ROLE] = term, passage, role
            hit[COUNT], hit[LIST], hit[FIRST] = count, number, at - count
        frequencies[term] += in_text * len(positions) / max(read, 1)
    return hits[:size], frequencies


@formula
def _is_among(docs: Int64s, doc: int) -> bool:
    found = False
    for at in range(len(docs)):
        found |= docs[at] == doc
    return found


@kernel
def places_called(segments: Segments, hashed: UInt64s, live: Bools) -> Int64s:
    """The passage of each link in a live document whose text has this one hash."""
    room = 0
    for segment in range(len(segments)):
        first, end = _equal_range(mapped(segments, segment, "link_names"), hashed[0])
        room += end - first
    passages, size = np.empty(room, np.int64), 0
    for segment in range(len(segments)):
        first, end = _equal_range(mapped(segments, segment, "link_names"), hashed[0])
        for link in range(first, end):
            source = mapped(segments, segment, "link_name_sources")[link]
            passage = _passage_at(segments, mapped(segments, segment, "link_name_places")[link])
            if passage < 0:  # A link to an anchor that is unknown still leads to its page.
                passage = _passage_at(segments, mapped(segments, segment, "link_name_pages")[link])
            passages[size] = passage
            size += passage >= 0 and live[segments[segment, SEGMENT_BASE] + source]
    return passages[:size]


@formula
def _equal_range(hashes: UInt64s, wanted: np.uint64) -> tuple[int, int]:
    first = end = bisect(hashes, 0, len(hashes), wanted)
    while end < len(hashes) and hashes[end] == wanted:
        end += 1
    return first, end


@formula
def _passage_at(segments: Segments, address: np.uint64) -> int:
    """In the newest segment that has this address; -1 if none has."""
    for segment in range(len(segments) - 1, -1, -1):
        hashes = mapped(segments, segment, "place_hashes")
        at = find_code(hashes, address)
        if at >= 0:
            while at and hashes[at - 1] == address:
                at -= 1
            passage = mapped(segments, segment, "place_passages")[at]
            return int(segments[segment, PASSAGE_BASE] + passage)
    return -1
