"""Finding terms and spellings in the segments' dictionaries."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Bytes, Table, UInt64s, formula, int64, kernel
from striver.core.mapped_arrays import mapped
from striver.core.sorted_lists import bisect
from striver.indexing.addresses import Segments
from striver.text.analysis import TERM_BYTES

Names = Table[Bytes]
"""A row of `TERM_BYTES` for each, filled up with zeros."""

LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)
"""By byte, for ASCII alone."""

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio.
_HALF = np.uint64(32)
_GUESSES = 3


def term_codes(terms: Array) -> Array:
    """A 64-bit hash of each term: its name across segments, and quicker to compare than text."""
    codes = np.zeros(len(terms), np.uint64)
    for column in terms.view(np.uint64).reshape(-1, terms.itemsize // 8).T:
        codes = _mixed(codes, column)
    return codes


@formula
def _mixed(code: Any, part: Any) -> Any:
    code = (code ^ code >> _HALF ^ part) * _MIXER
    return (code ^ code >> _HALF ^ part) * _MIXER


def encoded(names: Iterable[str]) -> Bytes:
    """For `padded`. No name has a NUL."""
    return np.frombuffer("\0".join([*names, ""]).encode(), np.uint8)


@formula
def padded(text: Bytes) -> Names:
    """The names that `encoded` joined. A longer one is cut."""
    count = 0
    for byte in text:
        count += byte == 0
    names, row, column = np.zeros((count, TERM_BYTES), np.uint8), 0, 0
    for byte in text:
        if byte and column < TERM_BYTES:
            names[row, column] = byte
        row, column = (row, column + 1) if byte else (row + 1, 0)
    return names


@formula
def length(name: Bytes) -> int:
    size = 0
    while size < TERM_BYTES and name[size]:
        size += 1
    return size


@formula
def code_of(name: Bytes) -> np.uint64:
    code = np.uint64(0)
    for start in range(0, TERM_BYTES, 8):
        part = np.uint64(0)
        for at in range(8):
            part |= np.uint64(name[start + at]) << np.uint64(8 * at)
        code = _mixed(code, part)
    return code


@formula
def letter_set(name: Bytes) -> np.uint64:
    """A bit for each byte value in a word, modulo 64: a mistake changes very few."""
    letters = np.uint64(0)
    for at in range(length(name)):
        letters |= np.uint64(1) << np.uint64(name[at] & 63)
    return letters


@kernel
def letter_sets(names: Names) -> UInt64s:
    sets = np.empty(len(names), np.uint64)
    for at in range(len(names)):
        sets[at] = letter_set(names[at])
    return sets


@formula
def find_code(codes: UInt64s, code: np.uint64) -> int:
    """Its place among ascending hashes, or -1. They are spread evenly, so it is interpolated."""
    low, high, scale = 0, len(codes), len(codes) / 2.0**64
    at = int(code * scale)
    for _ in range(_GUESSES):
        if low >= high:
            return -1
        at = min(max(at, low), high - 1)
        if codes[at] == code:
            return at
        low, high = (at + 1, high) if codes[at] < code else (low, at)
        at += int((float(code) - float(codes[at])) * scale)
    near_low, near_high = max(low, min(at, high) - 8), min(high, max(at, low) + 8)
    if near_low < near_high and codes[near_low] <= code <= codes[near_high - 1]:
        low, high = near_low, near_high
    at = bisect(codes, low, high, code)
    return at if at < high and codes[at] == code else -1


@formula
def find_term(segments: Segments, segment: int, code: np.uint64) -> int:
    """The row of the term with this code; -1 if the segment lacks it."""
    place = find_code(mapped(segments, segment, "codes"), code)
    return int(mapped(segments, segment, "code_terms")[place]) if place >= 0 else -1


@formula
def find_names(entries: Bytes, name: Bytes, is_prefix: bool) -> tuple[int, int]:
    """The range of sorted entries, each of `TERM_BYTES`, that equal a name or start with it."""
    size, count = length(name) if is_prefix else TERM_BYTES, len(entries) // TERM_BYTES
    first = _first_not_below(entries, 0, count, name, size, 0)
    if is_prefix:
        return first, _first_not_below(entries, first, count, name, size, 1)
    return first, first + (first < count and compare(entries, first, name, size) == 0)


@formula
def _first_not_below(entries: Bytes, low: int, high: int, name: Bytes, size: int, sign: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if compare(entries, middle, name, size) < sign:
            low = middle + 1
        else:
            high = middle
    return low


@formula
def compare(entries: Bytes, row: int, name: Bytes, size: int) -> int:
    """Below 0 if an entry's first bytes come before the name's, and 0 if they are equal."""
    for at in range(size):
        difference = int64(entries[row * TERM_BYTES + at]) - int64(name[at])
        if difference:
            return int(difference)
    return 0
