import os
import random
import time

import numpy as np
import orjson
import pytest
from hypothesis import HealthCheck, given, settings

from striver.core.documents import Document, Link
from striver.core.errors import StriverError
from striver.indexing import merge_policy
from striver.indexing.local_index import LocalIndex
from striver.indexing.options import IndexOptions
from tests.indexing.strategies import documents
from tests.support import gather


def test_an_absent_folder_is_an_empty_corpus(tmp_path, ranked):
    local_index = LocalIndex(tmp_path / "absent", IndexOptions())
    assert (len(local_index.reader()), local_index.collections()) == (0, {})
    assert ranked(local_index, 'any "two words" pre*') == []
    assert not (tmp_path / "absent").exists()


def test_a_running_reader_sees_each_commit_and_old_views_stay(index, ranked):
    local_index = index(a="apple", b="banana")
    before = local_index.reader()
    assert local_index.reader() is before
    index(a="cherry")
    assert (ranked(local_index, "apple"), ranked(local_index, "cherry")) == ([], ["a"])
    assert len(local_index.reader()) == 2
    assert local_index.reader().version != before.version
    assert before.document("docs:a").text == "apple"


def test_a_writer_that_changes_nothing_commits_nothing(index):
    version = index(a="apple").reader().version
    assert index().reader().version == version


def test_an_exception_leaves_the_index_as_it_was(index, tmp_path, monkeypatch):
    local_index = index(a="apple")
    files = sorted((tmp_path / "index" / "docs").rglob("*"))
    monkeypatch.setattr(merge_policy, "SEGMENT_COST", 1)
    for name in ("docs", "new"):
        with pytest.raises(KeyError), local_index.writer(name) as writer:
            writer.remove("a")
            for id_ in "bcd":
                writer.add(Document(id_, text="banana"))
            raise KeyError
    assert local_index.collections() == {"docs": 1}
    assert sorted((tmp_path / "index" / "docs").rglob("*")) == files
    assert not (tmp_path / "index" / "new").exists()


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(documents)
def test_documents_come_back_exactly_even_after_a_rebuild(index, document):
    local_index = index(document)
    for _ in range(2):
        reader = local_index.reader()
        key = reader.key_of(document.id)
        assert reader.document(key) == document
        assert list(reader.documents()) == [(key, document)]
        local_index.rebuild("docs")
    local_index.remove("docs")


def test_stamps_and_documents_include_the_writers_own_changes(index):
    local_index = index()
    with local_index.writer("docs") as writer:
        for id_ in "abc":
            writer.add(Document(id_, text=id_), "folder", "1")
    with local_index.writer("docs") as writer:
        writer.add(Document("a", text="new"), "crawl", "2")
        writer.remove("b")
        writer.remove("absent")
        assert (writer.stamps("folder"), writer.stamps("crawl")) == ({"c": "1"}, {"a": "2"})
        assert [writer.document(id_) for id_ in "abc"] == [
            Document("a", text="new"),
            None,
            Document("c", text="c"),
        ]
        assert writer.sources() == {"folder"}
        assert writer.sources_of(["a", "b", "absent"]) == {"a": "folder", "b": "folder"}
        assert local_index.stamps("docs") == {"folder": dict.fromkeys("abc", "1")}
    assert local_index.stamps("docs") == {"folder": {"c": "1"}, "crawl": {"a": "2"}}
    assert local_index.stamps("absent") == {}


def test_any_history_of_changes_scores_like_one_commit(index, tmp_path, monkeypatch):
    draw, model, local_index = random.Random(0), {}, index()
    vocabulary = [f"{a}{b}x" for a in "bcd" for b in "fghj"]
    with monkeypatch.context() as patch:
        patch.setattr(merge_policy, "SEGMENT_COST", 4_000)
        patch.setattr(merge_policy, "_FLOOR", 0)
        for _ in range(10):
            with local_index.writer("docs") as writer:
                for _ in range(draw.choice([1, 3, 40])):
                    id_ = str(draw.randrange(70))
                    model.pop(id_, None)
                    if draw.random() < 0.2:
                        writer.remove(id_)
                        continue
                    title, text = (" ".join(draw.choices(vocabulary, k=k)) for k in (2, 9))
                    links = (Link(str(draw.randrange(70)), draw.choice(vocabulary)),)
                    model[id_] = Document(id_, title, text, links=links)
                    writer.add(model[id_])
    local_index.refresh()
    fresh = LocalIndex(tmp_path / "fresh", IndexOptions())
    with fresh.writer("docs") as writer:
        for document in model.values():
            writer.add(document)

    def outcome(reader, text):
        backends = ["bm25", "title", "dirichlet", "tfidf", "proximity", "anchor"]
        found = gather(reader, text, backends=backends)
        signals = [found.signals()[name] for name in ("pagerank", "query_words_in_title")]
        order = np.argsort(found.keys)
        numbers = np.array([*found.scores.values(), *signals])
        return found.previews(sorted(found.keys)), numbers[:, order]

    assert len(local_index.reader().segments) > 2
    assert local_index.reader().size > len(local_index.reader()) == len(model)
    for text in ("bfx cgx", '"dhx bjx" cfx', "bf* -djx", "title:cgx"):
        (shown, numbers), expected = (
            outcome(local_index.reader(), text),
            outcome(fresh.reader(), text),
        )
        assert shown and shown == expected[0]
        np.testing.assert_allclose(numbers, expected[1], atol=1e-4)


