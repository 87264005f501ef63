"""`striver recommend`: errors and speed beside Surprise, top items, and ten million ratings.

python -m benchmarks.recommending [ratings] [lists] [large] [large-blend] [large-lists]
                                   [large-surprise]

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
from scipy.linalg import inv
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from benchmarks.common import SCRATCH, public_data
from benchmarks.simulated_ratings import simulated_ratings
from striver import RatingPredictor
from striver.cli.output import print_table
from striver.core.times import DAY
from striver.mining.recommend.estimators import METHODS
from striver.mining.recommend.list_quality import list_quality
from striver.mining.recommend.rating_files import RatingReader
from striver.mining.recommend.rating_table import as_table
from striver.mining.recommend.ratings import rmse


def simulated(users, items, count, test_count):
    """Training and test rows of user, item, rating and time."""
    pairs, ratings = simulated_ratings(users, items, count, seed=1)
    rows = np.column_stack([pairs.users, pairs.items, ratings, pairs.days * DAY]).astype(int)
    is_test = np.random.default_rng(0).random(len(rows)) < test_count / len(rows)
    return rows[~is_test], rows[is_test]


def dense_core(train, test, least=8):
    """The rows whose user and item each keep this many training ratings among such rows."""
    while True:
        users, items = (np.flatnonzero(np.bincount(train[:, at]) >= least) for at in (0, 1))
        kept = [it[np.isin(it[:, 0], users) & np.isin(it[:, 1], items)] for it in (train, test)]
        if len(kept[0]) == len(train):
            return kept
        train, test = kept


def rating_files(name):
    return [public_data(f"ratings/{name}/{part}.csv.gz") for part in ("train", "test")]


def rating_sets():
    for name in ("movietweetings", "filmtrust"):
        yield name, *map(RatingReader(print).read, rating_files(name))
    tweets = (
        np.loadtxt(it, int, delimiter=",", skiprows=1) for it in rating_files("movietweetings")
    )
    dense = {"movietweetings, core": dense_core(*tweets)}
    dense["simulated, dense"] = simulated(943, 1682, 100_000, 20_000)
    for name, parts in dense.items():
        print(f"{name}: {len(parts[0]):,} training ratings")
        yield name, *(as_table(rows[:, [0, 1, 3]], rows[:, 2]) for rows in parts)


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
        peers = {
            "BaselineOnly": surprise.BaselineOnly(verbose=False),
            "SVD++": surprise.SVDpp(random_state=0),
            "SVD++, cached": surprise.SVDpp(random_state=0, cache_ratings=True),
        }
        for label, peer in peers.items():
            seconds = seconds_of(peer.fit, known)
            predicted = np.array([peer.predict(*pair).est for pair in zip(*ids(test), strict=True)])
            rows.append((name, f"Surprise {label}", predicted, test, seconds))
    print_table(
        ("Data", "Method", "RMSE", "Fit, s"),
        ((*names, f"{rmse(it, test.ratings):.4f}", f"{s:.2f}") for *names, it, test, s in rows),
    )


def measure(label, *arguments):
    """Print a Python process's JSON, CPU time and peak memory."""
    with subprocess.Popen(
        [sys.executable, *arguments],
        stdout=subprocess.PIPE,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
    ) as process:
        facts = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{label}: {seconds:.0f} s, {usage.ru_maxrss * 1024 / 1e6:,.0f} MB, {facts}", flush=True)


def command(label, *arguments):
    SCRATCH.mkdir(parents=True, exist_ok=True)
    output = "--json", "--predictions", SCRATCH / "recommended"
    measure(label, "-m", "striver", "recommend", *arguments, *output)


def call(function):
    """Python's arguments to run one of these functions in a process of its own."""
    return "-c", f"import benchmarks.recommending as it; it.{function.__name__}()"


def ease(penalty=100):
    """EASE (Steck 2019) on CiteULike. Woodbury's identity inverts users by users, the smaller."""
    folder = public_data("implicit/citeulike-t")
    train, test = (RatingReader(print).read(folder / f"{it}.csv.gz") for it in ("train", "test"))
    chosen = csr_array((np.ones(len(train), "f"), (train.users.places, train.items.places)))
    gram = (chosen @ chosen.T).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    spread = chosen.T @ inv(gram, overwrite_a=True)
    spread /= chosen.T.multiply(spread).sum(axis=1)[:, None] - 1
    spread[chosen.T.nonzero()] = -np.inf
    top = ([train.items.ids[at] for at in np.argsort(-it)[:10]] for it in spread.T)
    lists = dict(zip(train.users.ids, top, strict=True))
    print(json.dumps(list_quality(lists, test, np.ones(len(test), bool), 10)))


def lists():
    folder = public_data("implicit/citeulike-t")
    files = "--train", folder / "train.csv.gz", "--test", folder / "test.csv.gz"
    command("CiteULike", *files)
    command("CiteULike with texts", *files, "--texts", folder / "corpus.jsonl.gz")
    measure("CiteULike, EASE", *call(ease))


LARGE = SCRATCH / "large-train.csv", SCRATCH / "large-test.csv"


def write_large_files():
    SCRATCH.mkdir(parents=True, exist_ok=True)
    for path, rows in zip(LARGE, simulated(70_000, 10_000, 10_150_000, 100_000), strict=True):
        with path.open("w") as file:
            for block in np.array_split(rows, 100):
                file.write("%d,%d,%d,%d\n" * len(block) % tuple(block.ravel().tolist()))


def large(*options):
    command(" ".join(options), "--train", LARGE[0], "--test", LARGE[1], *options)


def surprise_on_large():
    """Plain SVD, since the time of SVD++ grows with the square of each user's ratings."""
    reader = surprise.Reader(line_format="user item rating timestamp", sep=",")
    train, test = (surprise.Dataset.load_from_file(path, reader) for path in LARGE)
    model = surprise.SVD(random_state=0).fit(train.build_full_trainset())
    predicted = model.test(test.construct_testset(test.raw_ratings))
    print(json.dumps({"rmse": surprise.accuracy.rmse(predicted, verbose=False)}))


PARTS = {
    "ratings": ratings,
    "lists": lists,
    "large": lambda: large("--method", "bellkor"),
    "large-blend": lambda: large("--method", "blend"),
    "large-lists": lambda: large("--top", "10"),
    "large-surprise": lambda: measure("Surprise SVD", *call(surprise_on_large)),
}

if __name__ == "__main__":
    with threadpool_limits(1):
        for part in sys.argv[1:] or PARTS:
            if part.startswith("large") and not LARGE[1].exists():
                # Elsewhere, as a child's peak memory starts at its parent's.
                subprocess.run([sys.executable, *call(write_large_files)], check=True)
            PARTS[part]()
