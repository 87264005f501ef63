"""A logged /api/search and the page of results over HTTP, beside the last release and Meilisearch.

The servers take turns, a few queries at a time, and none gets a query twice. One query in ten has
a typo, and each search is a new visitor's. Every Striver has its default settings and its default
experiment. Meilisearch gives ten highlighted snippets. The indexes are kept between runs.
"""

import argparse
import random
import secrets
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import orjson

from benchmarks.browsing import Client
from benchmarks.common import SCRATCH
from benchmarks.gcide import gcide_documents, sample_queries
from benchmarks.manual_queries import needs_of
from benchmarks.manuals import index_manuals
from benchmarks.meilisearch import INDEX, SNIPPETS, meilisearch
from benchmarks.released import COMMIT, THIS, Installation, released
from striver import Site

KEPT = SCRATCH / "api"
GCIDE = {"gcide-30000": 30_000, "gcide": None}
CORPORA = (*GCIDE, "manuals")
MANUALS = ("python", "postgresql", "linux")
TURN, WARM_UP, TYPO_SHARE, SEED = 20, 40, 0.1, 4_177

Ask = Callable[[str], float]
"""Sends one query, and gives the seconds until the whole answer had arrived."""


def indexed(corpus: str, name: str, striver: Installation) -> Path:
    """A Striver's site of the corpus, which is made unless an earlier run has left it."""
    if not (folder := KEPT / corpus / name).exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = folder.with_suffix(".draft")
        if corpus in GCIDE:
            shutil.rmtree(draft, ignore_errors=True)
            striver.run(draft, "init")
            documents, records = gcide_documents(GCIDE[corpus]), folder.with_name("gcide.jsonl")
            rows = ({"id": each.id, "title": each.title, "text": each.text} for each in documents)
            records.write_bytes(b"\n".join(map(orjson.dumps, rows)))
            striver.run(draft, "index", records)
        else:
            index_manuals(draft, MANUALS, striver=striver)
        draft.rename(folder)
    return folder


def queries_of(corpus: str, count: int) -> list[str]:
    """Distinct ones: of one to four words of an entry, or the manuals' judged queries."""
    draw = random.Random(SEED)
    if corpus not in GCIDE:  # These have their typos already.
        judged = {need.query for name in MANUALS[:2] for need in needs_of(name)}
        return draw.sample(sorted(judged), min(count, len(judged)))
    drawn = dict.fromkeys(sample_queries(gcide_documents(GCIDE[corpus]), 2 * count, seed=SEED))
    return [with_typo(it, draw) if draw.random() < TYPO_SHARE else it for it in drawn][:count]


def with_typo(query: str, draw: random.Random) -> str:
    word = max(query.split(), key=len)
    at = draw.randrange(1, len(word) - 1)
    return query.replace(word, word[:at] + word[at + 1] + word[at] + word[at + 2 :])


def _timed(client: Client, path: str, parameters: dict, headers: str = "") -> tuple[float, bytes]:
    target = f"{path}?{urlencode(parameters)}"
    start = time.perf_counter()
    answer = client.send("GET", target, headers=headers)
    return time.perf_counter() - start, answer


def api(client: Client) -> Ask:
    def ask(query: str) -> float:
        seconds, body = _timed(client, "/api/search", {"q": query, "visitor": secrets.token_hex()})
        if not orjson.loads(body)["impression"]:
            raise RuntimeError(f"The search for {query!r} was not logged.")
        return seconds

    return ask


def page(client: Client) -> Ask:
    cookie = "Cookie: striver_visitor={}\r\n"
    return lambda q: _timed(client, "/search", {"q": q}, cookie.format(secrets.token_hex()))[0]


def peer(client: Client) -> Ask:
    return lambda q: _timed(client, f"{INDEX}/search", {"q": q, "limit": 10, **SNIPPETS})[0]


def compare(label: str, engines: dict[str, Ask], queries: Sequence[str]) -> None:
    """Print each engine's times, and the first one's speed over its."""
    seconds: dict[str, list[float]] = {name: [] for name in engines}
    for start in range(0, len(queries), TURN):
        for name, ask in engines.items():
            seconds[name] += map(ask, queries[start : start + TURN])
    times = np.array(list(seconds.values()))[:, WARM_UP:] * 1000
    figures = np.array([times.mean(axis=1), *np.percentile(times, [50, 95], axis=1)]).T
    print(f"{label}, {times.shape[1]} queries; mean, median, p95")
    for name, own in zip(engines, figures, strict=True):
        ratios = ", ".join(f"{each:.2f}" for each in own / figures[0])
        print(f"  {name:12} {', '.join(f'{each:.2f}' for each in own)} ms; {ratios} times as long")


def measure(corpus: str, baseline: Installation, count: int) -> None:
    strivers = {"Striver": THIS, COMMIT: baseline}
    sites = {name: indexed(corpus, name, striver) for name, striver in strivers.items()}
    queries = queries_of(corpus, count + WARM_UP)
    kept = KEPT / corpus / "meilisearch"
    with Site.open(sites["Striver"]) as site, meilisearch(site, kept=kept) as url:
        # New servers for the page, since a Striver remembers the words that it has looked up.
        for label, route in ("/api/search", api), ("the page", page):
            with ExitStack() as stack:
                servers = (stack.enter_context(it.serving(sites[n])) for n, it in strivers.items())
                engines = {n: route(Client(it.url)) for n, it in zip(sites, servers, strict=True)}
                peers = {"Meilisearch": peer(Client(url))} if route is api else {}
                compare(f"{corpus}, {label}", engines | peers, queries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", help=f"Of {', '.join(CORPORA)}. Default: all.")
    parser.add_argument("--queries", type=int, default=600)
    parser.add_argument("--released", type=Path, help="A checkout of it that this Python can run.")
    options = parser.parse_args()
    if unknown := set(options.corpora).difference(CORPORA):
        parser.error(f"there is no corpus {min(unknown)}")
    baseline = Installation(options.released.absolute()) if options.released else released()
    for corpus in options.corpora or CORPORA:
        measure(corpus, baseline, options.queries)


if __name__ == "__main__":
    main()
