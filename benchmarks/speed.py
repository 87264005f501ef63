"""Times each feature through each interface, on GCIDE, beside stock Whoosh.

Usage: python -m benchmarks.speed [DOCUMENTS...]
"""

import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import orjson

from benchmarks.browsing import Client
from benchmarks.common import best_seconds
from benchmarks.gcide import gcide_documents, sample_queries, stock_whoosh_index
from striver import Site
from striver.core.documents import Document
from tests.support import serving

SIZES = (12_600, 30_000, 126_000)
QUERIES, OTHER_QUERIES, SIMULATED = 300, 40, 2000
SEED = 20_270  # Not the seed of the queries that the scoring was profiled on.


def mean_ms(job: Callable[[str], object], inputs: Sequence[str]) -> float:
    job("warm up")
    start = time.perf_counter()
    for each in inputs:
        job(each)
    return (time.perf_counter() - start) * 1000 / len(inputs)


def command(folder: Path, *arguments: object, repeats: int = 1) -> float:
    words = [sys.executable, "-m", "striver", "--site", folder, *map(str, arguments)]
    return best_seconds(lambda: subprocess.run(words, check=True, capture_output=True), repeats)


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


def time_routes(site: Site, client: Client, operator: Client, queries: list[str]) -> None:
    answers = {text: client.search(text) for text in ["warm up", *queries]}
    first = {text: answer["results"][0] for text, answer in answers.items()}
    waits = []

    def page(text: str) -> None:
        start = time.perf_counter()
        client.get("/search", q=text)
        waits.append(client.first_part_at - start)

    routes = {
        "click by API": lambda text: client.click(answers[text], len(answers[text]["results"])),
        "click by link": lambda text: client.get(first[text]["click_url"]),
        "completion": lambda text: client.get("/suggest", q=text[:4]),
        "document page": lambda text: client.get("/document", key=first[text]["key"]),
        "more like this, API": lambda text: client.search("", like=first[text]["key"]),
        "filtered page": lambda text: client.get("/search", q=text, topic="Other"),
        "explain page": lambda text: operator.get("/operator/explain", q=text),
    }
    for name, job in routes.items():
        print(f"{name}: {mean_ms(job, queries):.1f} ms")
    mean_ms(page, queries)
    print(f"page, until its results arrive: {np.mean(waits) * 1000:.1f} ms")
    for path in ("/operator", "/operator/topics"):
        print(f"{path}: {best_seconds(lambda path=path: operator.get(path), 2):.2f} s")


def time_jobs(site: Site, scratch: Path, queries: list[str]) -> None:
    (scratch / "q.tsv").write_text("".join(f"{n}\t{text}\n" for n, text in enumerate(queries)))
    wanted = (site.search(text, "title", size=3)[-1:] or site.search(text)[:1] for text in queries)
    rows = (f"{n} 0 {found[0].id} 1\n" for n, found in enumerate(wanted))
    (scratch / "qrels").write_text("".join(rows))
    judged = ["--queries", scratch / "q.tsv", "--qrels", scratch / "qrels"]
    simulated = ["--origin", "simulated"]
    jobs = {
        f"simulate {SIMULATED:,} searches": ["simulate", *judged, "--impressions", SIMULATED],
        "retrain": ["retrain", *simulated],
        "train": ["train", *simulated],
        "report": ["report", *simulated],
        f"evaluate {len(queries)} queries": ["evaluate", *judged],
        "log export": ["log", "export", scratch / "ubi.ndjson", *simulated],
        "backup": ["backup", scratch / "backup.zip"],
    }
    for name, arguments in jobs.items():
        print(f"striver {name}: {command(site.folder, *arguments):.2f} s")
    for arguments in (["--help"], ["status"], ["search", queries[1]], ["explain", queries[1]]):
        print(f"striver {arguments[0]}: {command(site.folder, *arguments, repeats=3):.2f} s")
    logged = site.store.log.volume().impressions
    site.close()
    size = sum(file.stat().st_size for file in site.folder.glob("striver.db*"))
    print(f"the database: {size / logged / 1000:.1f} KB an impression")


def measure(count: int, scratch: Path) -> None:
    documents = gcide_documents(count)
    rows = ({"id": each.id, "title": each.title, "text": each.text} for each in documents)
    (scratch / "gcide.jsonl").write_bytes(b"\n".join(map(orjson.dumps, rows)))
    site = Site.create(scratch / "site")
    ours = command(site.folder, "index", scratch / "gcide.jsonl")
    start = time.perf_counter()
    peer = stock_whoosh_index(scratch / "whoosh", documents)
    theirs = time.perf_counter() - start
    print(f"\n## {count:,} documents")
    print(f"striver index: {ours:.1f} s; Whoosh {theirs:.1f} s, {theirs / ours:.1f} times as long")
    sets = query_sets(documents)
    start = time.perf_counter()
    with serving(site.folder) as server, peer.searcher() as searcher:
        client, operator = Client(server.url), Client(server.url, site.secrets.operator)
        client.search("ready")
        print(f"striver serve, until its first answer: {time.perf_counter() - start:.2f} s")
        time_searches(site, client, searcher, sets)
        time_routes(site, client, operator, sets["1 to 4 words"][:100])
    time_jobs(site, scratch, sets["1 to 4 words"])


if __name__ == "__main__":
    for size in list(map(int, sys.argv[1:])) or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            measure(size, Path(folder))
