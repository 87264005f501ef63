"""What a search asks for."""

import time
from dataclasses import field

from striver.core.errors import StriverError
from striver.core.immutable import immutable
from striver.core.records import DEPTH, PAGE_SIZE, Origin
from striver.ranking.rankers import Ranker
from striver.serving.deployment import Deployment

MAX_LIKED = 20
MAX_FILTERS = 200
MAX_FACETS = 50
SORTED_DEPTH = 10_000
"""How far a list goes that is sorted or browsed, since it needs no ranking."""


@immutable
class Window:
    """Which page of a list to show."""

    page: int = 1
    size: int = PAGE_SIZE

    def __post_init__(self) -> None:
        if not 1 <= self.size <= DEPTH:
            raise StriverError(f"`size` must be from 1 to {DEPTH}.")
        if self.page < 1:
            self.check_within(DEPTH)

    def check_within(self, depth: int) -> None:
        """Refuse a page that starts past the end of the longest list."""
        if not 0 <= self.start < depth:
            last = -(-depth // self.size)
            raise StriverError(f"`page` must be from 1 to {last:,}: a list has {depth:,} results.")

    @property
    def start(self) -> int:
        return (self.page - 1) * self.size

    @property
    def end(self) -> int:
        return self.start + self.size


@immutable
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
    filters: tuple[str, ...] = ()
    """Each is `FIELD:VALUE`."""
    sort: str = ""
    """`FIELD`, or `-FIELD` for a descending order."""
    facets: tuple[str, ...] = ()
    drill_sideways: bool = False
    """Whether facets are counted as a page offers them: see `count_facets`."""
    predicted: bool = False
    """Whether a document without a category counts as having its predicted ones."""
    topic: str | None = None
    """Narrows the list to one of its topics."""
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
    follows_redirect: bool = False
    """Whether its visitor is sent on to the query's redirect, if it has one."""
    draft: Deployment | None = None
    """For the operator's previews: what to serve in place of the stored rules."""
    unrestricted: bool = False
    """Likewise: no access list applies."""

    def __post_init__(self) -> None:
        if len(self.like) > MAX_LIKED:
            raise StriverError(f"Mark at most {MAX_LIKED} results.")
        if len(self.filters) > MAX_FILTERS or len(self.facets) > MAX_FACETS:
            raise StriverError(
                f"A search takes at most {MAX_FILTERS} filters and {MAX_FACETS} facets."
            )

    @property
    def names_fields(self) -> bool:
        """Whether it has, or its text may have, a filter, a sort or a facet."""
        return bool(self.filters or self.sort or self.facets or ":" in self.text)

    @property
    def is_empty(self) -> bool:
        """Whether it asks for nothing, and so browses all documents."""
        return not (self.text or self.like or self.filters or self.sort)
