"""Declarations and access lists, through the commands."""

import json
import shutil

import pytest

from striver.admin.sources.catalogue import Catalogue
from striver.core.documents import shown_fields
from striver.core.errors import StriverError
from striver.core.field_registry import FieldRegistry
from striver.ingest.records import documents_from

BOOKS = "id,title,summary,year,salary\n1,Sorting,short,1968,90\n"


@pytest.fixture
def toml(striver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    striver("init")
    return tmp_path / "site" / "striver.toml"


@pytest.fixture
def edit(toml):
    """Replaces a part of the settings, or adds to them."""

    def edit(new, old=None):
        text = toml.read_text()
        assert old is None or old in text
        toml.write_text(text.replace(old, new) if old else f"{text}\n{new}\n")

    return edit


@pytest.fixture
def held(toml):
    def held(part=lambda document: document.access):
        return {it.id: part(it) for _, it in Catalogue(toml.parent).index.reader().documents()}

    return held


def test_a_mapping_keeps_other_columns_out_until_they_are_declared(striver, write, edit, held):
    run = striver("index", write("b.csv", BOOKS), "--field", "text=summary")
    assert "Fields left out: salary, year; not declared" in run.stderr
    assert held(shown_fields) == {"1": {}}
    edit('[fields.year]\ntype = "keyword"')
    fields = json.loads(striver("sync", "--json").stdout)["fields"]
    assert (fields["published"], list(fields["left_out"])) == ({"year": "keyword"}, ["salary"])
    assert held(shown_fields) == {"1": {"year": "1968"}}


def test_declarations_reach_unchanged_pages_and_lost_records(striver, write, edit, held, site):
    site.pages["/"] = "<meta name=product content=Gate><p>home"
    write("docs/a.md", "---\nproduct: Door\n---\ntext")
    run = striver("index", write("b.csv", BOOKS), "docs", f"{site.url}/")
    assert "salary (number), summary (text), year (number)" in run.stderr
    write("b.csv", "id,title\n2,Other\n")
    edit("[fields.product]\n[fields.salary]\npublished = false")
    striver("sync")
    assert held(shown_fields) == {
        "1": {"summary": "short", "year": 1968},
        "2": {},
        "docs/a.md": {"product": "Door", "filetype": "md"},
        f"{site.url}/": {"product": "Gate", "filetype": "html"},
    }
    assert json.loads(striver("sync", "--json").stdout)["indexed"] == 0
    assert site.requests[-1][1] != 200


def test_a_mended_column_gets_its_type_back(striver, write, held):
    striver("index", write("b.csv", "id,title,year\n1,a,1968\n2,b,c. 1900\n"))
    striver("index", write("b.csv", "id,title,year\n1,a,1968\n2,b,1900\n"))
    assert held(shown_fields) == {"1": {"year": 1968}, "2": {"year": 1900}}


def test_a_rebuild_applies_declarations_to_pushed_documents(striver, toml, edit, held):
    records = [{"id": 1, "title": "t", "pay": 9, "room": 12, "size": "XL", "who": "Ann; Bo"}]
    with Catalogue(toml.parent).index.writer("documents") as writer:
        writer.add(*documents_from(records, writer.fields))
    edit('[fields.pay]\npublished = false\n[fields.room]\ntype = "keyword"')
    edit('[fields.size]\ntype = "number"\n[fields.who]\nsearched = false')
    assert "'1', size is declared a number" in striver("collection", "rebuild").stderr
    assert held(shown_fields) == {"1": {"room": "12", "size": "XL", "who": ["Ann", "Bo"]}}
    assert json.loads(striver("search", "ann", "--json").stdout)["total"] == 0
    edit("published = true", "published = false")
    striver("collection", "rebuild")
    assert held(shown_fields)["1"]["pay"] == 9


def test_a_sync_undoes_a_rebuild_whose_declaration_has_gone(striver, write, edit, held):
    striver("index", write("b.csv", BOOKS))
    edit(declaration := "[fields.year]\npublished = false")
    striver("collection", "rebuild")
    assert "year" not in held(shown_fields)["1"]
    edit("", declaration)
    striver("sync")
    assert held(shown_fields)["1"]["year"] == 1968


@pytest.mark.parametrize(
    ("written", "access"),
    [
        (None, None),
        (" ", None),
        ([], ()),
        ("[]", ()),
        (["CN=hr,OU=x", 42, " Zoe\u0308 "], ("CN=hr,OU=x", "42", "Zoë")),
        ("hr; Ann Lee|it,", ("hr", "Ann Lee", "it")),
        ("['hr', 'it']", ("hr", "it")),
        ("n/a", ("n/a",)),
    ],
)
def test_a_records_access_list(written, access):
    (document,) = documents_from([{"id": 1, "title": "t", "Access": written}], FieldRegistry())
    assert (document.access, document.fields) == (access, ())


@pytest.mark.parametrize(
    "written", [False, {}, {"group": "hr"}, [None], [""], [["hr"]], ";", "[hr", 1.5]
)
def test_a_pushed_record_with_a_malformed_one_is_refused(written):
    with pytest.raises(StriverError, match="record 1: the access list"):
        documents_from([{"id": 1, "title": "t", "access": written}], FieldRegistry())


def test_a_files_record_with_a_malformed_one_is_hidden(striver, write, held):
    striver("index", write("r.jsonl", '{"id": 1, "title": "t"}'))
    write("r.jsonl", '{"id": 1, "title": "t", "access": {"group": "hr"}}')
    run = striver("sync", succeeds=False)
    assert run.exit_code == 3 and "r.jsonl, line 1: the access list" in run.stderr
    assert held() == {"1": ()}


def test_an_access_list_holds_whatever_the_mapping(striver, write, held):
    records = [
        {"id": 1, "note": "t", "access": ["hr"]},
        {"id": 2, "note": "t", "access": ["hr", "it"], "acl": [{"group": "it"}, {"group": "all"}]},
        {"id": 3, "note": "t", "acl": []},
        {"id": 4, "note": "t"},
    ]
    path = write("r.jsonl", "\n".join(map(json.dumps, records)))
    striver("index", path, "--field", "text=note", "--field", "access=acl.group")
    assert held() == {"1": ("hr",), "2": ("it",), "3": (), "4": None}
    assert (
        "cannot be left out" in striver("index", path, "--field", "access=", succeeds=False).stderr
    )
    assert "name a group" in striver("index", path, "--access", "", succeeds=False).stderr


def test_a_sources_list_reaches_what_is_not_read_again(striver, write, edit, held, site):
    site.pages["/"] = "<p>home"
    write("docs/same.md", "text")
    write("docs/own.md", "---\naccess: [hr, it]\n---\ntext")
    write("docs/broken.csv", "id,title\n1,t\n")
    write("r.csv", "id,title\nlost,t\nkept,t\n")
    striver("index", "docs", "r.csv", f"{site.url}/")
    before = held()
    write("docs/broken.csv", 'id,title\n1,"t\n')
    write("r.csv", "id,title\nkept,t\n")
    edit(line := 'access = ["hr", "staff"]\nlocation =', "location =")
    assert striver("sync", succeeds=False).exit_code == 3
    assert ("/", 304) in site.requests
    assert held() == dict.fromkeys(before, ("hr", "staff")) | {"docs/own.md": ("hr",)}
    edit("location =", line)
    striver("sync", succeeds=False)
    assert held() == before


def test_a_sources_list_holds_though_the_source_fails_or_is_paused(
    striver, write, edit, held, site
):
    site.pages["/"] = "<p>home"
    folder = write("docs/a.md", "text").parent
    striver("index", "docs", write("r.csv", BOOKS), write("p.csv", "id,title\n2,t"), f"{site.url}/")
    shutil.rmtree(folder)
    write("r.csv", 'id,title\n1,"t\n')
    site.pages.clear()
    edit("[sources.p]\npaused = true", "[sources.p]")
    edit('access = ["hr"]\nlocation =', "location =")
    assert striver("sync", succeeds=False).stderr.count("were applied to 1 ") == 3
    assert list(held().values()) == [("hr",)] * 4


def test_the_nearest_source_with_a_list_decides(striver, write, held):
    for name in ("a.md", "hr/b.md", "it/c.md"):
        write(f"docs/{name}", "text")
    striver("index", "docs")
    striver("index", "docs/it", "--exclude", "*.pdf")
    striver("index", "docs/hr", "--access", "hr")
    striver("index", "docs", "--access", "staff")
    expected = {"docs/a.md": ("staff",), "docs/hr/b.md": ("hr",), "docs/it/c.md": ("staff",)}
    assert held() == expected
    striver("index", "docs/it", "docs/hr/b.md")
    striver("sync")
    assert held() == expected


def test_an_outer_crawl_does_not_open_an_inner_ones_pages(striver, toml, held, site):
    site.pages |= {"/": '<a href="/hr/">home</a>', "/hr/": "<p>pay"}
    striver("index", f"{site.url}/hr/", "--access", "hr")
    striver("index", f"{site.url}/")
    assert held() == {f"{site.url}/": None, f"{site.url}/hr/": ("hr",)}


def test_a_source_whose_table_is_lost_is_not_opened(striver, toml, write, held):
    striver("index", write("r.csv", "id,title\n1,t\n"), "--access", "hr")
    toml.write_text(toml.read_text().partition("[sources")[0])
    assert "--access" in striver("index", "r.csv", succeeds=False).stderr
    assert held() == {"1": ("hr",)}


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("[fields._rev]", "read_from"),
        ('[sources.a]\nlocation = "a"\naccess = "hr"', "write a list"),
        ('[sources.a]\nlocation = "a"\naccess = [""]', "not a list of names"),
    ],
)
def test_settings_that_could_not_hold_are_refused(striver, edit, setting, advice):
    edit(setting)
    assert advice in striver("sync", succeeds=False).stderr
