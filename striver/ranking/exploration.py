"""Small, logged changes to a page, made to learn from it.

They are made only to pages that cast no vote, so they decide no comparison.

For each result that visitors have passed over for a query, one more slot of its first page, up to
three, is drawn by lot, from a pool that reaches one result deeper. So rare queries are left alone,
and frequent ones are searched through. The top three, and every likely result, keep their slots.
A promising result that is untried, such as a new page, is raised to rank 4.

A light FairPairs measures position bias.
"""

import random

import numpy as np
from numpy.typing import NDArray

from striver.core.records import DEPTH, EXPLORED, PAGE_SIZE
from striver.ranking.click_memory import CONVINCING, Beliefs
from striver.ranking.interleaving import Slot
from striver.ranking.rankers import Ranking

LIKELY = 0.35
"""A slot is kept for each result whose chance of being relevant is above this."""
PASSED_OVER = -0.4
"""The evidence below which visitors have passed a result over."""
UNTRIED = 1.0
"""Weaker evidence than this, either way, settles nothing."""
SPARED, MOST_DRAWN = 3, 3
FAIR_PAIRS_SHARE = 0.1


def explore(
    slots: list[Slot], ranking: Ranking, rng: random.Random
) -> tuple[list[Slot], dict[str, list[int]]]:
    """The slots after exploration, and the draws to log. Untrained models explore nothing."""
    draws: dict[str, list[int]] = {}
    if ranking.trained and rng.random() < FAIR_PAIRS_SHARE:
        slots, draws = fair_pairs(slots, rng)
    if ranking.beliefs and len(slots) > PAGE_SIZE:
        slots, ranks = _try_others(slots, ranking.beliefs, rng)
        draws |= {"explored": ranks} if ranks else {}
    return slots, draws


def fair_pairs(slots: list[Slot], rng: random.Random) -> tuple[list[Slot], dict[str, list[int]]]:
    """Radlinski and Joachims 2006: pair off the first page's neighbours, and swap half the pairs.

    The draws name each pair by its upper rank.
    """
    pairs = list(range(rng.choice((1, 2)), min(len(slots), PAGE_SIZE), 2))
    swapped = [rank for rank in pairs if rng.random() < 0.5]
    slots = list(slots)
    for rank in swapped:
        slots[rank - 1], slots[rank] = (slots[rank][0], EXPLORED), (slots[rank - 1][0], EXPLORED)
    return slots, {"pairs": pairs, "swapped": swapped}


def _try_others(
    slots: list[Slot], beliefs: Beliefs, rng: random.Random
) -> tuple[list[Slot], list[int]]:
    """Insert results drawn by their chance of being relevant; returns their ranks too."""
    is_likely = beliefs.relevance > LIKELY
    passed = int(np.count_nonzero(beliefs.evidence < PASSED_OVER))
    slots, ranks = _try_newcomer(slots, beliefs, is_likely)
    room = min(passed, MOST_DRAWN - len(ranks))
    start = max(int(np.count_nonzero(is_likely)), PAGE_SIZE - room)
    if start >= PAGE_SIZE:
        return slots, ranks
    chances = beliefs.relevance + 1e-12
    chances[[row for row, _ in slots[:start]]] = 0
    size = min(PAGE_SIZE - start + passed, len(chances) - start)
    pool = np.argsort(-chances, kind="stable")[:size].tolist()
    # The first to arrive in a race is a draw without replacement, in proportion to the speeds.
    rows = sorted(pool, key=lambda row: rng.expovariate(chances.item(row)))[: PAGE_SIZE - start]
    rest = [slot for slot in slots[start:] if slot[0] not in rows]
    explored = [*slots[:start], *((row, EXPLORED) for row in rows), *rest]
    return explored[:DEPTH], [*ranks, *range(start + 1, PAGE_SIZE + 1)]


def _try_newcomer(
    slots: list[Slot], beliefs: Beliefs, is_likely: NDArray[np.bool_]
) -> tuple[list[Slot], list[int]]:
    """Raise the first result that is likely but untried, if chosen ones keep it from being seen."""
    rows = [row for row, _ in slots[SPARED:]]
    is_new = (is_likely & (np.abs(beliefs.evidence) < UNTRIED))[rows]
    place = int(is_new.argmax())
    if not place or (beliefs.evidence[rows[:place]] < CONVINCING).all():
        return slots, []
    rest = [slot for slot in slots[SPARED:] if slot[0] != rows[place]]
    return [*slots[:SPARED], (rows[place], EXPLORED), *rest], [SPARED + 1]
