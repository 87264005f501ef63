"""Topic detection and tracking: quality on several streams, sensitivity, time and memory.

python -m benchmarks.streams [quality] [sensitivity] [scale]
"""

import gzip
import json
import random
import subprocess
import sys
from collections import defaultdict
from dataclasses import asdict, replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from benchmarks.common import SCRATCH, public_data
from striver.mining.streams.detection import Tuning, detect
from striver.mining.streams.keywords import TermCounts
from striver.mining.streams.tracking import track
from striver.text.analysis import Analyzer

ANALYZER = Analyzer("english")
EXAMPLES = 4
PREFIXES = ["", *(f"q{letter}" for letter in "abcdefghi")]
# A child's `ru_maxrss` starts at its parent's.
MEASURED = """
import re, sys, time
from striver.cli import main
main(standalone_mode=False)
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(f"{time.process_time():5.1f} s {int(peak) / 1024:4.0f} MB", file=sys.stderr)
"""
Labelled = list[tuple[str, str, str]]
"""Each document's title, text and true topic."""


def records(part: str) -> list[dict[str, Any]]:
    with gzip.open(public_data(part)) as file:
        return list(map(json.loads, file))


def news() -> Labelled:
    return [("", it["text"], it["topic"]) for it in records("streams/mstream-news.jsonl.gz")]


def like_tweets(headlines: Labelled) -> Labelled:
    """Topic sizes by Zipf's law; each text loses 15% of its words and gains four of no topic."""
    rng, by_topic = random.Random(0), defaultdict(list)
    for _, text, topic in headlines:
        by_topic[topic].append(text)
    noise = [f"noise{number}x" for number in range(20_000)]
    shares = np.cumsum(1 / (np.arange(len(noise)) + 30)).tolist()
    stream = []
    for rank, topic in enumerate(sorted(by_topic, key=lambda it: -len(by_topic[it])), 1):
        for text in by_topic[topic][: max(1, int(300 / rank**0.9))]:
            words = [word for word in text.split() if rng.random() < 0.85]
            words += rng.choices(noise, cum_weights=shares, k=rng.randint(1, 7))
            stream.append(("", " ".join(words), topic))
    return rng.sample(stream, len(stream))


def in_bursts(headlines: Labelled) -> Labelled:
    """Each topic starts at a random time, and fades over a thirtieth of the stream."""
    rng = random.Random(0)
    starts = {topic: rng.random() for topic in sorted({topic for *_, topic in headlines})}
    return sorted(headlines, key=lambda it: starts[it[2]] + rng.expovariate(30))


def streams() -> dict[str, Labelled]:
    whole = news()
    odd, even = ([it for it in whole if int(it[2]) % 2 == side] for side in (1, 0))
    queries = records("clusters/ambient.jsonl.gz")
    results = [(it, each["query"]) for each in queries for it in each["results"]]
    random.Random(0).shuffle(results)
    stories = [
        it
        for it in records("categories/reuters/test.jsonl.gz")
        if len(it["categories"]) == 1 and it["categories"][0] not in ("earn", "acq")
    ]
    return {
        "News": whole,
        "News, odd topics": odd,
        "News, even topics": even,
        "Even topics, in bursts": in_bursts(even),
        "Even topics, uneven and noisy": like_tweets(even),
        "AMBIENT titles, by query": [(it["title"], "", query) for it, query in results],
        "AMBIENT snippets, by subtopic": [
            (it["title"], it["text"], it["subtopics"][0]) for it, _ in results if it["subtopics"]
        ],
        "Reuters titles, by category": [(it["title"], "", it["categories"][0]) for it in stories],
        "Reuters stories, by category": [
            (it["title"], it["text"], it["categories"][0]) for it in stories
        ],
    }


def analysed(stream: Labelled) -> list[TermCounts]:
    return [TermCounts.of(title, text, ANALYZER) for title, text, _ in stream]


def agreement(stream: Labelled, found: list[int]) -> str:
    truth = [topic for *_, topic in stream]
    nmi = normalized_mutual_info_score(truth, found, average_method="geometric")
    return f"{nmi:.3f} {adjusted_rand_score(truth, found):.3f} {len(set(found)):5}"


