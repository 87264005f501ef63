"""Text likeness, against cosines worked out from the words."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from striver.core.documents import Document
from striver.retrieval.similar_texts import RARITY_POWER, SimilarTexts
from tests.support import add_documents, make_site


@pytest.mark.parametrize("seed", range(3))
def test_cosines_are_those_of_the_visible_documents(tmp_path, seed):
    rng, words = random.Random(seed), [f"w{letter}x" for letter in "bcdfghjklmnpqrtvz"]
    texts = {str(number): rng.choices(words, k=rng.randint(1, 9)) for number in range(30)}
    documents = [Document(id, "", " ".join(text)) for id, text in texts.items()]
    with make_site(tmp_path / "site", documents=documents[:12]) as site:
        add_documents(site, documents[12:], "later")
        whole = site.index.reader()
        reader = whole.only(np.arange(whole.size) % 4 != 1)
        docs = reader.live.nonzero()[0]
        counts = [Counter(texts[id]) for id in reader.strings("id", docs)]
        holders = Counter(word for each in counts for word in each)
        vectors = [{word: 1 + math.log(n) for word, n in each.items()} for each in counts]
        source = max(range(len(docs)), key=lambda at: len(vectors[at]))
        query = {
            word: weight * math.log((len(docs) + 1) / (holders[word] + 0.5)) ** RARITY_POWER
            for word, weight in vectors[source].items()
            if holders[word] > 1
        }
        expected = np.array(
            [
                sum(query.get(word, 0) * weight for word, weight in each.items())
                / (math.hypot(*query.values()) * math.hypot(*each.values()))
                for each in vectors
            ]
        )
        similar = SimilarTexts(reader, docs[[source]], np.ones(1))
        assert similar.cosines(docs) == pytest.approx(expected, rel=1e-5)
        assert sorted(similar.candidates(100)) == docs[expected > 0].tolist()
