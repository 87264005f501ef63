"""What a request asks of fields: read, checked against the site, and counted."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from striver.core.arrays import Array
from striver.core.errors import StriverError
from striver.core.fields import field_name
from striver.core.selection import TITLE, Filter, Selection, Sort
from striver.indexing.reader import IndexReader
from striver.retrieval.candidates import Candidates
from striver.retrieval.facets import FacetCounter, merge_counts
from striver.retrieval.filters import misfit, passing
from striver.retrieval.known_fields import KnownFields, require_values
from striver.serving.request import MAX_FILTERS, SearchRequest
from striver.text.typed_filters import TypedFilters, split_filters


@dataclass(frozen=True)
class Selected:
    """A request's selection, and what its text gave to it."""

    typed: TypedFilters
    selection: Selection = field(default_factory=Selection)
    passing: Mapping[tuple[Filter, ...], Array] = field(default_factory=dict)
    """For each group of filters, by document: whether it passes."""

    @cached_property
    def within(self) -> Array | None:
        """By document: whether it passes the filters. None without any."""
        return self.within_but(None)

    def within_but(self, facet: str | None) -> Array | None:
        """As `within`, without the choices that were made in one facet."""
        masks = [
            mask for (first, *_), mask in self.passing.items() if not first.is_choice_in(facet)
        ]
        return reduce(np.logical_and, masks) if masks else None


def select(
    request: SearchRequest,
    text: str,
    reader: IndexReader,
    remote_fields: Callable[[], Collection[str]],
) -> Selected:
    """A mistake in a parameter is an error. One in the box gets a note, as any text is a query."""
    known = KnownFields(reader, remote_fields)
    typed = TypedFilters(text) if request.plain else split_filters(text, known)
    if len(typed.filters) > MAX_FILTERS:
        raise StriverError(f"A search takes at most {MAX_FILTERS} filters.")
    notes = (note for each in typed.filters if (note := misfit(reader, each)))
    typed = typed._replace(notes=tuple(dict.fromkeys((*typed.notes, *notes))))
    filters = tuple(map(Filter.parse, request.filters))
    for each in filters:
        known.require(each.field, "filter by")
        if problem := misfit(reader, each):
            raise StriverError(problem)
    sort = Sort.parse(request.sort) if request.sort else None
    if sort and sort.field == "collection":
        raise StriverError("A list cannot be sorted by `collection`. Filter by it instead.")
    if sort and sort.field != TITLE:
        known.require(sort.field, "sort by")
        require_values(reader, sort.field, "sort by")
    facets = tuple(dict.fromkeys(map(field_name, request.facets)))
    for name in () if request.drill_sideways else facets:
        known.require(name, "count")
        require_values(reader, name, "count")
    filters = tuple(dict.fromkeys((*filters, *typed.filters)))
    selection = Selection(filters, sort, facets, request.drill_sideways)
    return Selected(typed, selection, {tuple(it): passing(reader, it) for it in selection.by_field})


def count_facets(
    selected: Selected, candidates: Candidates, drill_sideways: bool
) -> dict[str, dict[str, int]]:
    """Each facet's counts over all matches, the engines' too.

    With `drill_sideways`, a facet's own filters are left out of its counts, so that it offers the
    other values, and dates within one year count by month, unless an engine counts too.
    """
    if not selected.selection.facets:
        return {}
    reader, remote = candidates.matches.reader, candidates.remote_facets
    filtered = {each.field for each in selected.selection.filters}
    common = FacetCounter(reader, candidates.countable(selected.within))
    facets = {}
    for name in selected.selection.facets:
        counter = common
        if drill_sideways and name in filtered:
            counter = FacetCounter(reader, candidates.countable(selected.within_but(name)))
        counts = counter.count(name)
        if drill_sideways and not remote and name == "date" and len(common.count(name)) == 1:
            counts |= common.count(name, by_month=True)
        facets[name] = _with_remote(counts, (each.get(name, {}) for each in remote))
    return facets


def _with_remote(counts: dict[str, int], remote: Iterable[Mapping[str, int]]) -> dict[str, int]:
    others = list(filter(None, remote))
    return merge_counts([counts, *others]) if others else counts
