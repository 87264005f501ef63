import json
import re
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rated").write_text("user,item,rating\na,01,5\nb,01,5\na,02,1\nb,02,2\nb,02,1\n")
    Path("asked").write_text("user,item,rating\na,2,1\nc,1,4\nc,9,\n")
    Path("saved").write_text("user,item\na,x\nb,x\nb,=y\nc,x\nc,=y\nc,z\n")


def test_ratings_come_in_the_test_files_order(striver):
    files = "recommend", "--train", "rated", "--test", "asked", "--method", "biases"
    printed = striver(*files)
    predicted = np.array(printed.stdout.split(), float)
    assert predicted == pytest.approx([3 - 2 / 3, 3 + 2 / 3, 3])
    assert "1 training rows repeat" in printed.stderr
    assert "0042" in printed.stderr
    facts = json.loads(striver(*files, "--predictions", "out", "--json").stdout)
    assert Path("out").read_text() == printed.stdout
    assert (facts["unknown_pairs"], facts["mae"]) == (2, pytest.approx(5 / 6))


def test_top_items_are_listed_and_scored(striver):
    listed = striver("recommend", "--train", "saved").stdout
    assert listed == 'user,rank,item\n"a",1,"\'=y"\n"a",2,"z"\n"b",1,"z"\n'
    Path("later").write_text("a,z\na,unseen\n")
    found = json.loads(striver("recommend", "--train", "saved", "--test", "later", "--json").stdout)
    assert found["top"] == {"a": ["=y", "z"]}
    assert found["recall@10"] == 0.5
    assert found["ndcg@10"] == pytest.approx(1 / (np.log2(3) + 1))


def test_a_low_rating_in_the_test_file_is_no_hit(striver):
    Path("stars").write_text("a,x,4\nb,x,5\nb,y,5\nb,z,5\n")
    Path("later").write_text("a,y,1\na,z,4\na,unseen,\n")
    asked = "--train", "stars", "--test", "later", "--top", 2, "--json"
    assert json.loads(striver("recommend", *asked).stdout)["recall@2"] == 0.5


def test_texts_reach_the_lists(striver):
    Path("texts.csv").write_text("id,title\nz,Zebras\nnew,A zebra\n")
    asked = "--texts", "texts.csv", "--user", "c", "--user", "nobody", "--top", 1, "--json"
    found = json.loads(striver("recommend", "--train", "saved", *asked).stdout)
    assert (found["top"], found["unknown_users"]) == ({"c": ["new"], "nobody": ["x"]}, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--train saved --method pearson", "predicts ratings"),
        ("--train rated --test asked --predictions asked", "would be lost"),
        ("--train rated --field colour=2", "cannot fill 'colour'"),
        ("--train rated --field time=when", "no column 'when'"),
        ("--train rated --texts texts.csv", "no record has the id"),
    ],
)
def test_mistakes_are_named(striver, options, cause):
    Path("texts.csv").write_text("id,title\nz,Zebras\n")
    assert cause in striver("recommend", *options.split(), succeeds=False).stderr


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[3] / "docs/recommending.md").read_text()
    *example, last = re.findall(r"```python\n(.*?)\n```", page, re.DOTALL)[0].splitlines()
    exec("\n".join(example), names := {})
    assert eval(last, names) == [["brazil"]]
