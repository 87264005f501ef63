import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from striver.mining.cluster.sentences import SHORTEST, sentence_hashes, without_sentences

PIECES = [
    "See also",
    "Version ",
    "7",
    "42",
    "٣",
    "😀",
    ".",
    ". ",
    "!\n",
    "?\u00a0",
    "\n",
    "。",
    " ",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=4)


def split(text):
    return re.split(r"(\n|[.!?]\s|。)", text)


def template(sentence):
    return re.sub(r"\d+", "0", sentence)


@given(TEXTS, TEXTS)
def test_sentences_are_removed_whatever_their_numbers(known, texts):
    templates = {template(each) for text in known for each in split(text)}
    templates = {each for each in templates if len(each) >= SHORTEST}
    hashes = np.unique(np.array([each for _, each in sentence_hashes(known)], np.int64))
    assert len(hashes) == len(templates)
    expected = [
        "".join(it for it in split(text) if template(it) not in templates) for text in texts
    ]
    assert without_sentences(texts, hashes) == expected
