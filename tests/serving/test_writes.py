"""Writes from Python and standard input, beside the site's other sources."""

import datetime
import gzip
import json

import pytest
from click.testing import CliRunner

from striver import Site, StriverError
from striver.cli import main
from striver.core.errors import StoreUnavailable


@pytest.fixture
def site(tmp_path):
    with Site.create(tmp_path / "site") as made:
        yield made


@pytest.fixture
def run(site):
    def command(*words, input=None, status=0):
        result = CliRunner().invoke(main, ["--site", str(site.folder), *map(str, words)], input)
        assert result.exit_code == status, result.output
        return result

    return command


def texts(site):
    return {it.id: it.text for _, it in site.index.reader().documents()}


def records(**texts):
    return [{"id": id_, "text": text} for id_, text in texts.items()]


def lines(**texts):
    return "".join(f"{json.dumps(record)}\n" for record in records(**texts))


def sources(run):
    listed = json.loads(run("source", "list", "--json").stdout)["sources"]
    return {it["name"]: it["documents"] for it in listed}


def test_python_takes_its_own_values(site):
    record = {"id": 7, "text": "kiwi", "categories": ("Fruit",), "due": datetime.date(2024, 3, 1)}
    assert site.put_documents(iter([record])).fields == {"due": "date"}
    assert site.put_documents({"id": "one", "text": "kiwi"}).indexed == 1
    assert [it.id for it in site.search("category:fruit kiwi").results] == ["7"]
    with pytest.raises(StriverError, match="record 2: not JSON"):
        site.put_documents([{"id": "a", "text": "a"}, {"id": "b", "text": object()}])
    with pytest.raises(StriverError, match="'absent'"):
        site.delete_documents(["one", "absent"])
    assert (site.delete_documents("one"), site.delete_documents([7]), texts(site)) == (1, 1, {})


def test_later_batches_keep_a_fields_type(site, run):
    run("index", "-", input='{"id": "a", "text": "a", "shelf": "12b"}')
    run("index", "-", input='{"id": "b", "text": "b", "shelf": 12}')
    assert site.put_documents({"id": "c", "text": "c", "shelf": 13}).fields == {"shelf": "keyword"}


def test_a_deletion_finds_the_collection_unless_several_have_the_id(site):
    site.put_documents(records(a="1", b="1"), collection="one")
    site.put_documents(records(b="2"), collection="two")
    assert site.delete_documents("a") == 1
    with pytest.raises(StriverError, match="in one, two"):
        site.delete_documents("b")
    site.delete_documents("b", collection="one")
    assert (texts(site), list(site.index.collections())) == ({"b": "2"}, ["one", "two"])


def test_standard_input_and_python_share_one_source(site, run, tmp_path):
    (file := tmp_path / "faq.jsonl").write_text(lines(f="file"))
    run("index", file)
    site.put_documents(records(a="python", b="python"))
    result = run("index", "-", input=gzip.compress(lines(b="piped", c="piped").encode()))
    assert "no longer" not in result.stderr and sources(run) == {"faq": 1, "pushed": 3}
    site.put_documents(records(c="python"))
    run("index", file, "--prune")
    run("sync")
    assert texts(site) == {"f": "file", "a": "python", "b": "piped", "c": "python"}
    assert "line 2" in run("index", "-", input=lines(x="x") + "{", status=1).stderr
    run("index", "-", input="")
    assert "no documents" in run("index", "-", "--prune", input="", status=1).stderr
    run("index", "-", "--prune", input="id,text\na,table\nb,table\n")
    assert texts(site) == {"f": "file", "a": "table", "b": "table"}
    run("delete", "-", input="a\r\n\r\n")
    assert "its 1 document" in run("source", "remove", "pushed").stdout
    assert (texts(site), sources(run)) == ({"f": "file"}, {"faq": 1})


