"""Item-to-item scores from who chose what, and from the items' texts.

Each row keeps only its highest scores, so memory follows the number of items and not its square.
"""

import numpy as np
from scipy.sparse import csr_array

from striver.core.arrays import Array
from striver.core.kernels import Float32s, Int32s, Int64s, Out, Table, kernel
from striver.core.top import best_places
from striver.mining.matrices import Matrix


def similar_items(
    choices: Matrix,
    terms: "Matrix | None" = None,
    *,
    count: int = 20,
    min_users: int = 1,
    text_weight: float = 0.5,
) -> Matrix:
    """Items by items: each row's `count` most similar others, best first.

    A score is the cosine of two columns of `choices` (users by items), if at least `min_users`
    chose both, plus `text_weight` times the cosine of two rows of `terms` (items by terms).
    """
    scores = nearest_rows(csr_array(choices.T), count, min_users)
    if terms is not None:
        scores = scores + text_weight * nearest_rows(terms, count)
    return highest(scores, count)


def nearest_rows(vectors: Matrix, count: int, min_shared: int = 1) -> Matrix:
    """For each row, its highest cosines with other rows that share enough columns with it."""
    unit = unit_rows(vectors)
    return top_products(unit, csr_array(unit.T), count, identity(unit.shape[0]), min_shared)


def unit_rows(vectors: Matrix) -> Matrix:
    lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    return scaled_rows(vectors, 1 / np.where(lengths > 0, lengths, 1))


def scaled_rows(vectors: Matrix, factors: Array) -> Matrix:
    values = vectors.data * factors.repeat(np.diff(vectors.indptr))
    return csr_array((values, vectors.indices.copy(), vectors.indptr), shape=vectors.shape)


def identity(size: int) -> Matrix:
    return csr_array((np.ones(size), np.arange(size), np.arange(size + 1)), shape=(size, size))


def highest(scores: Matrix, count: int) -> Matrix:
    """Each row's highest positive values, best first."""
    return top_products(scores, identity(scores.shape[1]), count)


def top_products(
    left: Matrix, right: Matrix, count: int, without: "Matrix | None" = None, min_shared: int = 1
) -> Matrix:
    """Each row's highest positive values of `left @ right`, best first, made a row at a time.

    The cells that `without` fills are left out, as are sums of fewer than `min_shared` products.
    """
    shape = left.shape[0], right.shape[1]
    skipped = parts(csr_array(shape) if without is None else without)[:2]
    columns = np.zeros((shape[0], min(count, shape[1])), np.int32)
    values = np.zeros(columns.shape, np.float32)
    _top_products(*parts(left), *parts(right), *skipped, shape[1], min_shared, columns, values)
    filled = values > 0
    starts = np.append(0, filled.sum(axis=1).cumsum())
    starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
    return csr_array((values[filled], columns[filled], starts), shape=shape)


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
    min_shared: int,
    columns: Out[Table[Int32s]],
    values: Out[Table[Float32s]],
) -> None:
    sums, shared = np.zeros(width, np.float32), np.zeros(width, np.int32)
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
                size += shared[column] == 0
                shared[column] += 1
                sums[column] += weight * factors[other]
        for at in range(skipped_starts[row], skipped_starts[row + 1]):
            sums[skipped[at]] = 0
        for at in range(size):
            column = touched[at]
            found[at] = sums[column] if shared[column] >= min_shared else 0
            sums[column] = shared[column] = 0
        for rank, place in enumerate(best_places(found[:size], columns.shape[1], np.float32(0))):
            columns[row, rank], values[row, rank] = touched[place], found[place]
