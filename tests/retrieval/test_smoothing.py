import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from striver.retrieval.smoothing import NEIGHBOURHOOD, centred_cosines, smoothed, term_cosines
from tests.support import gather


def support(local_index, query):
    found = gather(local_index.reader(), query, backends=["divergence"])
    values = found.signals()["neighbour_support"].tolist()
    return dict(zip(found.ids(found.keys), values, strict=True))


def test_smoothing_by_a_worked_example():
    cosines = np.array([[9, 1, 2], [1, 9, -1], [2, -1, 9]], np.float32) / 10
    assert smoothed(np.array([1, 0.5, 0]), cosines, 0.1) == pytest.approx([0.05, 0.5, 8 / 9])


def test_cosines_agree_with_scikit_learn_across_collections(index):
    rng = random.Random(0)
    texts = [
        " ".join(f"w{rng.choice('bcfgh')}{rng.choice('kmnp')}" for _ in range(15))
        for _ in range(12)
    ]
    index(collection="one", **{f"d{n}": text for n, text in enumerate(texts[:7])})
    reader = index(collection="two", **{f"d{n}": text for n, text in enumerate(texts[7:])}).reader()
    documents = [" ".join(reader.analyzer.terms(text)) for text in texts]
    counts = CountVectorizer(analyzer=str.split).fit_transform(documents).toarray()
    idf = np.log(13 / ((counts > 0).sum(axis=0) + 0.5))
    expected = cosine_similarity((1 + np.log(np.maximum(counts, 1))) * (counts > 0) * idf)
    apart = ~np.eye(12, dtype=bool)
    assert term_cosines(reader, np.arange(12))[apart] == pytest.approx(expected[apart], abs=1e-5)


def test_what_all_embeddings_share_makes_no_neighbours():
    cosines = centred_cosines(np.array([[9.0, 1], [9, 2], [9, -3]]))
    assert cosines[0] == pytest.approx([1, 1, -1])


def test_of_two_equal_matches_the_one_like_the_best_match_gains(index):
    local_index = index(
        best="jaguar jaguar jaguar jungle prey",
        cat="jaguar jungle prey spots cubs",
        car="jaguar engine wheels brakes seats",
        other="otter river",
    )
    values = support(local_index, "jaguar")
    assert values["cat"] > 0.5 > values["car"]
    assert values["best"] == 0  # Its own merit does not count.


def test_only_the_leaders_have_support(index):
    local_index = index(**{f"d{n}": "fox " + "den " * (n + 1) for n in range(80)})
    supported = {name for name, value in support(local_index, "fox").items() if value}
    assert supported == {f"d{n}" for n in range(NEIGHBOURHOOD)}


@pytest.mark.parametrize("query", ["fox", "owl", "yak", "the", ""])
def test_ties_single_results_and_stop_words_give_none(index, query):
    local_index = index(a="fox den", b="fox den", c="owl", d="the", e="the the of")
    assert not any(support(local_index, query).values())
