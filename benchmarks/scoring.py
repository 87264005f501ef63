"""BM25's top 100 on GCIDE against tantivy and Whoosh, and the cost of a whole local search.

Run as `python -m benchmarks.scoring [DOCUMENTS]`. Times are processor time, from the query's text
to ranked document numbers. Every engine stems, drops stop words, and has title and text as one
field. The indexes of the peers are kept between runs.
"""

import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import tantivy

from benchmarks.common import SCRATCH
from benchmarks.gcide import (
    gcide_documents,
    sample_queries,
    stock_whoosh_index,
    striver_index,
    whole_search,
)
from striver.core.documents import Document
from striver.core.records import DEPTH
from striver.core.top import best
from striver.indexing.postings import Lookup
from striver.indexing.reader import IndexReader
from striver.indexing.schema import Field
from striver.retrieval.max_score import top_bm25
from striver.retrieval.scorers import field_bm25
from striver.text.analysis import Analyzer
from striver.text.synonyms import form_of
from tests.support import matches_of

Engine = Callable[[str], Any]


def scorer_top(reader: IndexReader, text: str) -> tuple[Any, Any]:
    """The peer's job: the words' stems, or one phrase."""
    words = reader.analyzer.query_words(text)
    terms = [(form_of(words),)] if text[0] == '"' else [it.terms for it in words if not it.is_stop]
    lookup = Lookup(reader, terms)
    return top_bm25(reader, lookup.lists, np.ones(len(terms)), DEPTH)


def striver_top(reader: IndexReader, text: str) -> tuple[Any, Any]:
    """With the query language, and the words' other spellings and likely completions."""
    docs, scores, *_ = field_bm25(matches_of(reader, text), Field.TEXT)
    top = best(scores, DEPTH, 0.0)
    return docs.take(top), scores.take(top)


def tantivy_engine(documents: list[Document], reader: IndexReader) -> Engine:
    schema = tantivy.SchemaBuilder().add_text_field("text", tokenizer_name="same").build()
    index = tantivy.Index(schema)
    analyzer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in (
        tantivy.Filter.lowercase(),
        tantivy.Filter.custom_stopword(list(reader.analyzer.stop_words)),
        tantivy.Filter.stemmer("english"),
    ):
        analyzer = analyzer.filter(step)
    index.register_tokenizer("same", analyzer.build())
    writer = index.writer(heap_size=500_000_000, num_threads=1)
    for document in documents:
        writer.add_document(tantivy.Document(text=f"{document.title}\n{document.text}"))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()
    # Without a count of the matches, tantivy may skip blocks that cannot reach the top.
    return lambda text: searcher.search(index.parse_query(text, ["text"]), DEPTH, count=False).hits


def whoosh_engine(documents: list[Document]) -> Engine:
    folder = SCRATCH / f"whoosh-gcide-{len(documents)}"
    if not any(folder.glob("*.seg")):
        stock_whoosh_index(folder, documents)
    from whoosh import index, qparser

    opened = index.open_dir(folder)
    searcher = opened.searcher()
    parser = qparser.QueryParser("text", opened.schema, group=qparser.OrGroup)
    return lambda text: searcher.search(parser.parse(text), limit=DEPTH)


def milliseconds(engine: Engine, queries: list[str]) -> float:
    start = time.process_time()
    for query in queries:
        engine(query)
    return (time.process_time() - start) * 1e3 / len(queries)


def compare(ours: Engine, peer: Engine, queries: list[str], rounds: int) -> str:
    """Medians over rounds. The engines take turns, to meet the same noise and cold caches."""
    times = np.array(
        [[milliseconds(engine, queries) for engine in (ours, peer)] for _ in range(rounds)]
    )
    mine, theirs = np.median(times, axis=0)
    return f"{mine:.3f} against {theirs:.3f}, speed {np.median(times[:, 1] / times[:, 0]):.2f}"


def exhaustive_agreement(
    reader: IndexReader, documents: list[Document], queries: list[str]
) -> None:
    """For how many queries the top scores equal those of bm25s, which scores every document."""
    analysed = [reader.analyzer.query_words(f"{each.title}\n{each.text}") for each in documents]
    oracle = bm25s.BM25(k1=1.2, b=0.75, method="lucene")
    # Parts of names are postings that add nothing to a document's length; bm25s has no such
    # notion, so both sides get the whole words alone.
    terms = [[word.terms[0] for word in words if not word.is_stop] for words in analysed]
    oracle.index(terms, show_progress=False)
    parts = {part for words in analysed for word in words for part in word.parts}
    comparable = [text for text in queries if parts.isdisjoint(reader.analyzer.terms(text))]
    equal = 0
    for text in comparable:
        docs, values = scorer_top(reader, text)
        every = oracle.get_scores(reader.analyzer.terms(text))
        highest = np.sort(every[every > 0])[::-1][:DEPTH]
        equal += len(values) == len(highest) and np.allclose([highest, every[docs]], values, 1e-4)
    print(f"The top 100 equals exhaustive scoring for {equal} of {len(comparable)} queries.")


def main() -> None:
    documents = gcide_documents(int(sys.argv[1]) if sys.argv[1:] else None)
    usual = sample_queries(documents, 1000)
    common = ["webster", "1913 webster", "see one used", "n webster obs zool"]
    stop_words = Analyzer().stop_words  # The peers cannot match phrases that hold any.
    pairs = [re.findall(r"\b[a-z]{3,} [a-z]{3,}\b", each.text) for each in documents[::199]]
    phrases = [found[0] for found in pairs if found and stop_words.isdisjoint(found[0].split())]
    workloads = {
        "1-4 words": usual,
        "20 words": sample_queries(documents, 100, [20]),
        "very common words": common * 5,
        "phrases": [f'"{phrase}"' for phrase in phrases],
    }
    with tempfile.TemporaryDirectory() as scratch:
        reader = striver_index(Path(scratch), documents).reader()
        ours, peer = partial(scorer_top, reader), tantivy_engine(documents, reader)
        print(f"{len(documents):,} documents; milliseconds a query, Striver against tantivy")
        for name, queries in workloads.items():
            top = compare(ours, peer, queries, rounds=21)
            whole = milliseconds(partial(whole_search, reader), queries)
            read = compare(partial(striver_top, reader), peer, queries, rounds=7)
            print(f"{name:18} {top}; with other spellings {read}; a whole search {whole:.1f}")
        print(f"{'Against Whoosh':18} {compare(ours, whoosh_engine(documents), usual[:200], 3)}")
        exhaustive_agreement(reader, documents, usual)


if __name__ == "__main__":
    main()
