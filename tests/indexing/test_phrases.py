"""Phrase matching against a scan of the texts."""

import itertools
import random

import pytest

from striver.core.documents import Document
from striver.indexing.local_index import LocalIndex
from striver.indexing.options import IndexOptions
from striver.indexing.postings import Lookup
from striver.indexing.schema import Field
from striver.text.synonyms import Phrase

WORDS = ("red", "green", "blue")


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    """Two segments. Blue is rare, so that the other words' positions are skipped through."""
    rng, index = random.Random(0), LocalIndex(tmp_path_factory.mktemp("index"), IndexOptions())
    texts = [rng.choices(WORDS, (0.5, 0.47, 0.03), k=rng.randint(1, 200)) for _ in range(40)]
    texts[30] = rng.choices(WORDS, k=9000)  # Longer than a window of positions.
    for name, own in (("a", texts[:25]), ("b", texts[25:])):
        with index.writer(name) as writer:
            for number, words in enumerate(own):
                writer.add(Document(str(number), text=" ".join(words)))
    return index.reader(), texts


def starts(text, phrase):
    return {at for at in range(len(text)) if tuple(text[at : at + len(phrase)]) == phrase}


@pytest.mark.parametrize("is_spelled", [False, True])
@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_a_phrase_is_found_wherever_a_scan_finds_it(indexed, length, is_spelled):
    reader, texts = indexed
    for phrase in itertools.product(WORDS, repeat=length):
        lookup = Lookup(reader, [(Phrase(phrase, spellings=phrase * is_spelled),)])
        found = lookup.postings(Field.TEXT)
        expected = {doc: len(it) for doc, text in enumerate(texts) if (it := starts(text, phrase))}
        assert dict(zip(found.docs.tolist(), found.counts.tolist(), strict=True)) == expected
        assert lookup.frequencies(Field.URL) == [0]


def test_the_forms_of_a_term_count_once_where_they_start_together(indexed):
    reader, texts = indexed
    phrases = ("blue",), ("blue", "red"), ("red", "red", "green")
    lookup = Lookup(reader, [("absent",), ("blue", *map(Phrase, phrases[1:]))])
    counts = [len(set().union(*(starts(text, it) for it in phrases))) for text in texts]
    assert lookup.statistics().tolist() == [[0, sum(map(bool, counts))], [0, sum(counts)]]
