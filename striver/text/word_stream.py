"""The words of `words.split` in long texts, found and numbered in one compiled pass."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import (
    Bools,
    Bytes,
    Int32s,
    Int64s,
    Out,
    Table,
    UInt32s,
    formula,
    int64,
    kernel,
)
from striver.text import words
from striver.text.packed_bytes import PACKED, packed

_KNOWN, _LETTER, _MARK, _UNSPACED, _DIGIT, _ALPHANUMERIC, _TAKES_SIGN = (1 << n for n in range(7))
_KINDS = np.zeros(sys.maxunicode + 1, np.uint8)
"""By code point, filled in a block at a time as characters are met."""
_BLOCK = 128
_BOUNDARY = words.BOUNDARY.encode()
_TEXTS_AT_ONCE = 500
_PADDING = PACKED  # The rules look less far ahead.
_SPACE, _PLUS, _HASH, _OPEN, _CLOSE, _A, _Z = b" +#()az"
_LOWER = 32
_LOW_HALF, _SEVEN_BYTES, _NEGATIVE = 2**32 - 1, 2**56 - 1, -(2**63)
_FIRST_SLOTS = 2048
_MIXER = hash(__name__) | 1
"""It differs between processes, so that nobody can write words that collide."""


class WordStream(NamedTuple):
    """Texts as one run of numbered words, with a boundary word before and after each text."""

    utf8: Array
    offsets: Array
    widths: Array
    """In bytes, up to 255."""
    spans: Array
    """The same, but with the character that follows in a script without spaces."""
    word_ids: Array
    written: bytes
    """The distinct words in order of first use, each followed by a space."""


def word_stream(texts: Iterable[str], pairs: bool = True) -> WordStream:
    """Split texts that `words.clean` has passed. Without `pairs`, a character is numbered alone."""
    padded = np.frombuffer(_joined(iter(texts)), np.uint8)
    for block in np.flatnonzero(_unknown_blocks(padded, _KINDS)).tolist():
        codes = range(block * _BLOCK, (block + 1) * _BLOCK)
        _KINDS[codes.start : codes.stop] = [_kind(chr(code)) for code in codes]
    # Room for a word in each byte; what stays untouched takes no memory.
    offsets, sizes = np.empty(len(padded), np.uint32), np.empty(len(padded), np.int32)
    widths, spans = np.empty(len(padded), np.uint8), np.empty(len(padded), np.uint8)
    count = _scan(padded, _KINDS, pairs, offsets, sizes, widths, spans)
    for column in (offsets, sizes, widths, spans):
        column.resize(count, refcheck=False)
    written = _number(padded, offsets, sizes, _MIXER)
    return WordStream(padded[:-_PADDING], offsets, widths, spans, sizes, written)


def _joined(texts: Iterator[str]) -> bytearray:
    """As bytes: in a string, one wide character would widen all the others."""
    joined = bytearray(_BOUNDARY)
    while batch := list(islice(texts, _TEXTS_AT_ONCE)):
        joined += _BOUNDARY.join([*map(str.encode, batch), b""])
    joined += b" " * _PADDING
    return joined


def _number(text: Array, offsets: Array, sizes: Array, mixer: int) -> bytes:
    """Put each word's number in place of its size; gives the distinct words."""
    written = np.empty(int(sizes.sum()) + len(sizes) + _PADDING, np.uint8)
    slots, progress = np.zeros((_FIRST_SLOTS, 2), np.int64), np.zeros(3, np.int64)
    while not _number_some(text, offsets, sizes, mixer, slots, written, progress):
        slots = _grown(slots, mixer)
    return written[: progress[2]].tobytes()


def _kind(character: str) -> int:
    """What `words.split` makes of the character alone, after a letter and before a sign."""

    def is_word(text: str) -> bool:
        return words.split(text)[1] == [text]

    is_unspaced, joins = words.is_unspaced(character), is_word(f"a{character}a")
    is_letter = joins and not is_unspaced and is_word(character)
    return (
        _KNOWN
        | _UNSPACED * is_unspaced
        | (_LETTER if is_letter else _MARK * joins)
        | _DIGIT * character.isdecimal()
        | _ALPHANUMERIC * bool(re.match(r"\w", character))
        | _TAKES_SIGN * is_word(f"{character}++")
    )


@formula
def _character(text: Bytes, at: int) -> tuple[int, int]:
    """The code point that starts here, and where it ends."""
    code = int64(text[at])
    if code < 0x80:
        return code, at + 1
    size = 2 + (code >= 0xE0) + (code >= 0xF0)
    code &= 0x7F >> size
    for place in range(at + 1, at + size):
        code = code << 6 | text[place] & 0x3F
    return code, at + size


