"""Models of how users click on ten results. `clicks` gives the clicked ranks, in order."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from striver.core.errors import StriverError
from striver.core.keys import stable_number

SECONDS_BETWEEN_CLICKS = 10.0
TEMPTING_PERCENT = 15
TimedClicks = list[tuple[int, float]]
"""Each click's rank, and the seconds since the search."""


def is_tempting(document: str) -> bool:
    """Whether this document has a title that promises much, whatever the query."""
    return stable_number("tempting", document) % 100 < TEMPTING_PERCENT


class User(ABC):
    """One way of reading a page of results."""

    @abstractmethod
    def clicks(self, relevant: Sequence[bool], rng: random.Random) -> list[int]:
        """On a page without tempting titles."""

    def timed_clicks(
        self, relevant: Sequence[bool], tempting: Sequence[bool], rng: random.Random
    ) -> TimedClicks:
        """Unless a model says otherwise, titles fool nobody and times tell nothing."""
        ranks = self.clicks(relevant, rng)
        return [(rank, turn * SECONDS_BETWEEN_CLICKS) for turn, rank in enumerate(ranks, 1)]


@dataclass(frozen=True, slots=True)
class PositionBased(User):
    """Examines rank k with probability 1/k^eta. `click` is (if not relevant, if relevant).

    With `trust`, an examined result at rank k that is not relevant gets a click with probability
    trust / k at least (Vardasbi et al. 2020).
    """

    click: tuple[float, float]
    eta: float
    trust: float = 0.0

    def clicks(self, relevant: Sequence[bool], rng: random.Random) -> list[int]:
        return [
            rank
            for rank, is_relevant in enumerate(relevant, 1)
            if rng.random() < max(self.click[is_relevant], self.trust / rank) * rank**-self.eta
        ]


@dataclass(frozen=True, slots=True)
class Cascade(User):
    """Reads from the top, and may stop only after a click."""

    click: tuple[float, float]
    stop: tuple[float, float]

    def clicks(self, relevant: Sequence[bool], rng: random.Random) -> list[int]:
        clicked = []
        for rank, is_relevant in enumerate(relevant, 1):
            if rng.random() < self.click[is_relevant]:
                clicked.append(rank)
                if rng.random() < self.stop[is_relevant]:
                    break
        return clicked


@dataclass(frozen=True, slots=True)
class Returning(User):
    """Reads from the top, tires, falls for tempting titles, and soon leaves a useless page.

    Pairs are (if not relevant, if relevant). A share of `tabs` opens whatever looks good without
    reading it, so their clicks follow each other quickly whatever they find.
    """

    click: tuple[float, float] = (0.05, 0.7)
    tempted: float = 0.9
    stop: tuple[float, float] = (0.1, 0.7)
    median_seconds: tuple[float, float] = (6.0, 60.0)
    go_on: float = 0.85
    tabs: float = 0.15

    def clicks(self, relevant: Sequence[bool], rng: random.Random) -> list[int]:
        return [rank for rank, _ in self.timed_clicks(relevant, [False] * len(relevant), rng)]

    def timed_clicks(
        self, relevant: Sequence[bool], tempting: Sequence[bool], rng: random.Random
    ) -> TimedClicks:
        opens_tabs, seconds, clicked = rng.random() < self.tabs, 1.0, []
        for rank, (is_relevant, tempts) in enumerate(zip(relevant, tempting, strict=True), 1):
            seconds += rng.uniform(0.5, 1.5)
            if rng.random() < (self.tempted if tempts else self.click[is_relevant]):
                clicked.append((rank, seconds))
                if not opens_tabs:
                    if rng.random() < self.stop[is_relevant]:
                        break
                    seconds += rng.lognormvariate(math.log(self.median_seconds[is_relevant]), 0.8)
            if rng.random() > self.go_on:
                break
        return clicked


def make_user(name: str, eta: float = 1.0) -> User:
    """`eta` shapes the position bias of the `pbm`, `trusting` and `random` users."""
    users: dict[str, User] = {
        "pbm": PositionBased((0.05, 0.9), eta),
        "trusting": PositionBased((0.05, 0.9), eta, trust=0.65),
        "perfect": Cascade((0.0, 1.0), (0.0, 0.0)),
        "navigational": Cascade((0.05, 0.95), (0.2, 0.9)),
        "informational": Cascade((0.4, 0.9), (0.1, 0.5)),
        "returning": Returning(),
        "random": PositionBased((0.3, 0.3), eta),
    }
    if name not in users:
        raise StriverError(f"There is no user model {name!r}. Choose {', '.join(users)}.")
    if not 0 <= eta <= 10:
        raise StriverError("eta must be from 0 to 10; 1 is usual.")
    return users[name]
