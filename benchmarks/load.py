"""Logged searches with clicks at a steady rate, against a server on this machine.

Searches start on a schedule, and their time counts from then, so a queue shows as latency.
Usage: python -m benchmarks.load [SEARCHES_A_SECOND [DOCUMENTS]]
"""

import gc
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.browsing import Client
from benchmarks.gcide import gcide_documents, sample_queries
from tests.support import make_site, serving

SECONDS, CONNECTIONS, CLICKED_SHARE = 30, 16, 0.5


def main(rate: int = 200, count: int = 30_000) -> None:
    documents = gcide_documents(count)
    queries = sample_queries(documents, rate * SECONDS, seed=77)
    own = threading.local()

    def visit(number: int) -> tuple[float, bool]:
        client = own.client = getattr(own, "client", None) or Client(server.url)
        due = start + number / rate
        time.sleep(max(0, due - time.perf_counter()))
        answer = client.search(queries[number], visitor=number)
        waited = time.perf_counter() - due
        if answer["impression"] is None:
            raise RuntimeError("A search was not logged.")
        if clicked := random.random() < CLICKED_SHARE:
            client.click(answer, random.randint(1, len(answer["results"])))
        return waited, clicked

    with tempfile.TemporaryDirectory() as folder:
        site = make_site(Path(folder), documents=documents)
        with serving(site.folder) as server, ThreadPoolExecutor(CONNECTIONS) as pool:
            list(pool.map(lambda _: Client(server.url).search("warm", log="no"), range(50)))
            gc.disable()  # The client's own pauses would count as the server's.
            start = time.perf_counter()
            waits, clicks = zip(*pool.map(visit, range(len(queries))), strict=True)
            elapsed = time.perf_counter() - start
        stored = site.store.log.volume()
    median, p99 = np.percentile(waits, [50, 99]) * 1000
    print(f"{len(waits) / elapsed:.0f} searches a second on {count:,} documents, with no error")
    print(f"median {median:.1f} ms, p99 {p99:.1f} ms")
    print(f"stored {stored.impressions} of {len(waits)} searches")
    print(f"stored {stored.clicks} of {sum(clicks)} clicks")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