def first_stories(stream: Labelled, found: list[int]) -> str:
    """Precision and recall."""
    true, flagged = (
        set(np.unique(each, return_index=True)[1]) for each in ([it[2] for it in stream], found)
    )
    return f"{len(true & flagged) / len(flagged):.2f} {len(true & flagged) / len(true):.2f}"


def single_pass(documents: list[TermCounts], threshold: float = 0.15) -> list[int]:
    """The usual baseline: the nearest centroid by TF-IDF, with IDF from the whole stream."""
    terms, uses = np.unique(np.concatenate([it.terms for it in documents]), return_counts=True)
    centroids = np.zeros((len(terms), min(len(documents), 2000)), np.float32)
    squares: list[float] = []
    found = []
    for each in documents:
        rows = terms.searchsorted(each.terms)
        vector = each.counts * np.log(len(documents) / uses[rows])
        vector /= np.linalg.norm(vector) or 1
        products = np.append(vector @ centroids[rows, : len(squares)], 0)
        best = int(np.append(products[:-1] / np.sqrt(squares), threshold).argmax())
        if best == len(squares):
            squares.append(0)
        squares[best] += 2 * products[best] + 1
        centroids[rows, best] += vector
        found.append(best)
    return found


def macro_f1(stream: Labelled, documents: list[TermCounts]) -> float:
    """Each topic's first four documents are its examples, and all later ones are judged."""
    truth = np.array([topic for *_, topic in stream])
    members = [np.flatnonzero(truth == topic) for topic in np.unique(truth)]
    members = [each for each in members if len(each) > EXAMPLES]
    examples = [[documents[at] for at in each[:EXAMPLES]] for each in members]
    said = np.zeros((len(documents), len(members)), bool)
    for at, topics in enumerate(track(documents, examples)):
        said[at, topics] = True
    scores = []
    for yes, each in zip(said.T, members, strict=True):
        right, later = yes[each[EXAMPLES:]], yes[each[EXAMPLES - 1] + 1 :]
        scores.append(2 * right.sum() / (later.sum() + len(right)))
    return float(np.mean(scores))


def quality() -> None:
    print("Documents, topics | NMI, ARI, clusters, first stories | single pass | tracking F1")
    for name, stream in streams().items():
        documents = analysed(stream)
        found = [story.topic for story in detect(documents)]
        ours = f"{agreement(stream, found)} {first_stories(stream, found)}"
        size = f"{len(stream):6} {len({topic for *_, topic in stream}):4}"
        baseline = agreement(stream, single_pass(documents))
        print(f"{name:31} {size} | {ours} | {baseline} | {macro_f1(stream, documents):.3f}")


def sensitivity() -> None:
    stream = news()
    documents = analysed(stream)
    for name, usual in asdict(Tuning()).items():
        for value in (type(usual)(usual * factor) for factor in (2 / 3, 3 / 2)):
            found = [it.topic for it in detect(documents, replace(Tuning(), **{name: value}))]
            print(f"{name:18} {value:<8.5g} {agreement(stream, found)}")


def scale() -> None:
    """Of the commands. Each repeat of the stream has its own words, so topics keep coming."""
    headlines = news()
    SCRATCH.mkdir(parents=True, exist_ok=True)
    file, examples = SCRATCH / "stream.jsonl", SCRATCH / "stream-examples.jsonl"
    with examples.open("w") as output:
        for number, (_, text, topic) in enumerate(headlines[:600]):
            print(json.dumps({"id": number, "text": text, "categories": [topic]}), file=output)
    for times in (1, 2, 10):
        with file.open("w") as output:
            for number, (prefix, (_, text, _)) in enumerate(product(PREFIXES[:times], headlines)):
                words = " ".join(prefix + word for word in text.split())
                print(json.dumps({"id": number, "text": words}), file=output)
        for command in (["detect"], ["track", "--examples", str(examples)]):
            program = [sys.executable, "-c", MEASURED, "topics", *command, str(file), "--json"]
            run = subprocess.run(program, capture_output=True, text=True, check=True)
            cost = run.stderr.splitlines()[-1]
            print(f"{command[0]:6} {times * len(headlines):7,} documents: {cost}")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (quality, sensitivity, scale)}
    for name in sys.argv[1:] or parts:
        parts[name]()
