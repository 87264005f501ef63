"""Sources as configuration, through the commands."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest

from striver.admin.sources.catalogue import Catalogue
from striver.admin.sources.checking import source_problems
from striver.admin.sources.planning import IndexRequest
from striver.admin.sources.syncing import Indexer
from striver.ingest.formats import directives
from striver.ingest.formats.registry import read_page
from striver.ingest.parsers import Parsers
from striver.settings import read_settings

PUBLIC = {"docs/a.md": "apple", "docs/it/b.md": "pear"}


@pytest.fixture
def toml(striver, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    striver("init")
    return tmp_path / "site" / "striver.toml"


@pytest.fixture
def docs(toml, write):
    for name, text in (PUBLIC | {"docs/it/private/c.md": "secret"}).items():
        write(name, text)
    return toml.parent.parent / "docs"


@pytest.fixture
def held(toml):
    """Each document's text by its id, in the one collection that the site must have."""

    def held(*collections, value="text"):
        index = Catalogue(toml.parent).index
        assert list(index.collections()) == list(collections or ["documents"])
        return {it.id: getattr(it, value) for _, it in index.reader().documents()}

    return held


@pytest.fixture
def refused(striver):
    return lambda *arguments: striver(*arguments, succeeds=False).stderr


def tables(toml):
    return tomllib.loads(toml.read_text()).get("sources", {})


def forget_sources(toml):
    """Leaves the site as the first release did: documents, and no word of their sources."""
    toml.write_text(toml.read_text().partition("[sources")[0])


def links(*targets):
    return "<nav>" + "".join(f'<a href="{it}">x</a>' for it in targets) + "</nav><main>home</main>"


