"""The words that every part shares. Ranks start at 1."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from striver.core.immutable import immutable

Floats = NDArray[np.floating]
Integers = NDArray[np.integer]

DEPTH = 100
"""How many results each backend contributes, and how many a visitor can page through."""
PAGE_SIZE = 10
DEFAULT_MODEL = "default"
"""The name of the untrained ranking, which is live until a model is promoted."""

Origin = Literal["real", "simulated"]
"""Whose clicks something comes from. The two are never pooled."""


MEASURE_SCALE = 64
"""Measures are whole multiples of 1/64, so that the log keeps exactly what was served."""


@immutable
class Snapshot:
    """The inputs of Φ(q,d) for some candidates; both arrays have one column a key."""

    keys: list[str]
    backends: tuple[str, ...]
    ranks: NDArray[np.uint8]
    """One row a backend; 0 where it did not return the candidate."""
    names: tuple[str, ...]
    measures: NDArray[np.int16]
    """One row a name: standardised scores and signals, times `MEASURE_SCALE`."""
    unlisted_rate: float = 1.0
    """The share that the log kept of the candidates beyond the listed ones."""


# A slot's team is the number of the ranker that picked it, or one of these.
SHARED, PINNED, EXPLORED = -1, -2, -3


@immutable
class Listing:
    """The ordered results that a visitor pages through, and how they came to be."""

    keys: list[str]
    ids: list[str]
    teams: list[int]
    method: str = "single"
    rankers: tuple[str, ...] = ()
    """Frozen names: a backend, a baseline, `default` or a model's version."""
    ranker_ranks: list[list[int]] = field(default_factory=list)
    """For each ranker, its own rank of each listed result."""
    arm: int | None = None
    """In a split, the ranker that this visitor was given."""
    seed: int = 0
    draws: dict[str, list[int]] = field(default_factory=dict)
    """What exploration did to the page."""
    milliseconds: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


@immutable
class Click:
    """A visitor's choice of one result. A flag says why it is not trusted."""

    rank: int
    time: float
    flag: str | None = None


IMPORTED = "imported"
"""The method of a listing that another tool made."""
UNINDEXED = "results not indexed"
"""The flag of an imported search none of whose results the site has."""
REDIRECTED = "redirected"
"""The flag of a search whose visitor was sent straight to a page."""
HALF_TYPED, HIDDEN, FILTERED = "half-typed", "hidden", "filtered"
"""Excuses: the last word was unfinished; or nothing was found, because the pages that match are
hidden from the visitor, or within the `site:` or `category:` that was typed."""


@immutable
class Impression:
    """One search by one visitor, however many of its pages they saw.

    A flag (robot, burst, degraded, filtered) keeps it out of training and verdicts. The
    snapshot's first columns are the listing's results, in their order.
    """

    id: str
    time: float
    origin: Origin
    visitor: str
    query: str
    query_key: str
    """What the spellings of one query have in common."""
    listing: Listing
    seen: int
    """The last rank that was shown."""
    total: int = 0
    experiment: int | None = None
    flag: str | None = None
    recognised: bool = False
    """Whether it counts towards a completion: a whole query, by a visitor who brought a name."""
    snapshot: Snapshot | None = None
    clicks: tuple[Click, ...] = ()
    """In the order of time."""
    network: str = ""
    """A label of `core.networks`. Without one, as in an imported log, the name counts in full."""
    excuse: str | None = None
    """Why it is no failed search, even if it has no click."""


@immutable
class Outcome:
    """What an impression's clicks amount to: the trusted ones, and each ranker's credit."""

    ranks: list[int]
    credits: list[int]
    flag: str | None
    top: int | None
    """The highest rank that earned credit."""


TRIAL_NAMES, HOLDBACK_NAMES = ("learned", "live"), ("live", DEFAULT_MODEL)


@dataclass(frozen=True, slots=True)
class Experiment:
    """Which rankers visitors compare: `names` as they were asked for, `rankers` as frozen."""

    id: int
    method: str
    names: tuple[str, ...]
    rankers: tuple[str, ...]
    share: float
    origin: Origin | None
    """The only traffic that takes part, or None for both kinds."""
    automatic: bool
    """Whether Striver started it, and so may end it."""
    started: float
    stopped: float | None = None
    outcome: str | None = None

    @property
    def is_trial(self) -> bool:
        """Whether it decides if a new model goes live."""
        return self.automatic and self.names == TRIAL_NAMES

    @property
    def is_holdback(self) -> bool:
        """Whether it is the standing comparison of the live model with the untrained ranking."""
        return self.automatic and self.names == HOLDBACK_NAMES

    @property
    def sides(self) -> str:
        """Such as "learned (v3) against bm25"."""
        return " against ".join(
            name if name == frozen else f"{name} ({frozen})"
            for name, frozen in zip(self.names, self.rankers, strict=True)
        )


@dataclass(frozen=True, slots=True)
class Override:
    """An operator's pin of a result at a rank or, with no rank, their block of it."""

    query: str
    """Empty for a block that holds for every query."""
    key: str
    rank: int | None = None
    document: str | None = None
    """`collection:id`, if the document is indexed here, so that the rule follows it."""
