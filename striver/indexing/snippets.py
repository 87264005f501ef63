"""Titles and snippets with their matches marked. The cost follows the matches, not the text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.core.documents import Marked
from striver.core.kernels import Bytes, Float64s, Int64s, Table, formula, int64, kernel
from striver.core.mapped_arrays import mapped
from striver.core.sorted_lists import bisect
from striver.indexing.addresses import Segments
from striver.indexing.dictionary import encoded
from striver.indexing.postings import (
    Lookup,
    occurrences,
    position_in,
    span_in,
    term_in,
    title_and_text,
)
from striver.indexing.reader import IndexReader
from striver.indexing.term_lists import TermLists

SNIPPET_BYTES = 260
TITLE_BYTES = 400

_LEAD_BYTES, _SHORTEST_BYTES, _LAST_WORD_BYTES = 80, 20, 30
_WINDOW_BYTES = SNIPPET_BYTES - _LEAD_BYTES - 20
_SPACE, _NEW_LINE, _DELETE = b" \n\x7f"
_ELLIPSIS = np.frombuffer("…".encode(), np.uint8)
_ENDS_SENTENCE = np.array([chr(byte) in ".!?" for byte in range(256)])
_IDEOGRAPHIC_STOP = ord("。")


class Focus(NamedTuple):
    """The passage that a snippet comes from, in bytes of its segment. No `end` is the text's."""

    start: int
    end: int = 0
    is_named: bool = False
    """Whether the query names it, so that its opening says more than its matches."""
    heading: str = ""


Excerpt = tuple[Marked, Marked, int]
"""A title, a snippet, and where that starts; 0 if it is the opening of its passage."""


def excerpts(
    reader: IndexReader, lookup: Lookup, weights: Array, docs: Array, focuses: Sequence[Focus]
) -> list[Excerpt]:
    """How each document appears in a list; `weights` says which terms matter most."""
    bounds = np.array([it for focus in focuses for it in focus[:3]], np.int64).reshape(-1, 3)
    headings = encoded(focus.heading.replace("\0", " ") for focus in focuses)
    utf8, marks, ends, starts = _excerpts(
        reader.addresses, lookup.lists, weights, docs, bounds, headings
    )
    edges = iter(marks.tolist())
    spans, first, marked = tuple(zip(edges, edges, strict=True)), 0, []
    for text, end in zip(utf8.tobytes().decode().split("\0"), ends.tolist(), strict=False):
        marked.append(Marked(text, spans[first : (first := end)]))
    return list(zip(marked[::2], marked[1::2], starts.tolist(), strict=True))


@kernel
def _excerpts(
    segments: Segments,
    lists: TermLists,
    weights: Float64s,
    docs: Int64s,
    focuses: Table[Int64s],
    headings: Bytes,
) -> tuple[Bytes, Int64s, Int64s, Int64s]:
    """The titles and snippets in turn, each ending in a NUL; their marks' starts and ends; how many
    marks there are up to each one's end; and each snippet's start."""
    room = len(docs) * (TITLE_BYTES + SNIPPET_BYTES + 16)
    written, marks = np.empty(room, np.uint8), np.empty(2 * room, np.int64)
    ends, starts = np.empty(2 * len(docs), np.int64), np.zeros(len(docs), np.int64)
    size = marked = heading_start = 0
    for at in range(len(docs)):
        segment, before, between, after = title_and_text(segments, docs[at])
        utf8, offsets = mapped(segments, segment, "utf8"), mapped(segments, segment, "offsets")
        title_start, title_end = int64(offsets[before]) + 1, int64(offsets[between])
        heading_end = heading_start
        while headings[heading_end]:
            heading_end += 1
        is_headed, text_end = heading_end > heading_start, int64(offsets[after])
        heading = headings[heading_start:heading_end] if is_headed else utf8[title_start:title_end]
        heading_start = heading_end + 1

        start = opening = _after_heading(heading, utf8, focuses[at, 0], text_end)
        passage_end = focuses[at, 1] if focuses[at, 1] else text_end
        # What only heads other passages, or is another name for the next one, reads on.
        end = passage_end if passage_end - start >= _SHORTEST_BYTES else text_end
        is_searched = end - start > SNIPPET_BYTES and not focuses[at, 2]
        for part in range(2):
            low, high = before, between
            if part:
                reach = max(passage_end * is_searched, start) + SNIPPET_BYTES
                low, high = (
                    bisect(offsets, between, after, start),
                    bisect(offsets, between, after, reach),
                )
            found = _matches(
                segments, segment, occurrences(lists, segment, low, high, len(weights))
            )
            if part and is_searched:
                start = _best_start(found, weights, utf8, start, passage_end)
                starts[at] = start * (start > opening)
            first, last = (start, end) if part else (title_start, title_end)
            limit = SNIPPET_BYTES if part else TITLE_BYTES
            grown, more = _write(
                utf8,
                first,
                last,
                limit,
                part > 0 and start > opening,
                found,
                written[size:],
                marks[marked:],
            )
            size, marked = size + grown, marked + more
            ends[2 * at + part] = marked // 2
    return written[:size], marks[:marked], ends, starts


