import multiprocessing
import os
import shutil
import signal
import threading

import pytest

from striver.indexing import arrays
from striver.records import Document, Link
from tests.indexing.indexer import add_documents

# Forked from a server that has done the imports, an indexer starts at once.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["striver.indexing.library", "striver.indexing.writer", "filelock"]
)


def indexer(library, prefix, commits, size, fatal_sync=0):
    arguments = (library.folder, prefix, commits, size, fatal_sync)
    process = PROCESSES.Process(target=add_documents, args=arguments)
    process.start()
    return process


@pytest.fixture
def library(index):
    index(other="apple", collection="other")
    return index(Document("a", text="apple"), Document("b", text="pear", links=(Link("a", "x"),)))


def test_two_indexers_during_searches_lose_nothing_and_show_only_whole_commits(library, ranked):
    processes = [indexer(library, prefix, commits=5, size=40) for prefix in "xy"]
    while any(process.is_alive() for process in processes):
        corpus = library.corpus()
        assert (corpus.problems, len(corpus) % 40) == ({}, 3)
        assert ranked(library, "pear") == ["b"]
    assert [process.exitcode for process in processes] == [0, 0]
    assert len(library.corpus()) == 403


def test_a_second_writer_says_that_it_waits(library):
    waiting = threading.Event()

    def second():
        with library.writer("docs", on_wait=waiting.set) as writer:
            writer.remove("c")

    with library.writer("docs") as writer:
        thread = threading.Thread(target=second)
        thread.start()
        assert waiting.wait(30)
        writer.add(Document("c"))
    thread.join()
    assert library.collections()["docs"] == 2


def test_an_indexer_killed_at_each_step_leaves_a_whole_commit(library, ranked):
    outcomes = []
    for step in range(1, 20):
        before = len(library.corpus())
        process = indexer(library, step, commits=1, size=5, fatal_sync=step)
        process.join()
        assert library.corpus().problems == {}
        assert ranked(library, "pear") == ["b"]
        outcomes.append(len(library.corpus()) - before)
        if process.exitcode != -signal.SIGKILL:
            break
    assert process.exitcode == 0
    assert set(outcomes) == {0, 5}
    names = [path.suffix for path in (library.folder / "docs").rglob("*.*")]
    assert sorted(names) == [".arrays", ".arrays", ".json", ".seg", ".toc"]


@pytest.mark.parametrize(
    "pattern", ["*.toc", "*.seg", "commit.json", "arrays/MAIN*", "arrays/links*"]
)
@pytest.mark.parametrize("kept", [0, 0.5, None])
def test_any_one_file_may_be_cut_or_deleted_under_a_reader(library, ranked, pattern, kept):
    from whoosh.index import open_dir

    assert ranked(library, "pear") == ["b"]
    (path,) = (library.folder / "docs").glob(pattern)
    if kept is None:
        path.unlink()
    else:
        os.truncate(path, int(path.stat().st_size * kept))
    assert (ranked(library, "pear"), ranked(library, "x", "anchor")) == (["b"], ["a"])
    assert library.rebuild("docs") == 2
    with open_dir(library.folder / "docs").searcher() as searcher:
        assert searcher.document(id="b")["text"] == "pear"


def test_a_lost_segment_is_named_while_other_collections_serve(library, ranked, index):
    shutil.rmtree(library.folder / "docs" / "arrays")
    os.truncate(next((library.folder / "docs").glob("*.seg")), 10)
    assert ranked(library, "apple") == ["other"]
    assert "striver collection rebuild docs" in library.corpus().problems["docs"]
    assert library.rebuild("docs") == 0
    assert index(a="apple").corpus().problems == {}


def test_a_collection_comes_back_by_itself_when_its_file_does(library, ranked, monkeypatch):
    monkeypatch.setattr("striver.indexing.library.RETRY_SECONDS", 0)
    shutil.rmtree(library.folder / "docs" / "arrays")
    (path,) = library.folder.glob("docs/*.seg")
    away = path.rename(library.folder / ".away")
    assert ranked(library, "pear") == []
    away.rename(path)
    assert ranked(library, "pear") == ["b"]


def test_a_collection_without_any_contents_can_still_be_removed(library):
    for path in (library.folder / "docs" / "commit.json", *library.folder.glob("docs/*.toc")):
        path.write_bytes(b"")
    assert "striver collection remove docs" in library.corpus().problems["docs"]
    library.remove("docs")
    assert library.corpus().problems == {}


def test_a_full_disk_fails_the_writer_but_not_the_reader(library, ranked, index, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(arrays, "save", full)
    with pytest.raises(OSError, match="No space"):
        index(c="pear")
    shutil.rmtree(library.folder / "docs" / "arrays")
    assert ranked(library, "pear") == ["b"]
    assert library.corpus() is library.corpus()
