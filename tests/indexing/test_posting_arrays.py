import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from striver.core.documents import Document, TypedField
from striver.indexing.dictionary import term_codes
from striver.indexing.inversion import invert
from striver.indexing.schema import Entry, Field, address, field_texts
from striver.indexing.signatures import BINS, signature_arrays
from striver.text import words
from striver.text.analysis import Analyzer

ANALYZER = Analyzer()
WORDS = ["the", "cat", "Cats", "dog", "snake_case", "IT", "日本語", "本", "x", "y"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)
DOCUMENTS = st.lists(
    st.builds(
        Document,
        st.just("id"),
        TEXTS,
        TEXTS,
        st.sampled_from([None, "https://dog.org/cat.html"]),
        headings=st.tuples(TEXTS),
        fields=st.tuples(TEXTS.map(lambda text: TypedField("note", "text", (text,)))),
    ),
    min_size=1,
    max_size=5,
)


def inverted(documents):
    return invert(list(map(Entry, documents)), ["c:id"] * len(documents), ANALYZER)


def by_hand(documents):
    """The counts by term and field, then document; and each term's positions."""
    counts, positions, position = defaultdict(Counter), defaultdict(list), 0
    for doc, document in enumerate(documents):
        for field, text in enumerate(field_texts(document, address(document))):
            position += 1
            for word in map(ANALYZER.analyse, words.split(text)[1]):
                for term in map(str.encode, word.terms + word.parts):
                    positions[term].append(position)
                    for each in {field, Field.TEXT if field <= Field.METADATA else field}:
                        counts[term, each][doc] += 1
                position += 1
    return counts, positions


@given(DOCUMENTS)
@example([Document("id", text="x " * 70_000)])
def test_postings_and_positions_are_those_counted_by_hand(documents):
    arrays, (counts, positions) = inverted(documents), by_hand(documents)
    postings = list(zip(arrays["docs"].tolist(), arrays["counts"].tolist(), strict=True))
    assert arrays["terms"].tolist() == sorted(positions)
    for term, row in zip(sorted(positions), arrays["extents"].tolist(), strict=True):
        assert arrays["positions"][row[-2] : row[-1]].tolist() == positions[term]
        for field in Field:
            expected = [(doc, min(n, 65_535)) for doc, n in counts[term, field].items()]
            assert postings[row[field] : row[field + 1]] == expected


@given(DOCUMENTS)
def test_a_vector_has_the_most_repeated_and_then_the_rarest_terms_first(documents):
    arrays, counts = inverted(documents), by_hand(documents)[0]
    terms = arrays["terms"][arrays["code_terms"][arrays["vector_codes"]]].tolist()
    vectors = list(zip(arrays["vector_counts"].tolist(), terms, strict=True))
    for doc, norm in enumerate(arrays["vector_norms"]):
        expected = sorted(
            (-by_doc[doc], len(by_doc), term)
            for (term, field), by_doc in counts.items()
            if field == Field.TEXT and doc in by_doc and term.decode() not in ANALYZER.stop_words
        )
        start, end = arrays["vector_starts"][doc : doc + 2]
        assert vectors[start:end] == [(-count, term) for count, _, term in expected]
        squares = sum((1 + math.log(-count)) ** 2 for count, *_ in expected)
        assert norm == pytest.approx(math.sqrt(max(squares, 1)))


@given(DOCUMENTS)
def test_each_bin_of_a_minhash_keeps_its_least_shingle(documents):
    arrays = inverted(documents)
    codes = (term_codes(arrays["spellings"]) >> 32).astype(np.uint32)
    rows = signature_arrays(documents, ["c:id"] * len(documents), arrays)["minhashes"]
    for row, fences in zip(rows, arrays["fences"][:-1].reshape(-1, len(Field)), strict=True):
        text = codes[arrays["words"][fences[Field.TEXT] + 1 : fences[Field.TEXT + 1]]]
        mixer = np.uint32(0x9E3779B1)
        shingles = ((text[:-2] * mixer + text[1:-1]) * mixer + text[2:]) * mixer
        least = {shingle >> 26: shingle for shingle in sorted(shingles.tolist(), reverse=True)}
        assert row.tolist() == [least[at] % 255 + 1 if at in least else 0 for at in range(BINS)]
