"""One classifier a word, over bags of visual words: kernel ridge regression on landmarks.

The kernel is exp(2 (cos - 1)) between centred bags. With a fixed number of landmarks (Nyström's
method; Williams and Seeger 2001), time grows with the pictures and memory does not.
"""

from collections.abc import Iterator
from typing import Self, TypeAlias

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array, diags_array

from striver.core.arrays import Array
from striver.evaluation.metrics import average_precision
from striver.mining.matrices import unit_rows

LANDMARKS = 2000
_BATCH = 1000
_SHARPNESS = 2.0
_SPARSE_SHARE = 0.05
_PENALTY, _SPARSE_PENALTY = 0.3, 2.0
_RARE_WORD_POWER = 0.25
_JITTER = 1e-4

Bags: TypeAlias = "Array | csr_array"
"""A row for each picture, and a column for each visual word."""


class Annotator:
    """Scores every word for a picture; higher is likelier."""

    def fit(self, bags: Bags, labels: csr_array) -> Self:
        """`labels` has a column for each word, with a 1 for each picture that has it."""
        count, vocabulary = bags.shape
        self._bags = bags
        # Else the commonest words would be every picture's best.
        rarity = np.maximum(labels.sum(axis=0), 1) ** -_RARE_WORD_POWER
        self._targets = csr_array(labels @ diags_array(rarity))
        is_sparse = isinstance(bags, csr_array) and bags.nnz < _SPARSE_SHARE * count * vocabulary
        self._related = _related_words(csr_array(bags)) if is_sparse else None
        self._centre = sum(self._spread(bags[rows]).sum(axis=0) for rows in _batches(count)) / count
        chosen = np.sort(np.random.default_rng(0).permutation(count)[:LANDMARKS])
        self._landmarks = _unit(self._spread(bags[chosen]) - self._centre)
        gram = (_SPARSE_PENALTY if is_sparse else _PENALTY) * self._kernel(bags[chosen])
        gram[np.diag_indices_from(gram)] += _JITTER
        moments = np.zeros((labels.shape[1], len(chosen)))
        for rows in _batches(count):
            kernel = self._kernel(bags[rows])
            gram += kernel.T @ kernel
            moments += self._targets[rows].T @ kernel
        self._factor = linalg.cholesky(gram, lower=True, overwrite_a=True)
        self._weights = linalg.cho_solve((self._factor, True), moments.T)
        return self

    def scores(self, bags: Bags) -> Iterator[Array]:
        """A row for each picture, a few pictures at a time."""
        return (self._kernel(bags[rows]) @ self._weights for rows in _batches(bags.shape[0]))

    def held_out_scores(self) -> Array:
        """What each training picture would score had it been left out, by the closed form."""
        parts = []
        for rows in _batches(self._bags.shape[0]):
            kernel = self._kernel(self._bags[rows])
            whitened = linalg.solve_triangular(self._factor, kernel.T, lower=True)
            leverage = (whitened**2).sum(axis=0)[:, None]
            own = leverage * self._targets[rows].toarray()
            parts.append((kernel @ self._weights - own) / (1 - leverage))
        return np.concatenate(parts)

    def _spread(self, bags: Bags) -> Array:
        dense = _unit((bags.toarray() if isinstance(bags, csr_array) else bags).astype(float))
        return dense if self._related is None else np.asarray(dense @ self._related)

    def _kernel(self, bags: Bags) -> Array:
        cosines = _unit(self._spread(bags) - self._centre) @ self._landmarks.T
        return np.asarray(np.exp(_SHARPNESS * (cosines - 1)))


def word_precisions(scores: Array, labels: csr_array) -> list[float]:
    """For each word that some picture has: the average precision of the pictures in its order."""
    truths = (np.asarray(it.toarray()).ravel() for it in csr_array(labels.T))
    return [
        average_precision(truth[np.argsort(-column, kind="stable")], truth)
        for column, truth in zip(scores.T, truths, strict=True)
        if truth.any()
    ]


def _related_words(bags: csr_array) -> csr_array:
    """The cosines between visual words. Two pictures of a few regions each rarely share one,
    so each word also stands for those that it is seen with."""
    rows = unit_rows(bags)
    columns = unit_rows(csr_array(rows.T))
    return csr_array(columns @ columns.T)


def _unit(rows: Array) -> Array:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9))


def _batches(count: int) -> Iterator[slice]:
    return (slice(start, start + _BATCH) for start in range(0, count, _BATCH))