@pytest.mark.parametrize("is_folder", [False, True])
def test_a_sync_leaves_a_pushed_document_until_it_is_deleted(site, run, tmp_path, is_folder):
    (folder := tmp_path / "export").mkdir()
    (file := folder / "faq.jsonl").write_text(lines(a="file", b="file"))
    run("index", folder if is_folder else file)
    first, second = sorted(texts(site))
    with pytest.raises(StriverError, match="would replace"):
        site.put_documents(records(**{first: "pushed"}))
    site.put_documents(records(**{first: "pushed"}), replace=True)
    file.write_text(lines(a="newer", b="newer"))
    assert "pushed documents stand in for 1" in run("sync").stderr
    assert texts(site) == {first: "pushed", second: "newer"}
    run("delete", first)
    run("sync")
    assert texts(site) == {first: "newer", second: "newer"}


def test_a_named_input_is_a_source_of_its_own(site, run):
    site.put_documents(records(a="pushed"))
    run("index", "-", "--source", "feed", input=lines(b="feed", c="feed"))
    run("index", "-", "--source", "feed", "--prune", input=lines(b="again"))
    run("sync")
    assert (texts(site), sources(run)) == ({"a": "pushed", "b": "again"}, {"feed": 1, "pushed": 1})


def test_a_new_source_does_not_take_pushed_ids_by_surprise(site, run, tmp_path):
    site.put_documents(records(a="pushed"))
    (file := tmp_path / "faq.jsonl").write_text(lines(a="file"))
    assert "the source pushed" in run("index", file, status=1).stderr
    run("index", file, "--replace")
    assert texts(site) == {"a": "file"}


def test_pins_and_blocks_follow_a_pushed_document_to_a_new_url(site, monkeypatch):
    def put(folder):
        site.put_documents(
            {"id": it, "text": "kiwi", "url": f"https://x.test/{folder}/{it}"} for it in "abc"
        )

    def unavailable():
        raise StoreUnavailable("The database is down.")

    site.overrides.set("", "https://x.test/old/a", None)  # Before the document is there.
    put("old")
    site.overrides.set("kiwi", "c", 1)
    with monkeypatch.context() as patch, pytest.raises(StoreUnavailable, match="reveal a page"):
        patch.setattr(site.overrides, "bind", unavailable)
        put("new")
    put("new")
    assert [it.url for it in site.search("kiwi").results] == [
        "https://x.test/new/c",
        "https://x.test/new/b",
    ]


def test_a_backup_has_the_pushed_documents_and_not_the_deleted(site, run, tmp_path):
    for number in range(4):
        site.put_documents(records(**{f"d{number}": f"text{number}" + " filler" * 2000}))
    site.delete_documents("d1")
    run("backup", tmp_path / "copy.zip")
    run("--site", tmp_path / "restored", "restore", tmp_path / "copy.zip")
    with Site.open(tmp_path / "restored") as restored:
        assert (texts(restored), restored.index.reader().size) == (texts(site), 3)


def test_a_site_without_collections_must_say_where_its_documents_are(tmp_path):
    settings = '[engines.big]\nkind = "opensearch"\nurl = "http://127.0.0.1:9/index"\n'
    with Site.create(tmp_path, settings) as site, pytest.raises(StriverError, match=r"\(big\)"):
        site.put_documents(records(a="a"))


@pytest.mark.parametrize(
    ("record", "ending"),
    [
        ({"text": "kiwi"}, "Add one."),
        ({"id": "a"}, "Add one."),
        ({"id": "a", "text": "kiwi", "date": "soon"}, "Write it as YYYY-MM-DD."),
        ({"id": "a", "text": "kiwi", "date": "01/02/2024"}, "Write it as YYYY-MM-DD."),
    ],
)
def test_a_program_is_not_advised_to_give_the_command_an_option(site, record, ending):
    with pytest.raises(StriverError) as raised:
        site.put_documents(record)
    assert str(raised.value).endswith(ending)
    (note,) = site.put_documents({"id": "a", "text": "kiwi", "due": "01/02/2024"}).notes
    assert note.endswith("Write YYYY-MM-DD.")


def test_ids_of_several_collections_are_not_called_absent(site):
    site.put_documents(records(a="1", b="1"), collection="one")
    site.put_documents(records(b="2", c="2"), collection="two")
    with pytest.raises(StriverError, match="ids are in one, two, so nothing was changed"):
        site.delete_documents(["a", "c"])
    assert site.delete_documents(["b", "a", "a"]) == 2
    assert texts(site) == {"b": "2", "c": "2"}
