"""Each feature through each interface, on a catalogue and on one ten times its size.

Usage: python -m benchmarks.interfaces [RECORDS]

The records are those of `benchmarks.million`, and the searcher may see half of them. The larger
site also logs ten times as many simulated searches. Times are by the clock.
"""

import asyncio
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import orjson
from mcp import Client as AgentClient
from mcp import StdioServerParameters

from benchmarks.api import with_typo
from benchmarks.browsing import Client
from benchmarks.common import mean_seconds
from benchmarks.gcide import gcide_documents, sample_queries
from benchmarks.million import GROUPS, SELECTION, recombined
from benchmarks.released import THIS
from striver import Site
from striver.core.documents import Document
from striver.serving.response import Results
from striver.site import DATABASE_FILE
from tests.support import serving

RECORDS, QUERIES, RECORDS_A_SEARCH, SEED = 12_600, 60, 12, 20_271
OWN_GROUPS = GROUPS[:3]
AS_USER = ["--user", "reader", *(f"--group={group}" for group in OWN_GROUPS)]
OPERATOR_PAGES = ("", "details", "failed/", "sources", "models", "topics")

Timings = Iterator[tuple[str, float]]
"""What was timed, and its seconds."""


class Queries:
    """Each call gives new ones, since a word's spellings and postings are remembered."""

    def __init__(self) -> None:
        self._entries, self._draw = gcide_documents(5_000), random.Random(SEED)

    def __call__(self, change: Callable[[str], str] = str) -> list[str]:
        drawn = sample_queries(self._entries, QUERIES, seed=self._draw.getrandbits(32))
        return list(map(change, drawn))

    def misspelt(self) -> list[str]:
        return self(lambda text: with_typo(text, self._draw))

    def questions(self) -> list[str]:
        return self(lambda text: f"What is {text}?")


def record_of(document: Document) -> dict[str, object]:
    fields = {each.name: each.values for each in document.fields}
    access = {"access": document.access} if document.access else {}
    return {"id": document.id, "title": document.title, "text": document.text, **fields, **access}


def pushed(text: str) -> dict[str, str]:
    return {"id": text.replace(" ", "-"), "title": text, "text": f"About {text}."}


def time_python(site: Site, queries: Queries) -> Timings:
    def search(text: str, **options: object) -> Results:
        return site.search(text, groups=OWN_GROUPS, **options)

    written = list(dict.fromkeys(queries()))
    keys = [result.key for text in queries() for result in search(text)[:1]]
    jobs = {
        "a search": (search, queries()),
        "with a typo": (search, queries.misspelt()),
        "filters and facets": (lambda text: search(text, **SELECTION), queries()),
        "sorted": (lambda text: search(text, sort="-year"), queries()),
        "an answer": (lambda text: site.answer(text, groups=OWN_GROUPS), queries.questions()),
        "related documents": (lambda key: site.related(key, groups=OWN_GROUPS), keys),
        "a push": (lambda text: site.put_documents(pushed(text)), written),
        "a deletion": (lambda text: site.delete_documents(pushed(text)["id"]), written),
    }
    for name, (job, inputs) in jobs.items():
        yield f"Python: {name}", mean_seconds(job, inputs)


def time_routes(reader: Client, operator: Client, queries: Queries) -> Timings:
    answers = {text: found for text in queries() if (found := reader.search(text))["results"]}
    keys = [answer["results"][0]["key"] for answer in answers.values()]
    links = [answer["results"][-1]["click_url"] for answer in answers.values()]
    narrowed = "".join(f"filter={each}&" for each in SELECTION["filters"])
    counted = narrowed + "".join(f"facet={each}&" for each in SELECTION["facets"])
    written = list(dict.fromkeys(queries()))

    def ask(start: str, client: Client = reader) -> Callable[[str], object]:
        return lambda text: client.get(start + text.replace(" ", "+"))

    def put(text: str) -> object:
        return operator.send("PUT", "/api/documents", orjson.dumps([pushed(text)]))

    def delete(text: str) -> object:
        return operator.send("DELETE", f"/api/documents/{pushed(text)['id']}")

    jobs = {
        "API: a search": (reader.search, queries()),
        "API: with a typo": (reader.search, queries.misspelt()),
        "API: while typing": (ask("/api/search?typing=true&q="), queries(lambda it: it[:-1])),
        "API: filters and facets": (ask(f"/api/search?{counted}q="), queries()),
        "API: sorted": (ask("/api/search?sort=-year&q="), queries()),
        "API: more like this": (ask("/api/search?like="), keys),
        "API: an answer": (ask("/api/answer?q="), queries.questions()),
        "API: related documents": (ask("/api/related?key="), keys),
        "API: a document": (ask("/api/document?key="), keys),
        "API: completions": (ask("/suggest?q="), queries(lambda text: text[:4])),
        "API: a click": (lambda text: reader.click(answers[text], 1), list(answers)),
        "Page: a search": (ask("/search?q="), queries()),
        "Page: a question": (ask("/search?q="), queries.questions()),
        "Page: filtered": (ask(f"/search?{narrowed}q="), queries()),
        "Page: browsing": (ask("/search?q=&filter=year:"), list(map(str, range(1990, 2020)))),
        "Page: a click": (reader.get, links),
        "Page: a document": (ask("/document?key="), keys),
        "Page: why this order": (ask("/operator/explain?q=", operator), queries()),
        "API: a push": (put, written),
        "API: a deletion": (delete, written),
    }
    for name, (job, inputs) in jobs.items():
        yield name, mean_seconds(job, inputs)
    for page in OPERATOR_PAGES:
        yield f"Page: /operator/{page}", mean_seconds(ask("/operator/", operator), [page] * 2)


