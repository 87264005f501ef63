"""Logged searches with clicks at a steady rate, against this Striver and the released one.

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
from contextlib import ExitStack
from itertools import chain

import numpy as np
import orjson

from benchmarks.api import indexed, queries_of
from benchmarks.browsing import Client
from benchmarks.common import cpu_seconds, workers
from benchmarks.released import COMMIT, THIS, Installation, released

CORPUS, CONNECTIONS, CLICKED_SHARE, WARM_UP = "gcide-30000", 16, 0.5, 200
TURN_SECONDS = 3
"""The servers take turns, since a shared machine's speed drifts."""
_LEAD_SECONDS = 0.1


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
    start = time.perf_counter() + _LEAD_SECONDS
    schedule = iter([(start + number / rate, query) for number, query in enumerate(queries)])
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return list(chain(*pool.map(lambda _: visit(url, schedule), range(CONNECTIONS))))


class Loaded:
    """One Striver's server, and what its turns have measured."""

    def __init__(self, name: str, striver: Installation, stack: ExitStack) -> None:
        self._name, self._striver, self._folder = name, striver, indexed(CORPUS, name, striver)
        self._server = stack.enter_context(striver.serving(self._folder))
        offer(self._server.url, queries_of(CORPUS, WARM_UP), WARM_UP)
        self._earlier, self._seconds = self._logged(), np.zeros(3)
        self._visits: list[tuple[float, bool]] = []

    def take_turn(self, queries: list[str], rate: int) -> None:
        before = self._times()
        self._visits += offer(self._server.url, queries, rate)
        self._seconds += self._times() - before - [_LEAD_SECONDS, 0, 0]

    def report(self) -> None:
        waits, clicks = zip(*self._visits, strict=True)
        elapsed, served, generated = self._seconds / len(waits) * 1000
        median, p99 = np.percentile(waits, [50, 99]) * 1000
        searches, clicked = self._logged() - self._earlier
        print(f"{self._name}: {1000 / elapsed:.0f} searches a second on {CORPUS}, with no error")
        print(f"  median {median:.1f} ms, p99 {p99:.1f} ms")
        print(f"  processor time a search: {served:.2f} ms in the server, {generated:.2f} ms here")
        print(
            f"  stored {searches} of {len(waits)} searches, and {clicked} of {sum(clicks)} clicks"
        )

    def _times(self) -> np.ndarray:
        served = sum(map(cpu_seconds, workers(self._server.process.pid)))
        return np.array([time.perf_counter(), served, time.process_time()])

    def _logged(self) -> np.ndarray:
        status = orjson.loads(self._striver.run(self._folder, "status", "--json"))
        return np.array([status["impressions"], status["clicks"]])


def main(rate: int = 500, seconds: int = 30) -> None:
    queries, turn = queries_of(CORPUS, WARM_UP + rate * seconds), rate * TURN_SECONDS
    gc.disable()  # The client's own pauses would count as the server's.
    with ExitStack() as stack:
        sides = [Loaded("Striver", THIS, stack), Loaded(COMMIT, released(), stack)]
        for start in range(WARM_UP, len(queries), turn):
            for side in sides:
                side.take_turn(queries[start : start + turn], rate)
        for side in sides:
            side.report()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
