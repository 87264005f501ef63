"""Sparse matrices with one row a document."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from striver.core.arrays import Array, runs
from striver.core.records import Floats, Integers

Flags = NDArray[np.bool_]
Matrix: TypeAlias = "csr_array[np.float64, tuple[int, int]]"

_COLUMN_BITS = 30
_GRADE_BITS = 2


@dataclass(frozen=True, slots=True)
class Cells:
    """The filled cells of a matrix, row by row.

    On 100 results each operation of SciPy's costs more than its arithmetic, so cells are weighed
    as plain arrays and become a matrix once.
    """

    row: Integers
    column: Integers
    count: Integers
    grade: Integers
    """The lowest grade of what was counted in the cell."""

    @classmethod
    def tally(cls, rows: Integers, columns: Integers, grades: Integers) -> "Cells":
        """Count how often each row and column occur together. Grades run from 0 to 3."""
        keys = (rows.astype(np.int64) << _COLUMN_BITS | columns) << _GRADE_BITS | grades
        keys.sort()
        cells, counts = runs(keys >> _GRADE_BITS)
        lowest = keys.take(counts.cumsum() - counts) & (2**_GRADE_BITS - 1)
        return cls(cells >> _COLUMN_BITS, cells & (2**_COLUMN_BITS - 1), counts, lowest)


def lengths(rows: Integers, squares: Floats) -> Floats:
    """For each cell, the root of the sum of its row's squares; 1 where that is 0."""
    sums = np.bincount(rows, squares)
    return np.sqrt(np.where(sums > 0, sums, 1))[rows]


def matrix(rows: Integers, columns: Integers, values: Floats, shape: tuple[int, int]) -> Matrix:
    """The matrix of cells that are in order of their rows."""
    starts = np.searchsorted(rows, np.arange(shape[0] + 1)).astype(np.int32)
    return csr_array((np.asarray(values, float), columns.astype(np.int32), starts), shape=shape)


def unit_rows(vectors: Matrix) -> Matrix:
    lengths = np.sqrt(vectors.multiply(vectors).sum(axis=1))
    return scaled_rows(vectors, 1 / np.where(lengths > 0, lengths, 1))


def scaled_rows(vectors: Matrix, factors: Array) -> Matrix:
    values = vectors.data * factors.repeat(np.diff(vectors.indptr))
    return with_values(vectors, values)


def with_values(cells: Matrix, values: Array) -> Matrix:
    """The indices are copied, as SciPy sorts them in place."""
    return csr_array((values, cells.indices.copy(), cells.indptr), shape=cells.shape)
