import json
import subprocess
import sys

import pytest


@pytest.fixture
def records(striver, tmp_path):
    """Makes the site; writes a JSON Lines file with these texts by id."""
    striver("init")

    def records(name, **texts):
        lines = [json.dumps({"id": key, "text": text}) + "\n" for key, text in texts.items()]
        (tmp_path / name).write_text("".join(lines))
        return tmp_path / name

    return records


def found(striver, query):
    results = json.loads(striver("search", query, "--json").stdout)["results"]
    return sorted(result["id"] for result in results)


def test_records_add_and_replace_by_id_and_drop_nothing(striver, records):
    striver("index", records("docs.jsonl", a="old vpn", b="old mail"))
    striver("index", records("more.jsonl", c="old leave"))
    result = striver("index", records("docs.jsonl", a="new vpn"))
    assert result.stdout == "documents: 1 indexed, 0 unchanged, 0 removed, 0 skipped.\n"
    assert "--prune removes them" in result.stderr
    assert (found(striver, "old"), found(striver, "new")) == (["b", "c"], ["a"])


def test_prune_removes_only_what_that_file_lost(striver, records):
    striver("index", records("docs.jsonl", a="vpn", b="vpn"), records("more.jsonl", c="vpn"))
    result = striver("index", records("docs.jsonl", a="vpn"), "--prune", "--json")
    outcome = {"indexed": 0, "unchanged": 1, "removed": 1, "skipped": [], "notes": []}
    assert json.loads(result.stdout) == outcome | {
        "unread": {},
        "fields": {"published": {}, "left_out": {}},
    }
    failed = striver("index", records("docs.jsonl"), "--prune", succeeds=False)
    assert "no documents, so nothing was changed" in failed.stderr
    assert found(striver, "vpn") == ["a", "c"]


def test_a_bad_line_leaves_the_index_as_it_was(striver, records):
    striver("index", records("docs.jsonl", a="old"))
    good, bad = records("good.jsonl", b="new"), records("bad.jsonl", a="new")
    bad.write_text(bad.read_text() + '{"id": "c", "te')
    result = striver("index", good, bad, succeeds=False)
    assert "bad.jsonl, line 2: not valid JSON" in result.stderr
    assert (found(striver, "old"), found(striver, "new")) == (["a"], [])


def test_a_table_is_mapped_and_repeated_ids_are_pointed_out(striver, records, tmp_path):
    (tmp_path / "faq.csv").write_text("No;Answer;Date\n1;old;01/02/2024\n1;new;01/02/2024\n")
    options = ["--field", "id=No", "--field", "text=Answer", "--dates", "day-first"]
    assert "repeat an id, such as '1'" in striver("index", tmp_path / "faq.csv", *options).stderr
    assert (found(striver, "old"), found(striver, "new")) == ([], ["1"])


def test_records_may_come_through_a_pipe(striver, records, tmp_path):
    command = [sys.executable, "-m", "striver", "--site", tmp_path / "site", "index", "/dev/stdin"]
    subprocess.run(command, input=b'{"id": "a", "text": "vpn"}', check=True)
    assert found(striver, "vpn") == ["a"]


def test_collections_are_listed_rebuilt_and_removed(striver, records, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "vpn.md").write_text("# VPN")
    (tmp_path / "docs" / "torn.pdf").write_text("%PDF")
    result = striver("index", tmp_path / "docs", succeeds=False)
    assert (result.exit_code, "torn.pdf: damaged" in result.stderr) == (3, True)
    (tmp_path / "docs" / "torn.pdf").unlink()
    striver("index", records("docs.jsonl", a="vpn", b="mail"), "--collection", "faq")
    listed = json.loads(striver("collection", "list", "--json").stdout)["collections"]
    assert [(it["name"], it["documents"]) for it in listed] == [("documents", 1), ("faq", 2)]
    assert "Rebuilt faq: 2 documents" in striver("collection", "rebuild").stdout
    assert "0 indexed, 1 unchanged" in striver("index", tmp_path / "docs").stdout
    striver("collection", "remove", "faq")
    assert "faq" not in striver("collection", "list").stdout
    assert found(striver, "vpn") == ["docs/vpn.md"]
    assert "faq" in striver("collection", "remove", "faq", succeeds=False).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.jsonl"], "absent.jsonl: no such file or folder"),
        (["ftp://example.org/"], "is not a web address"),
        (["--field", "text", "."], "FIELD=COLUMN"),
        (["--engine", "a", "--collection", "b", "."], "not both"),
    ],
)
def test_mistakes_in_the_command_are_named(striver, records, arguments, message):
    assert message in striver("index", *arguments, succeeds=False).stderr
