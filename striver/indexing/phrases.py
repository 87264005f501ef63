"""Where a word, a phrase or a prefix stands in a segment, from the positions of its words."""

from collections.abc import Sequence

import numpy as np

from striver.core.kernels import Bytes, Int64s, Table, UInt32s, formula, int64
from striver.core.mapped_arrays import mapped
from striver.core.sorted_lists import bisect, seek
from striver.indexing.addresses import Segments
from striver.indexing.dictionary import Names, encoded, find_names, length
from striver.indexing.schema import Field
from striver.text.synonyms import Forms, Phrase, Prefix
from striver.text.words import is_unspaced

EncodedForms = Table[Int64s]
"""A row for each form. Its terms are the `COUNT` names from `FIRST`. A prefix's start follows
them; and a phrase's spellings and marks, which may be empty."""
TERM, KIND, FIRST, COUNT = range(4)
WORD, PAIR, PREFIX, PHRASE, PHRASE_ANYWHERE, LOOSE_PHRASE = range(6)
"""A pair is two characters of a script without spaces, and covers two positions."""

EXTENTS = len(Field) + 3
"""A term's row has where each field's postings start, where the last end, and its positions."""
SPAN_BITS = 8
LONGEST_SPAN = (1 << SPAN_BITS) - 1

_MANY, _LIKE_LENGTH, _WINDOW = 100, 12, 8192
_DASH, _POINT, _ZERO, _NINE = b"-.09"
_IN_WORD = np.array(
    [chr(byte).isalnum() or byte == ord("_") for byte in range(128)] + [False] * 128
)


def encode_forms(terms: Sequence[Forms]) -> tuple[EncodedForms, Bytes]:
    """Also gives their names."""
    rows: list[int] = []
    names: list[str] = []
    for term, forms in enumerate(terms):
        for form in forms:
            if isinstance(form, Phrase) and len(form.terms) == 1 and not form.spellings:
                form = form.terms[0]
            if isinstance(form, str):
                rows += term, PAIR if len(form) == 2 and is_unspaced(form) else WORD, len(names), 1
                names.append(form)
            elif isinstance(form, Prefix):
                rows += term, PREFIX, len(names), len(form.terms)
                names += *form.terms, form.start
            elif count := len(form.terms):
                kind = LOOSE_PHRASE if form.loose else PHRASE + (not form.stands_alone)
                rows += term, kind, len(names), count
                blanks = ("",) * (count + 1)
                names += form.terms + (form.spellings + blanks)[:count]
                names += (form.marks + blanks)[: count + 1]
    return np.array(rows, np.int64).reshape(-1, 4), encoded(names)


@formula
def positions_of(segments: Segments, segment: int, row: int) -> UInt32s:
    """Of the term in a row of the dictionary; none for -1."""
    extents, end = mapped(segments, segment, "extents"), (row + 1) * EXTENTS
    first, last = (extents[end - 2], extents[end - 1]) if row >= 0 else (np.uint32(0), np.uint32(0))
    return mapped(segments, segment, "positions")[first:last]


@formula
def most_matches(segments: Segments, segment: int, form: Int64s, rows: Int64s) -> int:
    """A bound on a form's matches. `rows` has each name's row in the segment's dictionary."""
    if form[KIND] >= PHRASE:
        step, size = _rarest(segments, segment, rows[form[FIRST] :][: form[COUNT]])
        return size * (step + 1 if form[KIND] == LOOSE_PHRASE else 1)
    total = 0
    for name in range(form[FIRST], form[FIRST] + form[COUNT]):
        total += len(positions_of(segments, segment, rows[name]))
    return total