def test_small_updates_leave_large_segments_alone_and_do_not_pile_up(index, tmp_path):
    local_index = index(**{f"d{n}": "many words " * 100 for n in range(300)})
    (large,) = (tmp_path / "index" / "docs").glob("*.seg")
    for n in range(12):
        index(**{f"d{n}": "changed"})
    assert large.exists()
    assert (len(local_index.reader().segments), len(local_index.reader())) == (2, 300)


def test_collections_are_searched_together_and_removed_apart(index, ranked):
    index(a="apple", collection="one")
    local_index = index(b="apple apple", collection="two")
    assert ranked(local_index, "apple") == ["b", "a"]
    local_index.remove("two")
    assert (local_index.collections(), ranked(local_index, "apple")) == ({"one": 1}, ["a"])
    with pytest.raises(StriverError, match=r"no collection 'two'. The site has: one"):
        local_index.rebuild("two")


def test_removing_every_document_leaves_an_empty_collection(index, ranked):
    local_index = index(a="apple")
    with local_index.writer("docs") as writer:
        writer.remove("a")
    assert (local_index.collections(), ranked(local_index, "apple")) == ({"docs": 0}, [])


def test_other_folders_are_not_collections_and_are_kept(index, tmp_path):
    (tmp_path / "index" / "docs").mkdir(parents=True)
    (tmp_path / "index" / "docs" / "corpus.jsonl").write_text("{}")
    with pytest.raises(StriverError, match="no collection"):
        index().remove("docs")
    assert index(a="apple").collections() == {"docs": 1}
    assert (tmp_path / "index" / "docs" / "corpus.jsonl").exists()


@pytest.mark.parametrize("name", ["", "..", "../x", "a/b", ".hidden", "a:b", "a\n", "x" * 65])
def test_bad_names_are_refused(index, name):
    with pytest.raises(StriverError, match="cannot name a collection"):
        index(a="apple", collection=name)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (Document(""), "empty id"),
        (Document("a", text="\ud800"), "not valid Unicode"),
        (Document("a", text="x" * 20_000_001), "limit is 20,000,000"),
    ],
    ids=["id", "surrogate", "size"],
)
def test_bad_documents_are_refused(index, document, message):
    with pytest.raises(StriverError, match=message):
        index(document)


def test_a_newer_format_is_refused_and_left_alone(index, tmp_path):
    local_index = index(a="apple")
    path = tmp_path / "index" / "docs" / "commit.json"
    path.write_bytes(orjson.dumps({"format": 99}))
    assert "Upgrade Striver" in local_index.reader().problems["docs"]
    with pytest.raises(StriverError, match="Upgrade Striver"):
        local_index.rebuild("docs")
    assert any(path.parent.glob("*.seg"))


def test_a_change_of_language_or_name_takes_effect_at_once(index, ranked, tmp_path):
    assert ranked(index(a="Häuser"), "Hauses") == []
    (tmp_path / "index" / "docs").rename(tmp_path / "index" / "moved")
    german = LocalIndex(tmp_path / "index", IndexOptions(language="german"))
    assert ranked(german, "Hauses") == ["a"]
    assert german.reader().key_of("a") == "moved:a"


def test_embeddings_are_made_once_and_follow_their_documents(index, embedded):
    index(a="x")
    index(b="xx", options={"semantic": "test/model"})
    reader = index(c="xxx", b="xxxx", options={"semantic": "test/model"}).reader()
    ids = reader.strings("id", np.arange(reader.size))
    assert dict(zip(ids, reader.column("embedding")[:, 0], strict=True)) == {"a": 1, "b": 4, "c": 3}
    assert sorted(embedded) == ["a", "b", "b", "c"]


def test_a_document_is_visible_without_an_access_list_or_to_those_it_names(index):
    (segment,) = index(a="open", collection="open").reader().segments
    assert (segment.has_access_lists, segment.visible_to([]).tolist()) == (False, [True])
    draw, names = random.Random(0), ["hr", "it", "HR", "ann", ""]
    lists = [None, (), *(tuple(draw.choices(names, k=draw.randrange(4))) for _ in range(30))]
    local_index = index(*(Document(str(n), access=access) for n, access in enumerate(lists)))
    segment = local_index.reader().segments[0]
    assert segment.has_access_lists
    for principals in (set(draw.sample([*names, "bob"], k=k % 4)) for k in range(20)):
        expected = [access is None or bool(principals & set(access)) for access in lists]
        assert segment.visible_to(principals).tolist() == expected


def test_a_new_collection_is_seen_at_once_though_the_folder_had_long_been_still(index, monkeypatch):
    serving = index(a="elk")
    made_at = time.time_ns()
    monkeypatch.setattr(time, "time_ns", lambda: made_at + 10**10)
    assert len(serving.reader()) == len(serving.reader()) == 1
    with monkeypatch.context() as unlisted:
        unlisted.delattr(os, "listdir")
        assert len(serving.reader()) == 1
    time.sleep(0.02)  # A tick of the file system's clock.
    index(b="owl", collection="other")
    assert len(serving.reader()) == 2


def test_an_id_may_have_a_nul(index):
    reader = index(Document("a\0b", "One"), Document("c", "Two")).reader()
    assert reader.strings("id", np.array([1, 0])) == ["c", "a\0b"]
