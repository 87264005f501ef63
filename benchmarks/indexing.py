"""Indexing against its peers: `python -m benchmarks.indexing records|fields|whoosh [DOCUMENTS]`.

`records` and `fields` run `striver index` on GCIDE against the last release, in turns.
`whoosh` compares with stock Whoosh, in processor time. `manual` runs Python's against Pagefind.
"""

import multiprocessing
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import orjson

from benchmarks.common import command_seconds, compared, debian_package
from benchmarks.gcide import gcide_documents, stock_whoosh_index, striver_index
from benchmarks.released import COMMIT, THIS, Installation, released
from benchmarks.sources import MANUALS
from striver.core.documents import Document

ROUNDS = 3
TAGS = ("noun", "verb", "rare", "obsolete", "botany", "law", "music")


def apart(job: Callable[..., tuple], *arguments: object) -> tuple:
    """In a fresh process, since a peak of memory is inherited and never forgotten."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def index_command(striver: Installation, *arguments: object) -> tuple[float, ...]:
    """`command_seconds`, and megabytes of memory at the peak and of disk, for a new site."""
    with tempfile.TemporaryDirectory() as scratch:
        striver.run(site := Path(scratch), "init")
        seconds = command_seconds(lambda: striver.run(site, "index", *arguments))
        disk = sum(path.stat().st_size for path in site.rglob("*")) / 1e6
    return *seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3, disk


def write_records(path: Path, limit: int | None, with_fields: bool) -> tuple:
    draw = random.Random(0)
    with path.open("wb") as file:
        for each in (documents := gcide_documents(limit)):
            record = {"id": each.id, "title": each.title, "text": each.text}
            if with_fields:
                record["url"] = f"https://example.org/entries/{each.id}"
                record["author"] = f"Author {draw.randrange(500)}"
                record |= {"year": draw.randrange(1900, 2020), "tags": draw.sample(TAGS, 2)}
            file.write(orjson.dumps(record) + b"\n")
    return (len(documents),)


def records(limit: int | None, with_fields: bool = False) -> None:
    """Records start no parser, so the command is one process. The release drops further fields."""
    strivers = {"Striver": THIS, COMMIT: released()}
    THIS.run(Path(), "compile")
    with tempfile.TemporaryDirectory() as scratch:
        (count,) = apart(write_records, path := Path(scratch, "gcide.jsonl"), limit, with_fields)
        rounds = [
            [apart(index_command, it, path) for it in strivers.values()] for _ in range(ROUNDS)
        ]
    medians = np.median(rounds, axis=0)
    print(f"{count:,} records, against {COMMIT}: {compared(*medians[:, :2])}")
    for name, (memory, disk) in zip(strivers, medians[:, 2:], strict=True):
        print(f"{name:8} {memory:.0f} MB peak, {disk:.0f} MB on disk")


def manual() -> None:
    from pagefind_bin import get_executable

    folder = debian_package("python3.11-doc") / MANUALS["python3.11-doc"]

    def pagefind() -> tuple[float, ...]:
        with tempfile.TemporaryDirectory() as output:
            options = "--site", folder, "--output-path", output, "--silent"
            return command_seconds(lambda: subprocess.run([get_executable(), *options], check=True))

    def striver(*options: str) -> tuple[float, ...]:
        return index_command(THIS, folder, "--base-url", "/", *options)[:2]

    THIS.run(Path(), "compile")
    rounds = [(pagefind(), striver(), striver("--no-sections")) for _ in range(ROUNDS)]
    theirs, *ours = np.median(rounds, axis=0)
    for name, seconds in zip(("With a categoriser", "With --no-sections"), ours, strict=True):
        print(f"{name}, against Pagefind: {compared(seconds, theirs)}")


def measure(index: Callable[..., object], folder: Path, limit: int | None) -> tuple[float, str]:
    documents = gcide_documents(limit)
    start = time.process_time()
    index(folder, documents)
    seconds = time.process_time() - start
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    disk = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
    return seconds, f"{len(documents):,} documents, {memory:.0f} MB peak, {disk:.0f} MB on disk"


def whoosh(limit: int | None) -> None:
    times = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, index in (("striver", striver_index), ("whoosh", stock_whoosh_index)):
            seconds, rest = apart(measure, index, Path(scratch, name), limit)
            times.append(seconds)
            print(f"{name:8} {seconds:6.1f} s  {rest}")
        print(f"Striver is {times[1] / times[0]:.1f} times as fast.")
        start = time.process_time()
        striver_index(Path(scratch, "striver"), [Document("new", "One more", "A small update.")])
        print(f"Adding one more document takes {time.process_time() - start:.2f} s.")


if __name__ == "__main__":
    part, size = [*sys.argv[1:], None, None][:2]
    limit = int(size) if size else None
    if part in ("records", "fields"):
        records(limit, with_fields=part == "fields")
    elif part == "whoosh":
        whoosh(limit)
    elif part == "manual":
        manual()
    else:
        sys.exit(__doc__)
