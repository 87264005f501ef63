"""Words for pictures that have none."""

import json

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from striver.mining.images import annotator
from striver.mining.images.annotator import Annotator, word_precisions
from striver.mining.images.guessing import WordGuesser
from striver.mining.images.votes import PictureClick, by_votes, count_votes
from striver.web.app import create_app
from tests.pictures.drawn import page, png

TRAIN = [
    {"id": "a", "blobs": [1, 2], "words": ["sky", "sun"]},
    {"id": "b", "blobs": [1, 3], "words": ["sky"]},
    {"id": "c", "blobs": [7, 8], "words": ["tiger"]},
]


def clustered(count, seed=0):
    """Bags of three kinds, and each one's kind."""
    rng = np.random.default_rng(seed)
    kinds = rng.integers(3, size=count)
    return rng.random((count, 12)) + np.eye(3).repeat(4, axis=1)[kinds], kinds


def test_scores_and_held_out_scores_are_scikit_learns():
    bags, kinds = clustered(40)
    labels = np.eye(3)[kinds]
    ours = Annotator().fit(bags, csr_array(labels))
    kernel = np.exp(2 * (cosine_similarity(normalize(bags) - normalize(bags).mean(axis=0)) - 1))
    targets = labels / labels.sum(axis=0) ** 0.25

    def theirs(rows):
        model = KernelRidge(0.3, kernel="precomputed").fit(kernel[rows][:, rows], targets[rows])
        return model.predict(kernel[:, rows])

    assert next(ours.scores(bags)) == pytest.approx(theirs(np.arange(40)), abs=0.01)
    left_out = [theirs(np.delete(np.arange(40), it))[it] for it in range(40)]
    assert ours.held_out_scores() == pytest.approx(np.array(left_out), abs=0.01)
    noise = np.random.default_rng(0).random(labels.shape)
    expected = average_precision_score(labels, noise, average=None)
    assert word_precisions(noise, csr_array(labels)) == pytest.approx(expected)


def test_only_words_that_work_on_held_out_pictures_are_guessed(monkeypatch):
    monkeypatch.setattr(annotator, "LANDMARKS", 50)
    (bags, kinds), rng = clustered(300), np.random.default_rng(1)
    arbitrary = rng.integers(40, size=(300, 4))
    words = [{f"kind{a}", *(f"any{it}" for it in b)} for a, b in zip(kinds, arbitrary, strict=True)]
    guesser = WordGuesser(bags, words)
    assert len(guesser.tried) == 43 and sorted(guesser.thresholds) == ["kind0", "kind1", "kind2"]
    new, truth = clustered(60, seed=2)
    assert [list(it) for it in guesser.guesses(new)] == [[f"kind{it}"] for it in truth]


def test_a_site_marks_its_guesses_and_learns_only_from_public_pictures(site, publish, striver):
    def examples(**colours):
        return {f"{name}_{n}.png": png(it, n) for name, it in colours.items() for n in range(10)}

    unnamed = {"IMG_1.png": png("red", 50), "IMG_2.png": png("lime", 51)}
    publish(examples(prototype="lime"), "--access", "staff", folder="private")
    publish(examples(cherry="red", plum="blue", coal="black") | unnamed)
    results = site.pictures.search("cherries")
    assert [it.guessed for it in results] == [()] * 10 + [("cherry",)]
    assert results[10].name == "IMG_1.png" and not site.pictures.search("prototype")
    assert create_app(site).test_client().get("/images?q=cherry").text.count("Guessed: ") == 1
    settings = site.folder / "striver.toml"
    settings.write_text(settings.read_text().replace("[images]", "[images]\nguess_words = false"))
    striver("retrain")
    assert len(site.pictures.search("cherry")) == 10


@pytest.mark.parametrize("way", ["block", "delete"])
def test_the_captions_of_a_hidden_page_are_guessed_for_no_other_picture(site, publish, way):
    files = {"photos/1.png": png("red", 50)}
    for word, colour in (("zephyr", "red"), ("plum", "blue"), ("coal", "black")):
        files |= {f"{colour}{it}.png": png(colour, it) for it in range(10)}
        tags = (f'<p><img src="{colour}{it}.png" alt="{word}"></p>' for it in range(10))
        files[f"{word}.html"] = page("Album", "".join(tags))
    publish(files)
    assert "zephyr" in site.pictures.search("zephyr")[-1].guessed
    if way == "block":
        site.overrides.set("", "docs/zephyr.html", None)
    else:
        site.delete_documents("docs/zephyr.html")
    assert not site.pictures.search("zephyr") and not site.pictures.search("zephir").suggestion
    assert [it.guessed for it in site.pictures.search() if it.name == "photos/1.png"] == [()]


