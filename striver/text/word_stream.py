"""The words of `words.split` in long texts, found and numbered in one compiled pass."""

import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bools, Bytes, Int32s, Int64s, Out, UInt32s, formula, int64, kernel
from striver.text import words

_KNOWN, _LETTER, _MARK, _UNSPACED, _DIGIT, _ALPHANUMERIC, _TAKES_SIGN = (1 << n for n in range(7))
_KINDS = np.zeros(sys.maxunicode + 1, np.uint8)
"""By code point, filled in a block at a time as characters are met."""
_BLOCK = 128
_PADDING = 4  # The rules look this far ahead.
_SPACE, _PLUS, _HASH, _OPEN, _CLOSE, _A, _Z = b" +#()az"
_LOWER = 32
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
    joined = words.BOUNDARY.encode().join([b"", *map(str.encode, texts), b" " * _PADDING])
    padded = np.frombuffer(joined, np.uint8)
    for block in np.flatnonzero(_unknown_blocks(padded, _KINDS)).tolist():
        codes = range(block * _BLOCK, (block + 1) * _BLOCK)
        _KINDS[codes.start : codes.stop] = [_kind(chr(code)) for code in codes]
    # Room for a word in each byte; what stays untouched takes no memory.
    columns = [np.empty(len(padded), kind) for kind in (np.uint32, np.uint8, np.uint8, np.int32)]
    count, written = _scan(padded, _KINDS, pairs, _MIXER, *columns)
    for column in columns:
        column.resize(count, refcheck=False)
    return WordStream(padded[:-_PADDING], *columns, written.tobytes())  # type: ignore[call-arg]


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
def _word_end(text: Bytes, kinds: Bytes, at: int) -> int:
    """Of the word that starts with a letter or digit here: with the + of C++, the (k) of 401(k)."""
    last, shared = 0, _DIGIT
    while True:
        code, end = _character(text, at)
        if not kinds[code] & (_LETTER | _MARK):
            break
        last, at = int64(kinds[code]), end
        shared &= last
    if shared and code == _OPEN and _A <= text[at + 1] | _LOWER <= _Z and text[at + 2] == _CLOSE:
        return at + 3
    if last & _TAKES_SIGN:
        if code == _PLUS and text[at + 1] == _PLUS:
            return at + 2
        if code == _HASH and not kinds[_character(text, at + 1)[0]] & _ALPHANUMERIC:
            return at + 1
    return at


@formula
def _slots(hashes: Int64s, bits: int) -> Int32s:
    """A table with linear probing: each word's number plus one, from its hash's top bits on."""
    slots, mask = np.zeros(1 << bits, np.int32), (1 << bits) - 1
    for word in range(len(hashes)):
        slot = hashes[word] >> 64 - bits & mask
        while slots[slot]:
            slot = slot + 1 & mask
        slots[slot] = word + 1
    return slots


@formula
def _is_at(written: Bytes, place: int, text: Bytes, start: int, end: int) -> bool:
    while start < end and written[place] == text[start]:
        place, start = place + 1, start + 1
    return start == end and bool(written[place] == _SPACE)


@kernel
def _scan(
    text: Bytes,
    kinds: Bytes,
    pairs: bool,
    mixer: int,
    offsets: Out[UInt32s],
    widths: Out[Bytes],
    spans: Out[Bytes],
    word_ids: Out[Int32s],
) -> tuple[int, Bytes]:
    """Gives how many words there are, and the distinct ones."""
    written = np.empty(3 * len(text), np.uint8)
    places, hashes = np.empty(len(text), np.uint32), np.empty(len(text), np.int64)
    at = count = distinct = used = 0
    bits = 10
    slots = _slots(hashes[:0], bits)
    while at < len(text) - _PADDING:
        start = at
        code, at = _character(text, at)
        span_end = at
        if kinds[code] & _LETTER:
            at = span_end = _word_end(text, kinds, start)
        elif kinds[code] & _UNSPACED:
            code, end = _character(text, at)
            span_end = end if kinds[code] & _UNSPACED else at
        elif code:
            continue
        end, hashed = span_end if pairs else at, 1
        for place in range(start, end):
            hashed = (hashed + (hashed >> 32) + text[place]) * mixer
        mask = (1 << bits) - 1
        slot = hashed >> 64 - bits & mask
        while slots[slot] and not _is_at(written, int64(places[slots[slot] - 1]), text, start, end):
            slot = slot + 1 & mask
        offsets[count], word_ids[count] = start, slots[slot] - 1 if slots[slot] else distinct
        widths[count], spans[count] = min(at - start, 255), min(span_end - start, 255)
        count += 1
        if not slots[slot]:
            slots[slot], places[distinct], hashes[distinct] = distinct + 1, used, hashed
            for place in range(start, end):
                written[used + place - start] = text[place]
            written[used + end - start] = _SPACE
            distinct, used = distinct + 1, used + end - start + 1
            if distinct > mask >> 2:
                bits += 2
                slots = _slots(hashes[:distinct], bits)
    return count, written[:used]
