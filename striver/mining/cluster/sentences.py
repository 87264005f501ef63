"""The sentences of many texts, each known by a hash in which all numbers are alike."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from striver.core.kernels import Bytes, Int64s, UInt32s, formula, int64, kernel
from striver.core.sorted_lists import bisect

SHORTEST = 8
"""Shorter ones are passed over. A number counts as one character."""

_DIGIT, _SPACE, _ENDS, _ENDS_BEFORE_SPACE = 1, 2, 3, 4
# Unsigned, since the overflow of a signed number is undefined.
_FNV_PRIME, _FNV_OFFSET = np.uint64(0x100000001B3), np.uint64(0xCBF29CE484222325)
_ZERO, _NEWLINE = b"0\n"


def sentence_hashes(texts: Sequence[str]) -> list[tuple[int, int]]:
    """Each sentence's text, by its place among them, and its hash."""
    rows, _, _, hashes = _sentences(*_code_points(texts), _kinds())
    return list(zip(rows.tolist(), hashes.tolist(), strict=True))


def without_sentences(texts: Sequence[str], hashes: Int64s) -> list[str]:
    """The texts less the sentences with these ascending hashes. What ends a sentence stays."""
    codes, bounds = _code_points(texts)
    _, starts, ends, own = _sentences(codes, bounds, _kinds())
    kept, bounds = _without(codes, bounds, starts, ends, own, hashes)
    joined = kept.tobytes().decode("utf-32-le", "surrogatepass")
    return [joined[start:end] for start, end in pairwise(bounds.tolist())]


def _code_points(texts: Sequence[str]) -> tuple[UInt32s, Int64s]:
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return codes, np.fromiter(accumulate(map(len, texts), initial=0), np.int64)


@cache
def _kinds() -> Bytes:
    """By code point, in the basic plane."""
    characters = np.arange(1 << 16, dtype=np.uint32).view("U1")
    kinds = _DIGIT * np.strings.isdecimal(characters) + _SPACE * np.strings.isspace(characters)
    kinds[list(map(ord, "\n。"))], kinds[list(map(ord, ".!?"))] = _ENDS, _ENDS_BEFORE_SPACE
    return kinds.astype(np.uint8)


@formula
def _kind(kinds: Bytes, code: int) -> int:
    return int64(kinds[code]) if code < len(kinds) else 0


@kernel
def _sentences(
    codes: UInt32s, bounds: Int64s, kinds: Bytes
) -> tuple[Int64s, Int64s, Int64s, Int64s]:
    """Each one's text, start, end and hash."""
    found, count = np.empty((4, len(codes) // SHORTEST + 1), np.int64), 0
    for row in range(len(bounds) - 1):
        at, end = bounds[row], bounds[row + 1]
        while at < end:
            start, hashed, length, previous, ending = at, _FNV_OFFSET, 0, 0, 0
            while at < end:
                kind = _kind(kinds, codes[at])
                if kind == _ENDS:
                    ending = 1
                elif kind == _ENDS_BEFORE_SPACE and at + 1 < end:
                    ending = 2 * (
                        _kind(kinds, codes[at + 1]) == _SPACE or codes[at + 1] == _NEWLINE
                    )
                if ending:
                    break
                if kind != _DIGIT or previous != _DIGIT:
                    hashed = (
                        hashed ^ np.uint64(_ZERO if kind == _DIGIT else codes[at])
                    ) * _FNV_PRIME
                    length += 1
                previous, at = kind, at + 1
            if length >= SHORTEST:
                found[0, count], found[1, count], found[2, count] = row, start, at
                found[3, count] = int64(hashed)
                count += 1
            at += ending
    return found[0, :count], found[1, :count], found[2, :count], found[3, :count]


@kernel
def _without(
    codes: UInt32s,
    bounds: Int64s,
    starts: Int64s,
    ends: Int64s,
    hashes: Int64s,
    unwanted: Int64s,
) -> tuple[UInt32s, Int64s]:
    kept, kept_bounds = np.empty(len(codes), np.uint32), np.zeros(len(bounds), np.int64)
    size = at = sentence = 0
    for row in range(len(bounds) - 1):
        while at < bounds[row + 1]:
            if sentence < len(starts) and at == starts[sentence]:
                place = bisect(unwanted, 0, len(unwanted), hashes[sentence])
                if place < len(unwanted) and unwanted[place] == hashes[sentence]:
                    at = ends[sentence]
                sentence += 1
            else:
                kept[size], size, at = codes[at], size + 1, at + 1
        kept_bounds[row + 1] = size
    return kept[:size], kept_bounds
