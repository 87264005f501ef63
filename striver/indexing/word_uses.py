"""How often a segment's words are used, in the documents that a view leaves visible.

The stored counts include hidden documents. Spelling and completion must not follow those: which
word is offered, or whether one is corrected at all, would tell what the hidden documents say.
"""

import numpy as np

from striver.core.arrays import Array, locate, ranges
from striver.core.bitsets import add, empty_set, place_of
from striver.core.kernels import Bools, Bytes, Int32s, Int64s, UInt32s, formula, int64, kernel
from striver.core.mapped_arrays import mapped
from striver.core.sorted_lists import bisect, seek
from striver.indexing.addresses import BASE, Segments
from striver.indexing.dictionary import LOWER_CASE, code_of, find_names, find_term, padded
from striver.indexing.phrases import positions_of
from striver.indexing.schema import FIELDS, Field
from striver.indexing.segment import Segment, document_at
from striver.text.analysis import TERM_BYTES

ALL_USES = 2**62


def spelling_uses(segment: Segment, spellings: Array, enough: int = ALL_USES) -> Array:
    """For ascending spellings. The counting may stop at `enough` uses of each term."""
    arrays = segment.arrays
    stored = arrays["spelling_counts"].take(spellings)
    if not (len(spellings) and (removed := segment.size - np.count_nonzero(segment.live))):
        return stored
    # Whichever is shorter is read: the removed documents, or the words' positions.
    if (
        removed * len(arrays["words"])
        < min(int(stored.sum()), enough * len(spellings)) * segment.size
    ):
        firsts = np.flatnonzero(~segment.live) * len(Field)
        starts, ends = (
            arrays["fences"].take(at).astype(np.intp) for at in (firsts, firsts + len(Field))
        )
        return stored - _counted(spellings, arrays["words"].take(ranges(starts, ends - starts)))
    spellings = np.ascontiguousarray(spellings, np.int64)
    return _live_uses(
        segment.addresses[None], spellings, segment.live, *segment.position_blocks, enough
    )


@kernel
def _live_uses(
    segments: Segments,
    spellings: Int64s,
    live: Bools,
    at_blocks: Int32s,
    ends: UInt32s,
    enough: int,
) -> Int64s:
    """In the one segment. Each term is read once."""
    uses, words = np.zeros(len(spellings), np.int64), mapped(segments, 0, "words")
    terms, rows = mapped(segments, 0, "terms"), mapped(segments, 0, "spelling_terms")
    read = empty_set(len(terms) // TERM_BYTES)
    for spelling in spellings:
        row = rows[spelling]
        if place_of(read, row) >= 0:
            continue
        add(read, row, True)
        last, counted = -1, 0
        for position in positions_around(segments, 0, spelling):
            # The parts of a name share its position.
            if position != last and live[document_at(at_blocks, ends, position)]:
                at = bisect(spellings, 0, len(spellings), words[position])
                if at < len(spellings) and spellings[at] == words[position]:
                    uses[at] += rows[spellings[at]] == row
                    counted += 1
            if counted >= enough:
                break
            last = int64(position)
    return uses


@formula
def positions_around(segments: Segments, segment: int, spelling: int) -> UInt32s:
    """Those of its term, which include its own. In lower case, since the stop word `it` is also a
    part of the name IT."""
    row, term = (
        mapped(segments, segment, "spelling_terms")[spelling],
        np.empty(TERM_BYTES, np.uint8),
    )
    for at in range(TERM_BYTES):
        term[at] = LOWER_CASE[mapped(segments, segment, "terms")[row * TERM_BYTES + at]]
    return positions_of(segments, segment, find_term(segments, segment, code_of(term)))


@kernel
def are_known(segments: Segments, text: Bytes, live: Bools) -> Bools:
    """For each encoded name: whether a live document has it as a term or as a spelling.

    An empty `live` lets every document count.
    """
    names = padded(text)
    known = np.zeros(len(names), np.bool_)
    for at in range(len(names)):
        code = code_of(names[at])
        for segment in range(len(segments)):
            row = -1 if known[at] else find_term(segments, segment, code)
            if row >= 0:
                positions = positions_of(segments, segment, row)
                known[at] = _is_used(segments, segment, positions, -1, live)
        for segment in range(len(segments)):
            if not known[at]:
                first, end = find_names(mapped(segments, segment, "spellings"), names[at], False)
                known[at] = end > first and _is_used(
                    segments, segment, positions_around(segments, segment, first), first, live
                )
    return known


@formula
def _is_used(
    segments: Segments, segment: int, positions: UInt32s, spelling: int, live: Bools
) -> bool:
    """Whether a live document has one of these positions: with this spelling, unless it is -1."""
    if not len(live):
        return True
    words, fences, text = mapped(segments, segment, "words"), mapped(segments, segment, "fences"), 0
    for position in positions:
        if spelling < 0 or words[position] == spelling:
            text = seek(fences, text, position)
            if live[segments[segment, BASE] + (text - 1) // FIELDS]:
                return True
    return False


def _counted(spellings: Array, words: Array) -> Array:
    at, found = locate(spellings, words.astype(np.intp))
    return np.bincount(at[found], minlength=len(spellings))
