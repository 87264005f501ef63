"""How often equal rankers get a winner, when the verdict is read after every search.

Pages come from the product's team draft, and clicks from its simulated `pbm` user. The last row
is no A/A test: it shows that a small intranet still reaches a true verdict.
"""

import argparse
import random
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import groupby
from operator import itemgetter

import numpy as np

from striver.evaluation import votes
from striver.evaluation.significance import ALPHA, sign_test
from striver.evaluation.users import make_user
from striver.ranking.interleaving import plain_team_draft

Click = tuple[int, int, int, int]
"""When it arrives, its search, its visitor, and +1 or -1 for the team that it credits."""
Scenario = Callable[[random.Random, int], Iterator[Click]]
Reading = Callable[[np.ndarray, np.ndarray], tuple[bool, float]]
"""Given signs and visitors: whether there is a winner, and how many clicks cannot bring one."""


@cache
def clicked_pages() -> list[list[int]]:
    """The signs of the clicks on each of many A/A pages."""
    rng, user, page = random.Random(0), make_user("pbm"), list(range(10))
    drafts = (plain_team_draft([page, page], len(page), rng) for _ in range(100_000))
    return [
        [
            1 - 2 * slots[rank - 1][1]
            for rank in user.clicks([rng.random() < 0.3 for _ in page], rng)
        ]
        for slots in drafts
    ]


def a_a(rng: random.Random, searches: int, regulars: int = 0, delay: int = 0) -> Iterator[Click]:
    """The k-th regular is 1/k as busy as the first. A click is up to `delay` searches late."""
    activity = [1 / k for k in range(1, regulars + 1)]
    visitors = rng.choices(range(regulars), activity, k=searches) if regulars else range(searches)
    for search, signs in enumerate(rng.choices(clicked_pages(), k=searches)):
        for sign in signs:
            yield search + int(rng.random() * delay), search, visitors[search], sign


def one_partisan(rng: random.Random, searches: int) -> Iterator[Click]:
    """One visitor makes half of the searches, and always clicks for the same side."""
    for when, search, visitor, sign in a_a(rng, searches):
        yield (when, search, 1, 1) if search % 2 else (when, search, visitor, sign)


def tastes(rng: random.Random, searches: int) -> Iterator[Click]:
    """Visitors make ten searches in a row. Each leans to one side; on average they do not."""
    for visitor in range(searches // 10):
        taste = rng.betavariate(2, 2)
        for search in range(10 * visitor, 10 * visitor + 10):
            yield search, search, visitor, 1 if rng.random() < taste else -1


def true_winner(rng: random.Random, searches: int) -> Iterator[Click]:
    """Thirty regulars of unequal activity; one ranker wins 65% of the clicked searches."""
    clicked = {search: visitor for _, search, visitor, _ in a_a(rng, searches, regulars=30)}
    for search, visitor in clicked.items():
        yield search, search, visitor, 1 if rng.random() < 0.65 else -1


def by_verdict(signs: np.ndarray, visitors: np.ndarray) -> tuple[bool, float]:
    kept = votes.counted(visitors)
    tally = votes.tally(signs[kept], visitors[kept])
    # No verdict comes under 2.8 standard errors, and a click admits at most QUORUM votes.
    return tally.verdict() != "undecided", slack(tally, 2.8) / (votes.QUORUM + 1)


def by_sign_test(signs: np.ndarray, _: np.ndarray) -> tuple[bool, float]:
    tally = votes.tally(signs)
    return sign_test(tally.wins, tally.losses) <= ALPHA, slack(tally, 1.9) / 2


def slack(tally: votes.Tally, errors: float) -> float:
    return errors * (tally.wins + tally.losses) ** 0.5 - abs(tally.wins - tally.losses)


def names_a_winner(clicks: list[Click], searches: int, read: Reading) -> bool:
    """Reads after every search, skipping only the readings that cannot name a winner."""
    margins, visitors, safe = np.zeros(searches, int), np.full(searches, -1), 0.0
    for _, arrived in groupby(clicks, itemgetter(0)):
        for _, search, visitor, sign in arrived:
            margins[search] += sign
            visitors[search] = visitor
            safe -= 1
        if safe <= 0:
            clicked = visitors >= 0
            decided, safe = read(np.sign(margins[clicked]), visitors[clicked])
            if decided:
                return True
    return False


SCENARIOS: dict[str, Scenario] = {
    "A/A, every visitor new": a_a,
    "A/A, 30 regulars of unequal activity": partial(a_a, regulars=30),
    "the same, clicks up to 50 searches late": partial(a_a, regulars=30, delay=50),
    "A/A, one partisan makes half the searches": one_partisan,
    "equal on average, visitors with tastes": tastes,
    "30 regulars, a true win rate of 65%": true_winner,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=1000)
    parser.add_argument("--searches", type=int, default=1000)
    options = parser.parse_args()
    print(f"{'Share that ever names a winner':44} verdict  sign test")
    for name, scenario in SCENARIOS.items():
        size, readings = options.searches, (by_verdict, by_sign_test)
        # Sorted by arrival alone, or a search's clicks would come in the order of their signs.
        logs = (
            sorted(scenario(random.Random(seed), size), key=itemgetter(0))
            for seed in range(options.experiments)
        )
        results = [[names_a_winner(log, size, read) for read in readings] for log in logs]
        verdict, sign = np.mean(results, axis=0)
        print(f"{name:44} {verdict:7.1%} {sign:10.1%}", flush=True)


if __name__ == "__main__":
    main()
