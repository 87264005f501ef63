"""What a search knows after each stage of the pipeline. Each value extends an earlier one."""

import random
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from striver.core.documents import Answer
from striver.core.keys import stable_number
from striver.core.records import REDIRECTED, Experiment, Impression, Integers
from striver.core.selection import NEWEST_FIRST, Filter, Sort
from striver.indexing.recategorising import CATEGORY
from striver.ranking.interleaving import Slot
from striver.ranking.rankers import Ranker, Rankings
from striver.retrieval.candidates import Candidates
from striver.retrieval.mask import Mask
from striver.retrieval.matches import Matches
from striver.serving.deployment import Deployment
from striver.serving.request import SearchRequest
from striver.serving.selecting import Selected
from striver.text.syntax import Query, clean_text
from striver.text.typed_filters import as_typed

if TYPE_CHECKING:
    from striver.serving.topics import ResultTopics


@dataclass
class Parsed:
    request: SearchRequest
    text: str
    """As it was typed. The query may come to be a corrected one."""
    query: Query
    query_key: str


@dataclass
class Masked(Parsed):
    deployment: Deployment
    mask: Mask
    pins: Mapping[str, int]
    """Ranks by key."""
    selected: Selected
    redirect: str | None
    """The URL that the operator chose for the query."""

    @property
    def is_redirected(self) -> bool:
        return bool(self.redirect and self.request.follows_redirect)

    @property
    def sort(self) -> Sort | None:
        """The order of a list that no ranker makes. Browsing shows the newest documents first."""
        is_browsing = self.query.is_browsing and not self.request.like
        return self.selected.selection.sort or (NEWEST_FIRST if is_browsing else None)

    @property
    def corrected(self) -> str | None:
        """What is searched in place of the typed text."""
        typed = self.selected.typed
        return None if self.query.text == typed.rest else typed.after(self.query.text)

    @property
    def logged_text(self) -> str:
        """The typed text, with the filters and the order that parameters gave."""
        if not (self.request.filters or self.request.sort):
            return self.text
        filters = (as_typed(Filter.parse(each)) for each in self.request.filters)
        sort = [f"sort:{self.selected.selection.sort}"] if self.request.sort else []
        return clean_text(" ".join([self.text, *filters, *sort]))

    @property
    def ranker(self) -> Ranker:
        """The one that ranks outside an experiment."""
        return self.request.ranker or self.deployment.rankers[self.deployment.live]

    def competing(self, experiment: Experiment | None) -> list[Ranker]:
        if experiment is None:
            return [self.ranker]
        return [self.deployment.rankers[name] for name in experiment.rankers]


@dataclass
class Matched(Masked):
    matches: Matches
    answers: Callable[[], Iterable[Answer]]
    """Waits for the remote engines."""
    suggestion: str | None

    def dedup_key_with(self, candidates: Candidates) -> int:
        """What a visitor's repeated searches share, as long as they would get the same list."""
        request = self.request
        asked = (
            self.logged_text,
            self.query.text,
            request.typing,
            request.plain,
            request.like,
            request.predicted and self.selected.selection.has_filter(CATEGORY),
            request.topic,
            self.is_redirected,
            *request.filters,  # The logged text does not tell them from the box's wider ones.
        )
        documents = self.mask.reader.version, candidates.remote_state
        state = documents, sorted(candidates.failures), self.deployment.revision
        return stable_number(request.visitor, request.principals, request.robot, asked, state)


@dataclass
class Retrieved(Matched):
    candidates: Candidates
    rankings: Rankings
    dedup_key: int

    @property
    def flag(self) -> str | None:
        """Why its clicks must neither train a model nor count in a verdict."""
        request = self.request
        if request.topic or request.like or self._is_filtered_to_nothing:
            return "filtered"
        if request.robot:
            return "robot"
        if self.is_redirected:
            return REDIRECTED
        if self.sort:
            return "sorted"
        if self.candidates.failures:
            return "degraded"
        return "entered at a later page" if request.window.start and not request.pending else None

    @property
    def _is_filtered_to_nothing(self) -> bool:
        """Its words may well have results, so it is no failed search."""
        return bool(self.selected.selection.filters and not self.candidates.keys)

    def retrieved_fields(self) -> dict[str, Any]:
        return dict(zip(_RETRIEVED, _retrieved(self), strict=True))


_RETRIEVED = tuple(Retrieved.__dataclass_fields__)
_retrieved = attrgetter(*_RETRIEVED)


@dataclass
class Ranked(Retrieved):
    experiment: Experiment | None
    """The one that this search takes part in."""
    arm: int | None
    orders: list[Integers]
    """Each competing ranker's rows of the candidates, without the pinned ones."""


@dataclass
class Interleaved(Ranked):
    slots: list[Slot]
    seed: int
    draws: dict[str, list[int]]
    rng: random.Random
    topics: "ResultTopics | None"
    """Of the whole list, if they were needed to narrow it."""

    def listed_keys(self) -> list[str]:
        return [self.candidates.keys[row] for row, _ in self.slots]


@dataclass
class Listed(Retrieved):
    """The list that the visitor pages through. Without an impression, it is not in the log."""

    keys: list[str]
    ids: list[str]
    impression: Impression | None = None
    topics: "ResultTopics | None" = None
    pending: str | None = None
    """For a pending request, the id that its impression has or will have."""
