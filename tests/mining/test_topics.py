from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from benchmarks.clustering import agreement, ambient, prepared, shown
from striver.core.documents import Document
from striver.mining.cluster import linkage
from striver.mining.cluster.close_matches import close_clusters
from striver.mining.cluster.clusterers import CLUSTERERS, fit_mixture
from striver.mining.cluster.topics import OTHER, find_groups
from striver.mining.excerpts import query_terms, read
from striver.serving import topics
from tests.support import make_site


def grouped(documents, query="", method="linkage", groups=None, language="english"):
    asked = query_terms(query, language)
    found = find_groups(read(documents, language), asked, CLUSTERERS[method], groups)
    return {group.label: list(group.rows) for group in found}


def texts(*lines):
    return [Document(str(number), text=line) for number, line in enumerate(lines)]


def senses(size):
    labels = ("sports car", "big cat", "video game")
    return {label: list(range(first, 3 * size, 3)) for first, label in enumerate(labels)}


@pytest.mark.parametrize("method", CLUSTERERS)
def test_each_method_finds_three_senses(jaguars, method):
    assert grouped(jaguars(), "jaguar", method, groups=3) == senses(12)


def test_the_default_chooses_the_number_of_groups_and_leaves_strays(jaguars):
    stray = Document("stray", "Jaguar", "A jaguar recipe with almonds")
    assert grouped([*jaguars(), stray], "jaguars") == {**senses(12), OTHER: [36]}


def test_documents_beyond_the_linked_sample_join_its_groups(jaguars, monkeypatch):
    monkeypatch.setattr(linkage, "_MAX_LINKED", 30)
    assert grouped(jaguars(40), "jaguar") == senses(40)


def test_a_label_may_hold_the_query_and_inner_stop_words():
    documents = texts(
        "The Battle of the Coral Sea began",
        "After the Battle of the Coral Sea, carriers left",
        "Diving trips: Coral Sea",
        "Coral Sea, cheap Diving trips",
    )
    expected = {"Battle of the Coral Sea": [0, 1], "Diving trips": [2, 3]}
    assert grouped(documents, "coral sea") == expected


@pytest.mark.parametrize(
    ("language", "query", "lines", "labels"),
    [
        (
            "german",
            "Bank",
            "Die Bank zahlt hohe Zinsen|Für hohe Zinsen zur Bank|"
            "Die Bank im grünen Garten|Eine Bank für den grünen Garten",
            ["hohe Zinsen", "grünen Garten"],
        ),
        (
            "none",
            "苹果",
            "苹果的智能手机很贵|新款智能手机来自苹果|苹果的营养价值高|了解营养价值，多吃苹果",
            ["智能手机", "营养价值"],
        ),
        (
            "english",
            "東京",
            "東京の天気予報です|明日の天気予報、東京|東京のラーメンです|おいしいラーメンは東京",
            ["天気予報", "ラーメン"],
        ),
    ],
)
def test_labels_are_phrases_in_other_languages(language, query, lines, labels):
    found = grouped(texts(*lines.split("|")), query, language=language)
    assert found == dict(zip(labels, ([0, 1], [2, 3]), strict=True))


@pytest.mark.parametrize("method", CLUSTERERS)
def test_nothing_one_and_copies_are_fine(method):
    assert grouped([], method=method) == {}
    assert grouped(texts("solar panels"), method=method) == {OTHER: [0]}
    assert grouped(texts("", "the", "!"), method=method) == {OTHER: [0, 1, 2]}
    assert grouped(texts(*["solar panels"] * 5), method=method) == {"solar panels": [0, 1, 2, 3, 4]}


def test_no_topic_takes_the_name_of_the_strays():
    found = grouped(texts("other", "other", "kiwi", "kiwi", "fig"), language="none")
    assert found == {"kiwi": [2, 3], OTHER: [0, 1, 4]}


WORDS = st.sampled_from(
    ["red", "Red", "apples", "apple", "of", "42", "東京都", "pie", ",", "x", "\0"]
)