class TestOptionsAreKept:
    @pytest.mark.parametrize(
        "command",
        [
            ["sync"],
            ["index", "docs"],
            ["index", "./docs/"],
            ["index", "docs/it"],
            ["index", "link"],
        ],
    )
    def test_however_a_folder_is_named_again(self, striver, docs, held, command):
        striver("index", "docs", "--exclude", "it/private", "--collection", "w", "--base-url", "/h")
        (docs.parent / "link").symlink_to(docs)
        (docs / "it/b.md").write_text("plum")
        striver(*command)
        assert held("w") == PUBLIC | {"docs/it/b.md": "plum"}
        assert held("w", value="url")["docs/it/b.md"] == "/h/it/b"

    def test_from_another_working_folder(self, striver, docs, held, monkeypatch):
        striver("index", "docs", "--exclude", "private")
        monkeypatch.chdir("/")
        assert striver("sync").stdout == "docs: 0 indexed, 2 unchanged, 0 removed, 0 skipped.\n"

    def test_until_they_are_reset(self, striver, docs, held):
        striver("index", "docs", "--exclude", "private", "--base-url", "/h", "--collection", "w")
        striver("index", "docs", "--exclude", "a.md")
        assert held("w") == {"docs/it/b.md": "pear"}
        striver("index", "docs", "--reset-options")
        assert list(held("w", value="url").values()) == [None] * 3

    def test_for_a_table(self, striver, toml, write, held):
        write("t.csv", "id,summary,body\n1,public,internal\n")
        striver("index", "t.csv", "--field", "text=summary", "--collection", "faq")
        striver("index", "t.csv", "--field", "title=summary")
        striver("index", "t.csv")
        assert held("faq") == {"1": "public"}

    def test_for_a_table_in_a_folder_that_is_named_alone(self, striver, docs, write, held):
        write("docs/t.csv", "id,summary,body\n1,public,internal\n")
        striver("index", "docs", "--field", "text=summary")
        striver("index", "docs/t.csv")
        assert "internal" not in held().values()

    def test_for_a_crawl_from_any_of_its_pages(self, striver, toml, site, held):
        site.pages = {
            "/": links("d/"),
            "/d/": links("a.html", "x/p", "x/") + "d",
            "/d/x/p": "secret",
        }
        site.pages |= {"/d/a.html": "apple" + links("x/p"), "/d/x/": links("p")}
        site.pages["/d"] = 301, {"Location": "/d/"}, ""
        striver("index", f"{site.url}/d/", "--exclude", "/x/p")
        for path in ("/d", "/d/a.html", "/d/x/", "/"):
            striver("index", site.url + path)
        striver("sync")
        assert "/d/x/p" not in site.requested
        assert [it["location"].removeprefix(site.url) for it in tables(toml).values()] == [
            "/d/",
            "/d/x/",
            "/",
        ]

    def test_for_a_crawl_whose_scope_changes(self, striver, toml, site, held):
        site.pages = {"/w/Main": links("a", "x", "/b"), "/w/a": "a", "/w/x": "secret", "/b": "b"}
        striver("index", f"{site.url}/w/Main", "--scope", f"{site.url}/w/", "--exclude", "x")
        assert "2 unchanged" in striver("index", f"{site.url}/w/Main").stdout
        for scope, texts in (("/", ["a", "b", "home"]), ("/w/", ["a", "home"])):
            striver("index", f"{site.url}/w/Main", "--scope", site.url + scope)
            assert (sorted(held().values()), len(tables(toml))) == (texts, 1)

    def test_an_anchored_pattern_survives_a_wider_scope(self, striver, toml, site, held):
        site.pages = {"/w/": links("x"), "/w/x": "secret"}
        striver("index", f"{site.url}/w/", "--exclude", "/x")
        striver("index", f"{site.url}/w/", "--scope", site.url)
        assert list(held().values()) == ["home"]

    def test_in_a_second_collection(self, striver, docs, held):
        striver("index", "docs", "--exclude", "private")
        striver("index", "docs", "--collection", "more")
        assert held("documents", "more") == PUBLIC

    @pytest.mark.parametrize("pattern", ["docs/it/private", "{docs}/it/private"])
    def test_when_a_folder_moves(self, striver, docs, toml, held, pattern):
        striver("index", "docs", "--exclude", pattern.format(docs=docs))
        moved = docs.rename(docs.parent / "handbook")
        striver("index", "handbook")
        assert held() == PUBLIC
        assert [it["location"] for it in tables(toml).values()] == [str(moved)]

    def test_when_the_folder_around_is_indexed(self, striver, docs, held):
        striver("index", "docs/it", "--exclude", "private", "--base-url", "/it")
        for _ in range(2):
            striver("index", "docs", "--base-url", "/all")
            assert held(value="url") == {"docs/a.md": "/all/a", "it/b.md": "/it/b"}
        striver("source", "remove", "docs")
        assert held() == {"it/b.md": "pear"}

    def test_when_a_part_that_is_left_out_is_named(self, striver, docs, held, refused):
        striver("index", "docs", "--exclude", "private")
        for part in ("docs/it/private", "docs/it/private/c.md"):
            assert "The source docs leaves out" in refused("index", part)
        striver("index", "docs/it/private", "--source", "staff")
        striver("index", "docs")
        assert "secret" in held().values()

    def test_when_the_collection_is_removed(self, striver, docs, toml, held):
        striver("index", "docs", "--exclude", "private")
        striver("collection", "remove", "documents")
        striver("sync")
        assert not Catalogue(toml.parent).index.collections()
        striver("index", "docs")
        assert (held(), "paused" in tables(toml)["docs"]) == (PUBLIC, False)

    def test_when_another_indexer_records_them_meanwhile(self, striver, docs, toml, held):
        striver("index", "docs")
        early = [Indexer(Catalogue(toml.parent)) for _ in range(2)]
        striver("index", "docs", "--exclude", "private")
        list(early[0].sync())
        early[1].index(["docs"], IndexRequest())
        assert held() == PUBLIC


