import json

import pytest

from striver import Site
from tests.job_listings import job_listings
from tests.mining.extract.test_labeller import labelled


def lines(records):
    return "".join(json.dumps(each) + "\n" for each in records)


def spans_file(count, seed):
    return [
        {"id": f"{seed}-{at}", "text": text, "spans": list(map(list, spans))}
        for at, (text, spans) in enumerate(labelled(count, seed))
    ]


@pytest.fixture
def jobs(tmp_path):
    records, stated = job_listings(40)
    with Site.create(tmp_path / "site", "[extract.Salary]\n") as site:
        site.put_documents(records)
    return stated


def test_files_need_no_site(striver, write, tmp_path):
    test, found = spans_file(4, 1), tmp_path / "found.jsonl"
    files = "--train", write("train.jsonl", lines(spans_file(16, 0))), "--predictions", found
    quality = striver("extract", *files, "--test", write("test.jsonl", lines(test)), "--json")
    assert json.loads(quality.stdout)["labels"]["salary"]["f1"] == 1
    assert list(map(json.loads, found.read_text().splitlines())) == test
    bare = write("bare.json", json.dumps([it | {"spans": None, "label": "job"} for it in test]))
    assert "Precision" not in striver("extract", *files, "--test", bare).stdout
    assert list(map(json.loads, found.read_text().splitlines())) == test


@pytest.mark.parametrize(
    ("record", "problem"),
    [
        ({"spans": []}, "line 1: `text` is missing"),
        ({"text": "a b", "spans": [[0, 9, "x"]]}, "runs past its 3 characters"),
        ({"text": "a b", "spans": [[0, 3, "x"], [2, 3, "y"]]}, "overlap"),
        ({"text": "a b", "spans": [[0, 1]]}, "is not a span"),
        ({"text": "a b", "spans": "0,1"}, "not a list"),
        ({"text": "a b"}, "nothing to learn from"),
    ],
)
def test_a_bad_file_is_named(striver, write, record, problem):
    file = write("train.jsonl", lines([record]))
    assert problem in striver("extract", "--train", file, "--test", file, succeeds=False).stderr


def test_offsets_that_cut_words_are_named(striver, write):
    file = write("train.jsonl", lines([{"text": "in Leeds now", "spans": [[3, 7, "place"]]}]))
    said = striver("extract", "--train", file, "--test", file).stderr
    assert f"1, such as “Leed” in {file}, line 1." in said


def test_a_table_of_values_leads_to_a_field(striver, write, jobs):
    rows = [f"{id};{values.get('salary', '')};x" for id, values in list(jobs.items())[:12]]
    table = write("marks.csv", "\n".join(["ID;Salary;Note", *rows, "nobody;1;", "job-0-13;$1;"]))
    result = striver("extract", "import", table, succeeds=False)
    assert (result.exit_code, result.stdout) == (3, "Marked `salary` in 9 indexed documents.\n")
    for said in ("table: note.", "line 14: No document", "line 15: “$1” is not in"):
        assert said in result.stderr
    assert "not been learned" in striver("extract", "publish", "salary", succeeds=False).stderr
    striver("extract", "mark", "salary", "job-0-3", "--none")
    assert "is a number, learned from 10 examples" in striver("retrain").output
    striver("extract", "publish", "salary")
    highest = max(int(it["salary"][1:].replace(",", "")) for it in jobs.values() if "salary" in it)
    assert f"salary: {highest} (extracted)" in striver("search", "--sort", "-salary").stdout
    status = json.loads(striver("extract", "status", "--json").stdout)["fields"]["salary"]
    assert (status["with_value"], status["tried"], len(status["next"])) == (30, 10, 10)


def test_exported_marks_come_back_and_other_texts_only_teach(striver, write, jobs):
    assert (
        "Marked 5"
        in striver("extract", "mark", "salary", "--pattern", r"pays (\S+)", "--most", 5).stdout
    )
    exported = striver("extract", "export", "salary").stdout
    striver("extract", "unmark", "salary", "--all")
    assert striver("extract", "export", "salary").stdout == ""
    others = [it | {"id": "job-0-0"} for it in spans_file(3, 1)]
    said = striver("extract", "import", write("all.jsonl", exported + lines(others))).stdout
    assert said == "Marked `salary` in 5 indexed documents, and 3 texts that only teach.\n"
    assert "learned from 8 examples" in striver("extract", "learn").stdout
    striver("extract", "unmark", "salary", "--imported")
    assert sorted(striver("extract", "export", "salary").stdout) == sorted(exported)
