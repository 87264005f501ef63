"""Logged searches with clicks at a steady rate, against a server on this machine.

Searches start on a schedule, and their time counts from then, so a queue shows as latency. A
generator such as wrk waits for each answer before it sends more, which would hide that.
Usage: python -m benchmarks.load [SEARCHES_A_SECOND [SECONDS]]
"""

import gc
import random
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

from benchmarks.api import indexed, queries_of
from benchmarks.browsing import Client
from benchmarks.common import cpu_seconds, workers
from benchmarks.released import THIS
from striver import Site

CORPUS, CONNECTIONS, CLICKED_SHARE, WARM_UP = "gcide-30000", 16, 0.5, 200


def visit(url: str, schedule: Iterator[tuple[float, str]]) -> list[tuple[float, bool]]:
    """Take searches from the schedule; gives each one's wait, and whether a click followed."""
    client, done = Client(url), []
    for due, query in schedule:
        time.sleep(max(0, due - time.perf_counter()))
        answer = client.search(query, visitor=random.getrandbits(64))
        waited = time.perf_counter() - due
        if answer["impression"] is None:
            raise RuntimeError("A search was not logged.")
        if clicked := bool(answer["results"]) and random.random() < CLICKED_SHARE:
            client.click(answer, random.randint(1, len(answer["results"])))
        done.append((waited, clicked))
    return done


def offer(url: str, queries: list[str], rate: int) -> list[tuple[float, bool]]:
    start = time.perf_counter() + 0.1
    schedule = iter([(start + number / rate, query) for number, query in enumerate(queries)])
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return list(chain(*pool.map(lambda _: visit(url, schedule), range(CONNECTIONS))))


def main(rate: int = 500, seconds: int = 30) -> None:
    folder, queries = indexed(CORPUS, "Striver", THIS), queries_of(CORPUS, WARM_UP + rate * seconds)
    gc.disable()  # The client's own pauses would count as the server's.
    with THIS.serving(folder) as server, Site.open(folder) as site:

        def times() -> np.ndarray:
            served = sum(map(cpu_seconds, workers(server.process.pid)))
            return np.array([time.perf_counter(), served, time.process_time()])

        offer(server.url, queries[:WARM_UP], rate // 5)
        last, before = site.store.log.volume().last, times()
        waits, clicks = zip(*offer(server.url, queries[WARM_UP:], rate), strict=True)
        elapsed, served, generated = (times() - before) / len(waits) * 1000
        stored = site.store.log.volume(after=last)
    median, p99 = np.percentile(waits, [50, 99]) * 1000
    print(f"{1000 / elapsed:.0f} searches a second on {CORPUS}, with no error")
    print(f"median {median:.1f} ms, p99 {p99:.1f} ms")
    print(f"processor time a search: {served:.2f} ms in the server, {generated:.2f} ms here")
    print(f"stored {stored.impressions} of {len(waits)} searches")
    print(f"stored {stored.clicks} of {sum(clicks)} clicks")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
