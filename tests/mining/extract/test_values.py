import pytest

from striver.core.errors import StriverError
from striver.core.extract_settings import ExtractSettings
from striver.mining.extract import patterns
from striver.mining.extract.marked_places import located, occurrences, quoted
from striver.mining.extract.patterns import ValuePattern
from striver.mining.extract.proposals import Doubt, worth_marking
from striver.mining.extract.spans import LabelledSpan
from striver.mining.extract.value_types import value_type


@pytest.mark.parametrize(
    ("texts", "settings", "kind", "values", "misfits"),
    [
        (["$85,000", "$1,200.50"], {}, "number", [85000, 1200.5], []),
        (["1.200,50 €", "85.000 €"], {}, "number", [1200.5, 85000], []),
        (["(1994).", "1992,"], {}, "number", [1994, 1992], []),
        (["7"] * 9 + ["negotiable"], {}, "number", [7], ["negotiable"]),
        (["7", "negotiable"], {}, "keyword", ["7", "negotiable"], []),
        (["7", "4 months"], {"type": "number"}, "number", [7], ["4 months"]),
        (["3.9", "3.10"], {}, "keyword", ["3.9", "3.10"], []),
        (["02134", "48126"], {}, "keyword", ["02134", "48126"], []),
        (["$5", "€5"], {}, "keyword", ["$5", "€5"], []),
        (["9 March 2025.", "June 2024"], {}, "date", ["2025-03-09", "2024-06"], []),
        (["14.03.2024", "02.11.2024"], {}, "date", ["2024-03-14", "2024-11-02"], []),
        (["01/02/2024"], {}, "keyword", ["01/02/2024"], []),
        (["01/02/2024"], {"type": "date"}, "date", [], ["01/02/2024"]),
        (["01/02/2024"], {"dates": "day-first"}, "date", ["2024-02-01"], []),
        (["Leeds,", "LEEDS", "A; B"], {}, "keyword", ["Leeds", "A; B"], []),
        (["1994"], {"type": "keyword"}, "keyword", ["1994"], []),
    ],
)
def test_values_get_their_type(texts, settings, kind, values, misfits):
    type = value_type("field", ExtractSettings(**settings), texts)
    assert (type.kind, *type.typed(texts)) == (kind, values, misfits)


def test_a_typed_value_is_found_as_whole_tokens_in_any_case_and_spacing():
    assert occurrences("3.4.1, 13.4, 2.3.4 and 3.4.", "3.4", "v") == [(23, 26, "v")]
    assert occurrences("Ann\n ARBOR, Ann Arbors", "ann arbor", "v") == [(0, 10, "v")]


def test_marks_follow_their_words_through_an_edit():
    text = "Our office is in Leeds. The job is based in Leeds."
    quotes = quoted(text, [LabelledSpan(45, 48, "v")])
    assert located(text, quotes, "v", False) == [(44, 49, "v")]
    lone = quoted("Based in Leeds", [LabelledSpan(9, 14, "v")])
    assert located("Based, then, in Leeds", lone, "v", True) == [(16, 21, "v")]
    edited = "The job is based in Leeds. Our office is also in Leeds."
    assert located(edited, quotes, "v", True) == [(20, 25, "v")]
    assert located(text.replace("based in Leeds", "based in York"), quotes, "v", True) == []


def test_a_pattern_gives_its_group_or_its_match():
    def values(pattern, text="Ort: München\nPay: 12"):
        return [span.value_in(text) for span in ValuePattern(pattern, "v").find(text)]

    assert values(r"Ort: (\w+)$|^Pay: (\d+)") == ["München", "12"]
    assert values(r"\d*") == ["12"]
    assert values(r"Pay(: x)?") == []


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [
        ("(a", "not a regular expression"),
        ("(" * 900 + ")" * 900, "not a regular expression"),
        ("((a{999}){999}){999}", "too large"),
        ("(a|aa)+$", "takes too long"),
        ("(?R)", "takes too long"),
    ],
    ids=["open", "deep", "large", "slow", "recursive"],
)
def test_a_pattern_cannot_hang(monkeypatch, pattern, problem):
    monkeypatch.setattr(patterns, "_SECONDS", 0.01)
    with pytest.raises(StriverError, match=problem):
        ValuePattern(pattern, "v").find("a" * 80 + "b")


def test_texts_that_share_a_doubt_take_turns_with_others():
    chances = {LabelledSpan(0, 3, "x"): 0.9, LabelledSpan(16, 19, "x"): 0.25}
    assert Doubt.about("Our Job\n Type:  any", chances) == (pytest.approx(0.35), "job type:")
    doubts = [Doubt(0.8, "type:"), Doubt(0.5, "in"), Doubt(0.9, "type:"), Doubt(0.6, "type:")]
    assert worth_marking([*doubts, Doubt()]) == pytest.approx([0.4, 0.5, 0.9, 0.2, 0])
