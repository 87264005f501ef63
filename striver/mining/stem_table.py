"""The stems of the words that were read before, found without making a string of any word."""

import threading

import numpy as np

from striver.core.kernels import Bytes, Int32s, Int64s, Out, UInt64s, formula, int64, kernel
from striver.text.analysis import Analyzer

KEPT_WORDS = 100_000
_SPACE = ord(" ")
# It differs between processes, so that nobody can write words that collide.
_MIXER = np.array([hash(__name__) % 2**64 | 1], np.uint64)
_UNKNOWN = -1


class StemTable:
    """A hash table with linear probing, from a word's 64-bit hash to its stem."""

    def __init__(self, analyzer: Analyzer) -> None:
        self._analyzer = analyzer
        self._lock = threading.Lock()
        self._clear(KEPT_WORDS)

    def stems(self, written: bytes) -> tuple[list[str], Int32s]:
        """Of words that each end in a space: the distinct stems in order of first use, and each
        word's place among them."""
        hashes, bounds = _hashes(np.frombuffer(written, np.uint8), _MIXER)
        with self._lock:
            if self._words + len(hashes) > self._room:
                self._clear(max(KEPT_WORDS, len(hashes)))
            found = _find(self._keys, self._values, hashes)
            if len(new := (found == _UNKNOWN).nonzero()[0]):
                edges = zip(bounds.take(new).tolist(), bounds.take(new + 1).tolist(), strict=True)
                found[new] = self._numbers(
                    [written[start : end - 1].decode() for start, end in edges]
                )
                _insert(self._keys, self._values, hashes.take(new), found.take(new))
                self._words += len(new)
            distinct, places = _renumbered(found)
            return list(map(self._stems.__getitem__, distinct.tolist())), places

    def _numbers(self, words: list[str]) -> list[int]:
        numbers = []
        for stem in self._analyzer.new_stems(words):
            numbers.append(number := self._number_of.setdefault(stem, len(self._stems)))
            if number == len(self._stems):
                self._stems.append(stem)
        return numbers

    def _clear(self, room: int) -> None:
        slots = 2 << room.bit_length()
        self._keys, self._values = np.zeros(slots, np.int64), np.empty(slots, np.int32)
        self._stems: list[str] = []
        self._number_of: dict[str, int] = {}
        self._words, self._room = 0, room


@kernel
def _hashes(written: Bytes, mixer: UInt64s) -> tuple[Int64s, Int64s]:
    """Each word's hash, which is never 0; and where the words start."""
    hashes, bounds = (
        np.empty(len(written) // 2, np.int64),
        np.zeros(len(written) // 2 + 1, np.int64),
    )
    count, hashed = 0, mixer[0]
    for at in range(len(written)):
        hashed = (hashed + (hashed >> np.uint64(32)) + np.uint64(written[at])) * mixer[0]
        if written[at] == _SPACE:
            hashes[count], bounds[count + 1], hashed = int64(hashed) | 1, at + 1, mixer[0]
            count += 1
    return hashes[:count], bounds[: count + 1]


@formula
def _slot(keys: Int64s, key: int) -> int:
    """Where the key is, or would be put."""
    slot = key >> 32 & len(keys) - 1
    while keys[slot] and keys[slot] != key:
        slot = slot + 1 & len(keys) - 1
    return slot


@kernel
def _find(keys: Int64s, values: Int32s, wanted: Int64s) -> Int32s:
    found = np.empty(len(wanted), np.int32)
    for at in range(len(wanted)):
        slot = _slot(keys, wanted[at])
        found[at] = values[slot] if keys[slot] else _UNKNOWN
    return found


@kernel
def _insert(keys: Out[Int64s], values: Out[Int32s], new_keys: Int64s, new_values: Int32s) -> None:
    for at in range(len(new_keys)):
        slot = _slot(keys, new_keys[at])
        keys[slot], values[slot] = new_keys[at], new_values[at]


@kernel
def _renumbered(numbers: Int32s) -> tuple[Int32s, Int32s]:
    """The distinct numbers in order of first use, and each number's place among them."""
    size = 4 << int(np.log2(len(numbers) + 1))
    keys, values, count = np.zeros(size, np.int64), np.empty(size, np.int32), 0
    distinct, places = np.empty_like(numbers), np.empty_like(numbers)
    for at in range(len(numbers)):
        key = int64(numbers[at]) << 32 | 1
        slot = _slot(keys, key)
        if not keys[slot]:
            keys[slot], values[slot], distinct[count] = key, count, numbers[at]
            count += 1
        places[at] = values[slot]
    return distinct[:count], places
