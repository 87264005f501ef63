import multiprocessing
import os
import random
import shutil
import signal
import threading

import pytest

from striver.core.documents import Document, Link
from striver.core.errors import StriverError
from striver.indexing import array_files, checksums
from striver.indexing.local_index import LocalIndex
from tests.indexing.indexer import add_documents, merge

# Forked from a server that has done the imports, an indexer starts at once.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["striver.indexing.local_index", "striver.indexing.writer", "filelock"]
)


def indexer(local_index, prefix, commits, size, fatal_sync=0):
    arguments = (local_index.folder, prefix, commits, size, fatal_sync)
    process = PROCESSES.Process(target=add_documents, args=arguments)
    process.start()
    return process


@pytest.fixture
def local_index(index):
    index(other="apple", collection="other")
    return index(Document("a", text="apple"), Document("b", text="pear", links=(Link("a", "x"),)))


def test_two_indexers_during_searches_lose_nothing_and_show_only_whole_commits(local_index, ranked):
    processes = [indexer(local_index, prefix, commits=5, size=40) for prefix in "xy"]
    while any(process.is_alive() for process in processes):
        reader = local_index.reader()
        assert (reader.problems, len(reader) % 40) == ({}, 3)
        assert ranked(local_index, "pear") == ["b"]
    assert [process.exitcode for process in processes] == [0, 0]
    assert len(local_index.reader()) == 403


def test_a_second_writer_says_that_it_waits(local_index):
    waiting = threading.Event()

    def second():
        with local_index.writer("docs", on_wait=waiting.set) as writer:
            writer.remove("c")

    with local_index.writer("docs") as writer:
        thread = threading.Thread(target=second)
        thread.start()
        assert waiting.wait(30)
        writer.add(Document("c"))
    thread.join()
    assert local_index.collections()["docs"] == 2


def test_an_indexer_killed_at_each_step_leaves_a_whole_commit(local_index, ranked):
    outcomes = []
    for step in range(1, 20):
        before = len(local_index.reader())
        process = indexer(local_index, step, commits=1, size=5, fatal_sync=step)
        process.join()
        assert local_index.reader().problems == {}
        assert ranked(local_index, "pear") == ["b"]
        outcomes.append(len(local_index.reader()) - before)
        if process.exitcode != -signal.SIGKILL:
            break
    assert process.exitcode == 0
    assert set(outcomes) == {0, 5}
    names = [path.suffix for path in (local_index.folder / "docs").rglob("*.*")]
    assert sorted(names) == [".arrays", ".arrays", ".json", ".json", ".seg", ".toc"]


def test_a_merge_killed_at_each_step_loses_nothing(index, monkeypatch):
    monkeypatch.setattr("striver.indexing.merge_policy.for_bulk", lambda *_: [])
    for id_ in "abc":
        local_index = index(**{id_: "apple " * 2000})
    expected, segments = dict(local_index.reader().documents()), set()
    for step in range(1, 20):
        process = PROCESSES.Process(target=merge, args=(local_index.folder, step))
        process.start()
        process.join()
        reader = local_index.reader()
        assert (dict(reader.documents()), len(reader), local_index.verify()) == (expected, 3, {})
        if process.exitcode != -signal.SIGKILL:
            break
        segments.add(len(reader.segments))
    assert (process.exitcode, segments) == (0, {3, 1})


