import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.engines.question import MAX_QUERY_BYTES, MAX_QUERY_WORDS, Question
from striver.text.syntax import parse


@pytest.mark.parametrize(
    ("typed", "signed"),
    [
        ("vpn NOT mail", "vpn -mail"),
        ('vpn AND NOT "web mail" AND key NOT -card', 'vpn -"web mail" key -card'),
        ("vpn OR mail -card", "vpn OR mail -card"),
        ("IF NOT EXISTS", "IF NOT EXISTS"),
        ('"vpn NOT mail"', '"vpn NOT mail"'),
    ],
)
def test_operators_become_signs(typed, signed):
    assert Question.of(parse(typed)).translated({}) == signed


@given(
    st.lists(st.text("aé語", min_size=1, max_size=9), min_size=1, max_size=9), st.integers(1, 40)
)
def test_a_cut_keeps_whole_words_and_is_never_silent(words, times):
    words *= times
    question = Question.of(parse(" ".join(words)))
    kept = question.text.split(" ")
    assert kept == words[: len(kept)]
    assert len(question.text.encode()) <= MAX_QUERY_BYTES
    assert question.is_cut == (kept != words)
    if question.is_cut and len(kept) != MAX_QUERY_WORDS:
        assert len(" ".join(words[: len(kept) + 1]).encode()) > MAX_QUERY_BYTES
