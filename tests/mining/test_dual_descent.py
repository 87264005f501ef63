import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from striver.mining.classify.dual_descent import fit_svm


def fit(vectors, members, C, tolerance):
    cells = vectors.data, vectors.indices, vectors.indptr.astype(np.int64)
    return fit_svm(*cells, members, width=vectors.shape[1], C=C, tolerance=tolerance)


def test_two_opposite_points_have_the_weight_that_the_derivative_gives():
    # w²/2 + 2C(1 - w)² is least at 4C / (1 + 4C).
    weights, bias = fit(sparse.csr_array([[1.0], [-1.0]]), np.array([True, False]), 1.0, 1e-9)
    assert (weights[0], bias) == pytest.approx((0.8, 0), abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_it_finds_liblinears_solution(seed):
    random = np.random.default_rng(seed)
    vectors = sparse.random_array((300, 80), density=0.04, format="csr", rng=random)
    merit = vectors @ random.normal(size=80) + random.normal(0, 0.2, 300)
    members, C = merit > np.quantile(merit, 0.5 + seed / 13), (0.1, 0.7, 5.0)[seed % 3]
    peer = LinearSVC(C=C, dual=True, tol=1e-7, random_state=0).fit(vectors, members)

    def objective(weights, bias):
        losses = np.maximum(0, 1 - np.where(members, 1, -1) * (vectors @ weights + bias)) ** 2
        return (weights @ weights + bias**2) / 2 + C * losses.sum()

    weights, bias = fit(vectors, members, C, 1e-7)
    assert [*weights, bias] == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=1e-5)
    assert objective(*fit(vectors, members, C, 0.1)) < 1.01 * objective(weights, bias)
