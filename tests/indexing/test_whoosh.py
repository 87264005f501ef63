import io
import pickle
import random
import shutil
import struct
import subprocess
import sys

import numpy as np
import whoosh
from whoosh import index as whoosh_index
from whoosh.qparser import OrGroup, QueryParser

from striver.core.documents import Document
from striver.indexing.whoosh_postings import write_blocks


def test_whoosh_reads_what_its_own_writer_would_have_written(index, tmp_path, monkeypatch):
    monkeypatch.setattr("striver.indexing.whoosh_files._TERMS_AT_ONCE", 1000)
    draw = random.Random(0)
    vocabulary = ["running", "cafés", "dogs", "bird", "tree", "stone", "river"]
    documents = [
        Document(f"é{n}", draw.choice(vocabulary), " ".join(draw.choices(vocabulary, k=n % 30)))
        for n in range(300)
    ]
    rare = [f"q{''.join(draw.choices('bcdfghklm', k=5))}" for _ in range(4000)]
    documents += [Document(f"r{n}", "tree", " ".join(rare[n::3])) for n in range(3)]
    documents.append(Document("long", "bird", "stone " * 300))
    index(*documents)
    ours = whoosh_index.open_dir(tmp_path / "index" / "docs")
    theirs = whoosh_index.create_in(tmp_path, ours.schema)
    with theirs.writer() as writer:
        for each in documents:
            writer.add_document(id=each.id, title=each.title, text=f"{each.title} {each.text}")

    def results(opened, text):
        with opened.searcher() as searcher:
            query = QueryParser("text", opened.schema, group=OrGroup).parse(text)
            return [(hit["id"], round(hit.score, 4)) for hit in searcher.search(query, limit=None)]

    for text in ("run", "cafe dog", "title:bird AND tree", "riv*", "id:é7"):
        assert results(ours, text) == results(theirs, text) != []
    with ours.reader() as one, theirs.reader() as other:
        assert list(one.iter_postings()) == list(other.iter_postings())
        for term in other.all_terms():
            for name in ("doc_frequency", "weight", "max_weight", "min_id", "max_id"):
                assert (
                    getattr(one.term_info(*term), name)() == getattr(other.term_info(*term), name)()
                )
        assert ("text", "absent") not in one


def test_a_block_holds_gaps_and_counts_of_every_width():
    docs, counts = [3, 258, 514, 66_049, 131_585], [1, 255, 256, 65_535, 2]
    arrays = np.array(docs, np.int32), np.array(counts, np.uint16), np.full(140_000, 7, np.uint8)
    write_blocks(file := io.BytesIO(), np.array([0]), np.array([5]), *arrays)
    file.seek(4)
    assert int.from_bytes(file.read(4), signed=True) == 8 - len(file.getvalue())
    assert pickle.load(file) == (5, 131_585, 65_535, 0, 7, 7)
    assert pickle.load(file) == ([3, 255, 256, 65_535, 65_536], counts, struct.pack(">5I", *counts))


def test_whoosh_sees_replacements(index, tmp_path):
    index(**{f"d{n}": "apple " * 200 for n in range(300)})
    index(d0="pear")
    with whoosh_index.open_dir(tmp_path / "index" / "docs").searcher() as searcher:
        assert searcher.doc_count() == 300
        assert len(searcher.find("text", "apples")) == 299
        assert [hit["id"] for hit in searcher.find("text", "pear")] == ["d0"]


def test_compiling_whoosh_prints_no_warning(tmp_path):
    # Only Whoosh is compiled afresh: a copy without its cached bytecode comes first on the path.

    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(whoosh.__path__[0], tmp_path / "whoosh", ignore=skipped)
    code = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import striver.indexing.writer"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""
