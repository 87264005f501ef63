import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity

from striver.mining.recommend.implicit import similar_items, top_products


def sparse(seed, shape, share=0.2):
    random = np.random.default_rng(seed)
    return csr_array(random.random(shape) * (random.random(shape) < share))


@pytest.mark.parametrize("count", [1, 5, 1000])
def test_top_products_are_the_highest_of_the_whole_product(count):
    left, right, without = sparse(0, (30, 20)), sparse(1, (20, 400)), sparse(2, (30, 400))
    whole = (left @ right).toarray() * (without.toarray() == 0)
    found = top_products(left, right, count, without)
    for row, scores in enumerate(whole):
        expected = [at for at in np.argsort(-scores)[:count] if scores[at] > 0]
        cells = slice(*found.indptr[row : row + 2])
        assert set(found.indices[cells]) == set(expected)
        assert found.data[cells] == pytest.approx(scores[expected], rel=1e-5)


def test_scores_add_the_cosines_of_well_supported_pairs_and_of_texts():
    choices, terms = (sparse(3, (40, 15)) > 0).astype(float), sparse(4, (15, 30))
    supported = (choices.T @ choices).toarray() >= 3
    expected = cosine_similarity(choices.T) * supported + 0.25 * cosine_similarity(terms)
    np.fill_diagonal(expected, 0)
    found = similar_items(choices, terms, count=15, min_users=3, text_weight=0.25)
    assert found.toarray() == pytest.approx(expected, abs=1e-6)


def test_texts_alone_serve_where_nobody_has_chosen():
    terms = csr_array(np.array([[1.0, 0], [1, 0], [0, 0]]))
    found = similar_items(csr_array((0, 3)), terms, text_weight=1)
    assert found.toarray().tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
