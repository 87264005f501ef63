"""`striver recommend`: errors and speed beside Surprise, top items, and ten million ratings.

python -m benchmarks.recommending [ratings] [lists] [large] [large-blend] [large-lists]

Times are CPU seconds on one thread. The large file is simulated, and is made on first use.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import surprise
from threadpoolctl import threadpool_limits

from benchmarks.common import SCRATCH, public_data
from benchmarks.simulated_ratings import simulated_ratings
from striver import RatingPredictor
from striver.cli.output import print_table
from striver.mining.recommend.estimators import METHODS
from striver.mining.recommend.rating_files import RatingReader
from striver.mining.recommend.rating_table import DAY, as_table
from striver.mining.recommend.ratings import rmse


def simulated(users, items, count, test_count):
    """Training and test rows of user, item, rating and time."""
    pairs, ratings = simulated_ratings(users, items, count, seed=1)
    rows = np.column_stack([pairs.users, pairs.items, ratings, pairs.days * DAY]).astype(int)
    is_test = np.random.default_rng(0).random(len(rows)) < test_count / len(rows)
    return rows[~is_test], rows[is_test]


def rating_sets():
    for name in ("movietweetings", "filmtrust"):
        files = (public_data(f"ratings/{name}/{part}.csv.gz") for part in ("train", "test"))
        yield name, *map(RatingReader(print).read, files)
    parts = simulated(943, 1682, 100_000, 20_000)
    yield "simulated, dense", *(as_table(rows[:, [0, 1, 3]], rows[:, 2]) for rows in parts)


def seconds_of(job, *arguments):
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def ids(table):
    return ([column.ids[at] for at in column.places] for column in (table.users, table.items))


def ratings():
    rows = []
    for name, train, test in rating_sets():
        RatingPredictor("bellkor").fit([(0, 0)], [1])  # Loads the kernels.
        for method in METHODS:
            seconds = seconds_of((model := RatingPredictor(method)).fit, train)
            rows.append((name, method, model.predict(replace(test, ratings=None)), test, seconds))
        scale = surprise.Reader(rating_scale=model.scale_)
        cells = [(*row, None) for row in zip(*ids(train), train.ratings.tolist(), strict=True)]
        known = surprise.Dataset(scale).construct_trainset(cells)
        for peer in (surprise.BaselineOnly(verbose=False), surprise.SVDpp(random_state=0)):
            seconds = seconds_of(peer.fit, known)
            predicted = np.array([peer.predict(*pair).est for pair in zip(*ids(test), strict=True)])
            rows.append((name, f"Surprise {type(peer).__name__}", predicted, test, seconds))
    print_table(
        ("Data", "Method", "RMSE", "Fit, s"),
        ((*names, f"{rmse(it, test.ratings):.4f}", f"{s:.2f}") for *names, it, test, s in rows),
    )


def command(label, *arguments):
    """Print the whole command's summary, CPU time and peak memory."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    words = "recommend", *arguments, "--json", "--predictions", SCRATCH / "recommended"
    with subprocess.Popen(
        [sys.executable, "-m", "striver", *words],
        stdout=subprocess.PIPE,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    ) as process:
        facts = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{label}: {seconds:.0f} s, {usage.ru_maxrss * 1024 / 1e6:,.0f} MB, {facts}", flush=True)


def lists():
    folder = public_data("implicit/citeulike-t")
    files = "--train", folder / "train.csv.gz", "--test", folder / "test.csv.gz"
    command("CiteULike", *files)
    command("CiteULike with texts", *files, "--texts", folder / "corpus.jsonl.gz")


LARGE = SCRATCH / "large-train.csv", SCRATCH / "large-test.csv"


def write_large_files():
    SCRATCH.mkdir(parents=True, exist_ok=True)
    for path, rows in zip(LARGE, simulated(70_000, 10_000, 10_150_000, 100_000), strict=True):
        with path.open("w") as file:
            for block in np.array_split(rows, 100):
                file.write("%d,%d,%d,%d\n" * len(block) % tuple(block.ravel().tolist()))


def large(*options):
    if not LARGE[1].exists():  # Elsewhere, as a child's peak memory starts at its parent's.
        code = "import benchmarks.recommending as it; it.write_large_files()"
        subprocess.run([sys.executable, "-c", code], check=True)
    command(" ".join(options), "--train", LARGE[0], "--test", LARGE[1], *options)


PARTS = {
    "ratings": ratings,
    "lists": lists,
    "large": lambda: large("--method", "bellkor"),
    "large-blend": lambda: large("--method", "blend"),
    "large-lists": lambda: large("--top", "10"),
}

if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
