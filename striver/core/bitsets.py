"""Sets of numbers that tell each member's place among them in constant time, for kernels.

Row `n // 64` has a bit for `n`, and then how many members the rows before it have.
"""

import numpy as np

from striver.core.kernels import Int64s, Table, formula, int64

Bitset = Table[Int64s]


@formula
def empty_set(size: int) -> Bitset:
    """For numbers below `size`."""
    return np.zeros(((size >> 6) + 1, 2), np.int64)


@formula
def add(bitset: Bitset, number: int, is_member: bool) -> None:
    bitset[np.uint64(number >> 6), 0] |= int64(is_member) << (number & 63)


@formula
def count_members(bitset: Bitset) -> int:
    """This readies the set for `place_of` and `count_below`."""
    count = 0
    for row in range(len(bitset)):
        bitset[row, 1] = count
        count += count_bits(bitset[row, 0])
    return count


@formula
def members(bitset: Bitset) -> Int64s:
    """All of them, ascending. They are counted too."""
    numbers = np.empty(count_members(bitset), np.int64)
    for row in range(len(bitset)):
        bits, place = bitset[row, 0], bitset[row, 1]
        while bits:
            numbers[np.uint64(place)] = row * 64 + count_bits(~bits & (bits - 1))
            bits, place = bits & (bits - 1), place + 1
    return numbers


@formula
def place_of(bitset: Bitset, number: int) -> int:
    """Its place among the members; -1 if it is none."""
    return count_below(bitset, number) if has(bitset, number) else -1


@formula
def has(bitset: Bitset, number: int) -> bool:
    return bool(bitset[np.uint64(number >> 6), 0] >> (number & 63) & 1)


@formula
def count_below(bitset: Bitset, number: int) -> int:
    row = np.uint64(number >> 6)
    return int64(bitset[row, 1]) + count_bits(bitset[row, 0] & (1 << (number & 63)) - 1)


@formula
def count_bits(signed: int) -> int:
    """LLVM knows this way of counting, and makes one instruction of it."""
    bits = np.uint64(signed)
    bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
    bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int64((bits * np.uint64(0x0101010101010101)) >> np.uint64(56))
