"""The feature matrix, arranged for the solver."""

from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from striver.core.errors import StriverError
from striver.core.records import Floats, Integers
from striver.ltr.protocol import Matrix, Pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array  # Slow to import, and a large dense problem needs none.

FILLED_SHARE = 0.1
"""A sparse matrix's columns that are filled this often are multiplied faster as a dense block."""
FEW_COLUMNS, FEW_CELLS = 200, 2_000_000
"""A matrix this small is all made dense, which copes better with hard problems."""
LARGEST_VALUE = 1e50


class Design:
    """Features as a dense block, whose correlations the solver undoes, and a sparse rest.

    Scores may be off by one constant, which no pair notices.
    """

    def __init__(self, features: Matrix) -> None:
        self.n_rows, self.n_features = features.shape
        self.sparse: csr_array[np.float64] | None = None
        if isinstance(features, np.ndarray):
            self.dense_columns: Integers = np.arange(self.n_features)
            self.dense: Floats = np.ascontiguousarray(features, dtype=float)
        else:
            self._split(features)
        check_values(self.dense)
        if self.sparse is not None:
            check_values(self.sparse.data)
        if np.abs(self.dense[:1]).max(initial=0) > 1e4:
            # An offset such as a timestamp's would swallow the digits that tell rows apart.
            self.dense = self.dense - np.median(self.dense[:: self.n_rows // 100 + 1], axis=0)

    def _split(self, given: Matrix) -> None:
        from scipy.sparse import csr_array

        features = csr_array(given.astype(np.float64, copy=False))
        counts = np.bincount(features.indices, minlength=self.n_features)
        is_small = self.n_features <= FEW_COLUMNS and self.n_rows * self.n_features <= FEW_CELLS
        is_dense = counts >= (1 if is_small else FILLED_SHARE * self.n_rows)
        self.dense_columns = np.flatnonzero(is_dense)
        self.dense = features[:, self.dense_columns].toarray()
        if counts[~is_dense].any():
            self.sparse = features
            if is_dense.any():
                rest = np.flatnonzero(~is_dense)
                part = features[:, rest]
                columns = rest.astype(part.indices.dtype)[part.indices]
                self.sparse = csr_array((part.data, columns, part.indptr), shape=features.shape)

    def scores(self, weights: Floats) -> Floats:
        """X w."""
        scores = self.dense @ weights[self.dense_columns]
        return scores if self.sparse is None else scores + self.sparse @ weights

    def combine(self, amounts: Floats) -> Floats:
        """X' a: the rows added up, each times its amount."""
        total = np.zeros(self.n_features) if self.sparse is None else amounts @ self.sparse
        total[self.dense_columns] = amounts @ self.dense
        return total

    def take(self, rows: Integers) -> "Design":
        """Only these rows."""
        part = copy(self)
        vars(part).pop("sparse_squares", None)
        part.n_rows, part.dense = len(rows), self.dense[rows]
        part.sparse = None if self.sparse is None else self.sparse[rows]
        return part

    def differences(self, pairs: Pairs) -> "csr_array[np.float64]":
        """The feature differences of a few pairs."""
        from scipy.sparse import csr_array

        block = csr_array(self.dense[pairs.better] - self.dense[pairs.worse])
        parts = block.data, self.dense_columns[block.indices], block.indptr
        whole: csr_array[np.float64] = csr_array(parts, (len(pairs.better), self.n_features))
        if self.sparse is None:
            return whole
        return csr_array(whole + self.sparse[pairs.better] - self.sparse[pairs.worse])

    def mean_square(self) -> float:
        """The mean squared length of a row."""
        values = [self.dense.ravel(), *([] if self.sparse is None else [self.sparse.data])]
        return sum(float(part @ part) for part in values) / int(self.n_rows)

    @cached_property
    def sparse_squares(self) -> "csr_array[np.float64]":
        """The squares of the sparse part's values."""
        from scipy.sparse import csr_array

        assert self.sparse is not None
        parts = self.sparse.data**2, self.sparse.indices, self.sparse.indptr
        return csr_array(parts, shape=self.sparse.shape)


def check_values(values: Floats) -> None:
    """Refuse features whose squares cannot be summed."""
    flat = values.reshape(-1)
    with np.errstate(over="ignore", invalid="ignore"):
        usable = flat @ flat < LARGEST_VALUE**2
    if not usable:
        raise StriverError(
            f"The features hold NaN, infinity or values near {LARGEST_VALUE:g}. "
            "Fill in or rescale them."
        )