def overwrite(path, start, data):
    """Change bytes, and leave the file's size and time of modification."""
    before = path.stat()
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "deleted": lambda path, size: path.unlink(),
    "emptied": lambda path, size: os.truncate(path, 0),
    "halved": lambda path, size: os.truncate(path, size // 2),
    "zeroed": lambda path, size: overwrite(path, size // 4, bytes(size // 2)),
}


@pytest.mark.parametrize(
    "pattern", ["*.toc", "*.seg", "commit.json", "arrays/MAIN*", "arrays/links*"]
)
@pytest.mark.parametrize("damage", DAMAGE)
def test_any_one_file_may_be_damaged_under_a_reader(local_index, ranked, pattern, damage):
    from whoosh.index import open_dir

    assert ranked(local_index, "pear") == ["b"]
    (path,) = (local_index.folder / "docs").glob(pattern)
    DAMAGE[damage](path, path.stat().st_size)
    assert (ranked(local_index, "pear"), ranked(local_index, "x", "anchor")) == (["b"], ["a"])
    assert ("docs" in local_index.reader().problems) == (pattern == "*.seg")
    if pattern.startswith("arrays"):
        assert local_index.verify() == {}
    else:
        assert f"{path.name} is missing or damaged" in local_index.verify()["docs"]
    assert (local_index.rebuild("docs"), local_index.verify()) == (2, {})
    with open_dir(local_index.folder / "docs").searcher() as searcher:
        assert searcher.document(id="b")["text"] == "pear"


@pytest.mark.parametrize("pattern", ["commit.json", "arrays/MAIN*", "arrays/links*"])
def test_no_changed_bit_changes_what_is_read(local_index, pattern):
    def contents():
        reader = LocalIndex(local_index.folder, local_index.options).reader()
        arrays = (*(each.arrays for each in reader.segments), reader.graphs[0][1])
        return reader.live.tolist(), [each[name].tobytes() for each in arrays for name in each]

    (path,) = (local_index.folder / "docs").glob(pattern)
    expected, data = contents(), path.read_bytes()
    for place in random.Random(0).sample(range(12, len(data)), 25):
        path.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        assert contents()[0] == expected[0]
        if pattern == "commit.json":
            assert "commit.json is missing or damaged" in local_index.verify()["docs"]
        else:
            assert (contents(), path.read_bytes()) == (expected, data)


def test_arrays_of_another_segment_are_made_again(local_index, index, ranked):
    (path,) = local_index.folder.glob("docs/arrays/MAIN*")
    earlier = path.read_bytes()
    index(b="quince")
    (path,) = local_index.folder.glob("docs/arrays/MAIN*")
    path.write_bytes(earlier)
    assert (ranked(local_index, "quince"), ranked(local_index, "pear")) == (["b"], [])


@pytest.fixture
def rot(local_index, monkeypatch):
    """Treats files as large, and changes a word in one as a failing disk would: in no new state."""
    monkeypatch.setattr(checksums, "ALWAYS_READ_BYTES", 0)
    monkeypatch.setattr(checksums, "file_state", lambda path: (1, 1, 1, 1))
    assert local_index.verify() == {}

    def change(pattern):
        (path,) = (local_index.folder / "docs").glob(pattern)
        path.write_bytes(path.read_bytes().replace(b"pear", b"bear"))

    return change


@pytest.mark.parametrize("step", ["verify", "merge", "rebuild"])
def test_damage_that_leaves_no_trace_is_never_copied(local_index, index, rot, step):
    rot("arrays/MAIN*.arrays")
    assert local_index.reader().document("docs:b").text == "bear"
    steps = {"verify": local_index.verify, "merge": lambda: index(c="cherry")}
    steps.get(step, lambda: local_index.rebuild("docs"))()
    assert local_index.reader().document("docs:b").text == "pear"


def test_a_segment_damaged_without_a_trace_stops_a_merge_and_is_then_named(local_index, index, rot):
    rot("*.seg")
    with pytest.raises(StriverError, match="collection rebuild docs"):
        index(c="cherry")
    assert "collection rebuild docs" in local_index.reader().problems["docs"]


def test_a_large_file_is_read_once_for_each_state(local_index, ranked, monkeypatch):
    monkeypatch.setattr(checksums, "ALWAYS_READ_BYTES", 0)
    local_index.verify()
    with monkeypatch.context() as patch:
        patch.setattr(checksums, "checksum", None)
        assert ranked(local_index, "pear") == ["b"]
    (path,) = local_index.folder.glob("docs/arrays/MAIN*.arrays")
    overwrite(path, 64, bytes(path.stat().st_size // 2))
    assert ranked(local_index, "pear") == ["b"]


def test_a_damaged_segment_without_arrays_gives_up_only_what_is_unreadable(index):
    local_index = index(**{f"d{n}": f"text {n}" for n in range(20)})
    with local_index.writer("docs") as writer:
        writer.remove("d19")
    shutil.rmtree(local_index.folder / "docs" / "arrays")
    (path,) = local_index.folder.glob("docs/*.seg")
    overwrite(path, path.read_bytes().index(b"\x78\x01") + 10, bytes(8))  # Past zlib's header.
    with pytest.raises(StriverError, match="collection rebuild docs"):
        index(more="text")
    local_index.rebuild("docs")
    texts = [document.text for _, document in local_index.reader().documents()]
    assert texts == [f"text {n}" for n in range(1, 19)]


def test_a_lost_segment_is_named_while_other_collections_serve(local_index, ranked, index):
    shutil.rmtree(local_index.folder / "docs" / "arrays")
    os.truncate(next((local_index.folder / "docs").glob("*.seg")), 10)
    assert ranked(local_index, "apple") == ["other"]
    assert "striver collection rebuild docs" in local_index.reader().problems["docs"]
    assert local_index.rebuild("docs") == 0
    assert index(a="apple").reader().problems == {}


def test_a_collection_comes_back_by_itself_when_its_file_does(local_index, ranked, monkeypatch):
    monkeypatch.setattr("striver.indexing.local_index.RETRY_SECONDS", 0)
    shutil.rmtree(local_index.folder / "docs" / "arrays")
    (path,) = local_index.folder.glob("docs/*.seg")
    away = path.rename(local_index.folder / ".away")
    assert ranked(local_index, "pear") == []
    away.rename(path)
    assert ranked(local_index, "pear") == ["b"]


def test_a_collection_without_any_contents_can_still_be_removed(local_index):
    for path in (
        local_index.folder / "docs" / "commit.json",
        *local_index.folder.glob("docs/*.toc"),
    ):
        path.write_bytes(b"")
    assert "striver collection remove docs" in local_index.reader().problems["docs"]
    local_index.remove("docs")
    assert local_index.reader().problems == {}


def test_a_full_disk_fails_the_writer_but_not_the_reader(local_index, ranked, index, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(array_files, "save", full)
    with pytest.raises(OSError, match="No space"):
        index(c="pear")
    shutil.rmtree(local_index.folder / "docs" / "arrays")
    assert ranked(local_index, "pear") == ["b"]
    assert local_index.reader() is local_index.reader()
