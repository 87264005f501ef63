"""Ways to merge rankers' lists into one, each with its rule for crediting clicks."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from striver.core.kernels import Bools, Int64s, Table, UInt32s, formula, int64, kernel
from striver.core.records import SHARED, Integers, Listing

Slot = tuple[int, int]
"""A candidate's row, and its team."""
Rankings = Sequence[Sequence[int] | Integers]
_END = -1


def team_draft(rankings: Rankings, length: int, rng: random.Random) -> list[Slot]:
    """Radlinski, Kurup and Joachims 2008, for any number of rankers.

    In each round the rankers pick, in a fresh random order, their best result not yet taken.
    A result that all would pick next tells nothing about them and joins no team. A ranker
    with no more to offer misses its turn, so that finding nothing is a loss and not a tie.
    """
    return _draft(rankings, length, rng, share_agreed=True)


def plain_team_draft(rankings: Rankings, length: int, rng: random.Random) -> list[Slot]:
    """Team draft in which agreed results are picked too, so that an A/A test has votes."""
    return _draft(rankings, length, rng, share_agreed=False)


def _draft(rankings: Rankings, length: int, rng: random.Random, share_agreed: bool) -> list[Slot]:
    lists = np.full((len(rankings), length + 1), _END)
    for team, ranking in enumerate(rankings):
        lists[team, : min(len(ranking), length)] = ranking[:length]
    lots = np.frombuffer(rng.randbytes(4 * length * (len(rankings) - 1)), np.uint32)
    rows, teams = _picks(lists, length, lots, share_agreed)
    return list(zip(rows.tolist(), teams.tolist(), strict=True))


@kernel
def _picks(
    lists: Table[Int64s], length: int, lots: UInt32s, share_agreed: bool
) -> tuple[Int64s, Int64s]:
    """Each list ends in `_END`. A round takes a lot for each team but one."""
    count, highest = len(lists), 0
    for listed in lists.ravel():
        highest = max(highest, int(listed))
    is_taken = np.zeros(highest + 1, np.bool_)
    rows, teams = np.empty(length, np.int64), np.empty(length, np.int64)
    cursors, order, size, used = np.zeros(count, np.int64), np.arange(count), 0, 0
    while size < length:
        first, is_agreed = _head(lists, cursors, 0, is_taken), True
        for team in range(1, count):
            is_agreed &= _head(lists, cursors, team, is_taken) == first
        if is_agreed and first == _END:
            break
        if is_agreed and share_agreed:
            rows[size], teams[size], is_taken[first] = first, SHARED, True
            size += 1
            continue
        for at in range(count - 1):  # Fisher and Yates's shuffle
            drawn = at + int64(lots[used + at]) % (count - at)
            order[at], order[drawn] = order[drawn], order[at]
        used += count - 1
        for at in range(count):
            row = _head(lists, cursors, order[at], is_taken)
            if row != _END and size < length:
                rows[size], teams[size], is_taken[row] = row, order[at], True
                size += 1
    return rows[:size], teams[:size]


@formula
def _head(lists: Table[Int64s], cursors: Int64s, team: int, is_taken: Bools) -> int:
    """The team's best row that is not yet taken."""
    while lists[team, cursors[team]] != _END and is_taken[lists[team, cursors[team]]]:
        cursors[team] += 1
    return int(lists[team, cursors[team]])


def team_credit(listing: Listing, clicked: Sequence[int]) -> list[int]:
    """Each click scores for the team of its result."""
    teams = [listing.teams[rank - 1] for rank in clicked]
    return [teams.count(team) for team in range(len(listing.rankers))]


def balanced(rankings: Rankings, length: int, rng: random.Random) -> list[Slot]:
    """Joachims 2002: any top of the page holds the two lists' tops to within one result.

    What one list has beyond the end of the other follows.
    """
    leader = rng.randrange(2)
    team_of: dict[int, int] = {}
    tops = [np.asarray(ranking[:length]).tolist() for ranking in rankings]
    for depth in range(max(map(len, tops))):
        for team in (leader, 1 - leader):
            if depth < len(tops[team]):
                team_of.setdefault(tops[team][depth], team)
    return list(team_of.items())[:length]


def balanced_credit(listing: Listing, clicked: Sequence[int]) -> list[int]:
    """Count the clicks in each ranker's top k, k being the lowest click's better rank."""
    slots = [rank - 1 for rank in clicked if listing.teams[rank - 1] >= 0]
    if not slots:
        return [0, 0]
    k = min(ranks[max(slots)] for ranks in listing.ranker_ranks if ranks[max(slots)])
    return [sum(0 < ranks[slot] <= k for slot in slots) for ranks in listing.ranker_ranks]


@dataclass(frozen=True, slots=True)
class Interleaver:
    """How to merge lists, and how to share out the clicks on the given ranks."""

    merge: Callable[[Rankings, int, random.Random], list[Slot]]
    credit: Callable[[Listing, Sequence[int]], list[int]]


INTERLEAVERS = {
    "team-draft": Interleaver(team_draft, team_credit),
    "balanced": Interleaver(balanced, balanced_credit),
}
METHODS = (*INTERLEAVERS, "split")


def credit(listing: Listing, clicked: Sequence[int]) -> list[int]:
    """Each ranker's credit for clicks on these ranks. In a split, all slots are its arm's."""
    interleaver = INTERLEAVERS.get(listing.method)
    return (interleaver.credit if interleaver else team_credit)(listing, clicked)
