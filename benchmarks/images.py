"""Words for pictures: on Corel-5k, on Tux Paint's stamps in a real site, and at ten times the size.

python -m benchmarks.images [corel] [stamps] [scale]
"""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from sklearn.metrics import average_precision_score

from benchmarks.common import debian_package, public_data
from striver import Site
from striver.core.arrays import Array
from striver.mining.images.guessing import LEAST_USES, keywords

Row = dict[str, Any]


def run(*arguments: object) -> str:
    """Run the command; gives its processor time, and the peak memory of its largest process."""
    command = [sys.executable, "-m", "striver", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def write_rows(file: Path, rows: Iterable[Row]) -> Path:
    file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return file


def annotate(folder: Path, train: Iterable[Row], test: Iterable[Row]) -> str:
    """The command never sees the test pictures' words."""
    unlabelled = ({name: it for name, it in row.items() if name != "words"} for row in test)
    files = "--train", write_rows(folder / "train.jsonl", train)
    others = "--test", write_rows(folder / "test.jsonl", unlabelled)
    return run("images", "annotate", *files, *others, "--scores", folder / "scores.jsonl")


def written_scores(folder: Path, words: list[str]) -> Array:
    lines = (folder / "scores.jsonl").read_text().splitlines()
    return np.array([[row["scores"][it] for it in words] for row in map(json.loads, lines)])


def counts(rows: list[Row], field: str, names: list[Any]) -> Array:
    return np.array([[each[it] for it in names] for each in (Counter(it[field]) for it in rows)])


def mean_precision(scores: Array, truth: Array) -> float:
    """Over the words that some test picture has."""
    used = truth.any(axis=0)
    return float(average_precision_score(truth[:, used], scores[:, used]))


def by_chance(truth: Array) -> float:
    rng = np.random.default_rng(0)
    return float(np.mean([mean_precision(rng.random(truth.shape), truth) for _ in range(10)]))


def corel_rows() -> tuple[list[Row], list[Row]]:
    files = (public_data(f"images/corel5k/{it}.jsonl.gz") for it in ("train", "test"))
    train, test = (gzip.decompress(it.read_bytes()).splitlines() for it in files)
    return list(map(json.loads, train)), list(map(json.loads, test))


def relevance_model(train: list[Row], test: list[Row], words: list[str]) -> Array:
    """CMRM (Jeon, Lavrenko and Manmatha 2003), smoothed by 0.1 for words and 0.9 for blobs."""
    names = sorted({it for row in train for it in row["blobs"]})
    said, shown = counts(train, "words", words), counts(train, "blobs", names)
    lengths = said.sum(axis=1, keepdims=True) + shown.sum(axis=1, keepdims=True)
    of_word = 0.9 * said / lengths + 0.1 * said.sum(axis=0) / lengths.sum()
    of_blob = 0.1 * shown / lengths + 0.9 * shown.sum(axis=0) / lengths.sum()
    joint = np.exp(counts(test, "blobs", names) @ np.log(of_blob).T) @ of_word
    return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def corel(folder: Path) -> None:
    train, test = corel_rows()
    words = sorted({it for row in train for it in row["words"]})
    truth, cost = counts(test, "words", words) > 0, annotate(folder, train, test)
    used = truth.any(axis=0)
    print(f"Corel-5k, {used.sum()} words: {cost}. Chance has a MAP of {by_chance(truth):.3f}.")
    methods = {"CMRM": relevance_model(train, test, words), "Ours": written_scores(folder, words)}
    for name, scores in methods.items():
        given = np.argsort(np.argsort(-scores)) < 5
        right = (given & truth).sum(axis=0)[used]
        precision = (right / np.maximum(given.sum(axis=0)[used], 1)).mean()
        recall = (right / truth.sum(axis=0)[used]).mean()
        print(
            f"{name}: MAP {mean_precision(scores, truth):.3f}; five words a picture: precision"
            f" {precision:.3f}, recall {recall:.3f}, words ever right {(right > 0).sum()}"
        )


def stamps(folder: Path) -> None:
    """A stamp's true words are those of its caption and its folders."""
    top = debian_package("tuxpaint-stamps-default") / "usr/share/tuxpaint/stamps"
    files = sorted(it for it in top.rglob("*.png") if it.with_suffix(".txt").exists())
    random.Random(0).shuffle(files)
    captions = [it.with_suffix(".txt").read_text().partition("\n")[0] for it in files]
    texts = [f"{a} {b.parent.relative_to(top)}" for a, b in zip(captions, files, strict=True)]
    rows = [
        {"id": f"IMG_{number:04}.png", "file": str(file), "words": sorted(words)}
        for number, (file, words) in enumerate(zip(files, keywords(texts, "english"), strict=True))
    ]
    train, test = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    (pictures := folder / "stamps").mkdir()
    for file, caption in zip(files[: len(train)], captions, strict=False):
        (copy := pictures / file.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
        copy.with_suffix(".txt").write_text(caption)
    for row in test:
        shutil.copy(row["file"], pictures / row["id"])
    print(f"{len(train)} stamps with words and {len(test)} without: {index(folder, pictures)}")
    annotate(folder, train, test)
    uses = Counter(it for row in train for it in row["words"])
    for least in (1, LEAST_USES):
        words = sorted(uses.keys() & {it for row in test for it in row["words"]})
        words = [it for it in words if uses[it] >= least]
        truth = counts(test, "words", words) > 0
        ranks = searched_ranks(folder, words, [it["id"] for it in test])
        found, right = (ranks > 0).sum(), (truth & (ranks > 0)).sum()
        print(
            f"MAP over the {len(words)} words that {least} or more examples have: chance"
            f" {by_chance(truth):.3f}, annotate"
            f" {mean_precision(written_scores(folder, words), truth):.3f}, the site's search"
            f" {listed_precision(ranks, truth):.3f}, of whose {found} results {right} are right"
        )


def index(folder: Path, pictures: Path) -> str:
    Site.create(folder / "site").close()
    return run("--site", folder / "site", "index", pictures, "--pictures")


def searched_ranks(folder: Path, words: list[str], names: list[str]) -> Array:
    """Each picture's rank, among those with these names, in each word's results; 0 if absent."""
    ranks = np.zeros((len(names), len(words)), int)
    with Site.open(folder / "site") as site:
        for column, word in enumerate(words):
            found = site.pictures.search(word, size=100, verbatim=True)
            rows = [names.index(it.name) for it in found if it.name in names]
            ranks[rows, column] = np.arange(1, len(rows) + 1)
    return ranks


def listed_precision(ranks: Array, truth: Array) -> float:
    """MAP, where a picture that is not listed earns nothing."""
    hits = (np.sort(it[has & (it > 0)]) for it, has in zip(ranks.T, truth.T, strict=True))
    sums = [(np.arange(1, len(it) + 1) / it).sum() for it in hits]
    return float(np.mean(sums / truth.sum(axis=0)))


def scale(folder: Path) -> None:
    train, test = corel_rows()
    for times in (1, 10):
        many = (
            [it | {"id": f"{it['id']}-{copy}"} for copy in range(times) for it in part]
            for part in (train, test)
        )
        print(f"Annotating, {times * 5000:,} pictures: {annotate(folder, *many)}")
    for count in (500, 5000):
        (pictures := folder / str(count) / "pictures").mkdir(parents=True)
        for number in range(count):
            draw_shape(pictures, number)
        first = index(pictures.parent, pictures)
        again = run("--site", pictures.parent / "site", "sync")
        print(f"Indexing {count:,} pictures: {first}; a sync with no change: {again}")


def draw_shape(folder: Path, number: int) -> None:
    """Every other one has a telling name."""
    rng = random.Random(number)
    colour = rng.choice(["red", "green", "blue", "orange", "purple"])
    shape, image = rng.choice(["ellipse", "rectangle"]), Image.new("RGB", (240, 180), "white")
    box = [rng.randrange(80) + it for it in (0, 0, 150, 100)]
    getattr(ImageDraw.Draw(image), shape)(box, colour)
    image.save(folder / f"{f'{colour}_{shape}' if number % 2 else 'IMG'}_{number}.png")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (corel, stamps, scale)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
