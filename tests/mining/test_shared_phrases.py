import pytest
from hypothesis import given
from hypothesis import strategies as st

from striver.core.documents import Document
from striver.mining.cluster.boilerplate import Boilerplate
from striver.mining.cluster.shared_phrases import Outline, group_by_phrase
from striver.mining.excerpts import query_terms

STRAYS = ["Alpha", "Beta", "Gamma"]
NONE = Boilerplate()


def grouped(*lines, query="", boilerplate=NONE, language="english"):
    """A line is a title, any headings after `>`, and any keywords after `#`."""
    outlines = []
    for line in (*lines, *STRAYS):
        names, _, keywords = line.partition(" # ")
        title, *headings = names.split(" > ")
        outlines.append(Outline(title, headings, frozenset(query_terms(keywords, language))))
    groups = group_by_phrase(outlines, query_terms(query, language), boilerplate, language, 8)
    return {group.label: list(group.rows) for group in groups}


def test_a_label_is_the_longest_phrase_that_titles_or_headings_share():
    assert grouped(
        "Row Locking in Foreign Data Wrappers",
        "Writing a Foreign Data Wrapper",
        "Extensions > A Foreign Data Wrapper # wrapper",
        "Extensions > No Foreign Data Wrapper Here",
    ) == {"Foreign Data Wrapper": [0, 1, 2]}


def test_one_word_names_only_the_documents_that_dwell_on_it():
    lines = [f"{title} # role login" for title in ("Roles", "Create a Role", "Drop a Role")]
    lines += ["The Role of Caches # login", "An Actor's Role # role stage"]
    assert grouped(*lines) == {"Role": [0, 1, 2]}
    assert grouped(*lines, query="roles") == {}
    assert grouped("Locks: Overview", "Caches: Overview", "Disks: Overview") == {}


@pytest.mark.parametrize(
    ("titles", "label"),
    [
        ("What’s New In 3.1|What’s New In 3.2|What’s new in 2.0", "What’s New"),
        ("Release 15.1|Release 15.2|Release 14", "Release"),
        ("pg_stat_activity|pg_stat_database|pg_stat", "pg_stat"),
        ("git-diff(1)|git-diff-tree(1)|git-diff-index(1)", "git-diff"),
        ("Low-level Sockets|Low-level Files|Low-level Threads", None),
        ("Operators # operator cat|Operating # operator cat|Operations # operator cat", None),
        ("明日の天気予報|東京の天気予報|週間の天気予報", "天気予報"),
    ],
)
def test_labels_are_whole_names(titles, label):
    assert grouped(*titles.split("|")) == ({label: [0, 1, 2]} if label else {})


@pytest.mark.parametrize(
    ("titles", "label"),
    [
        ("Locks In Acme Version 3|Acme Version 2 Datatypes|Porting To Acme Version 4", None),
        ("Changes From Version 1|Changes From Version 2|Changes From Version 3", None),
        ("Acme Release 1.1|Acme Release 1.2|Acme Release 2", "Acme Release"),
        ("The R*Tree Index|Tuning An R*Tree Index|R*Tree Index Limits", None),
        ("Virtual Table Locks|On Virtual Table Locks|Syntax: table-locks", "Virtual Table Locks"),
        ("Row Table Locks|Virtual Table Locks|Syntax: Table Locks", "Table Locks"),
        ("Acme’s user list|Reading Acme’s user list|Acme’s user list, sorted", "Acme’s user list"),
    ],
)
def test_a_label_is_not_cut_from_a_longer_name(titles, label):
    lines = [f"{title} # alpha beta" for title in titles.split("|")]
    assert list(grouped(*lines)) == ([label] if label else [])


@pytest.mark.parametrize(
    ("phrase", "is_label"),
    [
        ("Removed", False),
        ("Parameters", False),
        ("Properties", False),
        ("Basic Usage", False),
        ("Speed", True),
        ("Kernel Parameters", True),
        ("Removed Drivers", True),
    ],
)
def test_words_that_fit_any_subject_are_no_label(phrase, is_label):
    lines = [f"{name}: {phrase} # {phrase} server" for name in ("Locks", "Caches", "Disks")]
    assert grouped(*lines) == ({phrase: [0, 1, 2]} if is_label else {})