@kernel
def _unknown_blocks(text: Bytes, kinds: Bytes) -> Bools:
    unknown = np.zeros(len(kinds) // _BLOCK, np.bool_)
    unknown[0] = not kinds[0]
    for at in range(len(text)):
        if text[at] >= 0xC0:
            code = _character(text, at)[0]
            unknown[code // _BLOCK] |= not kinds[code]
    return unknown


@formula
def _suffix(text: Bytes, kinds: Bytes, at: int, last: int, shared: int) -> int:
    """How many signs belong to the word that ends here, as in C++, C# and 401(k).

    `last` is the kind of its last character, and `shared` what all of them have in common.
    """
    sign, following = text[at], text[at + 1]
    if sign == _OPEN and shared & _DIGIT:
        return 3 * int(_A <= following | _LOWER <= _Z and text[at + 2] == _CLOSE)
    if sign == _PLUS and last & _TAKES_SIGN:
        return 2 * int(following == _PLUS)
    if sign == _HASH and last & _TAKES_SIGN:
        return int(not kinds[_character(text, at + 1)[0]] & _ALPHANUMERIC)
    return 0


@kernel
def _scan(
    text: Bytes,
    kinds: Bytes,
    pairs: bool,
    offsets: Out[UInt32s],
    sizes: Out[Int32s],
    widths: Out[Bytes],
    spans: Out[Bytes],
) -> int:
    """Gives how many words there are."""
    at = count = 0
    while at < len(text) - _PADDING:
        start = at
        code, at = _character(text, at)
        last = shared = int64(kinds[code])
        span_end = at
        if last & _LETTER:
            code, end = _character(text, at)
            while kinds[code] & (_LETTER | _MARK):
                last, at = int64(kinds[code]), end
                shared &= last
                code, end = _character(text, at)
            if code in (_OPEN, _PLUS, _HASH):
                at += _suffix(text, kinds, at, last, shared)
            span_end = at
        elif last & _UNSPACED:
            code, end = _character(text, at)
            span_end = end if kinds[code] & _UNSPACED else at
        elif code:
            continue
        offsets[count], sizes[count] = start, (span_end if pairs else at) - start
        widths[count], spans[count] = min(at - start, 255), min(span_end - start, 255)
        count += 1
    return count


@formula
def _home(key: int, mixer: int, slots: int) -> int:
    return ((key ^ key >> 29) * mixer >> 32 & _LOW_HALF) * slots >> 32


@formula
def _key(text: Bytes, start: int, size: int, mixer: int) -> int:
    """A word of up to seven bytes is its own key. A longer one has a negative hash."""
    key = (packed(text, start, size) >> 8 & _SEVEN_BYTES) + 1
    if size < PACKED:
        return key
    key *= mixer
    for done in range(PACKED - 1, size, 4):
        key = (key + (key >> 32) + (packed(text, start + done, size - done) >> 32)) * mixer
    return key | _NEGATIVE


@formula
def _is_written(text: Bytes, start: int, size: int, written: Bytes, place: int) -> bool:
    for done in range(0, size, PACKED):
        if packed(text, start + done, size - done) != packed(written, place + done, size - done):
            return False
    return bool(written[place + size] == _SPACE)


@kernel
def _number_some(
    text: Bytes,
    offsets: UInt32s,
    sizes: Out[Int32s],
    mixer: int,
    slots: Out[Table[Int64s]],
    written: Out[Bytes],
    progress: Out[Int64s],
) -> bool:
    """Gives False once the table is half full. A slot holds a key, a word's place and number."""
    at, distinct, used = progress[0], progress[1], progress[2]
    while at < len(offsets) and 2 * distinct < len(slots):
        start, size = int64(offsets[at]), int64(sizes[at])
        key = _key(text, start, size, mixer)
        slot = _home(key, mixer, len(slots))
        while slots[slot, 0]:
            place = slots[slot, 1] >> 32
            if slots[slot, 0] == key and (
                key > 0 or _is_written(text, start, size, written, place)
            ):
                break
            slot = slot + 1 & len(slots) - 1
        if not slots[slot, 0]:
            slots[slot, 0], slots[slot, 1] = key, used << 32 | distinct
            for place in range(size):
                written[used + place] = text[start + place]
            written[used + size] = _SPACE
            distinct, used = distinct + 1, used + size + 1
        sizes[at], at = slots[slot, 1] & _LOW_HALF, at + 1
    progress[0], progress[1], progress[2] = at, distinct, used
    return bool(at == len(offsets))


@kernel
def _grown(old: Table[Int64s], mixer: int) -> Table[Int64s]:
    slots = np.zeros((2 * len(old), 2), np.int64)
    for row in range(len(old)):
        if old[row, 0]:
            slot = _home(old[row, 0], mixer, len(slots))
            while slots[slot, 0]:
                slot = slot + 1 & len(slots) - 1
            slots[slot, 0], slots[slot, 1] = old[row, 0], old[row, 1]
    return slots
