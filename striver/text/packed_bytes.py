"""A short word as one number, so that a kernel needs no loop over its bytes.

The processor cannot foresee where such a loop ends, and each wrong guess costs more than the loop.
"""

import numpy as np

from striver.core.kernels import Bytes, formula, int64
from striver.core.mapped_arrays import array_at

PACKED = 8


@formula
def packed(text: Bytes, at: int, size: int) -> int:
    """Up to eight bytes, the first one highest, and then zeros. The text must have eight here."""
    part, number = array_at(int64(text.ctypes.data) + at, PACKED, np.uint8), 0
    for place in range(PACKED):  # It is compiled to one load.
        number = number << 8 | int64(part[place])
    half = 4 * (PACKED - min(max(size, 0), PACKED))  # One shift by all 64 bits is undefined.
    return number & -1 << half << half