class TestTheSettingsFile:
    def test_keeps_comments_permissions_and_relative_paths(self, striver, docs, toml, held):
        own = '\n# Ours\n[sources.ours]\nlocation = "../docs"  # up\n'
        own += 'exclude = [\n  "private",  # why\n]\n'
        before = toml.read_text() + own
        toml.write_text(before)
        toml.chmod(0o600)
        striver("sync")
        striver("index", "docs")
        assert (held(), toml.read_text()) == (PUBLIC, before)
        striver("index", "docs", "--exclude", 'a"\n[b]')
        assert set(before.splitlines()) <= set(toml.read_text().splitlines())
        assert tables(toml)["ours"]["exclude"] == ["private", 'a"\n[b]']
        assert toml.stat().st_mode & 0o777 == 0o600

    @pytest.mark.parametrize(
        "table",
        [
            '[sources.ours]\nlocation = "../docs"\n[sources.ours.fields]\ntext = "a"',
            '[sources]\nours = {location = "../docs", fields = {text = "a"}}',
            'sources.ours.location = "../docs"\nsources.ours.fields.text = "a"',
        ],
    )
    def test_keeps_what_stands_around_a_table(self, striver, docs, toml, write, table):
        after = (
            '\n# Our wiki\n[engines.wiki]\nkind = "mediawiki"\nurl = "http://127.0.0.1/api.php"\n'
        )
        toml.write_text(f"# Top\n{table}\n{after}")
        striver("index", "docs", "--field", "title=b", "--exclude", "private")
        striver("index", write("t.csv", "id,text\n1,one\n"))
        assert tables(toml)["ours"]["fields"] == {"text": "a", "title": "b"}
        striver("index", "docs", "--reset-options")
        assert tables(toml)["ours"] == {"location": "../docs"}
        striver("source", "remove", "ours")
        assert list(tables(toml)) == ["t"]
        assert toml.read_text().startswith("# Top\n")
        assert after in toml.read_text()

    def test_is_untouched_by_a_run_that_fails(self, toml, write, refused):
        write("bad.jsonl", "{")
        refused("index", "bad.jsonl")
        assert tables(toml) == {}

    def test_gets_no_pipe_unless_it_is_named(self, striver, toml, held):
        command = [sys.executable, "-m", "striver", "--site", "site", "index", "/dev/stdin"]
        for line, options in [
            ('{"id": 1, "text": "one"}', []),
            ('{"id": 2, "s": "two", "body": "x"}', ["--source", "feed", "--field", "text=s"]),
            ('{"id": 3, "s": "three", "body": "x"}', ["--source", "feed", "--prune"]),
        ]:
            subprocess.run(command + options, input=line.encode(), check=True)
        striver("sync")
        assert (held(), list(tables(toml))) == ({"1": "one", "3": "three"}, ["feed"])

    def test_cannot_hold_every_file_name(self, striver, toml, write, held):
        folder = write(os.fsdecode(b"caf\xe9/a.md"), "apple").parent
        assert "not recorded" in striver("index", folder).stderr
        assert list(held().values()) == ["apple"]


