"""Each clusterer on AMBIENT, and how well the default's settings hold on queries left out.

python -m benchmarks.clustering
"""

import gzip
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import orjson
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import public_data
from striver.cli.output import print_table
from striver.core.documents import Document
from striver.mining.cluster.bags import Weighting, make_bags
from striver.mining.cluster.boilerplate import Boilerplate
from striver.mining.cluster.clusterers import CLUSTERERS
from striver.mining.cluster.linkage import STRAY, link_and_move
from striver.mining.cluster.topics import OTHER, find_groups
from striver.mining.excerpts import query_terms, read

WEIGHTINGS = [
    Weighting(*values) for values in product((1.5, 2), (0, 0.5), (0.25, 0.5), (0, 1.4), (0, 1))
]
CUTS = (0.9, 1.1, 1.3)
PULLS = (2, 4)


def ambient():
    """Each query, its results, and their first subtopics (None where judges gave none)."""
    with gzip.open(public_data("clusters/ambient.jsonl.gz")) as lines:
        for entry in map(orjson.loads, lines):
            results = entry["results"]
            documents = [Document(r["id"], r["title"], r["text"], r["url"]) for r in results]
            yield entry["query"], documents, [next(iter(r["subtopics"]), None) for r in results]


def prepared(query, documents, subtopics):
    """The query's terms, and the results as `striver cluster` reads them."""
    asked, boilerplate = query_terms(query, "english"), Boilerplate.of(documents, "english")
    texts = boilerplate.removed_from(documents)
    return asked, read(texts, "english", asked=asked), subtopics


def harder(query, documents, subtopics):
    """The same query without most of its largest subtopic, with short snippets, and thinned."""
    results = list(zip(documents, subtopics, strict=True))
    ((largest, _),) = Counter(filter(None, subtopics)).most_common(1)
    own = [each for each in results if each[1] == largest]
    random = np.random.default_rng(0)
    variants = {
        "no large subtopic": [each for each in results if each not in own[4:]],
        "snippets of 12 words": [
            (replace(each, text=" ".join(each.text.split()[:12])), its) for each, its in results
        ],
        "one dominant subtopic": [it for it in results if it in own or random.random() < 0.45],
    }
    return {name: prepared(query, *zip(*kept, strict=True)) for name, kept in variants.items()}


def agreement(subtopics, assigned):
    """The adjusted Rand index over the judged results. Each stray stands alone."""
    judged = [row for row, subtopic in enumerate(subtopics) if subtopic]
    groups = [-1 - row if assigned[row] == STRAY else assigned[row] for row in judged]
    return adjusted_rand_score([subtopics[row] for row in judged], groups)


def shown(excerpts, asked, method, *, other_is_a_group):
    assigned = np.full(excerpts.documents, STRAY)
    for number, group in enumerate(find_groups(excerpts, asked, method)):
        if other_is_a_group or group.label != OTHER:
            assigned[list(group.rows)] = number
    return assigned


def grid_scores(asked, excerpts, subtopics):
    for weighting in WEIGHTINGS:
        bags = make_bags(excerpts, asked, weighting)
        for cut, pull in product(CUTS, PULLS):
            yield agreement(subtopics, link_and_move(bags, cut=cut, pull=pull))


def main():
    cases = [prepared(*each) for each in ambient()]
    rows = []
    for name, method in CLUSTERERS.items():
        means = [
            np.mean(
                [agreement(s, shown(t, q, method, other_is_a_group=whole)) for q, t, s in cases]
            )
            for whole in (False, True)
        ]
        rows.append((name, *(f"{mean:.3f}" for mean in means)))
    print_table(("Method", "Adjusted Rand index", "With Other as one group"), rows)

    variants = [harder(*each) for each in ambient()]
    print("\nlinkage on harder lists that are made from these:")
    for name in variants[0]:
        found = (
            agreement(s, shown(t, q, link_and_move, other_is_a_group=False))
            for q, t, s in (each[name] for each in variants)
        )
        print(f"  {name:22} {np.mean(list(found)):.3f}")

    scores = np.array([list(grid_scores(*case)) for case in cases])
    one_out = scores[np.arange(len(cases)), (scores.sum(axis=0) - scores).argmax(axis=1)]
    random = np.random.default_rng(0)
    halves = [np.array_split(random.permutation(scores), 2) for _ in range(500)]
    half_out = np.mean([held[:, tuned.mean(axis=0).argmax()].mean() for tuned, held in halves])
    error = one_out.std(ddof=1) / np.sqrt(len(one_out))
    print(f"\nlinkage, choosing among {scores.shape[1]} settings on the other queries:")
    print(f"  one query left out     {one_out.mean():.3f} (standard error {error:.3f})")
    print(f"  half of them left out  {half_out:.3f}")


if __name__ == "__main__":
    main()
