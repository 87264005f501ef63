"""From rankers' lists to the one list that a visitor pages through."""

import random
from collections.abc import Mapping, Sequence

import numpy as np

from striver.core.keys import stable_number
from striver.core.records import DEPTH, PINNED, SHARED, Experiment, Integers
from striver.ranking.interleaving import INTERLEAVERS, Slot, plain_team_draft


def takes_part(experiment: Experiment, visitor: str) -> bool:
    """Whether the visitor falls within the experiment's share of traffic."""
    return stable_number("share", experiment.id, visitor) < experiment.share * 2**63


def arm_of(experiment: Experiment, visitor: str) -> int:
    """The ranker that a split always gives this visitor."""
    return stable_number("arm", experiment.id, visitor) % len(experiment.rankers)


def alone(ranking: Integers, team: int = SHARED) -> list[Slot]:
    """The slots of a list that only one ranker has a part in."""
    return [(row, team) for row in ranking[:DEPTH].tolist()]


def merge(
    rankings: Sequence[Integers], experiment: Experiment | None, arm: int | None, rng: random.Random
) -> list[Slot]:
    """The slots of one ranker, of one arm of a split, or of an interleaving."""
    if experiment is None:
        return alone(rankings[0])
    if arm is not None:
        return alone(rankings[arm], arm)
    if experiment.method == "team-draft" and len(set(experiment.rankers)) == 1:
        return plain_team_draft(rankings, DEPTH, rng)
    return INTERLEAVERS[experiment.method].merge(rankings, DEPTH, rng)


def without(ranking: Integers, rows: Sequence[int]) -> Integers:
    """The ranking less these rows."""
    return ranking[~np.isin(ranking, rows)] if rows else ranking


def pinned_rows(pins: Mapping[str, int], keys: Sequence[str]) -> list[tuple[int, int]]:
    """Each pinned candidate's (rank, row), in order."""
    return sorted((rank, keys.index(key)) for key, rank in pins.items() if key in keys)


def with_pins(slots: Sequence[Slot], pins: Sequence[tuple[int, int]]) -> list[Slot]:
    """The slots with each pinned row moved to its rank; pins of one rank follow each other."""
    rows = {row for _, row in pins}
    pinned, place = [slot for slot in slots if slot[0] not in rows] if pins else list(slots), -1
    for rank, row in pins:
        place = max(rank - 1, place + 1)
        pinned.insert(place, (row, PINNED))
    return pinned[:DEPTH]


def ranks_in(ranking: Integers, rows: Sequence[int] | Integers, candidates: int) -> list[int]:
    """The ranking's rank of each row; 0 where it has none."""
    rank_of = np.zeros(candidates, np.intp)
    rank_of[ranking] = np.arange(1, len(ranking) + 1)
    ranks: list[int] = rank_of.take(np.asarray(rows, np.intp)).tolist()
    return ranks