@formula
def match(
    segments: Segments, segment: int, form: Int64s, rows: Int64s, names: Names, found: Int64s
) -> int:
    """Write the form's matches into `found`, in ascending runs, and give their number.

    Each is its first position, and then `SPAN_BITS` that put the longest one there first.
    """
    rows, size = rows[form[FIRST] :][: form[COUNT]], 0
    names = names[form[FIRST] + form[COUNT] :]
    if form[KIND] >= PHRASE:
        return _match_phrase(segments, segment, form[KIND], rows, names, found)
    words, first, end = mapped(segments, segment, "words"), 0, 1 << 32
    if form[KIND] == PREFIX:
        first, end = find_names(mapped(segments, segment, "spellings"), names[0], True)
    for row in rows:
        for position in positions_of(segments, segment, row):
            found[size] = _key(position, form[KIND] == PAIR)
            size += form[KIND] != PREFIX or first <= words[position] < end
    return size


@formula
def _key(position: int, span: int) -> int:
    return int64(position) << SPAN_BITS | LONGEST_SPAN - min(int64(span), LONGEST_SPAN)


@formula
def _rarest(segments: Segments, segment: int, rows: Int64s) -> tuple[int, int]:
    """Which of the terms has the fewest positions, and how many."""
    rarest, least = 0, 1 << 32
    for step in range(len(rows)):
        size = len(positions_of(segments, segment, rows[step]))
        if size < least:
            rarest, least = step, size
    return rarest, least


@formula
def _match_phrase(
    segments: Segments, segment: int, kind: int, rows: Int64s, names: Names, found: Int64s
) -> int:
    """Only the rarest word's positions are all read. Each step then keeps the matches that go on.

    In a loose phrase, a word may also be a part of the same name as the one before.
    """
    count, is_loose = len(rows), kind == LOOSE_PHRASE
    rarest, size = _rarest(segments, segment, rows)[0], 0
    rare = positions_of(segments, segment, rows[rarest])
    if is_loose:
        for position in rare:
            after = (found[size - 1] >> SPAN_BITS) + 1 if size else 0
            for start in range(max(int64(position) - rarest, after), int64(position) + 1):
                found[size] = start << SPAN_BITS
                size += 1
    else:
        rare = rare[bisect(rare, 0, min(rarest, len(rare)), rarest) :]
        size = len(rare)
        for at in range(size):
            found[at] = int64(rare[at]) - rarest << SPAN_BITS
    spellings, is_marked = np.full(count, -1), False
    for step in range(count * (size > 0)):
        is_marked |= names[count + step, 0] > 0 or names[count + step + 1, 0] > 0
        positions, is_found = positions_of(segments, segment, rows[step]), step == rarest
        if not (is_loose or is_found) and size >= _MANY and len(positions) < _LIKE_LENGTH * size:
            size, is_found = _keep_among(positions, step, found[:size]), True
        elif is_loose or not (is_found or names[step, 0]):
            size = _keep_followed(positions, step, is_loose, found[:size])
        if names[step, 0] and size and not is_loose:
            spelling, end = find_names(mapped(segments, segment, "spellings"), names[step], False)
            uses = mapped(segments, segment, "spelling_counts")[spelling] if end > spelling else 0
            size *= uses > 0
            if not (is_found and uses == len(positions)):  # Else the term has no other spelling.
                spellings[step] = spelling
    for step in range(count):  # Last, as each match costs a read from afar.
        if spellings[step] >= 0:
            words = mapped(segments, segment, "words")
            size = _keep_spelled(words, step, spellings[step], found[:size])
    kept = 0
    for key in found[:size]:
        start, span = key >> SPAN_BITS, key & LONGEST_SPAN if is_loose else count - 1
        found[kept] = _key(start, span)
        kept += not is_marked or _has_marks(
            segments, segment, start, names[: 2 * count + 1], kind == PHRASE
        )
    return kept


@formula
def _keep_spelled(words: UInt32s, step: int, spelling: int, found: Int64s) -> int:
    """The last position is a boundary, which has no spelling."""
    kept = 0
    for key in found:
        found[np.uint64(kept)] = key
        kept += words[np.uint64(min((key >> SPAN_BITS) + step, len(words) - 1))] == spelling
    return kept


