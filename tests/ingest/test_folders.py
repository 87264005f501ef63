import gzip
import os
import shutil

import pytest

from striver.core.documents import Link
from striver.core.errors import StriverError


@pytest.fixture
def docs(write, tmp_path):
    write("docs/index.md", "# Home\n[set up](it/vpn%20setup.html#top) [leave](hr/) [x](x.md)")
    write("docs/it/vpn setup.html", '<title>VPN</title><a href="/index.md">back</a>')
    write("docs/hr/index.html", "<h1>Leave</h1>")
    return tmp_path / "docs"


def test_files_get_ids_links_and_sections(collection, docs):
    assert collection.changes(docs) == (3, 0, 0)
    found = collection.documents
    assert {name: (it.title, it.categories, it.url) for name, it in found.items()} == {
        "docs/index.md": ("Home", (), None),
        "docs/it/vpn setup.html": ("VPN", ("it",), None),
        "docs/hr/index.html": ("Leave", ("hr",), None),
    }
    assert found["docs/index.md"].links == (
        Link("docs/it/vpn setup.html#top", "set up"),
        Link("docs/hr/index.html", "leave"),
        Link("docs/x.md", "x"),
    )
    assert found["docs/it/vpn setup.html"].links == (Link("docs/index.md", "back"),)
    assert collection.changes(docs, sections=False) == (2, 1, 0)
    assert not any(it.categories for it in collection.documents.values())


def test_a_base_url_gives_addresses(collection, docs, write):
    collection.index(docs, base_url="https://example.org/help")
    write("docs/new.txt", "new")
    assert collection.changes(docs, base_url="https://example.org/help") == (1, 3, 0)
    assert collection.documents["docs/new.txt"].url == "https://example.org/help/new.txt"
    target = collection.documents["docs/index.md"].links[0].target
    assert target == "https://example.org/help/it/vpn%20setup.html#top"
    with pytest.raises(StriverError, match="--base-url is not a folder's address"):
        collection.index(docs, base_url="javascript:x")


def test_a_second_run_touches_only_what_changed(collection, docs, write):
    collection.index(docs)
    version = collection.local.reader().version
    (docs / "index.md").touch()
    assert collection.changes(docs) == (0, 3, 0)
    assert collection.local.reader().version == version

    before = (docs / "hr/index.html").stat()
    os.utime(write("docs/hr/index.html", "<h1>Leavx</h1>"), ns=(0, before.st_mtime_ns))
    write("docs/it/new.txt", "new")
    (docs / "it/vpn setup.html").unlink()
    assert collection.changes(docs) == (2, 1, 1)
    assert {it.title for it in collection.documents.values()} == {"Home", "Leavx", "new"}


def test_a_missing_or_emptied_folder_changes_nothing(collection, docs):
    collection.index(docs)
    shutil.rmtree(docs)
    with pytest.raises(StriverError, match="docs: no such file or folder"):
        collection.index(docs)
    docs.mkdir()
    with pytest.raises(StriverError, match=r"had 3 documents and now gives 0.*--prune"):
        collection.index(docs)
    assert len(collection.documents) == 3
    assert collection.changes(docs, prune=True) == (0, 0, 3)


def test_folders_with_the_same_name_and_paths_stay_apart(collection, write):
    one, two = (write(f"{it}/html/index.html", it).parent for it in ("one", "two"))
    collection.index(one, two)
    assert collection.changes(two, one) == (0, 2, 0)
    shutil.rmtree(one)  # As when a share is not mounted.
    collection.index(write("three/html/index.html", "three").parent)
    assert {name: it.text for name, it in collection.documents.items()} == {
        "html/index.html": "one",
        "html-2/index.html": "two",
        "html-3/index.html": "three",
    }


def test_a_moved_folder_keeps_its_keys(collection, docs, tmp_path):
    collection.index(docs)
    keys = collection.keys
    moved = docs.rename(tmp_path / "handbook")
    collection.index(moved)
    assert collection.keys == keys
    (moved / "index.md").unlink()
    assert collection.changes(moved) == (0, 2, 1)


def test_a_new_build_for_the_same_address_replaces_the_old(collection, docs, tmp_path):
    collection.index(docs, base_url="/help/")
    build = shutil.copytree(docs, tmp_path / "build-2")
    (build / "index.md").unlink()
    collection.index(build, base_url="/help/")
    assert collection.keys == ["/help/hr/index.html", "/help/it/vpn%20setup.html"]


