"""A million records: memory while indexing, time to open, search latency, and the cost of filters.

Run as `python -m benchmarks.million [DOCUMENTS]`. A record joins halves of two GCIDE entries, and
has an author, a year, tags, a kind and, for seven in ten, an access list. Times are processor time
of `Site.search`. The index is kept, and a second run only searches it.
"""

import random
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.common import SCRATCH
from benchmarks.gcide import gcide_documents, sample_queries
from striver import Site
from striver.core.documents import Document, TypedField
from tests.support import make_site

GROUPS = [f"team{number}" for number in range(20)]
KINDS = ("book", "paper", "report", "thesis", "talk")
SELECTION = {
    "filters": ["year:1980..", "kind:book", "kind:paper"],
    "facets": ["author", "tags", "year"],
}


def recombined(count: int) -> Iterator[Document]:
    entries, draw = gcide_documents(), random.Random(0)
    for number in range(count):
        first, second = draw.choice(entries), draw.choice(entries)
        opening = first.text[: first.text.find(" ", len(first.text) // 2)]
        closing = second.text[second.text.find(" ", len(second.text) // 2) :]
        tags = {f"tag{int(500 ** draw.random())}" for _ in range(draw.randint(1, 3))}
        fields = (
            TypedField("author", "keyword", (f"Author {int(50_000 ** draw.random())}",)),
            TypedField("year", "number", (draw.randint(1950, 2025),)),
            TypedField("tags", "keyword", tuple(sorted(tags))),
            TypedField("kind", "keyword", (draw.choice(KINDS),), searched=False),
        )
        access = tuple(draw.sample(GROUPS, 2)) if draw.random() < 0.7 else None
        yield Document(str(number), first.title, opening + closing, fields=fields, access=access)


def build(folder: Path, count: int) -> None:
    start = time.process_time()
    make_site(folder, "", recombined(count)).close()
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    disk = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
    seconds = time.process_time() - start
    print(f"Indexed in {seconds:.0f} s; {memory:.0f} MB peak, {disk:.0f} MB on disk")


def milliseconds(job: Callable[[str], object], query: str) -> float:
    start = time.process_time()
    job(query)
    return (time.process_time() - start) * 1e3


def search(folder: Path, workloads: dict[str, list[str]]) -> None:
    """Nothing is hidden from the plain search. The selected one's user is in three groups."""
    start = time.process_time()
    site = Site.open(folder)
    plain = partial(site.search, groups=GROUPS)
    plain("first search")
    print(f"Opened and searched once in {time.process_time() - start:.2f} s")
    selected = partial(site.search, groups=GROUPS[:3], **SELECTION)
    for name, queries in workloads.items():
        times = np.zeros((len(queries), 2))
        for number, query in enumerate(queries):
            for side in (number % 2, 1 - number % 2):  # Whichever is second finds warm caches.
                times[number, side] = milliseconds((plain, selected)[side], query)
        median, high = np.percentile(times[:, 0], (50, 95))
        ratio = times[:, 1].sum() / times[:, 0].sum()
        print(f"{name:18} median {median:.1f} ms, p95 {high:.1f} ms; selected {ratio:.2f} times")
    users = enumerate(workloads["1-4 words"][:100])
    first = [milliseconds(partial(selected, user=f"user{n}"), query) for n, query in users]
    print(f"A user's first selected search: median {np.median(first):.1f} ms")
    for name, options in {"Browsing": {}, "Browsing by author": {"sort": "author"}}.items():
        print(f"{name}, selected: {milliseconds(partial(selected, **options), ''):.1f} ms")
    status = Path("/proc/self/status").read_text().splitlines()
    private, shared = (
        int(line.split()[1]) for line in status if line[:7] in ("RssAnon", "RssFile")
    )
    print(f"The worker has {private / 1e3:.0f} MB of its own, and shares {shared / 1e3:.0f} MB")


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    folder = SCRATCH / f"catalogue-{count}"
    entries = gcide_documents(5_000)
    workloads = {
        "1-4 words": sample_queries(entries, 500),
        "20 words": sample_queries(entries, 40, [20]),
        "very common words": ["webster", "1913 webster", "see one used", '"of the"'] * 5,
        "short prefixes": ["co*", "re*", "pr*", "st*", "in*"] * 4,
    }
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        if not (folder / "index" / "documents" / "commit.json").exists():
            pool.submit(build, folder, count).result()
        pool.submit(search, folder, workloads).result()


if __name__ == "__main__":
    main()