class TestReplacingAndRemoving:
    @pytest.fixture(autouse=True)
    def _tables(self, toml, write):
        write("faq.csv", "id,text\n1,f1\n2,f2\n3,f3\n")
        write("products.csv", "id,text\n1,p1\n2,p2\n")

    def test_one_source_never_silently_replaces_another(self, striver, held, refused):
        assert "would replace 2 of" in refused("index", "faq.csv", "products.csv")
        striver("index", "faq.csv")
        message = refused("index", "products.csv")
        assert all(it in message for it in ("source faq", "products.csv", "--replace", "--source"))
        assert held() == {"1": "f1", "2": "f2", "3": "f3"}
        assert "replaced 2 of" in striver("index", "products.csv", "--replace").stderr
        for command in (["sync"], ["index", "faq.csv"]):
            striver(*command)
            assert held() == {"1": "p1", "2": "p2", "3": "f3"}

    def test_a_new_export_continues_the_source(self, striver, toml, write, held):
        striver("index", "faq.csv", "--prune")
        write("faq-2.csv", "id,text\n1,f1\n2,new\n")
        result = striver("index", "faq-2.csv", "--source", "faq", "--prune")
        assert "1 indexed, 1 unchanged, 1 removed" in result.stdout
        write("faq.csv", "id,text\n9,other\n")
        striver("index", "faq.csv", "--prune")
        write("faq-2.csv", "id,text\n1,f1\n")
        striver("sync")
        assert held() == {"1": "f1", "9": "other"}

    def test_a_renamed_file_is_known_by_its_records(self, striver, toml, write, held, refused):
        striver("index", write("t.csv", "id,s,body\n1,one,x\n2,two,x\n"), "--field", "text=s")
        (toml.parent.parent / "t.csv").unlink()
        assert "would replace" in refused("index", "products.csv")
        striver("index", write("u.csv", "id,s,body\n1,one,x\n2,new,x\n"))
        assert (held(), list(tables(toml))) == ({"1": "one", "2": "new"}, ["t"])

    def test_a_recorded_prune_does_not_believe_an_outage(self, striver, write, held, refused):
        write("faq.csv", "id,text\n" + "".join(f"{n},f\n" for n in range(30)))
        striver("index", "faq.csv", "--prune")
        write("faq.csv", "id,text\n1,f\n")
        assert "had 30 documents and now gives 1" in refused("sync")
        striver("index", "faq.csv")
        assert len(held()) == 30

    def test_a_new_release_continues_a_folder(self, striver, docs, write, held):
        striver("index", "docs", "--exclude", "private")
        write("r2/html/a.md", "new"), write("r2/html/private/d.md", "secret")
        striver("index", "r2/html", "--source", "docs")
        striver("sync")
        assert held() == {"docs/a.md": "new"}

    def test_a_source_may_change_its_kind(self, striver, docs, site, held):
        site.pages["/"] = "home"
        striver("index", "faq.csv")
        for location, count in (("docs", 3), (site.url, 1), ("products.csv", 2)):
            striver("index", location, "--source", "faq")
            assert len(held()) == count

    def test_sources_are_listed_and_removed_even_when_gone(
        self, striver, docs, toml, held, refused
    ):
        striver("index", "faq.csv", "docs", "--exclude", "private")
        listed = json.loads(striver("source", "list", "--json").stdout)["sources"]
        assert [(it["name"], it["documents"], it["options"]) for it in listed] == [
            ("faq", 3, {}),
            (
                "docs",
                2,
                {"exclude": ["private"], "formats": ["office", "epub", "notebook", "mail", "man"]},
            ),
        ]
        assert "Name one of: faq, docs" in refused("source", "remove", "fa")
        shutil.rmtree(docs)
        assert "its 2 documents" in striver("source", "remove", "docs").stdout
        striver("source", "remove", "./faq.csv")
        assert (held(), tables(toml)) == ({}, {})

    def test_a_deleted_document_returns_only_if_it_is_still_given(
        self, striver, docs, write, held, refused
    ):
        write("docs/t.csv", "id,text\n1,one\n2,two\n")
        striver("index", "faq.csv", "docs", "--collection", "w")
        before = held("w")
        assert "no document with the id '9'" in refused("delete", "1", "9")
        assert "next sync" in striver("delete", "1", "3", "docs/a.md", "docs/t.csv#1").stderr
        assert len(held("w")) == len(before) - 4
        write("faq.csv", "id,text\n1,f1\n2,f2\n")
        striver("sync")
        assert held("w").keys() == before.keys() - {"3"}


def test_sync_goes_on_past_a_failure_and_its_status_says_so(striver, docs, toml, write, held):
    write("more/t.csv", "id,text\n1,one\n"), write("t.csv", "id,text\n1,one\n")
    striver("index", "docs", "more", "t.csv")
    assert source_problems(toml.parent, read_settings(toml.parent)) == dict.fromkeys(tables(toml))
    write("more/t.csv", "id,text\n1,one,two\n"), write("t.csv", "id,text\n1,new\n")
    assert striver("sync", "more", succeeds=False).exit_code == 3
    shutil.rmtree(docs)
    write("more/new.md", "new")
    result = striver("sync", "--json", succeeds=False)
    assert (result.exit_code, list(json.loads(result.stdout)["failed"])) == (1, ["docs"])
    assert held().items() >= (PUBLIC | {"1": "new", "more/new.md": "new"}).items()
    assert "no such file" in source_problems(toml.parent, read_settings(toml.parent))["docs"]


