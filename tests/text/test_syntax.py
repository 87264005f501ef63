import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.engines.question import Question
from striver.text.syntax import parse


def tree(text, plain=False):
    query = parse(text, plain)
    conditions = [(sign, [(c.field, c.value) for c in each]) for sign, each in query.conditions]
    return [clause.value for clause in query.free], conditions


@pytest.mark.parametrize(
    ("text", "free", "conditions"),
    [
        ("vpn setup", ["vpn setup"], []),
        ("vpn OR wifi", ["vpn", "wifi"], []),
        ("vpn AND wifi", [], [("+", [(None, "vpn")]), ("+", [(None, "wifi")])]),
        ('vpn NOT "windows 10"', ["vpn"], [("-", [(None, "windows 10")])]),
        ('"a b" OR Title:c d', ["d"], [("+", [(None, "a b"), ("title", "c")])]),
        ("a OR -bb", ["a"], [("-", [(None, "bb")])]),
        ("python -m venv", ["python", "-m", "venv"], []),
        ("conf* site:a.test", [], [("", [(None, "conf*")]), ("+", [("url", "a.test")])]),
        ("IF NOT EXISTS", ["IF", "NOT", "EXISTS"], []),
        ("-dog *", ["-dog *"], []),
    ],
)
def test_the_tree(text, free, conditions):
    assert tree(text) == (free, conditions)
    assert tree(text, plain=True) == ([text], [])


_PIECES = st.sampled_from(["a", "b*", " ", " ", "-", "+", '"', "OR", "AND", "NOT", "title:", "é"])


@given(st.lists(_PIECES, max_size=12).map("".join))
def test_each_clause_knows_its_place_and_engines_get_the_same_conditions(text):
    query = parse(text)
    for clause in query.clauses:
        assert query.text.startswith(clause.written, clause.start)
        assert clause.value in clause.written
    if not any(clause.written.startswith("-") for clause in query.free):
        assert Question.of(query).conditions == query.conditions


def test_an_engine_is_not_sent_an_option_as_an_exclusion():
    assert Question.of(parse("python -m venv -pip")).text == "python m venv -pip"
