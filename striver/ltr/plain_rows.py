"""A compiled reader for large SVMlight files as programs write them.

It knows only ASCII, whole qids and ascending indices. At anything else it gives up, and
`svmlight` reads the file by its general rules, which also word the errors.
"""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from striver.core.alongside import map_ahead
from striver.core.decoding import MAX_BYTES, stream_bytes
from striver.core.kernels import Bytes, Float64s, Int32s, Int64s, Out, formula, int64, kernel
from striver.core.mapped_arrays import array_at
from striver.core.records import Floats, Integers
from striver.ltr.solver.design import LARGEST_VALUE

NO_QID = -1

_BLOCK_BYTES = 2**19
_TAB, _NEWLINE, _RETURN, _SPACE, _HASH, _PLUS, _MINUS, _POINT, _COLON = b"\t\n\r #+-.:"
_ZERO, _NINE, _E, _CAPITAL_E, _Q, _I, _D = b"09eEqid"
_POWERS = np.array([float(10**exponent) for exponent in range(23)])
"""Those that a float holds exactly."""
_EXACT = 2**53
_TOO_MANY = 9 * 10**17
"""Ten times it still fits 64 bits."""
_SPLITTER = 2.0**27 + 1
_DOUBT = 1e-9
_MOST_INDEX = 2**31 - 1


class PlainRows(NamedTuple):
    labels: Floats
    qids: Integers
    lengths: Integers
    indices: Integers
    values: Floats


def read_plain_rows(path: Path) -> PlainRows | None:
    """The file's rows; None if any line is not plain."""
    parts, values = [], bytearray()  # It grows in place, while the next blocks are parsed.
    blocks = _whole_lines(stream_bytes(path))
    for part in map_ahead(_parsed, blocks, threads=min(os.cpu_count() or 1, 4), ahead=2):
        if part is None:
            return None
        parts.append(part[:-1])
        values += part.values.data
    labels, qids, lengths, indices = map(np.concatenate, zip(*parts, strict=True))
    return PlainRows(labels, qids, lengths, indices, np.frombuffer(values))