def test_a_login_goes_to_its_own_site_alone(striver, toml, site, other_site, refused, monkeypatch):
    sent = []
    site.pages["/"] = lambda request: "in" if request.headers["Authorization"] else (401, {}, "")
    other_site.pages["/"] = lambda request: sent.append(request.headers["Authorization"]) or "open"
    striver("index", other_site.url)
    monkeypatch.setenv("STRIVER_CRAWL_AUTHORIZATION", "Bearer word")
    assert "would be sent to both" in refused("index", site.url, other_site.url)
    striver("index", site.url)
    striver("sync")
    del other_site.pages["/"]
    problems = source_problems(toml.parent, read_settings(toml.parent))
    assert [it and "answered 404" in it for it in problems.values()] == [True, None]
    assert (set(sent), "word" in toml.read_text().partition("[sources")[2]) == ({None}, False)
    monkeypatch.delenv("STRIVER_CRAWL_AUTHORIZATION")
    assert "needs a login, so nothing was changed" in refused("index", site.url)


@pytest.mark.parametrize(
    "arguments",
    [
        ["http://ann:hunter2@{host}/"],
        ["http://ann:hunter2/x@{host}/"],
        ["http://{host}/?access_token=hunter2"],
        ["http://{host}/", "--scope", "http://ann:hunter2@{host}/"],
        ["docs", "--base-url", "http://ann:hunter2@{host}/"],
    ],
)
def test_a_password_in_an_address_is_refused_unshown(docs, toml, site, refused, arguments):
    host = site.url.removeprefix("http://")
    message = refused("index", *(it.format(host=host) for it in arguments))
    assert "password" in message
    assert "hunter2" not in message + toml.read_text()


@pytest.mark.parametrize("collection", ["documents", "faq"])
@pytest.mark.parametrize("folder_first", [False, True])
def test_a_folder_leaves_a_mapped_table_to_its_own_source(
    striver, docs, write, held, collection, folder_first
):
    write("docs/t.csv", "id,summary,body\n1,public,internal\n")
    commands = [["docs/t.csv", "--field", "text=summary", "--collection", collection], ["docs"]]
    for command in commands[:: -1 if folder_first else 1]:
        striver("index", *command)
    striver("sync")
    texts = held(*dict.fromkeys(["documents", collection])).values()
    assert sorted(texts) == ["apple", "pear", "public", "secret"]


def test_an_unchanged_page_goes_when_its_date_has_passed(striver, docs, write, held, monkeypatch):
    page = '<meta name="robots" content="unavailable_after: 03 Nov 2100 15:00:00 GMT">'
    monkeypatch.setattr(Parsers, "read", lambda _, *request: read_page(*request))
    striver("index", write("docs/offer.html", f"{page}cheap").parent)
    assert "0 indexed, 4 unchanged" in striver("sync").stdout
    write("docs/offer.html", f"{page}cheaper")
    striver("sync")
    assert held()["docs/offer.html"] == "cheaper"
    monkeypatch.setattr(directives, "time", SimpleNamespace(time=lambda: 5e9))
    assert "0 indexed, 3 unchanged, 1 removed" in striver("sync").stdout


def test_blocks_and_pins_move_with_a_crawled_site(striver, toml, site, other_site):
    for server, top in ((site, "/v1/"), (other_site, "/help/")):
        server.pages = {top: links("pay", "menu"), f"{top}pay": "wages", f"{top}menu": "soup"}
    striver("index", f"{site.url}/v1/", "--source", "wiki")
    striver("block", f"{site.url}/v1/pay")
    striver("pin", "wages", f"{site.url}/v1/menu")
    striver("index", f"{other_site.url}/help/", "--source", "wiki")
    results = json.loads(striver("search", "wages", "--json").stdout)["results"]
    assert [each["url"] for each in results] == [f"{other_site.url}/help/menu"]


