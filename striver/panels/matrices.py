"""Sparse matrices with one row a document."""

from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from striver.records import Floats, Integers

Matrix: TypeAlias = "csr_array[np.float64, tuple[int, int]]"


def tally(rows: Integers, columns: Integers, shape: tuple[int, int]) -> Matrix:
    """How often each row and column occur together."""
    places = rows.astype(np.int32), columns.astype(np.int32)
    return csr_array((np.ones(len(rows)), places), shape=shape)


def revalued(matrix: Matrix, values: Floats) -> Matrix:
    """The matrix with other values in its stored cells."""
    cells = values.astype(np.float64, copy=False), matrix.indices, matrix.indptr
    return csr_array(cells, shape=matrix.shape)


def scaled(matrix: Matrix, factors: Floats) -> Matrix:
    """Each column times its factor."""
    return revalued(matrix, matrix.data * factors[matrix.indices])


def unit_rows(matrix: Matrix, counted: Floats | None = None) -> Matrix:
    """Rows of length one. `counted` says how much each column adds to a length."""
    counted = np.ones(matrix.shape[1]) if counted is None else counted
    lengths = np.sqrt(revalued(matrix, matrix.data**2) @ counted)
    lengths[lengths == 0] = 1
    return revalued(matrix, matrix.data / np.repeat(lengths, np.diff(matrix.indptr)))


def document_counts(matrix: Matrix) -> Integers:
    """How many rows use each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])
