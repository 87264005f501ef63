"""Questions, their kinds, and what may be quoted."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.mining.answers.analysis import analyse, search_text
from striver.mining.answers.candidates import AnswerPassage, candidates_in
from striver.mining.answers.kinds import QuestionKind as Kind
from striver.mining.answers.kinds import shipped_classifier
from striver.mining.answers.model import shipped_model
from striver.mining.answers.phrases import answer_phrases
from striver.mining.answers.pool import AnswerPool
from striver.mining.answers.question_words import is_question
from striver.mining.answers.quotes import LONGEST_ANSWER, block_lines


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("how do i copy a file", "english", True),
        ("Is there a limit", "english", True),
        ("default port?", "english", True),
        ("where clause syntax", "english", False),
        ("do while loop", "english", False),
        ("vacuum?", "english", False),
        ("?", "english", False),
        ("what " * 100, "english", False),
        ("wann wurde sie gegründet", "german", True),
        ("cuándo abre la biblioteca", "spanish", True),
        ("图书馆几点开门？", "none", True),
        ("kapan perpustakaan buka", "indonesian", False),
    ],
)
def test_what_reads_as_a_question(text, language, expected):
    assert is_question(text, language) is expected


@pytest.mark.parametrize(
    ("text", "language", "kind"),
    [
        ("who wrote the charter", "english", Kind.PERSON),
        ("In what year did the mill close?", "english", Kind.DATE),
        ("How long is the bridge?", "english", Kind.NUMBER),
        ("What city has the oldest tram?", "english", Kind.PLACE),
        ("What is a tablespace?", "english", Kind.DEFINITION),
        ("How do I count the rows?", "english", Kind.MANNER),
        ("Wie viele Räume hat das Haus?", "german", Kind.NUMBER),
        ("Pourquoi le pont est-il fermé ?", "french", Kind.REASON),
    ],
)
def test_kinds(text, language, kind):
    assert analyse(text, language).kind is kind


def test_the_classifier_on_trecs_questions(public_data):
    with gzip.open(public_data / "questions/trec-qc/test.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    right = sum([shipped_classifier()(it["text"]).coarse] == it["categories"] for it in rows)
    assert right >= 0.9 * len(rows)


@pytest.mark.parametrize(
    ("question", "searched"),
    [
        ("What is the default value of work_mem?", "work_mem"),
        ("what does str.strip do", "str.strip"),
        ("What is a partial index?", "partial index"),
        ("What is the default port?", "What is the default port?"),
    ],
)
def test_a_question_about_a_name_searches_for_the_name(question, searched):
    assert search_text(question, "english") == searched


@pytest.mark.parametrize(
    ("question", "text", "phrases"),
    [
        ("When did it open?", "it opened on 3 may 1887, and may close.", ["3 may 1887"]),
        ("When is it due?", "It is due on the 25th of May.", ["25th"]),
        ("How many seats had it in 1990?", "In 1990 it had two hundred.", ["two hundred"]),
        ("Who built the Old Mill?", "Later the Old Mill was built by Ada Roe.", ["Ada Roe"]),
        ("What is the default size?", "The default value is 8.5 kB, or so.", ["8.5 kB"]),
        ("What is the default port?", "The port; 5432 by default.", ["5432"]),
        ("What is the default timeout?", "Zero (the default) turns it off.", ["Zero"]),
        ("What is the default zone?", "Then this is the default zone.", []),
        ("What is the default timeout?", "The default timeout if none is set.", []),
        ("How much does parking cost?", "Its 40 spaces are 2 euros a day.", ["2 euros"]),
        ("What does WAL stand for?", "It has a write-ahead log.", ["write-ahead log"]),
    ],
)
def test_phrases_of_the_wanted_kind(question, text, phrases):
    assert [text[start:end] for start, end in answer_phrases(analyse(question), text)] == phrases


def quotes(text, language="english", **passage):
    return list(candidates_in(AnswerPassage(text, **passage), language))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Dr. Roe, e.g. by mail. then wait.", ["Ask Dr. Roe, e.g. by mail.", "then wait."]),
        ("It is 2.5 m (no more. Ever) wide. Go.", ["It is 2.5 m (no more. Ever) wide.", "Go."]),
        ("九点开门。五点关门。", ["九点开门。", "五点关门。"]),
        ("It expires.\nTo renew it:\n    renew", ["It expires.", "To renew it:\n    renew"]),
        ("Why so?\nBecause.", ["Because."]),
        ("Default:\n5\nIt is small.", ["Default:\n5", "It is small."]),
        (f"{'a long line ' * 5}of\nText. Next.", [f"{'a long line ' * 5}of\nText.", "Next."]),
        (
            "Copy it. For example:\n    cp a b\nDone.",
            ["Copy it. For example:\n    cp a b", "Done."],
        ),
    ],
)
def test_cutting(text, expected):
    assert [each.text for each in quotes(text)] == expected


def test_german_ordinals_end_no_sentence():
    assert len(quotes("Am 3. Mai ist zu. Sonst nie.", "german")) == 2


@pytest.mark.parametrize(
    ("block", "form", "lines"),
    [
        ("\n\n```sh\nif a\n  b\n```", "code", ["if a", "  b"]),
        ("\n\tif a\n\t\tb", "code", ["if a", "\tb"]),
        ("\n- tea\n- milk", "bullets", ["tea", "milk"]),
        ("\r\n1. Stop.\r\n2) Go.", "steps", ["Stop.", "Go."]),
    ],
)
def test_lists_and_code_as_people_write_them_in_plain_text(block, form, lines):
    first = quotes(f"Do as follows:{block}")[0]
    assert (first.quote.form, block_lines(first.text[len(first.lead) :], form)) == (form, lines)


def test_long_code_is_cut_between_lines_and_says_so():
    (only,) = quotes("Run:" + "\n    print('one more')" * 40)
    assert only.quote.is_cut
    assert set(block_lines(only.text[4:], "code")) == {"print('one more')"}


def best_quote(question, *passages):
    """Each passage is its heading, its text and its page's title."""
    found = [
        each
        for heading, text, title in passages
        for each in quotes(f"{heading}\n{text}", heading=heading, trail=(title,), rank=1)
    ]
    pool = AnswerPool.of(analyse(question), found, {}, 10)
    return shipped_model().choose(pool).quoted(pool)


