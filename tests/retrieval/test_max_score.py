"""The pruned top against scoring every match."""

import random
from itertools import product

import numpy as np
import pytest

from striver.core.documents import Document
from striver.indexing.local_index import LocalIndex
from striver.indexing.options import IndexOptions
from striver.retrieval.max_score import top_bm25
from tests.support import matches_of

WORDS = ["".join(letters) + "k" for letters in product("bcdfghj", repeat=3)]
ZIPF = 1 / np.arange(1, len(WORDS) + 1)


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """Two segments, of which one is longer than a window."""
    rng, index = random.Random(0), LocalIndex(tmp_path_factory.mktemp("index"), IndexOptions())
    for name, size in (("a", 300), ("b", 10_000)):
        with index.writer(name) as writer:
            for number in range(size):
                words = rng.choices(WORDS, ZIPF, k=rng.randint(1, 12))
                writer.add(Document(str(number), text=" ".join(words)))
    return index.reader()


@pytest.mark.parametrize("count", [0, 1, 10, 100, 5000])
@pytest.mark.parametrize("visible", [1, 0.3])
def test_the_top_is_that_of_exhaustive_scoring(reader, count, visible):
    rng = random.Random(count)
    view = reader.only(np.random.default_rng(0).random(reader.size) < visible)
    for _ in range(30):
        words = rng.choices(WORDS, ZIPF, k=rng.choice([1, 2, 3, 20]))
        matches = matches_of(view, " ".join(words))
        every = dict(zip(matches.docs.tolist(), matches.bm25.tolist(), strict=True))
        docs, scores = top_bm25(view, matches.lookup.lists, matches.weights, count)
        assert scores == pytest.approx(sorted(every.values(), reverse=True)[:count], 1e-5)
        assert scores == pytest.approx([every[doc] for doc in docs.tolist()], 1e-5)
        if len(words) == 1:
            assert docs.tolist() == sorted(every, key=lambda doc: -every[doc])[:count]
