"""From searches to votes, such that no one visitor decides a verdict.

Visitors are numbered from 0, and searches come in the order in which they were logged.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from striver.evaluation.significance import ALPHA, log_evidence
from striver.records import Floats, Integers

QUORUM = 5
"""Nobody casts more votes than the visitor who is this far down the list of the busiest."""

Verdict = Literal["better", "worse", "undecided"]


@dataclass(frozen=True, slots=True)
class Tally:
    """One ranker's votes against another. `redundancy` votes are worth one independent vote."""

    wins: int
    losses: int
    ties: int
    redundancy: float = 1.0

    @property
    def effective(self) -> tuple[float, float]:
        """The wins and losses that the evidence rests on."""
        return self.wins / self.redundancy, self.losses / self.redundancy

    def verdict(self, alpha: float = ALPHA) -> Verdict:
        if log_evidence(*self.effective) < -np.log(alpha):
            return "undecided"
        return "better" if self.wins > self.losses else "worse"


def counted(visitors: Integers) -> NDArray[np.bool_]:
    """Which clicked searches vote: each visitor's first ones, up to the cap.

    The cap rises as regular visitors return, so a small intranet never runs out of votes. It
    ignores who won and never withdraws a vote, so between equal rankers votes stay fair coins.
    """
    activity = np.bincount(visitors, minlength=QUORUM)
    cap = max(1, np.partition(activity, -QUORUM)[-QUORUM])
    votes = np.ones(len(visitors), bool)
    for visitor in np.flatnonzero(activity > cap):
        votes[np.flatnonzero(visitors == visitor)[cap:]] = False
    return votes


def tally(signs: Integers, visitors: Integers | None = None) -> Tally:
    """Count signs: +1 a win, -1 a loss, 0 a tie. Without `visitors` all are independent.

    The redundancy is Rao and Scott's design effect: the win rate's variance between visitors,
    over that of independent votes. Held at 1 or more, it can only widen an interval.
    """
    wins, losses = int(np.count_nonzero(signs > 0)), int(np.count_nonzero(signs < 0))
    redundancy = 1.0
    if wins and losses and visitors is not None:
        rate = wins / (wins + losses)
        residuals = np.bincount(visitors, (signs > 0) - rate * (signs != 0))
        redundancy = max(1.0, round(float(np.square(residuals).sum()) / (losses * rate), 9))
    return Tally(wins, losses, len(signs) - wins - losses, redundancy)


def visitor_means(visitors: Integers, values: Floats | Integers) -> Floats:
    """Each visitor's mean value. Every number up to the highest must occur."""
    return np.bincount(visitors, values) / np.bincount(visitors)


def duels(a: Floats, b: Floats) -> Integers:
    """The signs of a split, in which the k-th visitor of one arm meets the k-th of the other.

    Each brings the score of their first search. Means would go on changing as visitors return,
    and each change would be another chance of a false verdict.
    """
    return np.sign(a - b).astype(np.int8)