def _whole_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Blocks that end with a line, unless that is far too long."""
    waiting: list[bytes] = []
    size = 0
    for block in blocks:
        size += len(block)
        if size >= _BLOCK_BYTES and ((cut := block.rfind(b"\n") + 1) or size > MAX_BYTES):
            yield b"".join([*waiting, block[: cut or None]])
            waiting, size, block = [], len(block) - cut, block[cut:]
        waiting.append(block)
    yield b"".join([*waiting, b"\n"])


def _parsed(block: bytes) -> PlainRows | None:
    if len(block) > MAX_BYTES or not block.isascii() or b"\0" in block:
        return None
    # A row takes at least two bytes, and a cell four. What stays untouched takes no memory.
    most = len(block) // 2 + 1
    labels, qids, lengths = np.empty(most), np.empty(most, np.int64), np.empty(most, np.int64)
    indices, values = np.empty(most // 2, np.int32), np.empty(most // 2)
    text, hard = np.frombuffer(block, np.uint8), np.empty(len(block), np.uint8)
    rows, cells, used = _parse(text, labels, qids, lengths, indices, values, hard)
    if rows < 0:
        return None
    values = values[:cells]
    if used:
        values[np.isnan(values)] = np.fromstring(hard[:used].tobytes(), sep=" ")
    if not -LARGEST_VALUE < values.min(initial=0) <= values.max(initial=0) < LARGEST_VALUE:
        return None
    narrow = indices[:cells].astype(np.min_scalar_type(-1 - indices[:cells].max(initial=0)))
    return PlainRows(
        labels[:rows].copy(), qids[:rows].copy(), lengths[:rows].copy(), narrow, values
    )


@formula
def _digits(text: Bytes, at: int, number: int) -> tuple[int, int]:
    """The number with the digits from here on, and where they end. It stops at `_TOO_MANY`."""
    # With `min` in one loop, each digit would wait twice as long for the one before.
    while _ZERO <= text[np.uint64(at)] <= _NINE and number < _TOO_MANY // 10:
        number, at = number * 10 + (int64(text[np.uint64(at)]) - _ZERO), at + 1
    while _ZERO <= text[at] <= _NINE:
        number, at = _TOO_MANY, at + 1
    return number, at


@formula
def _decimal(text: Bytes, at: int) -> tuple[float, int]:
    """The number here and its end, which is -1 if there is none.

    One operation on two exact floats is rounded correctly (Clinger, 1990). A rare one is NaN.
    """
    sign = -1.0 if text[at] == _MINUS else 1.0
    start = at + int(text[at] == _MINUS or text[at] == _PLUS)
    mantissa, at = _digits(text, start, 0)
    size, exponent = at - start, 0
    if text[at] == _POINT:
        start = at + 1
        mantissa, at = _digits(text, start, mantissa)
        size, exponent = size + at - start, start - at
    if text[at] == _E or text[at] == _CAPITAL_E:
        start = at + 1 + int(text[at + 1] == _MINUS or text[at + 1] == _PLUS)
        written, at = _digits(text, start, 0)
        exponent += -written if text[start - 1] == _MINUS else written
        size *= at > start
    if not size:
        return np.nan, -1
    if mantissa == _TOO_MANY or abs(exponent) >= len(_POWERS):
        return np.nan, at
    if exponent > 0:
        return sign * mantissa * _POWERS[exponent] if mantissa <= _EXACT else np.nan, at
    power = _POWERS[-exponent]
    return sign * (mantissa / power if mantissa <= _EXACT else _quotient(mantissa, power)), at


@formula
def _quotient(number: int, divisor: float) -> float:
    """Of a number that no float holds: rounded correctly, or NaN if it is too near a tie.

    The remainder of a first quotient is found exactly, by Dekker's product (1971).
    """
    nearest = float(number)
    first = nearest / divisor
    product = first * divisor
    (a, b), (c, d) = _halves(first), _halves(divisor)
    remainder = nearest - product - (a * c - product + a * d + b * c + b * d)
    rest = (remainder + (number - int(nearest))) / divisor
    low, high = first + rest * (1 - _DOUBT), first + rest * (1 + _DOUBT)
    return low if low == high else np.nan


@formula
def _halves(value: float) -> tuple[float, float]:
    high = _SPLITTER * value - (_SPLITTER * value - value)
    return high, value - high


@kernel
def _parse(
    block: Bytes,
    labels: Out[Float64s],
    qids: Out[Int64s],
    lengths: Out[Int64s],
    indices: Out[Int32s],
    values: Out[Float64s],
    hard: Out[Bytes],
) -> tuple[int, int, int]:
    """Gives how many rows, cells and bytes of `hard` there are, or -1 for each.

    The text must end a line. A value that is NaN is left in `hard` as it is written.
    """
    # Numba would count references to the argument at each formula: two thirds of the time.
    text = array_at(block.ctypes.data, len(block), np.uint8)
    at = rows = cells = used = words = last = 0
    while at < len(text):
        byte = text[at]
        if byte in (_SPACE, _TAB, _NEWLINE, _RETURN):
            at, words = at + 1, 0 if byte in (_NEWLINE, _RETURN) else words
            continue
        if byte == _HASH:
            while text[at] != _NEWLINE and text[at] != _RETURN:
                at += 1
            continue
        start = at
        if words == 1 and byte == _Q and text[at + 1] == _I and text[at + 2] == _D:
            start += 3
            if text[start] != _COLON:
                return -1, -1, -1
            qids[rows - 1], at = _digits(text, start + 1, 0)
            is_sound = at > start + 1 and qids[rows - 1] < _TOO_MANY
        else:
            index, is_sound = -1, True
            if words:
                index, at = _digits(text, start, 0)
                if not (at > start and text[at] == _COLON):
                    return -1, -1, -1
                is_sound, start = last < index <= _MOST_INDEX, at + 1
            value, at = _decimal(text, start)
            if at < 0:
                return -1, -1, -1
            if words:
                indices[cells], values[cells], cells = index, value, cells + 1
                lengths[rows - 1] += 1
            else:
                labels[rows], qids[rows], lengths[rows], rows = value, NO_QID, 0, rows + 1
            if np.isnan(value):
                is_sound &= words > 0
                for place in range(start, at):
                    hard[used], used = text[place], used + 1
                hard[used], used = _SPACE, used + 1
            last = index
        if not (is_sound and text[at] in (_SPACE, _TAB, _NEWLINE, _RETURN, _HASH)):
            return -1, -1, -1
        words += 1
    return rows, cells, used
