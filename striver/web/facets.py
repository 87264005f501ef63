"""The page's facets, orders and fields."""

import calendar
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from striver.core.field_settings import FieldSettings
from striver.core.fields import field_text
from striver.core.selection import MAX_FACET_VALUES, RANGE, Filter, Sort
from striver.indexing.reader import IndexReader
from striver.indexing.recategorising import CATEGORY, categories_of
from striver.retrieval.known_fields import kinds_of
from striver.serving.request import SearchRequest
from striver.serving.stages import Listed
from striver.text.words import lower

_LABELS = {
    CATEGORY: "Category",
    "collection": "Collection",
    "filetype": "File type",
    "date": "Date",
}
_UNLISTED = ("description", "keywords", "language", "filetype")
_LISTED_FIELDS = 4
_FEW_VALUES = 20
_MONTH = re.compile(r"(\d{4})-(0[1-9]|1[0-2])")
_DIRECTIONS = {"date": ("newest", "oldest"), "number": ("highest", "lowest")}


class FacetLink(NamedTuple):
    label: str
    results: int
    filters: list[str]
    """Those of the page that it leads to."""
    is_chosen: bool


class FacetBox(NamedTuple):
    field: str
    label: str
    links: list[FacetLink]
    has_range: bool
    is_extracted: bool


class PredictedResults(NamedTuple):
    matches: int
    """How many of all matches have predicted categories."""
    by_key: dict[str, tuple[str, ...]]


def offered_facets(declared: Mapping[str, FieldSettings], categories: bool) -> tuple[str, ...]:
    """The declared facets, and the built-in ones unless they are declared to be none."""
    own = [name for name, each in declared.items() if each.facet and each.published]
    declined = [name for name, each in declared.items() if "facet" in each.model_fields_set]
    declined += [] if categories else [CATEGORY]
    return (*own, *(name for name in _LABELS if name not in declined))


def field_label(field: str, declared: Mapping[str, FieldSettings]) -> str:
    own = declared[field].label if field in declared else None
    return own or _LABELS.get(field) or field.replace("_", " ").capitalize()


def listed_fields(
    fields: Mapping[str, object], declared: Collection[str]
) -> list[tuple[str, object]]:
    """The fields that a result shows on the page: the declared ones, then a few short others."""
    declared = dict.fromkeys(declared)
    others = [
        (name, value)
        for name, value in fields.items()
        if name not in (*declared, *_UNLISTED) and not field_text(value).endswith("…")
    ]
    own = [(name, fields[name]) for name in declared if name in fields]
    return own + others[: max(_LISTED_FIELDS - len(own), 0)]


def filter_label(text: str, declared: Mapping[str, FieldSettings]) -> str:
    filter = Filter.parse(text)
    value = _value_label(filter.field, filter.value)
    low, high = filter.bounds
    if RANGE in filter.value and (low + high).replace("-", "").replace(".", "").isdecimal():
        value = f"{low} to {high}" if low and high else f"from {low}" if low else f"up to {high}"
    return f"{field_label(filter.field, declared)}: {'not ' * filter.negated}{value}"


def facet_boxes(
    facets: Mapping[str, Mapping[str, int]], request: SearchRequest, total: int, reader: IndexReader
) -> Iterator[FacetBox]:
    """A box for each facet that can narrow the list, or has done so."""
    for field, counts in facets.items():
        kinds = kinds_of(reader, field)
        is_ordered = bool(kinds) and kinds <= {"number", "date"}
        own = [it for it in request.filters if Filter.parse(it).field == field and it[0] != "-"]
        others = [it for it in request.filters if it not in own]
        chosen = {lower(Filter.parse(it).value): it for it in own}
        links = []
        for value in _newest_first(counts) if is_ordered else counts:
            present = chosen.get(lower(value))
            # Choices of words add up. Periods and numbers replace each other.
            kept = [] if is_ordered else [it for it in own if it != present]
            filters = [*others, *kept, *([] if present else [str(Filter(field, value))])]
            links.append(
                FacetLink(_value_label(field, value), counts[value], filters, bool(present))
            )
        if not own:
            links = [each for each in links if each.results < total]
        if links:
            label = field_label(field, reader.options.fields)
            has_range = is_ordered and len(links) > 1
            if kinds == {"number"} and _are_scattered(counts):
                links = [each for each in links if each.is_chosen]
            yield FacetBox(field, label, links, has_range, field in reader.added_fields)


def _are_scattered(counts: Mapping[str, int]) -> bool:
    """Prices and sizes hardly repeat, so only a range can choose among them."""
    is_cut = len(counts) >= MAX_FACET_VALUES
    return is_cut or (len(counts) > _FEW_VALUES and sum(counts.values()) < 2 * len(counts))


def predicted_among(search: Listed, keys: Sequence[str]) -> PredictedResults:
    reader = search.mask.reader
    if reader.predicted is None:
        return PredictedResults(0, {})
    indexed = search.candidates.indexed(keys)
    docs = {key: doc for key, doc in indexed.items() if reader.predicted[doc]}
    names = categories_of(reader, np.array(list(docs.values()), np.intp))
    matches = int(np.count_nonzero(reader.predicted.take(search.matches.docs)))
    return PredictedResults(max(matches, len(docs)), dict(zip(docs, names, strict=True)))


def orders(facets: Mapping[str, Mapping[str, int]], reader: IndexReader) -> dict[str, str]:
    """Labels by `sort` parameter, for the facets that hold several numbers or dates."""
    labels = {}
    for field in (name for name, counts in facets.items() if len(counts) > 1):
        for kind in sorted(kinds_of(reader, field) & _DIRECTIONS.keys())[:1]:
            name = field_label(field, reader.options.fields)
            for sort, word in zip((Sort(field, True), Sort(field)), _DIRECTIONS[kind], strict=True):
                labels[str(sort)] = word.capitalize() if field == "date" else f"{name}, {word}"
    return labels


def with_range(request: SearchRequest, field: str, low: str, high: str) -> SearchRequest:
    """The request with what was filled into a facet's form in place of its choices."""
    others = [each for each in request.filters if Filter.parse(each).field != field]
    own = [str(Filter(field, f"{low}{RANGE}{high}"))] if low or high else []
    return replace(request, filters=(*others, *own))


def _value_label(field: str, value: str) -> str:
    if field == "date" and (month := _MONTH.fullmatch(value)):
        return f"{calendar.month_name[int(month[2])]} {month[1]}"
    return value.upper() if field == "filetype" else value


def _newest_first(counts: Mapping[str, int]) -> list[str]:
    """Highest first, but a year before its months."""

    def key(value: str) -> tuple[float, str]:
        try:
            return float(value), "~"
        except ValueError:
            return float(value[:4]) if value[:4].isdecimal() else 0, value

    return sorted(counts, key=key, reverse=True)
