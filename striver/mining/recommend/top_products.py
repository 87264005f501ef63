"""Products of matrices that would be too large to hold, such as items by items.

Each row keeps only its highest values, so memory follows the number of items and not its square.
"""

import numpy as np
from scipy.sparse import csr_array

from striver.core.arrays import Array, starts_of
from striver.core.kernels import Float32s, Int32s, Int64s, Out, Table, kernel
from striver.core.top import best, best_places
from striver.mining.matrices import Matrix

_BLOCK_CELLS = 1 << 22
_NEGLIGIBLE = 1e-3


def identity(size: int) -> Matrix:
    return csr_array((np.ones(size), np.arange(size), np.arange(size + 1)), shape=(size, size))


def highest(scores: Matrix, count: int) -> Matrix:
    """Each row's highest positive values, best first."""
    return top_products(scores, identity(scores.shape[1]), count)


def top_products(
    left: Matrix, right: Matrix, count: int, without: "Matrix | None" = None
) -> Matrix:
    """Each row's highest positive values of `left @ right`, best first, made a row at a time.

    The cells that `without` fills are left out.
    """
    shape = left.shape[0], right.shape[1]
    skipped = parts(csr_array(shape) if without is None else without)[:2]
    columns = np.zeros((shape[0], min(count, shape[1])), np.int32)
    values = np.zeros(columns.shape, np.float32)
    _top_products(*parts(left), *parts(right), *skipped, shape[1], columns, values)
    return _filled(columns, values, shape[1])


def top_dot_products(left: Array, right: Array, count: int, without: Matrix) -> Matrix:
    """As `top_products`, for the dense `left @ right.T`, in which nothing is exactly 0."""
    columns = np.zeros((len(left), min(count, len(right))), np.int32)
    values = np.zeros(columns.shape, np.float32)
    step = max(1, _BLOCK_CELLS // len(right))
    for start in range(0, len(left), step):
        products = left[start : start + step] @ right.T
        products[without[start : start + step].nonzero()] = 0
        for row, scores in enumerate(products, start):
            found = best(scores, count, _NEGLIGIBLE)
            columns[row, : len(found)], values[row, : len(found)] = found, scores[found]
    return _filled(columns, values, len(right))


def rows_of(cells: Matrix) -> Array:
    """The row of each filled cell."""
    return np.arange(cells.shape[0]).repeat(np.diff(cells.indptr))


def _filled(columns: Array, values: Array, width: int) -> Matrix:
    filled = values > 0
    starts = starts_of(filled.sum(axis=1))
    narrow = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    return csr_array((values[filled], columns[filled], narrow), shape=(len(columns), width))


def parts(rows: Matrix) -> tuple[Int64s, Int32s, Float32s]:
    """Where each row starts, the cells' columns and their values, as kernels take them."""
    return (
        np.asarray(rows.indptr, np.int64),
        np.asarray(rows.indices, np.int32),
        np.asarray(rows.data, np.float32),
    )


@kernel
def _top_products(
    starts: Int64s,
    inner: Int32s,
    weights: Float32s,
    right_starts: Int64s,
    right_columns: Int32s,
    right_values: Float32s,
    skipped_starts: Int64s,
    skipped: Int32s,
    width: int,
    columns: Out[Table[Int32s]],
    values: Out[Table[Float32s]],
) -> None:
    sums, is_new = np.zeros(width, np.float32), np.ones(width, np.uint8)
    touched, found = np.empty(width + 1, np.uint32), np.empty(width, np.float32)
    for row in range(len(starts) - 1):
        size = 0
        for at in range(starts[row], starts[row + 1]):
            first, last = right_starts[inner[at]], right_starts[inner[at] + 1]
            others, factors = right_columns[first:last], right_values[first:last]
            weight = weights[at]
            for other in range(len(others)):
                column = np.uint32(others[other])
                touched[size] = column
                size += is_new[column]
                is_new[column] = 0
                sums[column] += weight * factors[other]
        for at in range(skipped_starts[row], skipped_starts[row + 1]):
            sums[skipped[at]] = 0
        for at in range(size):
            column = touched[at]
            found[at] = sums[column]
            sums[column], is_new[column] = 0, 1
        for rank, place in enumerate(best_places(found[:size], columns.shape[1], np.float32(0))):
            columns[row, rank], values[row, rank] = touched[place], found[place]
