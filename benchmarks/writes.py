"""Single pushes over HTTP: the wait until one is found, searches after many, and kills.

Usage: python -m benchmarks.writes [latency] [peer] [many] [kills] [--pushes N] [--kills N]
The collection has 100,000 GCIDE entries. A fifth of the many pushes replace a document.
"""

import argparse
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

from benchmarks.common import cpu_seconds, workers
from benchmarks.gcide import gcide_documents, sample_queries, striver_index
from benchmarks.meilisearch import INDEX, finished, meilisearch
from striver import Site
from striver.core.documents import Document
from tests.pushing import kill_under_pushes
from tests.support import make_site, serving

SIZE = 100_000
TIMED_PUSHES = 200


def record(document: Document) -> dict[str, str]:
    return {"id": document.id, "title": document.title, "text": document.text}


def make(folder: Path, documents: Sequence[Document]) -> Path:
    Site.create(folder).close()
    striver_index(folder / "index", documents)
    return folder


@contextmanager
def client_of(folder: Path) -> Iterator[httpx.Client]:
    """Afterwards, prints the workers' processor time for each push."""
    pushes: list[bool] = []
    with Site.open(folder) as site:
        headers = {"Authorization": f"Bearer {site.secrets.operator}"}
    with (
        serving(folder, "--workers", "2") as server,
        httpx.Client(base_url=server.url, headers=headers, timeout=60) as client,
    ):
        client.event_hooks["request"] = [lambda it: pushes.append(it.method == "PUT")]
        yield client
        seconds = sum(map(cpu_seconds, workers(server.process.pid)))
    print(f"Workers' processor time, start included: {seconds / sum(pushes) * 1e3:.1f} ms each")


def show(name: str, seconds: Sequence[float]) -> None:
    median, p95, most = np.percentile(seconds, [50, 95, 100]) * 1e3
    print(f"{name:44} median {median:6.1f} ms, p95 {p95:6.1f} ms, longest {most:6.0f} ms")


def until_found(
    documents: Sequence[Document], push: Callable[[dict], object], find: Callable[[str], list]
) -> list[float]:
    """Each document gets a word of its own, which the first search after the push must find."""
    seconds = []
    for number, document in enumerate(documents):
        word = "zq" + "".join(random.Random(number).choices("bcdfghjklmnp", k=8))
        start = time.perf_counter()
        push(record(document) | {"text": f"{word} {document.text}"})
        hits = find(word)
        seconds.append(time.perf_counter() - start)
        if not hits or str(hits[0]["id"]) != document.id:
            raise RuntimeError(f"{document.id} was acknowledged, and is not found")
        time.sleep(0.05)
    return seconds


def latency(folder: Path, documents: Sequence[Document]) -> None:
    with client_of(folder) as client:
        seconds = until_found(
            documents,
            lambda it: client.put("/api/documents", json=[it]).raise_for_status(),
            lambda word: client.get("/api/search", params={"q": word}).json()["results"],
        )
    show("Striver: a push and the search that finds it", seconds)


def peers_latency(folder: Path, documents: Sequence[Document]) -> None:
    with Site.open(folder) as site, meilisearch(site) as url, httpx.Client(base_url=url) as client:
        # Its records are numbered, and a document's id must not be one of those numbers.
        renamed = [Document(f"n{it.id}", it.title, it.text) for it in documents]
        seconds = until_found(
            renamed,
            lambda it: finished(client, client.post(f"{INDEX}/documents", json=[it]), 0.002),
            lambda word: client.get(f"{INDEX}/search", params={"q": word}).json()["hits"],
        )
    show("Meilisearch: the same, polling for its task", seconds)


def many(folder: Path, indexed: Sequence[Document], new: Sequence[Document]) -> None:
    draw, final, ids = random.Random(0), {it.id: it for it in indexed}, [it.id for it in indexed]
    seconds = []
    with client_of(folder) as client:
        for document in new:
            if draw.random() < 0.2:
                document = Document(draw.choice(ids), document.title, document.text)
            start = time.perf_counter()
            client.put("/api/documents?replace=true", json=[record(document)]).raise_for_status()
            seconds.append(time.perf_counter() - start)
            final[document.id] = document
            ids.append(document.id)
    # The server has just been killed, so its merges have had no time to catch up.
    show(f"{len(new):,} pushes without a pause, each", seconds)
    fresh = make(folder.with_name("fresh"), list(final.values()))
    queries = sample_queries(list(final.values()), 500)
    with Site.open(folder) as pushed_site, Site.open(fresh) as fresh_site:
        sites, times = (pushed_site, fresh_site), np.zeros((4, len(queries), 2))
        for round_, number, which in np.ndindex(times.shape):
            start = time.process_time()
            sites[which].search(queries[number])
            times[round_, number, which] = time.process_time() - start
        for site, name in zip(sites, ("pushed", "fresh"), strict=True):
            reader = site.index.reader()
            assert len(reader) == len(final)
            print(f"Segments of the {name} index: {[it.size for it in reader.segments]}")
    after, before = times.min(axis=0).mean(axis=0) * 1e3
    print(f"A search: {after:.2f} ms of processor, fresh {before:.2f}: {after / before:.2f} times")


def kills(folder: Path, count: int) -> None:
    make_site(folder).close()
    pushers = kill_under_pushes(folder, count)
    print(f"{count} kills, {pushers.acknowledged} acknowledged writes")
    print(f"lost or partly applied: {len(pushers.wrong)}; answers: {dict(pushers.statuses)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["latency", "peer", "many", "kills"])
    parser.add_argument("--pushes", type=int, default=10_000)
    parser.add_argument("--kills", type=int, default=100)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, parts = Path(name), set(arguments.parts)
        if parts - {"kills"}:
            documents = gcide_documents(SIZE + max(arguments.pushes, TIMED_PUSHES))
            indexed, new = documents[:SIZE], documents[SIZE:]
            base = make(scratch / "base", indexed)
            if "latency" in parts:
                latency(shutil.copytree(base, scratch / "latency"), new[:TIMED_PUSHES])
            if "peer" in parts:
                peers_latency(base, new[: TIMED_PUSHES // 4])
            if "many" in parts:
                many(base, indexed, new[: arguments.pushes])
        if "kills" in parts:
            kills(scratch / "kills", arguments.kills)


if __name__ == "__main__":
    main()