def test_parts_of_a_folder_and_links_to_it_are_the_same_source(collection, docs, tmp_path):
    collection.index(docs / "it", docs / "index.md")
    collection.index(docs)
    keys = collection.keys
    assert len(keys) == 3
    (tmp_path / "current").symlink_to(docs)
    for source in ("current", "current/hr", "docs/hr", "docs/hr/index.html", "docs/hr/.."):
        assert collection.changes(tmp_path / source)[::2] == (0, 0)
    assert collection.keys == keys


def test_a_part_of_a_folder_keeps_its_links_to_the_rest(collection, docs, write):
    collection.index(docs)
    collection.index(write("docs/hr/index.html", '<a href="../index.md">up</a>'))
    assert collection.documents["docs/hr/index.html"].links == (Link("docs/index.md", "up"),)


def test_hidden_outside_generated_and_excluded_files_stay_out(collection, write, tmp_path):
    folder = write("docs/page.txt", "page").parent
    for name in (".env.txt", ".git/a.txt", "_sources/a.txt", "old/drafts/a.md", "a.log", "b.rst"):
        write(f"docs/{name}", "unwanted")
    write("docs/private.html", '<meta name="ROBOTS" content="noindex">unwanted')
    write("docs/draft.md", "---\ndraft: true\n---\nunwanted")
    (folder / "leak.txt").symlink_to(write("outside/secret.txt", "unwanted"))
    (folder / "out").symlink_to(tmp_path / "outside")
    (folder / "env.txt").symlink_to(folder / ".env.txt")
    (folder / "loop").symlink_to(folder / "loop")
    os.mkfifo(folder / "pipe.txt")
    summary = collection.index(folder, exclude=("drafts", "*.rst"))
    assert list(collection.documents) == ["docs/page.txt"]
    assert "(2, such as" in summary.notes[0]


def test_an_unreadable_file_is_reported_and_keeps_its_last_version(collection, write, pdf):
    folder = write("docs/a.pdf", pdf("Leave")).parent
    write("docs/b.txt.gz", gzip.compress(b"packed"))
    write(os.fsdecode(b"docs/caf\xe9.txt"), "odd name")
    collection.index(folder)
    write("docs/a.pdf", b"%PDF-1.4 torn")
    write("docs/c.docx", b"not a zip")
    write("docs/d.html", bytes(range(256)) * 9)
    summary = collection.index(folder)
    assert [message.split(":")[0] for message in summary.skipped] == [
        str(folder / name) for name in ("a.pdf", "c.docx", "d.html, line 2")
    ]
    assert {it.text for it in collection.documents.values()} == {"Leave", "packed", "odd name"}


def test_an_unlistable_folder_keeps_its_documents(collection, docs, monkeypatch):
    collection.index(docs)
    scan = os.scandir

    def refuse(path):
        if str(path).endswith("docs/hr"):
            raise PermissionError(13, "Permission denied")
        return scan(path)

    monkeypatch.setattr(os, "scandir", refuse)
    summary = collection.index(docs)
    assert (summary.removed, summary.skipped) == (0, [f"{docs}/hr: Permission denied."])


def test_tables_in_a_folder_keep_their_ids_apart(collection, write):
    folder = write("docs/a.csv", "id,text\n1,one\n2,two\n").parent
    write("docs/b.jsonl", '{"id": 1, "text": "uno"}')
    write("docs/numbers.csv", "x,y\n1,2\n")
    assert len(collection.index(folder).skipped) == 1
    write("docs/a.csv", "id,text\n1,one\n")
    collection.index(folder)
    assert sorted(collection.documents) == ["docs/a.csv#1", "docs/b.jsonl#1"]


def test_a_folder_with_nothing_to_read_is_named(collection, write):
    with pytest.raises(StriverError, match="docs: nothing to index"):
        collection.index(write("docs/film.mp4", "x").parent)


def test_lone_files_stay_apart_under_one_base_url(collection, write):
    one, two, torn = write("a.txt", "one"), write("b.txt", "two"), write("c.pdf", "%PDF")
    collection.index(one, base_url="/files")
    assert len(collection.index(two, torn, base_url="/files").skipped) == 1
    assert collection.keys == ["/files/a.txt", "/files/b.txt"]
    with pytest.raises(StriverError, match=r"c\.pdf: damaged"):
        collection.index(torn)