def test_a_click_far_down_counts_for_more_and_one_network_for_one():
    def clicks(picture, rank, networks):
        return [
            PictureClick("q", picture, rank, 0, f"{picture}{n}", it)
            for n, it in enumerate(networks)
        ]

    many = [f"network{it}" for it in range(30)]
    votes = count_votes([*clicks("a", 1, many), *clicks("b", 13, many), *clicks("c", 2, "x" * 50)])
    assert votes == {"q": {"a": 30, "b": 60}}
    assert by_votes(["c", "a", "b"], votes["q"]) == [2, 1, 0]


@pytest.fixture
def annotate(striver, write, tmp_path):
    def run(train, test, **expected):
        lines = ("".join(f"{json.dumps(it)}\n" for it in rows) for rows in (train, test))
        files = list(map(write, ("train.jsonl", "test.jsonl"), lines))
        options = "--train", files[0], "--test", files[1], "--scores", tmp_path / "scores.jsonl"
        return striver("images", "annotate", *options, **expected)

    return run


def best_words(tmp_path):
    rows = map(json.loads, (tmp_path / "scores.jsonl").read_text().splitlines())
    return {it["id"]: max(it["scores"], key=it["scores"].get) for it in rows}


def test_the_command_scores_every_word_and_ignores_the_tests_own(annotate, tmp_path):
    test = [{"id": 1, "blobs": [8, 99]}, {"id": "x", "blobs": [3]}, {"id": "none", "blobs": []}]
    annotate(TRAIN, test)
    assert best_words(tmp_path).items() >= {(1, "tiger"), ("x", "sky")}
    written = (tmp_path / "scores.jsonl").read_text()
    assert written.count('"sun":') == 3 and "null" not in written
    assert "MAP" in annotate(TRAIN, [it | {"words": ["sun"]} for it in test]).stdout
    assert (tmp_path / "scores.jsonl").read_text() == written


def test_spellings_of_one_word_or_number_are_one(annotate, tmp_path):
    def scores(train):
        annotate(train, [{"id": "x", "blobs": [3]}])
        return json.loads((tmp_path / "scores.jsonl").read_text())["scores"]

    clean = scores(TRAIN)
    untidy = {"_id": "b", "blobs": [1.0, "3"], "words": [" Sky.", ""], "image": "b.jpg"}
    assert scores([TRAIN[0], untidy, TRAIN[2]]) == clean | {" Sky.": clean["sky"]}


def test_the_command_reads_picture_files(annotate, write, tmp_path):
    for name, colour in (("a", "red"), ("b", "blue"), ("c", "blue")):
        write(f"{name}.png", png(colour, name))
    train = [{"file": "a.png", "words": ["cherry"]}, {"file": "b.png", "words": ["plum"]}]
    annotate(train, [{"file": "c.png"}])
    assert best_words(tmp_path) == {"c.png": "plum"}
    assert "gone.png" in annotate(train, [{"file": "gone.png"}], succeeds=False).output


@pytest.mark.parametrize(
    ("row", "said"),
    [
        (TRAIN[0], "line 4: the id 'a' is used twice"),
        ({"id": "d", "words": ["sky"]}, 'line 4: give either "blobs"'),
        ({"id": "d", "file": "a\0.png"}, 'line 4: give either "blobs"'),
        ({"id": True, "blobs": [1]}, 'line 4: there is no "id"'),
        ({"blobs": [1]}, 'line 4: there is no "id"'),
        ({"id": "d", "blobs": [1], "words": "sky sun"}, 'line 4: "words" is not a list'),
        ({"id": "d", "blobs": [0.5]}, 'line 4: "blobs" is not a list'),
        ({"id": "d", "file": "a.png"}, 'Some pictures have "blobs" and some a "file"'),
    ],
)
def test_a_bad_line_is_named(annotate, tmp_path, row, said):
    assert said in annotate([*TRAIN, row], TRAIN, succeeds=False).output
    assert not (tmp_path / "scores.jsonl").exists()