def test_a_concept_is_explained_by_the_glossary_and_a_command_by_its_page():
    command = "BOOKMARK", "BOOKMARK — set a new bookmark", "BOOKMARK"
    term = "Bookmark", "A named place in the log, to which one can return.", "Glossary"
    assert best_quote("What is a bookmark?", command, term).text == term[1]
    assert best_quote("What does BOOKMARK do?", command, term).text == command[1]


def test_a_signature_is_no_sentence():
    found = quotes("os.listdir(path='.')\nReturn the names.", heading="os.listdir")
    assert [each.text for each in found] == ["Return the names."]


def test_the_direction_of_a_question_counts():
    there = "Converting a number to a string", "Call the function show on it.", "Types"
    back = "Converting a string to a number", "Call the function read on it.", "Types"
    assert best_quote("How do I convert a string to a number?", there, back).text == back[1]
    assert best_quote("How do I convert a number to a string?", back, there).text == there[1]


def test_an_answer_under_its_question_is_quoted_whole():
    text = "Yes, a guest can bring a dog to any of the rooms on the ground floor.\nKeep it leashed."
    question = "Can a guest bring a dog?"
    assert best_quote(question, (question, text, "Questions")).text == text


def test_a_quote_that_ends_in_a_colon_says_that_there_is_more():
    text = "To make a key, do as follows:\n1. Run the generator:\n" + "    gen " * 90
    assert best_quote("How do I make a key?", ("Keys", text, "Guide")).quote.is_cut


PIECES = st.sampled_from(
    [*"\n\n\n .?:(。\t\r", "    ", "  ", "- ", "1. ", "```", "port", "5", "Ab is a", "x" * 150]
)


@given(st.lists(PIECES, max_size=60).map("".join), st.booleans(), st.booleans())
def test_any_text_gives_short_quotes_and_a_chance(text, has_start, has_end):
    found = quotes(text, heading="port", has_start=has_start, has_end=has_end, rank=1)
    pool = AnswerPool.of(analyse("How many port is Ab?"), found, {}, 10)
    for best in range(len(found)):
        choice = shipped_model().choose(pool, best)
        assert 0 <= choice.confidence <= 1
        assert found[best].text in choice.quoted(pool).text
        assert 0 < len(choice.quoted(pool).text) <= LONGEST_ANSWER
