"""What a search asks for."""

import time
from dataclasses import dataclass, field

from striver.core.errors import StriverError
from striver.core.records import DEPTH, PAGE_SIZE, Origin
from striver.ranking.rankers import Ranker

MAX_LIKED = 20


@dataclass(frozen=True, slots=True)
class Window:
    """Which page of a list to show."""

    page: int = 1
    size: int = PAGE_SIZE

    def __post_init__(self) -> None:
        if not 1 <= self.size <= DEPTH:
            raise StriverError(f"`size` must be from 1 to {DEPTH}.")
        if self.page < 1 or self.start >= DEPTH:
            last = -(-DEPTH // self.size)
            raise StriverError(f"`page` must be from 1 to {last}: a list has {DEPTH} results.")

    @property
    def start(self) -> int:
        return (self.page - 1) * self.size

    @property
    def end(self) -> int:
        return self.start + self.size


@dataclass(frozen=True, slots=True)
class SearchRequest:
    """A request for one page of results."""

    text: str
    visitor: str = ""
    """Their name in the log. A search without one joins no experiment, and is not logged."""
    time: float = field(default_factory=time.time)
    window: Window = field(default_factory=Window)
    plain: bool = False
    """Turns the query language off."""
    typing: bool = False
    """Whether the last word may be unfinished."""
    pending: bool = False
    """Whether its list is logged only if the visitor settles on it: `Searcher.log_pending`."""
    verbatim: bool = False
    """Keeps words as they are, even those that no document has."""
    local_only: bool = False
    """Leaves the remote engines out."""
    like: tuple[str, ...] = ()
    """The keys of results that were marked as good."""
    category: str | None = None
    topic: str | None = None
    principals: tuple[str, ...] = ()
    """The user and their groups, as documents' access lists name them."""
    ranker: Ranker | None = None
    """In place of the live one, for a search that is not logged."""
    origin: Origin = "real"
    first: bool = False
    """Whether the visitor's name was made up for this request."""
    impression: str | None = None
    """The impression that a paging link came from."""
    robot: bool = False
    seed: int | None = None
    network: str = ""
    """Where the visitor came from, as a label of `core.networks`; it bounds their influence."""

    def __post_init__(self) -> None:
        if len(self.like) > MAX_LIKED:
            raise StriverError(f"Mark at most {MAX_LIKED} results.")

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.like)

    @property
    def is_narrowed(self) -> bool:
        """Whether a panel filters its results."""
        return bool(self.category or self.topic)
