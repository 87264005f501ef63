"""Five remote engines, one of them hung: how long 50 pages in a row take from a real server.

python -m benchmarks.hung_engine [--deadline SECONDS] [--results N] [--released]
"""

import argparse
import gzip
import os
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import orjson

from benchmarks.common import cpu_seconds, workers
from benchmarks.released import COMMIT, THIS, Installation, released
from tests.engines.mock import MockEngine, hang, reply

SEARCHES = 50
SCIFACT = Path(__file__).parents[1] / "index" / "scifact"


def working_engines(results: int) -> dict[str, MockEngine]:
    """Four engines that each give other abstracts, whatever they are asked."""
    lines = gzip.decompress((SCIFACT / "corpus.jsonl.gz").read_bytes()).splitlines()
    rows = [row | {"url": f"/{row['_id']}"} for row in map(orjson.loads, lines[: 4 * results])]
    return {f"quick{n}": MockEngine(reply({"results": rows[n::4]})) for n in range(4)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deadline", type=float, default=2.0)
    parser.add_argument("--results", type=int, default=100, help="from each working engine")
    parser.add_argument("--released", action="store_true", help=f"measure {COMMIT} too")
    arguments = parser.parse_args()
    measure(THIS, arguments)
    if arguments.released:
        print(f"\n{COMMIT}")
        measure(released(), arguments)


def measure(striver: Installation, arguments: argparse.Namespace) -> None:
    lines = (SCIFACT / "queries.jsonl").read_bytes().splitlines()
    queries = [orjson.loads(line)["text"] for line in lines[:SEARCHES]]
    with ExitStack() as running:
        site = Path(running.enter_context(tempfile.TemporaryDirectory()))
        engines = working_engines(arguments.results) | {"stuck": MockEngine(reply())}
        settings = f"deadline = {arguments.deadline}\n"
        for name, engine in engines.items():
            running.enter_context(engine)
            settings += f'[engines.{name}]\nkind = "json"\nurl = "{engine.url}"\n'
        striver.run(site, "init")
        (site / "striver.toml").write_text(settings)
        server = running.enter_context(striver.serving(site, "--workers", "1"))
        client = running.enter_context(httpx.Client(base_url=server.url, timeout=60))
        pid = server.process.pid
        client.get("/search", params={"q": "a first search, to load everything"})
        before = workers(pid)
        used = -cpu_seconds(*before)
        engines["stuck"].behaviour = hang
        engines["stuck"].requests.clear()
        pages = [client.get("/search", params={"q": query}).raise_for_status() for query in queries]
        kept, waited = workers(pid) == before, len(engines["stuck"].requests)
        used += cpu_seconds(*before)
    times = [page.elapsed.total_seconds() * 1000 for page in pages]
    print(f"slowest page: the deadline {max(times) - arguments.deadline * 1000:+.0f} ms")
    print(f"median page: {statistics.median(times):.0f} ms")
    print(
        f"CPU time a page: {used / SEARCHES * 1000:.0f} ms, at a load of {os.getloadavg()[0]:.1f}"
    )
    print(f"pages that asked the hung engine: {waited} of {SEARCHES}")
    print(f"pages that name it: {sum('stuck' in page.text for page in pages)} of {SEARCHES}")
    print(f"the same worker at the end: {kept}")


if __name__ == "__main__":
    main()