@formula
def _matches(segments: Segments, segment: int, found: Int64s) -> Table[Int64s]:
    """Three rows: each occurrence's first byte, the byte after it, and its term."""
    offsets, widths = mapped(segments, segment, "offsets"), mapped(segments, segment, "widths")
    matches = np.empty((3, len(found)), np.int64)
    for at in range(len(found)):
        last = position_in(found[at]) + span_in(found[at])
        matches[0, at] = offsets[position_in(found[at])]
        matches[1, at], matches[2, at] = int64(offsets[last]) + widths[last], term_in(found[at])
    return matches


@formula
def _after_heading(heading: Bytes, utf8: Bytes, start: int, end: int) -> int:
    """Where the text starts, past a first line that only repeats the heading."""
    rest = start + len(heading)
    repeats = rest + 2 < end and utf8[rest] == _NEW_LINE
    for at in range(len(heading) * repeats):
        repeats &= utf8[start + at] == heading[at]
    return rest if repeats else start


@formula
def _best_start(found: Table[Int64s], weights: Float64s, utf8: Bytes, start: int, end: int) -> int:
    """A little before the first window whose distinct terms weigh most."""
    begins, terms, inside = found[0], found[2], np.zeros(len(weights), np.int64)
    best, best_merit, merit, last = start, -1.0, 0.0, 0
    for first in range(bisect(begins, 0, len(begins), end)):
        while last < len(begins) and begins[last] <= begins[first] + _WINDOW_BYTES:
            merit += _gain(weights[terms[last]]) * (inside[terms[last]] == 0)
            inside[terms[last]] += 1
            last += 1
        if merit > best_merit:
            best, best_merit = begins[first], merit
        inside[terms[first]] -= 1
        merit -= _gain(weights[terms[first]]) * (inside[terms[first]] == 0)
    return _lead_start(utf8, best) if best - start > _LEAD_BYTES else start


@formula
def _gain(weight: float) -> float:
    """Whole numbers add exactly, so that ties are ties."""
    return float(np.ceil(weight * 1000))


@formula
def _lead_start(utf8: Bytes, match: int) -> int:
    """What to show before a match: its sentence from the start, if that is near."""
    first = match - _LEAD_BYTES
    for at in range(match, first, -1):
        is_spaced = utf8[at - 1] <= _SPACE and at - 2 >= first and _ENDS_SENTENCE[utf8[at - 2]]
        is_ideographic = at - 3 >= first and _character(utf8, at - 3)[0] == _IDEOGRAPHIC_STOP
        if is_spaced or is_ideographic or utf8[at - 1] == _NEW_LINE:
            return at
    for at in range(first + _SHORTEST_BYTES, match):
        if utf8[at] == _SPACE:
            return at + 1
    return match - _LEAD_BYTES // 2


@formula
def _write(
    utf8: Bytes,
    start: int,
    end: int,
    limit: int,
    is_within: bool,
    found: Table[Int64s],
    written: Bytes,
    marks: Int64s,
) -> tuple[int, int]:
    """Up to `limit` bytes of text, on one line, and its marks in characters. Gives their sizes."""
    stop = min(end, start + limit)
    for at in range(stop - 1, stop - 1 - _LAST_WORD_BYTES * (stop < end), -1):
        if utf8[at] == _SPACE:
            stop = at
            break
    size = characters = marked = mark_end = 0
    if is_within:
        size, characters = _copy(_ELLIPSIS, 0, len(_ELLIPSIS), written, 0), 1
    has_gap, is_marking = is_within, False
    match, at = bisect(found[0], 0, found.shape[1], start), start
    while at < stop:
        character, width = _character(utf8, at)
        if _is_space(character):
            has_gap = size > 0
        elif character >= 0 and at + width <= stop:
            if has_gap:
                written[size], size, characters, has_gap = _SPACE, size + 1, characters + 1, False
            while match < found.shape[1] and found[0, match] <= at:
                if not (is_marking and found[0, match] <= mark_end):
                    marks[marked], marked, is_marking = characters, marked + 2, True
                mark_end, match = max(mark_end, found[1, match]), match + 1
            size, characters = _copy(utf8, at, width, written, size), characters + 1
            if is_marking and at < mark_end:
                marks[marked - 1] = characters
        at += width
    if stop < end:
        written[size] = _SPACE
        size = _copy(_ELLIPSIS, 0, len(_ELLIPSIS), written, size + 1)
    written[size] = 0
    return size + 1, marked


@formula
def _copy(source: Bytes, start: int, count: int, written: Bytes, size: int) -> int:
    for at in range(count):
        written[size + at] = source[start + at]
    return size + count


@formula
def _character(utf8: Bytes, at: int) -> tuple[int, int]:
    """The code point that starts at a byte, and its width; -1 in the middle of one."""
    first = int64(utf8[at])
    if first < 0xC0:
        return first if first < 0x80 else -1, 1
    width = 2 + (first >= 0xE0) + (first >= 0xF0)
    point = first & 0x7F >> width
    for step in range(1, width):
        point = point << 6 | utf8[at + step] & 0x3F
    return point, width


@formula
def _is_space(character: int) -> bool:
    """As `str.split` has it, with the control characters."""
    if character <= _DELETE:
        return 0 <= character <= _SPACE or character == _DELETE
    is_typographic = 0x2000 <= character <= 0x200A or 0x2028 <= character <= 0x2029
    return is_typographic or character in (0x85, 0xA0, 0x1680, 0x202F, 0x205F, 0x3000)
