"""The cuts of a word against a scan of the texts."""

import random
from itertools import pairwise

import numpy as np

from striver.core.documents import Document
from striver.indexing.cuts import likely_cuts


def test_a_word_is_cut_wherever_a_text_has_it_apart_or_with_an_underscore(index):
    rng = random.Random(0)

    def word(most):
        return "".join(rng.choices("bdж", k=rng.randint(1, most)))

    texts = [[word(3) + rng.choice(["", "", f"_{word(2)}"]) for _ in range(9)] for _ in range(30)]
    documents = [Document(str(number), text=" ".join(it)) for number, it in enumerate(texts)]
    reader = index(*documents).reader()
    apart = {pair for text in texts for pair in pairwise(text)}
    apart |= {tuple(each.split("_")) for text in texts for each in text}
    expected = {
        it: [at for at in range(1, len(it)) if (it[:at], it[at:]) in apart]
        for it in (word(6) for _ in range(400))
    }
    assert {it: likely_cuts(reader, it) for it in expected} == expected
    assert 0.2 < np.mean(list(map(bool, expected.values()))) < 0.8


def test_a_stop_word_is_found_though_it_is_also_written_as_a_name(index):
    reader = index(Document("1", text="IT staff, staff and staff log it")).reader()
    assert likely_cuts(reader, "logit") == [3]
