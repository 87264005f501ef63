import random

import numpy as np
import pytest

from striver.core.documents import Document
from striver.indexing.dictionary import encoded
from striver.indexing.inversion import invert
from striver.indexing.schema import Entry
from striver.indexing.segment import Segment
from striver.indexing.word_uses import are_known, spelling_uses
from striver.text.analysis import Analyzer

WORDS = ["run", "runs", "running", "it", "IT", "get_event", "getEvent", "event", "東京都", "café"]


def segment_of(documents, deleted=()):
    keys = [each.id for each in documents]
    return Segment(invert(list(map(Entry, documents)), keys, Analyzer("english")), deleted)


@pytest.mark.parametrize("seed", range(20))
def test_uses_are_those_of_a_segment_without_the_removed_documents(seed):
    rng = random.Random(seed)
    texts = [" ".join(rng.choices(WORDS, k=rng.choice([0, 0, 1, 2, 9]))) for _ in range(24)]
    documents = [Document(str(number), *texts[2 * number :][:2]) for number in range(12)]
    removed = rng.sample(range(12), rng.choice([1, 6, 11]))
    whole = segment_of(documents, removed)
    rest = segment_of([each for each in documents if int(each.id) not in removed]).arrays
    counts = dict(zip(rest["spellings"].tolist(), rest["spelling_counts"].tolist(), strict=True))
    spellings = whole.arrays["spellings"]
    expected = [counts.get(each, 0) for each in spellings.tolist()]

    assert spelling_uses(whole, np.arange(len(spellings))).tolist() == expected
    assert [spelling_uses(whole, np.array([at])).item() for at in range(len(spellings))] == expected
    words = [*spellings.tolist(), *whole.arrays["terms"].tolist()]
    known = are_known(whole.addresses[None], encoded(map(bytes.decode, words)), whole.live)
    assert known.tolist() == [each in {*counts, *rest["terms"].tolist()} for each in words]