def time_agent(folder: Path, queries: Queries) -> Timings:
    words = ["-m", "striver", "--site", str(folder), "mcp", *AS_USER]
    server = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))

    async def converse() -> float:
        async with AgentClient(server) as agent:
            await agent.call_tool("search", {"query": "warm up"})
            start = time.perf_counter()
            for text in queries():
                await agent.call_tool("search", {"query": text})
            return (time.perf_counter() - start) / QUERIES

    yield "Agent: a search", asyncio.run(converse())


def time_commands(folder: Path, commands: Sequence[Sequence[object]]) -> Timings:
    for name, *arguments in commands:
        start = time.perf_counter()
        THIS.run(folder, *str(name).split(), *arguments)
        yield f"`striver {name}`", time.perf_counter() - start


def judgments(site: Site, queries: list[str], scratch: Path) -> list[object]:
    """The options that name them. A query's one relevant record is third by title."""
    wanted = (site.search(text, "title", size=3)[-1:] or site.search(text)[:1] for text in queries)
    rows = (f"{n} 0 {each.id} 1\n" for n, found in enumerate(wanted) for each in found)
    (scratch / "qrels").write_text("".join(rows))
    (scratch / "q.tsv").write_text("".join(f"{n}\t{text}\n" for n, text in enumerate(queries)))
    return ["--queries", scratch / "q.tsv", "--qrels", scratch / "qrels"]


def measure(count: int, scratch: Path) -> Timings:
    folder, records, queries = scratch / "site", scratch / "records.jsonl", Queries()
    records.write_bytes(b"\n".join(map(orjson.dumps, map(record_of, recombined(count)))))
    yield from time_commands(folder, [["init"], ["index", records], ["sync"], ["check"]])
    with Site.open(folder) as site:
        judged, simulated = judgments(site, queries(), scratch), ["--origin", "simulated"]
        yield from time_commands(
            folder,
            [
                ["--help"],
                ["search", "warm up", *AS_USER],
                ["answer", "What is a whale?", *AS_USER],
                ["explain", "warm up"],
                ["simulate", *judged, "--impressions", count // RECORDS_A_SEARCH],
                *([name, *simulated] for name in ("train", "retrain", "report", "failed")),
                ["status"],
                ["evaluate", *judged],
                ["log export", scratch / "ubi.ndjson", *simulated],
                ["log forget", "nobody"],
                ["backup", scratch / "backup.zip"],
            ],
        )
        size = (folder / DATABASE_FILE).stat().st_size / site.store.log.volume().impressions
        print(f"With {count:,} records, the database has {size / 1000:.1f} KB an impression.")
        yield from time_commands(scratch / "restored", [["restore", scratch / "backup.zip"]])
        token, start = THIS.run(folder, "token", *AS_USER).strip(), time.perf_counter()
        with serving(folder) as server:
            (reader := Client(server.url, token)).search("ready")
            yield "`striver serve`, to its first answer", time.perf_counter() - start
            yield from time_routes(reader, Client(server.url, site.secrets.operator), queries)
        yield from time_agent(folder, queries)
        yield from time_python(site, queries)


def shown(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


def main(count: int = RECORDS) -> None:
    with tempfile.TemporaryDirectory() as usual, tempfile.TemporaryDirectory() as large:
        first = dict(measure(count, Path(usual)))
        print(f"| Records | {count:,} | {10 * count:,} | Growth |")
        for name, seconds in measure(10 * count, Path(large)):
            growth = seconds / first[name]
            print(
                f"| {name} | {shown(first[name])} | {shown(seconds)} | {growth:.1f} |", flush=True
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
