"""Which passages a query's terms stand in, and which ones links call as the query."""

import numpy as np

from striver.core.kernels import Bools, Float64s, Int64s, Table, UInt64s, formula, int64, kernel
from striver.core.mapped_arrays import mapped
from striver.core.sorted_lists import bisect, seek
from striver.indexing.addresses import BASE as SEGMENT_BASE
from striver.indexing.addresses import PASSAGE_BASE, Segments
from striver.indexing.dictionary import find_code
from striver.indexing.passage_arrays import Role
from striver.indexing.schema import FIELDS, METADATA
from striver.indexing.term_lists import BASE, SEGMENT, TERM, TermLists, starts_of_matches

Hits = Table[Int64s]
"""A row for each term and each span in which it stands."""
HIT_TERM, PASSAGE, ROLE, COUNT, LIST, FIRST = range(6)
"""Its matches are `COUNT` of those in a row of the term lists, from the `FIRST` on."""
IN_TEXT, IN_HEADING, IN_ANCHOR = Role.TEXT.value, Role.HEADING.value, Role.ANCHOR.value

_ROLES = len(Role)
_MOST_POSITIONS = 8000


@kernel
def find_hits(
    segments: Segments, lists: TermLists, terms: int, best_docs: Int64s
) -> tuple[Hits, Float64s]:
    """The hits, and by term about how many passages have it.

    A very common word is read in all titles and headings, but only in the best documents' texts.
    """
    hits, size, frequencies = np.empty((1024, 6), np.int64), 0, np.zeros(terms)
    for number in range(len(lists)):
        row = lists[number]
        segment, positions = row[SEGMENT], starts_of_matches(row)
        starts, codes = (
            mapped(segments, segment, "span_starts"),
            mapped(segments, segment, "span_codes"),
        )
        at = span = in_text = read = 0
        while at < len(positions):
            span = seek(starts, span, int64(positions[at]) + 1)
            passage, role = codes[span - 1] // _ROLES, codes[span - 1] % _ROLES
            if role == IN_TEXT and len(positions) > _MOST_POSITIONS:
                doc = mapped(segments, segment, "passage_docs")[passage]
                after = mapped(segments, segment, "fences")[doc * FIELDS + METADATA]
                if positions[at] < after and not _is_among(best_docs, row[BASE] + doc):
                    at = seek(positions, at, after)
                    continue
            end = seek(positions, at + 1, starts[span]) if span < len(starts) else len(positions)
            if size == len(hits):
                hits = _doubled(hits)
            hit = hits[size]
            hit[HIT_TERM], hit[PASSAGE] = row[TERM], segments[segment, PASSAGE_BASE] + passage
            hit[ROLE], hit[COUNT], hit[LIST], hit[FIRST] = role, end - at, number, at
            size, in_text, read, at = size + 1, in_text + (role == IN_TEXT), read + end - at, end
        frequencies[row[TERM]] += in_text * len(positions) / max(read, 1)
    return hits[:size], frequencies


@formula
def _is_among(docs: Int64s, doc: int) -> bool:
    found = False
    for at in range(len(docs)):
        found |= docs[at] == doc
    return found


@formula
def _doubled(hits: Hits) -> Hits:
    larger = np.empty((2 * len(hits), hits.shape[1]), np.int64)
    source, target = hits.reshape(-1), larger.reshape(-1)
    for at in range(len(source)):
        target[at] = source[at]
    return larger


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
