import random

import pytest
from whoosh.index import open_dir

from striver.core.documents import Document
from striver.core.errors import IndexBusy
from striver.indexing import checksums, merge_policy
from striver.indexing import writer as writing
from striver.indexing.local_index import LocalIndex
from striver.indexing.merger import Mergers

LONG = " filler" * 2_000  # Too long for a quick write to merge.


@pytest.fixture
def no_process(monkeypatch):
    monkeypatch.setattr(Mergers, "start", lambda *_: None)


def push(local_index, **texts):
    with local_index.quick_writer("docs") as writer:
        for id_, text in texts.items():
            writer.remove(id_) if text is None else writer.add(Document(id_, text=text))


def texts(local_index):
    """As Striver reads them, which must be as Whoosh finds them."""
    found = sorted((it.id, it.text) for _, it in local_index.reader().documents())
    with open_dir(local_index.folder / "docs").searcher() as searcher:
        assert sorted((it["id"], it["text"]) for it in searcher.documents()) == found
        assert all(searcher.document(id=id_)["text"] == text for id_, text in found)
    return dict(found)


def during_merge(monkeypatch, change):
    """Make the change after a merge has read its segments, and before it is put in place."""
    write = writing.write_merged

    def interrupted(*arguments):
        merged = write(*arguments)
        change()
        return merged

    monkeypatch.setattr(writing, "write_merged", interrupted)


def test_another_process_merges_what_quick_writes_leave(index):
    local_index, written = index(), {f"d{n}": f"word{n}{LONG}" for n in range(6)}
    for id_, text in written.items():
        push(local_index, **{id_: text})
    local_index.close()
    assert len(local_index.reader().segments) == 1
    assert (texts(local_index), local_index.verify()) == (written, {})


def test_segments_stay_few_even_if_no_process_merges_them(index, no_process):
    local_index = index()
    for n in range(30):
        push(local_index, **{f"d{n}": LONG})
        assert len(local_index.reader().segments) <= 13
    assert len(local_index.reader()) == 30


@pytest.mark.parametrize("seed", range(3))
def test_a_merge_undoes_nothing_that_was_written_meanwhile(index, no_process, monkeypatch, seed):
    local_index, draw, model = index(), random.Random(seed), {}

    def change():
        for _ in range(draw.randint(1, 4)):
            changes = {
                f"d{draw.randrange(12)}": draw.choice([None, *[f"w{draw.random()}" * 9] * 3])
                for _ in range(3)
            }
            if draw.random() < 0.15:  # This merges them all by itself.
                index(**(changes := {id_: text or "" for id_, text in changes.items()}))
            else:
                push(local_index, **changes)
            model.update(changes)

    monkeypatch.setattr(merge_policy, "_QUICK_COST", 0)
    during_merge(monkeypatch, change)
    merges = 0
    for _ in range(5):
        change()
        merges += local_index.merge("docs")
        assert texts(local_index) == {id_: text for id_, text in model.items() if text is not None}
    assert merges and local_index.verify() == {}


def test_a_merge_does_not_bring_back_a_removed_collection(index, no_process, monkeypatch):
    push(local_index := index(), a=LONG)
    push(local_index, b=LONG)
    during_merge(monkeypatch, lambda: local_index.remove("docs"))
    assert local_index.merge("docs")
    assert not (local_index.folder / "docs").exists()


def test_a_killed_merge_leaves_no_deleted_text_after_a_purge(index, no_process, monkeypatch):
    push(local_index := index(), a=f"secret{LONG}")
    push(local_index, b=LONG)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("striver.indexing.collection.Collection.delete_draft", lambda *_: None)
        during_merge(patch, lambda: 1 / 0)
        local_index.merge("docs")
    push(local_index, a=None)

    def holders():
        return [it for it in local_index.folder.rglob("*.arrays") if b"secret" in it.read_bytes()]

    assert holders()
    assert (local_index.purge(), holders()) == ({}, [])


def test_writes_go_on_during_a_purge(index, no_process, monkeypatch):
    local_index = index(a=f"secret{LONG}", b=LONG, c=LONG, d=LONG)
    push(local_index, a=None)

    def change():
        with local_index.quick_writer("docs", patience=0) as writer:
            writer.add(Document("b", text="new"))

    during_merge(monkeypatch, change)
    assert (local_index.purge(), texts(local_index)) == ({}, {"b": "new", "c": LONG, "d": LONG})
    assert not any(b"secret" in it.read_bytes() for it in local_index.folder.rglob("*.arrays"))


def test_a_merge_keeps_the_embeddings(index, no_process, embedded):
    local_index = index(options={"semantic": "test/model"})
    push(local_index, a=LONG)
    push(local_index, b=f"b{LONG}")
    assert local_index.merge("docs")
    assert local_index.reader().column("embedding")[:, 0].tolist() == [len(LONG), len(LONG) + 1]
    assert embedded == ["a", "b"]


def test_a_new_commit_maps_only_its_new_segments(index):
    local_index = index(a=LONG)
    (before,) = local_index.reader().segments
    push(LocalIndex(local_index.folder, local_index.options), b="pear")
    assert local_index.reader().segments[0].arrays["docs"] is before.arrays["docs"]


def test_a_quick_write_waits_only_so_long(index):
    local_index = index(a="apple")
    with (
        local_index.writer("docs"),
        pytest.raises(IndexBusy, match="Try again"),
        local_index.quick_writer("docs", patience=0.01),
    ):
        pass


def test_a_merge_reads_no_large_file_while_writers_wait(index, no_process, monkeypatch):
    monkeypatch.setattr(checksums, "ALWAYS_READ_BYTES", 0)
    local_index = index(a=LONG)
    push(local_index, b=LONG)
    checksum, locked = checksums.checksum, []

    def watched(path, start=0):
        try:
            with local_index._lock("docs", patience=0):
                locked.append(False)
        except IndexBusy:
            locked.append(True)
        return checksum(path, start)

    monkeypatch.setattr(checksums, "checksum", watched)
    assert local_index.merge("docs")
    assert set(locked) == {False}
    assert texts(local_index) == {"a": LONG, "b": LONG}
