import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.mining import stem_table
from striver.text.analysis import Analyzer

ANALYZER = Analyzer("english")
WORD = st.sampled_from(["The", "cans", "can", "running", "Runs", "é"]) | st.text("abs", min_size=1)


@given(st.lists(st.lists(WORD, unique=True), max_size=6), st.sampled_from([3, 1000]))
def test_words_get_their_stems_whatever_the_table_has_kept(batches, room):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stem_table, "KEPT_WORDS", room)
        table = stem_table.StemTable(ANALYZER)
        for words in batches:
            distinct, places = table.stems("".join(f"{word} " for word in words).encode())
            expected = list(ANALYZER.stems(words))
            assert [distinct[place] for place in places] == expected
            assert distinct == list(dict.fromkeys(expected))
