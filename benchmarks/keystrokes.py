"""The time of a keystroke's request over HTTP, on three of Debian's manuals in one site.

Each query is typed letter by letter, on one kept connection. Both engines return eight results
with marked snippets. The queries are the published ones and the titles of the kernel's pages.
"""

import random
import time
from collections.abc import Callable

import numpy as np

from benchmarks.browsing import Client
from benchmarks.common import SCRATCH
from benchmarks.manual_queries import needs_of
from benchmarks.manuals import index_manuals
from benchmarks.meilisearch import INDEX, SNIPPETS, meilisearch
from striver import Site
from striver.indexing.schema import subject
from tests.support import serving

NAMES, EACH, SIZE, WARM_UP = ("python", "postgresql", "linux"), 40, 8, 50


def keystrokes(site: Site) -> list[str]:
    documents = (document for _, document in site.index.reader().documents())
    titles = sorted(subject(each.title) for each in documents if each.url.startswith("/linux/"))
    pools = [[need.query for need in needs_of(name)] for name in NAMES[:2]] + [titles]
    queries = [query for pool in pools for query in random.Random(5).sample(pool, EACH)]
    return [query[:end] for query in queries for end in range(1, len(query) + 1)]


def milliseconds(search: Callable[[str], object], query: str) -> float:
    start = time.perf_counter()
    search(query)
    return (time.perf_counter() - start) * 1000


def main() -> None:
    folder = index_manuals(SCRATCH / "manuals" / "three", NAMES)
    with Site.open(folder) as site, meilisearch(site) as address, serving(folder) as server:
        typed, ours, theirs = keystrokes(site), Client(server.url), Client(address)
        engines = {
            "Striver": lambda query: ours.get("/api/search", q=query, size=SIZE, typing="true"),
            "Meilisearch": lambda q: theirs.get(f"{INDEX}/search", q=q, limit=SIZE, **SNIPPETS),
        }
        times = [[milliseconds(each, query) for each in engines.values()] for query in typed]
        print(f"{len(typed) - WARM_UP:,} keystrokes on {len(site.index.reader()):,} pages")
    figures = np.percentile(times[WARM_UP:], [50, 95, 99], axis=0)
    for name, (median, p95, p99) in zip(engines, figures.T, strict=True):
        print(f"{name}: median {median:.1f} ms, p95 {p95:.1f} ms, p99 {p99:.1f} ms")
    print("Striver's speed over Meilisearch's:", (figures[:, 1] / figures[:, 0]).round(2))


if __name__ == "__main__":
    main()
