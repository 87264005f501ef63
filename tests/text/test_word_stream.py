import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from striver.text import word_stream, words

PIECES = [*"aB_1+#() \n.é\u0301日本ที่हि’Ж😀²٣Ｃ", "(k)", "1(", "++", "eight_by", "sixteen_bytes_or"]


def assert_agrees_with_split(texts):
    texts = list(map(words.clean, texts))
    stream = word_stream.word_stream(texts)
    pieces, written = words.split(words.BOUNDARY.join(["", *texts, ""]))
    numbers = {word: number for number, word in enumerate(dict.fromkeys(written))}
    assert stream.written.decode() == "".join(f"{word} " for word in numbers)
    assert stream.word_ids.tolist() == [numbers[word] for word in written]
    sizes = [len(piece.encode()) for piece in pieces]
    assert stream.utf8.tobytes().decode() == "".join(pieces)
    assert stream.offsets.tolist() == np.cumsum(sizes)[:-1:2].tolist()
    assert stream.widths.tolist() == [min(size, 255) for size in sizes[1::2]]
    assert stream.spans.tolist() == [min(len(word.encode()), 255) for word in written]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(), max_size=4))
def test_the_words_are_those_of_the_regular_expression(texts):
    assert_agrees_with_split(texts)


def test_every_character_of_the_common_scripts_splits_alike():
    characters = list(map(chr, range(0x3200)))
    assert_agrees_with_split([gap.join(characters) for gap in ("", " ", " a", "日")])


def test_words_stay_apart_when_their_hashes_collide(monkeypatch):
    monkeypatch.setattr(word_stream, "_MIXER", 0)
    long = "x" * 24
    assert_agrees_with_split([f"a b a b ab {long} {long}y {long}z {long[1:]}y {long}"])
    assert_agrees_with_split([" ".join("x" * size + end for size in range(20) for end in "yé")] * 2)


def test_a_growing_table_of_words_changes_nothing(monkeypatch):
    monkeypatch.setattr(word_stream, "_FIRST_SLOTS", 2)
    assert_agrees_with_split(["Café C++ 401(k) 日本語。東京 internationally " * 9, "", "last"])