@formula
def _keep_among(positions: UInt32s, step: int, found: Int64s) -> int:
    """As `_keep_followed`, for lists of like length, in which no branch could be predicted.

    A window of positions at a time is entered in a table, in which the matches are looked up.
    """
    table, kept, at, place = np.zeros(_WINDOW, np.uint32), 0, 0, 0
    table[0] = 1  # So that no slot holds a position of its own yet.
    while place < len(found):
        last = (found[place] >> SPAN_BITS) + step + _WINDOW - 1
        while at < len(positions) and positions[np.uint64(at)] <= last:
            table[positions[np.uint64(at)] % np.uint32(_WINDOW)] = positions[np.uint64(at)]
            at += 1
        while place < len(found) and (found[np.uint64(place)] >> SPAN_BITS) + step <= last:
            key = found[np.uint64(kept)] = found[np.uint64(place)]
            wanted = (key >> SPAN_BITS) + step
            kept, place = kept + (table[np.uint64(wanted & _WINDOW - 1)] == wanted), place + 1
    return kept


@formula
def _keep_followed(positions: UInt32s, step: int, is_loose: bool, found: Int64s) -> int:
    """A loose match keeps in its last bits how far it has come."""
    kept = at = 0
    for key in found:
        wanted = (key >> SPAN_BITS) + (key & LONGEST_SPAN if is_loose else step)
        at = seek(positions, at, wanted)
        if at < len(positions) and positions[at] <= wanted + (is_loose and step > 0):
            found[kept] = key + (positions[at] - wanted)
            kept += 1
    return kept


@formula
def _has_marks(segments: Segments, segment: int, start: int, names: Names, alone: bool) -> bool:
    """Whether each mark stands just before its word, and the last one after them all."""
    count = len(names) // 2
    marks, utf8 = names[count:], mapped(segments, segment, "utf8")
    offsets, last = mapped(segments, segment, "offsets"), start + count - 1
    for step in range(count + 1):
        size = length(marks[step])
        if size:
            end = int64(offsets[last]) + mapped(segments, segment, "widths")[last]
            at = int64(offsets[start + step]) - size if step < count else end
            for place in range(size):
                if _byte(utf8, at + place) != marks[step, place]:
                    return False
            if step == 0 and _is_within_another(utf8, at, end, marks[0, 0], alone):
                return False
            is_number = step == 1 and size == 1 and marks[1, 0] == _POINT and not marks[0, 0]
            if (
                is_number
                and _is_digits(names[count - 1])
                and _in_longer_number(utf8, offsets[start], end)
            ):
                return False
    return True


@formula
def _is_within_another(utf8: Bytes, start: int, end: int, mark: int, alone: bool) -> bool:
    """`-m` is not in `x-m`, in `--m` or in `-m-keys`."""
    before = _byte(utf8, start - 1)
    if alone and (_IN_WORD[before] or before == mark == _DASH):
        return True
    return mark == _DASH and _byte(utf8, end) == _DASH and _IN_WORD[_byte(utf8, end + 1)]


@formula
def _in_longer_number(utf8: Bytes, start: int, end: int) -> bool:
    """Whether a point and a digit adjoin the match, as they do `2.1` in `3.2.1` and `2.1.5`."""
    start = int64(start)
    if _byte(utf8, start - 1) == _POINT and _ZERO <= _byte(utf8, start - 2) <= _NINE:
        return True
    return _byte(utf8, end) == _POINT and _ZERO <= _byte(utf8, end + 1) <= _NINE


@formula
def _is_digits(name: Bytes) -> bool:
    digits = 0
    while digits < len(name) and _ZERO <= name[digits] <= _NINE:
        digits += 1
    return 0 < digits == length(name)


@formula
def _byte(utf8: Bytes, at: int) -> int:
    return int64(utf8[at]) if 0 <= at < len(utf8) else 0
