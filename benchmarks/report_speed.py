"""The report on a million impressions that all belong to its experiment.

A thousand simulated searches are copied under new ids and visitors. Only the copies that the
report can read whole keep their snapshots, which would otherwise fill gigabytes. The peer is the
least that a report written in Python would do: fetching each search's visitor and credits.
"""

import argparse
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.scifact import scifact_queries, scifact_site
from striver.evaluation.users import make_user
from striver.experiments import lifecycle
from striver.experiments.simulate import Simulation
from striver.reporting.renderers import render_overview, render_page
from striver.reporting.report import build_report
from striver.reporting.site_overview import build_overview
from striver.reporting.traffic import WINDOW
from striver.site import DATABASE_FILE, Site
from striver.store.schema import impressions

SEARCHES = 1000


def fill(site: Site, method: str, total: int) -> None:
    def simulate() -> None:
        parts = (site.searcher, site.store.log)
        for _ in Simulation(*parts, scifact_queries(), make_user("pbm"), SEARCHES, zipf=1):
            pass

    simulate()
    site.retrain("simulated")
    with site.store.change() as state:
        names = ["learned", "live"]
        lifecycle.start_experiment(state, site.rankers, names, 0, method=method, origin="simulated")
    simulate()
    fresh = {"id": "hex(randomblob(10))", "visitor": "hex(randomblob(12))", "dedup_key": "NULL"}
    fresh |= {"number": "number + :shift", "time": "time + :shift"}
    names = impressions.c.keys()
    columns = ", ".join(fresh.get(name, name) for name in names)
    with closing(sqlite3.connect(site.folder / DATABASE_FILE)) as database, database:
        database.execute("PRAGMA cache_size = -400000")
        for shift in range(SEARCHES, total, SEARCHES):
            copies = [
                f"impressions ({', '.join(names)}) SELECT {columns} FROM impressions WHERE number",
                "clicks SELECT impression + :shift, rank, time, flag FROM clicks WHERE impression",
            ]
            if shift >= total - WINDOW:
                copies.append(
                    "details SELECT impression + :shift, listing, snapshot FROM details "
                    "WHERE impression"
                )
            for copy in copies:
                statement = f"INSERT INTO {copy} BETWEEN {SEARCHES + 1} AND {2 * SEARCHES}"
                database.execute(statement, {"shift": shift})


def seconds(job: Callable[[], object]) -> tuple[float, float]:
    """The least processor time, with that of child processes, and wall time of three runs."""

    def clocks() -> tuple[float, float]:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime, time.perf_counter()

    runs = []
    for _ in range(3):
        before = clocks()
        job()
        runs.append([end - start for start, end in zip(before, clocks(), strict=True)])
    return min(run[0] for run in runs), min(run[1] for run in runs)


def measure(folder: Path) -> None:
    def page() -> None:
        with Site.open(folder) as site:
            render_page(build_report(site))

    def overview() -> None:
        with Site.open(folder) as site:
            render_overview(build_overview(site, "simulated"))

    def command() -> None:
        words = [sys.executable, "-m", "striver", "--site", str(folder), "report", "--json"]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)

    def fetch() -> None:
        with closing(sqlite3.connect(folder / DATABASE_FILE)) as database:
            database.execute("SELECT number, visitor, flag, credits FROM impressions").fetchall()

    jobs = {
        "only fetching the rows": fetch,
        "the overview": overview,
        "the whole page": page,
        "striver report": command,
    }
    times = {name: seconds(job) for name, job in jobs.items()}
    for name, (processor, wall) in times.items():
        ratio = processor / times["only fetching the rows"][0]
        print(f"  {name:23} {processor:5.2f} s processor {wall:6.2f} s wall {ratio:5.2f} x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--impressions", type=int, default=1_000_000)
    total = parser.parse_args().impressions
    for method in ("team-draft", "split"):
        with tempfile.TemporaryDirectory() as folder:
            with scifact_site(Path(folder)) as site:
                fill(site, method, total)
                print(f"{method}, {build_report(site).standing.searches:,} searches")
            measure(Path(folder))


if __name__ == "__main__":
    main()
