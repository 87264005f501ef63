"""Fits the weights of passages' features, and the untrained weights of the features of pages
that only manuals have. Both maximise the softmax likelihood of the right answers.

It reads the sites that `benchmarks.manuals` has left, and prints weights to round and copy.
"""

import sys
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from benchmarks.common import SCRATCH
from benchmarks.manual_queries import MANUALS, Need, needs_of, plain_names_of, tasks_of
from benchmarks.places import lands
from striver import Site
from striver.retrieval.passage_features import FEATURES
from striver.retrieval.passages import WEIGHTS, PassageScores
from striver.retrieval.places import fragment_of
from striver.serving.request import SearchRequest
from striver.serving.stages import Retrieved

FITTED_ON = ("django", "sqlite", "glib")
TASK_WEIGHT = 5.0
"""There are few questions, yet visitors ask as many as they look up names."""
PENALTY = 1.0
LINK_FEATURES = ("passage_links", "reciprocal_anchor", "pagerank", "in_links")
PAGE_FEATURES = (
    "passage_words",
    "passage_heading",
    "passage_name",
    "exact_page_name",
    "query_words_in_headings",
    *LINK_FEATURES,
)

Case = tuple[np.ndarray, np.ndarray, float]
"""A row of features for each choice, which of them are right, and the case's weight."""


def searches() -> Iterator[tuple[str, Need, Retrieved]]:
    for name in FITTED_ON:
        with Site.open(SCRATCH / "manuals" / name) as site:
            needs = [each for each in needs_of(name) if each.kind != "typo"]
            for need in (*needs, *plain_names_of(name), *tasks_of(name)):
                yield name, need, site.searcher.unmasked(SearchRequest(need.query))


def passage_case(name: str, need: Need, search: Retrieved) -> tuple[np.ndarray, list[bool]]:
    reader, scored = search.mask.reader, search.matches.computed(PassageScores)
    table = reader.passages
    pages = [
        key.removeprefix(f"/{name}/")
        for key in reader.strings("key", table.docs.take(scored.passages))
    ]
    right = [
        any(
            place.partition("#")[0] == page
            and lands(
                MANUALS[name].folder,
                f"{page}#{fragment_of(table, passage, table.locator(passage))}",
                place,
            )
            for place in need.places
        )
        for page, passage in zip(pages, scored.passages.tolist(), strict=True)
    ]
    return scored.features[list(map(FEATURES.index, WEIGHTS))].T, right


def page_case(name: str, need: Need, search: Retrieved) -> tuple[np.ndarray, list[bool]]:
    """The first column is the score by all other features, whose weight gives the scale."""
    features, weights = search.rankings.features, search.ranker.weights
    others = [each for each in weights if each not in PAGE_FEATURES]
    rest = features.aligned(others) @ [weights[each] for each in others]
    pages = {f"/{name}/{place.partition('#')[0]}" for place in need.places}
    right = [key in pages for key in search.candidates.keys]
    return np.column_stack([rest, features.aligned(PAGE_FEATURES)]), right


def fit(cases: Sequence[Case], bounds: Sequence[tuple[float | None, None]]) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = PENALTY * weights @ weights / 2, PENALTY * weights
        for features, right, weight in cases:
            scores = features @ weights
            total += weight * (logsumexp(scores) - logsumexp(scores[right]))
            expected = softmax(scores) @ features - softmax(scores[right]) @ features[right]
            gradient = gradient + weight * expected
        return total, gradient

    return minimize(loss, np.ones(len(bounds)), jac=True, bounds=bounds, tol=1e-5).x


def cases_of(case: Callable) -> list[Case]:
    made = ((case(name, need, search), need) for name, need, search in searches())
    return [
        (features, np.array(right), TASK_WEIGHT if need.kind == "task" else 1.0)
        for (features, right), need in made
        if any(right)
    ]


def with_and_without(cases: list[Case], names: list[str], dropped: Sequence[str]) -> list[Case]:
    """Many sites have few links, so the other features must also work alone."""
    kept = [name not in dropped for name in names]
    return [(rows * mask, right, weight / 2) for rows, right, weight in cases for mask in (1, kept)]


def main() -> None:
    if sys.argv[1:] == ["pages"]:
        cases = with_and_without(cases_of(page_case), ["rest", *PAGE_FEATURES], LINK_FEATURES)
        rest, *weights = fit(cases, [(0, None)] * (1 + len(PAGE_FEATURES)))
        fitted = dict(zip(PAGE_FEATURES, np.divide(weights, rest), strict=True))
    else:
        bounds = [(None if weight < 0 else 0, None) for weight in WEIGHTS.values()]
        cases = with_and_without(cases_of(passage_case), list(WEIGHTS), ["linked_as_query"])
        fitted = dict(zip(WEIGHTS, fit(cases, bounds), strict=True))
    print({name: round(float(weight), 1) for name, weight in fitted.items()})


if __name__ == "__main__":
    main()
