"""The Ranking SVM against liblinear on the pairs' differences: `python -m benchmarks.ranking_svm`.

Times are CPU seconds; set OMP_NUM_THREADS=1. liblinear is not charged for building the differences.
Name parts to run only those: dense, mq2008, sparse, growth, long, command, file.
"""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from benchmarks.common import SCRATCH, command_seconds, compared
from benchmarks.letor import PUBLISHED_C, fold_files, read_fold
from benchmarks.released import COMMIT, THIS, Installation, released
from striver import RankingSVM
from striver.ltr.protocol import Matrix, Pairs, TrainingSet
from striver.ltr.training_sets import graded_pairs

BY_HAND = """
import sys, numpy as np
from sklearn.datasets import load_svmlight_file
from sklearn.svm import LinearSVC
X, y, qid = load_svmlight_file(sys.argv[1], query_id=True)
X, parts = X.toarray(), []
for rows in np.split(np.arange(len(y)), np.flatnonzero(np.diff(qid)) + 1):
    better, worse = np.nonzero(y[rows, None] > y[rows])
    parts.append(X[rows[better]] - X[rows[worse]])
Z = np.vstack(parts)
signs = np.resize([1, -1], len(Z))
model = LinearSVC(C=10 / len(parts), loss="hinge", fit_intercept=False, tol=0.1)
np.savetxt(sys.argv[2], model.fit(Z * signs[:, None], signs).coef_)
"""


def cpu_seconds(job: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def peak_megabytes(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def correlated(rows: int) -> np.ndarray:
    """60 features that share ten factors."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(rows, 10)) @ random.normal(size=(10, 60)) / 3
    return factors + 0.3 * random.normal(size=(rows, 60))


def graded(features: Matrix, list_length: int) -> TrainingSet:
    """Three grades from a noisy linear merit."""
    random, rows = np.random.default_rng(1), features.shape[0]
    merit = features @ random.normal(size=features.shape[1])
    labels = np.digitize(merit / merit.std() + 0.7 * random.normal(size=rows), [0.5, 1.5])
    return TrainingSet(features, np.arange(0, rows + 1, list_length), labels.astype(float))


def all_pairs(data: TrainingSet) -> Pairs:
    implied = graded_pairs(data)
    return implied.sample(implied.count)


def against_liblinear(title: str, data: TrainingSet, C: float, repeats: int = 1) -> None:
    X, pairs = data.features, all_pairs(data)
    signs = np.resize([1, -1], len(pairs.better))
    first, second = np.where(signs > 0, [pairs.better, pairs.worse], [pairs.worse, pairs.better])
    differences = X[first] - X[second]
    ours = RankingSVM(C)
    peer = LinearSVC(C=C, loss="hinge", fit_intercept=False, tol=0.1, random_state=0)
    our_time = cpu_seconds(lambda: ours.fit_pairs(X, pairs.better, pairs.worse), repeats)
    peer_time = cpu_seconds(lambda: peer.fit(differences, signs), repeats)
    our_objective, peer_objective = (
        w @ w / 2 + C * np.maximum(0, 1 - signs * (differences @ w)).sum()
        for w in (ours.coef_, peer.coef_[0])
    )
    print(
        f"{title}, {len(signs):,} pairs, C={C:.3g}: {our_time:.3f} s against {peer_time:.3f} s, "
        f"{peer_time / our_time:.1f} times as fast; "
        f"objective {our_objective / peer_objective - 1:+.4%}"
    )


def dense() -> None:
    against_liblinear("60 correlated features", graded(correlated(52_000), 80), 0.01)


def mq2008() -> None:
    training = read_fold(0)[0]
    against_liblinear("MQ2008 fold 1", training, PUBLISHED_C[0] / (len(training.bounds) - 1), 5)


def wide_sparse() -> None:
    rows, columns, words = 50_000, 100_000, 50
    odds = 1 / np.arange(10, columns + 10)  # Zipf's law, as for words.
    chosen = np.random.default_rng(0).choice(columns, rows * words, p=odds / odds.sum())
    places = np.array([np.repeat(np.arange(rows), words), chosen], dtype=np.int32)
    features = sparse.csr_array((np.full(rows * words, words**-0.5), places), (rows, columns))
    data = graded(features, 25)
    for C in (0.01, 0.1, 1):
        against_liblinear("100,000 sparse features", data, C)
    qid = np.arange(rows) // 25
    print(f"  peak {peak_megabytes(lambda: RankingSVM().fit(features, data.labels, qid)):.0f} MB")


def growth() -> None:
    for rows in (52_000, 520_000):
        data = graded(correlated(rows), 80)
        pairs = all_pairs(data)

        def fit(data: TrainingSet = data, pairs: Pairs = pairs) -> None:
            RankingSVM().fit_pairs(data.features, pairs.better, pairs.worse)

        print(
            f"{len(pairs.better):,} pairs: {cpu_seconds(fit, 2):.2f} s, "
            f"{peak_megabytes(fit):.0f} MB beyond the input"
        )


def long_query() -> None:
    data = graded(correlated(100_000), 100_000)
    distinct = data.labels + np.random.default_rng(2).random(100_000)
    for title, labels in (("3 grades", data.labels), ("100,000 grades", distinct)):
        seconds = cpu_seconds(lambda labels=labels: RankingSVM().fit(data.features, labels))
        print(f"One query of 100,000 rows, {title}: {seconds:.2f} s")


def command() -> None:
    def child_seconds(*arguments: object) -> float:
        words = [sys.executable, *map(str, arguments)]
        return command_seconds(lambda: subprocess.run(words, check=True))[1]

    files = fold_files(0)[0], SCRATCH / "ranking-svm-model"
    learn = "-m", "striver", "ltr", "learn", "-v", 0, "-c", 10
    ours = min(child_seconds(*learn, *files) for _ in range(3))
    peer = min(child_seconds("-c", BY_HAND, *files) for _ in range(3))
    print(
        f"`striver ltr learn` on MQ2008 fold 1: {ours:.2f} s against {peer:.2f} s for a "
        f"scikit-learn script, {peer / ours:.1f} times as fast"
    )


def large_file() -> None:
    """The best of three turns with the last release; with six decimals, and with every digit."""
    data, old = graded(correlated(100_000), 100), released()
    path, models = SCRATCH / "ranking-svm-rows", {}

    def learn(striver: Installation) -> None:
        striver.run(SCRATCH, "ltr", "learn", path, model := SCRATCH / "ranking-svm-model")
        models[striver] = model.read_text()

    for form in ("%.6f", "%r"):
        cells = " ".join(f"{index}:{form}" for index in range(1, 61))
        with path.open("w") as file:
            for row, (label, values) in enumerate(zip(data.labels, data.features, strict=True)):
                print(f"{label:.0f} qid:{row // 100}", cells % tuple(values.tolist()), file=file)
        rounds = [[command_seconds(partial(learn, it)) for it in (THIS, old)] for _ in range(3)]
        print(
            f"100,000 rows of 60 features, {path.stat().st_size / 1e6:.0f} MB, against {COMMIT}:"
            f" {compared(*np.min(rounds, axis=0))}; the same model: {models[THIS] == models[old]}"
        )
    path.unlink()


PARTS = {
    "dense": dense,
    "mq2008": mq2008,
    "sparse": wide_sparse,
    "growth": growth,
    "long": long_query,
    "command": command,
    "file": large_file,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