@pytest.mark.parametrize(
    ("titles", "label"),
    [
        ("A_<LANG>_FLAGS|B_<LANG>_COMPILER|<LANG>_STANDARD", None),
        ("MAKE_<LANG>_FLAGS|MAKE_<LANG>_COMPILER|MAKE_<LANG>_STANDARD", None),
        ("MAKE_<LANG>_FLAGS|MAKE_<LANG>_FLAGS_INIT|MAKE_<LANG>_FLAGS_<KIND>", "MAKE_<LANG>_FLAGS"),
        ("<Lang> Sections|Using <Lang>|The <Lang> Directive", "Lang"),
        ("BUILD_WITH_LIB_PATH|BUILD_WITH_LIB_NAME|BUILD_WITH_LIB_MODE", None),
        ("TEST_INCLUDE_FILE|TEST_INCLUDE_FILES", None),
        ("mod_log_config|mod_log_debug|mod_log_forensic", "mod_log_*"),
        ("drop-view-stmt|drop-view-clause|drop-view-option", "drop-view-*"),
    ],
)
def test_a_part_of_an_identifier_is_a_label_only_as_the_pattern_of_a_family(titles, label):
    lines = [f"{title} # lang flags" for title in titles.split("|")]
    assert list(grouped(*lines)) == ([label] if label else [])


def test_a_word_that_always_needs_another_is_no_label():
    lines = [f"{name} Handles # handle plot" for name in ("Line", "Axes", "Figure")]
    assert grouped(*lines) == {}
    assert grouped(*lines, "Handles # handle plot") == {"Handles": [0, 1, 2, 3]}


@pytest.mark.parametrize(
    ("name", "keywords", "is_label"),
    [("Acme httpd", "port", False), ("Acme Changes", "changes", False), ("Acme CLI", "cli", True)],
)
def test_the_products_name_adds_nothing_to_a_label(name, keywords, is_label):
    lines = [f"{verb}: {name} # {keywords} server" for verb in ("Start", "Stop", "Build")]
    found = grouped(*lines, boilerplate=Boilerplate(terms=frozenset(["acm"])))
    assert list(found) == ([name] if is_label else [])


def test_two_wordings_of_a_topic_are_one_group():
    titles = ["File Uploads"] * 3 + ["Uploaded Files"] * 2
    assert grouped(*(f"{each} # upload form" for each in titles)) == {
        "File Uploads": [0, 1, 2, 3, 4]
    }


@pytest.mark.parametrize(
    ("first", "ending", "is_offered"),
    [
        (0, "", True),
        (20, "", False),
        (20, " > Main", True),
        (60, " > Main", False),
        (60, " > Main > Loops", True),
        (60, " # main loop", True),
    ],
)
def test_results_that_only_mention_the_query_make_no_topic(first, ending, is_offered):
    lines = [""] * first + [f"Regular Expressions{ending}"] * 3
    expected = {"Regular Expressions": [first, first + 1, first + 2]} if is_offered else {}
    assert grouped(*lines, query="main loop") == expected


def test_two_titles_that_narrow_the_query_are_a_topic():
    lines = "Common String Operations", "String Operations"
    assert grouped(*lines, query="string") == {"String Operations": [0, 1]}
    assert grouped(*lines, query="matrix") == {}


def test_two_documents_must_share_more_than_a_phrase():
    assert grouped("Date Key Words # month", "SQL Key Words # select") == {}
    assert grouped("Date Key Words # token word", "SQL Key Words # token word") == {
        "Key Words": [0, 1]
    }


def test_what_the_collection_repeats_is_never_a_label():
    pages = [
        Document(name, f"{name} | Acme Handbook", headings=("Return Value",))
        for name in ("Open", "Close", "Seek")
    ]
    lines = [f"{each.title} # return value" for each in pages]
    lines += ["Read > Return Value # return value", "Return Value Codes # return value"]
    assert set(grouped(*lines)) == {"Acme Handbook", "Return Value"}
    assert grouped(*lines, boilerplate=Boilerplate.of(pages, "english")) == {}


def test_a_template_is_boilerplate_whatever_its_numbers_but_versions_of_a_page_are_not():
    pages = [
        Document(str(n), f"Version {n}", f"This article explains version {n}. It has {'xyz'[n]}s.")
        for n in range(3)
    ]
    assert Boilerplate.of(pages, "english").removed_from(pages)[1].text == ". It has ys."
    versions = [
        Document(str(n), f"Locks — v{n}", "Rows are locked.", headings=("Rows",)) for n in range(3)
    ]
    assert Boilerplate.of(versions, "english") == NONE


WORDS = st.sampled_from(["red", "Apples", "apple", "of", "4", "東京都", "a_b", "_", "-", ">", "\0"])


@given(st.lists(st.lists(WORDS, max_size=6).map(" ".join) | st.text(max_size=20), max_size=20))
def test_any_titles_give_groups_under_labels_that_a_member_writes(lines):
    for label, rows in grouped(*(f"{line} # red apple" for line in lines)).items():
        assert len(rows) == len(set(rows)) > 1
        assert any(label.removesuffix("*") in lines[row].replace("\0", " ") for row in rows)