class TestUnrecordedSources:
    @pytest.mark.parametrize(
        "command",
        [
            ["sync"],
            ["index", "docs"],
            ["index", "."],
            ["index", "docs/it"],
            ["index", "docs/it/private"],
            ["index", "docs", "--collection", "other"],
            ["index", "docs", "--exclude", "x/*.md"],
        ],
    )
    def test_what_was_left_out_stays_out(self, striver, docs, toml, write, held, refused, command):
        write("docs/z.md", "last")
        striver("index", "docs", "--exclude", "private")
        before = held()
        forget_sources(toml)
        assert "not recorded" in refused(*command)
        assert (held(), tables(toml)) == (before, {})

    @pytest.mark.parametrize("change", ["edit", "rebuild", "move"])
    def test_even_if_it_has_changed(self, striver, docs, toml, write, held, refused, change):
        striver("index", "docs", "--exclude", "a.md", "--exclude", "private")
        forget_sources(toml)
        shutil.rmtree(docs / "it/private")
        write("docs/a.md", "edited")
        if change == "rebuild":
            write("docs/it/b.md", "pear"), write("docs/it/new.md", "new")
        if change == "move":
            docs = docs.rename(docs.parent / "moved")
        assert "not recorded" in refused("index", docs)
        assert held() == {"docs/it/b.md": "pear"}

    @pytest.mark.parametrize("options", [[], ["--exclude", "private"]])
    def test_the_full_command_goes_on_working(self, striver, docs, toml, write, held, options):
        striver("index", "docs", "--base-url", "/h", "--collection", "w", *options)
        forget_sources(toml)
        assert "not recorded" in striver("source", "list").stdout
        write("docs/new.md" if options else "docs/a.md", "new")
        assert "w: 1 indexed" in striver("index", "docs", *options).stdout
        assert tables(toml)["docs"]["base_url"] == "/h"
        assert ("secret" in held("w").values()) == (not options)

    def test_a_replaced_file_does_not_pass_for_a_new_one(
        self, striver, docs, toml, write, held, refused
    ):
        write("docs/pay.secret.md", "pay")
        striver("index", "docs", "--exclude", "*.secret.md")
        forget_sources(toml)
        write("draft", "more pay").replace(docs / "pay.secret.md")
        assert "pay.secret.md" in refused("index", "docs")
        assert "more pay" not in held().values()
        assert "1 indexed" in striver("index", "docs", "--reset-options").stdout

    def test_confirming_a_run_keeps_the_base_url(self, striver, docs, toml):
        striver("index", "docs", "--base-url", "/h")
        forget_sources(toml)
        striver("index", "docs", "--reset-options")
        assert tables(toml)["docs"]["base_url"] == "/h"

    def test_a_pattern_that_reached_further_is_noticed(self, striver, docs, toml, write, refused):
        striver("index", "docs", "--exclude", "private")
        forget_sources(toml)
        write("docs/it/private/c.md", "rebuilt")
        assert "private/c.md" in refused("index", "docs", "--exclude", "it/*.md")
        striver("index", "docs", "--exclude", "it/*.md", "--reset-options")

    @pytest.mark.parametrize("name", ["t.csv", "docs"])
    @pytest.mark.parametrize("field", ["text=summary", "text="])
    def test_a_field_mapping_is_not_guessed(self, striver, docs, toml, write, refused, name, field):
        for path in ("t.csv", "docs/t.csv"):
            write(path, "id,title,summary,body\n1,T,public,internal\n")
        striver("index", name, "--field", field)
        forget_sources(toml)
        assert "not recorded" in refused("index", name)
        assert "0 indexed" in striver("index", name, "--field", field).stdout

    def test_plain_records_go_on_and_can_be_removed(self, striver, toml, write, held):
        write("a.csv", "id,text\n1,old\n"), write("b.csv", "id,text\n2,old\n")
        striver("index", "a.csv", "b.csv")
        forget_sources(toml)
        striver("index", write("a.csv", "id,text\n1,new\n"))
        striver("source", "remove", "b.csv")
        assert held() == {"1": "new"}

    def test_a_crawl(self, striver, toml, site, held, refused):
        site.pages = {"/": links("private"), "/private": "secret", "/new": "new", "/newer": "newer"}
        striver("index", site.url, "--exclude", "private")
        forget_sources(toml)
        for _ in range(2):
            assert f"such as {site.url}/private" in refused("index", site.url)
        site.pages["/"] = links("private", "new")
        striver("index", site.url, "--exclude", "private")
        forget_sources(toml)
        site.pages["/"] = links("new", "newer")
        assert f"such as {site.url}/newer" in refused("index", site.url)
        striver("index", site.url, "--reset-options")
        assert sorted(held().values()) == ["home", "new", "newer"]