@pytest.mark.parametrize("pattern", ["hr/", "/hr", "./hr", "docs/hr", "../docs/hr/*", "{docs}/hr"])
def test_an_exclusion_may_be_written_as_the_shell_completes_it(collection, docs, pattern):
    collection.index(docs, exclude=(pattern.format(docs=docs), "docs", "d*.md"))
    assert sorted(collection.documents) == ["docs/index.md", "docs/it/vpn setup.html"]


def test_an_exclusion_holds_when_a_subfolder_is_indexed_again(collection, docs, write):
    write("docs/it/private.md", "unwanted")
    collection.index(docs, exclude=("it/private.md",))
    assert collection.changes(docs / "it", exclude=("it/private.md",)) == (0, 1, 0)


def test_a_change_of_encoding_reads_the_files_again(collection, write):
    folder = write("docs/a.txt", "Отпуск".encode("koi8-r")).parent
    write("docs/b.csv", "id,text\n1,Отпуск".encode("koi8-r"))
    table = write("c.csv", "id,text\n1,Отпуск".encode("koi8-r"))
    collection.index(folder, table, encoding="cp1251")
    assert collection.changes(folder, table, encoding="koi8-r") == (3, 0, 0)
    assert {it.text for it in collection.documents.values()} == {"Отпуск"}
    assert collection.changes(folder, table, encoding="koi8-r") == (0, 3, 0)
    with pytest.raises(StriverError, match="No encoding is 'klingon'"):
        collection.index(folder, encoding="klingon")


def test_a_record_keeps_the_stamp_that_the_first_release_gave_it(collection, write):
    table = write("a.jsonl", '{"id": "a", "text": "vpn", "categories": ["it"]}')
    collection.index(table)
    with collection.local.writer("docs") as writer:
        assert writer.stamps(f"records:'{table}'") == {"a": "42341be66ca8629f6c72c08a"}


FILES = [
    "a.md",
    "a.secret.txt",
    "private/a.md",
    "private/x/b.md",
    "private/c.txt",
    "x/a.md",
    "x/a.secret.txt",
    "x/private/a.md",
    "#old/a.md",
    "!old/a.md",
]


@pytest.mark.parametrize(
    ("patterns", "left_out"),
    [
        (["**/private/**"], ["private/a.md", "private/x/b.md", "private/c.txt", "x/private/a.md"]),
        (["**/*.secret.txt"], ["a.secret.txt", "x/a.secret.txt"]),
        (["private/**/*.md"], ["private/a.md", "private/x/b.md"]),
        (["/a.md", "x/*.md"], ["a.md", "x/a.md"]),
        (["*.txt", "!c.txt"], ["a.secret.txt", "x/a.secret.txt"]),
        (["/private/*", "!/private/a.md"], ["private/x/b.md", "private/c.txt"]),
        (["/private", "!b.md"], ["private/a.md", "private/x/b.md", "private/c.txt"]),
        (["/x/private", "!x"], ["x/private/a.md"]),
        (["/private/**", "!/private/a.md"], ["private/x/b.md", "private/c.txt"]),
        (["*", "!*/", "!*.md"], ["a.secret.txt", "private/c.txt", "x/a.secret.txt"]),
        (["#old", "!old"], ["#old/a.md", "!old/a.md"]),
    ],
)
def test_patterns_follow_gitignore(collection, write, tmp_path, patterns, left_out):
    for name in FILES:
        write(f"docs/{name}", "text")
    collection.index(tmp_path / "docs", exclude=patterns)
    assert set(collection.documents) == {f"docs/{it}" for it in FILES if it not in left_out}


def test_a_pattern_that_matches_nothing_is_named(collection, docs):
    notes = collection.index(docs, exclude=("*.html", "privat", "index.html")).notes
    assert notes == ["--exclude 'privat' matches nothing."]


def test_a_pattern_finds_an_accent_however_it_is_stored(collection, docs, write):
    write("docs/prive\u0301/a.md", "unwanted")
    assert collection.changes(docs, exclude=("priv\u00e9",)) == (3, 0, 0)


def test_leaving_nearly_everything_out_is_no_outage(collection, docs, write):
    for number in range(40):
        write(f"docs/private/{number}.txt", "unwanted")
    collection.index(docs)
    assert collection.changes(docs, exclude=("private",)) == (0, 3, 40)
