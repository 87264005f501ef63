import numpy as np
import pytest
from scipy.sparse import csr_array

from striver.mining.recommend.item_scores import walk_weights
from striver.mining.recommend.least_squares import improve
from striver.mining.recommend.top_products import top_dot_products, top_products


def sparse(seed, shape, share=0.2):
    random = np.random.default_rng(seed)
    return csr_array(random.random(shape) * (random.random(shape) < share))


@pytest.mark.parametrize("count", [1, 5, 1000])
def test_top_products_are_the_highest_of_the_whole_product(count):
    left, right, without = sparse(0, (30, 20)), sparse(1, (20, 400)), sparse(2, (30, 400))
    whole = (left @ right).toarray() * (without.toarray() == 0)
    from_dense = top_dot_products(left.toarray(), right.toarray().T, count, without)
    for found, floor in ((top_products(left, right, count, without), 0), (from_dense, 1e-3)):
        for row, scores in enumerate(whole):
            expected = [at for at in np.argsort(-scores)[:count] if scores[at] > floor]
            cells = slice(*found.indptr[row : row + 2])
            assert set(found.indices[cells]) == set(expected)
            assert found.data[cells] == pytest.approx(scores[expected], rel=1e-5)


def test_a_walk_goes_from_an_item_by_a_user_to_another_item():
    choices = csr_array(np.array([[1.0, 1, 0], [1, 1, 1], [0, 0, 1]]))
    expected = [[0, 1 / 4 + 1 / 6, 1 / 6], [1 / 4 + 1 / 6, 0, 1 / 6], [1 / 6, 1 / 6, 0]]
    assert walk_weights(choices, 1, 3).toarray() == pytest.approx(np.array(expected))


@pytest.mark.parametrize("factors", [3, 20])
def test_conjugate_gradients_reach_the_papers_closed_form(factors):
    choices = (sparse(3, (12, 40)) > 0).astype(float)
    items = np.random.default_rng(0).standard_normal((40, factors), np.float32)
    users = np.zeros((12, factors), np.float32)
    improve(users, items, choices, confidence=5, penalty=2, steps=30)
    for found, chosen in zip(users, choices.toarray(), strict=True):
        weighed = items.T * (1 + 5 * chosen)
        expected = np.linalg.solve(weighed @ items + 2 * np.eye(factors), weighed @ chosen)
        assert found == pytest.approx(expected, abs=1e-4)
