"""Indexing and each kind of query on GCIDE, beside stock Whoosh.

Usage: python -m benchmarks.stock_whoosh [DOCUMENTS...]
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import orjson

from benchmarks.browsing import Client
from benchmarks.common import best_seconds, mean_seconds
from benchmarks.gcide import gcide_documents, sample_queries, stock_whoosh_index
from benchmarks.released import THIS
from striver import Site
from striver.core.documents import Document
from tests.support import serving

SIZES = (30_000,)
QUERIES, OTHER_QUERIES = 300, 40
SEED = 20_270  # Not the seed of the queries that the scoring was profiled on.


def mean_ms(job: Callable[[str], object], inputs: Sequence[str]) -> float:
    return mean_seconds(job, ["warm up", *inputs]) * 1000


def query_sets(documents: list[Document]) -> dict[str, list[str]]:
    draw = random.Random(SEED)
    texts = [each.text.split() for each in draw.sample(documents, 4000)]
    pairs = [words[12:14] for words in texts if len(words) > 14]
    common = ["webster", "one", "used", "see", "obs", "act", "state", "called", "having", "also"]
    words = sample_queries(documents, 20 * OTHER_QUERIES, [1], SEED + 1)
    return {
        "1 to 4 words": sample_queries(documents, QUERIES, seed=SEED),
        "30 words": sample_queries(documents, OTHER_QUERIES, [30], SEED),
        "phrase": [f'"{a} {b}"' for a, b in pairs if (a + b).isalpha()][:OTHER_QUERIES],
        "very common words": [" ".join(draw.sample(common, 2)) for _ in range(OTHER_QUERIES // 4)],
        "prefix": [f"{word[:5]}*" for word in words if len(word) > 5][:OTHER_QUERIES],
    }


def whoosh_search(searcher: object, any_word: bool) -> Callable[[str], object]:
    from whoosh import qparser

    group = qparser.OrGroup if any_word else qparser.AndGroup
    parser = qparser.QueryParser("text", searcher.schema, group=group)
    return lambda text: [hit.highlights("text") for hit in searcher.search(parser.parse(text))]


def time_searches(site: Site, client: Client, searcher: object, sets: dict[str, list[str]]) -> None:
    print("| Query, mean ms | Python | API | Page with panels | Whoosh | Whoosh / API |")
    for name, queries in sets.items():
        python, api = mean_ms(site.search, queries), mean_ms(client.search, queries)
        page = mean_ms(lambda text: client.get("/search", q=text), queries)
        peer = mean_ms(whoosh_search(searcher, any_word=True), queries)
        print(f"| {name} | {python:.1f} | {api:.1f} | {page:.1f} | {peer:.1f} | {peer / api:.1f} |")
    every_word = mean_ms(whoosh_search(searcher, any_word=False), sets["1 to 4 words"])
    print(f"Whoosh demanding all of 1 to 4 words: {every_word:.1f} ms")


def measure(count: int, scratch: Path) -> None:
    documents = gcide_documents(count)
    rows = ({"id": each.id, "title": each.title, "text": each.text} for each in documents)
    (scratch / "gcide.jsonl").write_bytes(b"\n".join(map(orjson.dumps, rows)))
    site = Site.create(scratch / "site")
    ours = best_seconds(lambda: THIS.run(site.folder, "index", scratch / "gcide.jsonl"), 1)
    start = time.perf_counter()
    peer = stock_whoosh_index(scratch / "whoosh", documents)
    theirs = time.perf_counter() - start
    print(f"\n## {count:,} documents")
    print(f"striver index: {ours:.1f} s; Whoosh {theirs:.1f} s, {theirs / ours:.1f} times as long")
    with serving(site.folder) as server, peer.searcher() as searcher:
        time_searches(site, Client(server.url), searcher, query_sets(documents))


if __name__ == "__main__":
    for size in list(map(int, sys.argv[1:])) or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            measure(size, Path(folder))