@given(st.lists(st.lists(WORDS, max_size=9).map(" ".join) | st.text(max_size=20), max_size=25))
def test_groups_share_out_the_documents_under_distinct_written_labels(lines):
    found = find_groups(read(texts(*lines), "english"))
    assert sorted(row for group in found for row in group.rows) == list(range(len(lines)))
    assert len({group.label.casefold() for group in found}) == len(found)
    for group in found:
        if group.label != OTHER:
            assert len(group.rows) > 1
            for phrase in group.label.split(", "):
                assert any(phrase in lines[row] for row in group.rows)


def test_the_mixture_reaches_the_likelihood_worked_by_hand():
    counts = csr_array(np.array([[20.0, 0], [0, 20]]))
    posterior, likelihood = fit_mixture(counts, np.array([[0.9, 0.1], [0.1, 0.9]]))
    assert posterior == pytest.approx(np.eye(2))
    assert likelihood == pytest.approx(2 * (np.log(0.5) + 20 * np.log(20.1 / 20.2)))


def test_an_overview_samples_the_same_in_any_order(jaguars, monkeypatch, tmp_path):
    monkeypatch.setattr(topics, "OVERVIEW_SAMPLE", 60)
    documents = [replace(each, text=each.text * 100) for each in jaguars(50)]

    def overview(name, documents):
        with make_site(tmp_path / name, documents=documents) as site:
            return topics.site_overview(site.index.reader(), "english", groups=3)

    found = overview("forwards", documents)
    assert (found.documents, found.sampled) == (150, 60)
    senses = [{key.split("-")[0] for key in theme.keys} for theme in found.topics]
    assert sorted(map(list, senses)) == [[f"documents:{it}"] for it in ("cars", "cats", "games")]
    assert sum(theme.share for theme in found.topics) == pytest.approx(1)
    assert overview("backwards", reversed(documents)) == found


def test_the_way_of_writing_the_query_tells_senses_apart():
    band = ["Scorpions on tour", "Scorpions: tour dates", "New album by Scorpions"]
    animal = [
        "scorpion venom",
        "the venom of a scorpion",
        "scorpion stings",
        "scorpion stings hurt",
    ]
    documents = texts(*band, *animal, "Scorpion boats", "Scorpion helmets")
    assert grouped(documents, "scorpion")["tour"] == [0, 1, 2]


def test_a_group_that_no_one_phrase_names_gets_several():
    documents = texts(*["opera"] * 2, *["Verdi"] * 2, "a", "b")
    (group,) = find_groups(read(documents, "english"), method=lambda *_: np.zeros(6, int))
    assert group.label == "opera, Verdi"


def test_a_group_that_shares_too_little_is_not_shown():
    documents = texts("opera", "opera", *(f"word{number}" for number in range(20)))
    (group,) = find_groups(read(documents, "english"), method=lambda *_: np.zeros(22, int))
    assert group.label == OTHER


def test_praise_names_no_cluster():
    documents = texts(*["Simple, high-level: viewer"] * 3, *["Fast: codec"] * 3)
    assert grouped(documents) == {"viewer": [0, 1, 2], "codec": [3, 4, 5]}


@pytest.mark.parametrize("weak", [3, 30])
def test_records_that_are_not_about_the_query_make_no_cluster(jaguars, weak):
    results = [*jaguars(), *texts(*["spelling dictionary"] * weak)]
    assert "spelling dictionary" in grouped(results, "jaguar")
    found = close_clusters(results, ["jaguar"], "english")
    assert {group.label: list(group.rows) for group in found} == senses(12)


@pytest.mark.usefixtures("public_data")
def test_the_default_agrees_with_the_judges_of_ambient():
    scores = []
    for asked, found, subtopics in (prepared(*each) for each in ambient()):
        assigned = shown(found, asked, linkage.link_and_move, other_is_a_group=True)
        scores.append(agreement(subtopics, assigned))
    assert np.mean(scores) >= 0.736


@pytest.mark.parametrize("groups", [10, 50])
def test_a_generous_limit_on_groups_splits_no_topic(jaguars, groups):
    assert grouped(jaguars(), "jaguar", groups=groups) == senses(12)
