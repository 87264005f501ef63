"""Filters, sorts, facets and access lists in OpenSearch's query language.

An index that Striver wrote keeps every value of every field as a nested object of one shape, so
that no number of fields, and no name, changes its mapping. Any other has a field for each.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from striver.core.documents import Document, decode_document
from striver.core.fields import FieldKind, is_internal
from striver.core.json_values import items_of, values_at
from striver.core.selection import MAX_FACET_VALUES, TITLE, Filter, Selection, Sort, facet_label
from striver.engines.index_schema import IndexSchema, is_by_words
from striver.engines.lucene import bounds_in_index, keyword_pattern, truth_value
from striver.engines.question import Question
from striver.engines.replies import Row, bucket_counts, lookup, typed_field
from striver.text.words import lower

Json = dict[str, Any]

RESTRICTED = "striver.restricted"
"""Every document that Striver wrote in format 3 has it, true or false."""
WORDS = "striver.words"
"""The values of the fields that are searched."""

_VALUES = "striver.values"
_NOTHING: Json = {"match_none": {}}
_MAX_FIELDS = 10_000


class OwnFields:
    """Those of an index that Striver wrote. A field that it lacks is one that no document has."""

    def passing(self, filter: Filter) -> Json:
        text = filter.value
        ways = [{"term": {f"{_VALUES}.key": lower(text)}}, has_words([f"{_VALUES}.text"], text)]
        if filter.by_words:
            ways.append(has_words([f"{_VALUES}.words"], text))
        if numbers := filter.bounds_as("number"):
            ways.append(_between(f"{_VALUES}.number", *numbers))
        if dates := filter.bounds_as("date"):
            low, high = dates  # As text, since a document's date may be only a year or a month.
            ways.append(_between(f"{_VALUES}.date", low, high and f"{high}~"))
        query = {"bool": {"filter": [_named(filter.field), any_of(ways)]}}
        return {"nested": {"path": _VALUES, "query": query, "ignore_unmapped": True}}

    def order(self, question: Question) -> list[Json]:
        if not (sort := question.order(has_dates=True)):
            return []
        how = _direction(sort) | {"unmapped_type": "keyword"}  # An empty index may be anyone's.
        if sort.field == TITLE:
            return [{"striver.title": how}]
        how["nested"] = {"path": _VALUES, "filter": _named(sort.field)}
        return [{f"{_VALUES}.{part}": how} for part in ("number", "date", "order")]

    def aggregations(self, selection: Selection) -> dict[str, Json]:
        spelling = {"terms": {"field": f"{_VALUES}.label", "size": 1}}
        values = _terms(f"{_VALUES}.key") | {"aggs": {"spelling": spelling}}
        return {
            name: _in_values({"filter": _named(name), "aggs": {"values": values}})
            for name in selection.facets
        }

    def counts(self, name: str, found: Any) -> Counter[str]:
        pairs = bucket_counts(found, "inner.values.buckets", "spelling.buckets.key", "doc_count")
        return Counter({str(label): count for label, count in pairs})

    @staticmethod
    def listing() -> Json:
        """The aggregation that gives the fields' names, for `kinds`."""
        kinds = {"kinds": {"terms": {"field": f"{_VALUES}.kind", "size": 1}}}
        names = {"terms": {"field": f"{_VALUES}.name", "size": _MAX_FIELDS}}
        return _in_values(names | {"aggs": kinds})

    @staticmethod
    def kinds(found: Any) -> dict[str, FieldKind]:
        buckets = items_of(values_at(found, "inner.buckets"))
        return {each["key"]: lookup(each, "kinds.buckets.key") for each in buckets}

    @staticmethod
    def complete(document: Document, row: Row) -> Document:
        """The result with its further fields and its access list."""
        fields = (
            each
            if each.kind == "date"  # It keeps its time.
            else replace(each, values=typed_field(each.name, each.kind, list(each.values)).values)
            for each in decode_document(row | {"title": "", "text": ""}).fields
            if not is_internal(each.name)
        )
        access = tuple(row["access"]) if lookup(row, RESTRICTED) else None
        return replace(document, fields=tuple(fields), access=access)


@dataclass(frozen=True, slots=True)
class MappedFields:
    """Those of an index that another program fills. The schema has screened the selection."""

    schema: IndexSchema

    def passing(self, filter: Filter) -> Json:
        field = self.schema.fields[filter.field]
        if field.analysed and is_by_words(filter, field.kind):
            return has_words([field.analysed], filter.value)
        if field.is_boolean:
            return {"term": {field.whole: truth}} if (truth := truth_value(filter)) else _NOTHING
        if field.kind in ("keyword", "text"):
            return {"regexp": {field.whole: keyword_pattern(filter, field.kind)}}
        stated = {"format": "strict_date_optional_time"} if field.kind == "date" else {}
        bounds = bounds_in_index(filter, field)
        return _between(str(field.whole), *bounds, **stated) if bounds else _NOTHING

    def order(self, question: Question) -> list[Json]:
        sort = question.order("date" in self.schema.sortable)
        return [{str(self.schema.sortable[sort.field].whole): _direction(sort)}] if sort else []

    def aggregations(self, selection: Selection) -> dict[str, Json]:
        by_year = {"calendar_interval": "year", "format": "yyyy", "min_doc_count": 1}
        return {
            name: {"date_histogram": by_year | {"field": field.whole}}
            if field.kind == "date"
            else _terms(str(field.whole))
            for name, field in self.schema.countable(selection).items()
        }

    def counts(self, name: str, found: Any) -> Counter[str]:
        kind = self.schema.fields[name].kind
        pairs = bucket_counts(found, "buckets", "key_as_string", "doc_count")
        pairs = pairs or bucket_counts(found, "buckets", "key", "doc_count")
        return Counter({facet_label(kind, value): count for value, count in pairs})

    def visible_to(self, principals: tuple[str, ...]) -> list[Json]:
        options = self.schema.options
        if not options.access_field:
            return []
        name = self.schema.access
        # A name that is too long for a keyword copy leaves only the text.
        unlisted = none_of([{"exists": {"field": it}} for it in {name: 0, options.access_field: 0}])
        listed = {"terms": {name: options.admitted(principals)}}
        return [listed if options.access_required else any_of([listed, unlisted])]


def visible_to(principals: tuple[str, ...]) -> Json:
    """Striver's own access lists. It holds in any index, so that nothing rests on knowing which."""
    listed = {"terms": {"striver.access": principals}}
    return any_of([none_of([{"term": {RESTRICTED: True}}]), listed])


def filters_of(selection: Selection, passing: Callable[[Filter], Json]) -> list[Json]:
    return [
        (none_of if group[0].negated else any_of)(list(map(passing, group)))
        for group in selection.by_field
    ]


def any_of(queries: list[Json]) -> Json:
    return {"bool": {"should": queries}}


def none_of(queries: list[Json]) -> Json:
    return {"bool": {"must_not": queries}}


def has_words(fields: list[str], text: str, is_prefix: bool | None = None) -> Json:
    """The words in their order, or any word that starts as a lone one with `*`."""
    if text.endswith("*") and " " not in text if is_prefix is None else is_prefix:
        # `phrase_prefix` would try only the first 50 words that start so.
        return match(text.rstrip("*"), fields, "bool_prefix", operator="and")
    return match(text, fields, "phrase")


def match(text: str, fields: list[str], kind: str, **more: str) -> Json:
    """Unlike `query_string`, this query has no syntax that typed text could break."""
    return {"multi_match": {"query": text, "fields": fields, "type": kind, "lenient": True, **more}}


def _between(field: str, low: Any, high: Any, **more: str) -> Json:
    ends = {name: end for name, end in (("gte", low), ("lte", high)) if end is not None}
    return {"range": {field: ends | more}}


def _direction(sort: Sort) -> Json:
    """A list of values counts by its lowest when ascending, else by its highest."""
    return {"order": "desc" if sort.descending else "asc", "missing": "_last"}


def _terms(field: str) -> Json:
    return {"terms": {"field": field, "size": MAX_FACET_VALUES}}


def _named(field: str) -> Json:
    return {"term": {f"{_VALUES}.name": field}}


def _in_values(aggregation: Json) -> Json:
    return {"nested": {"path": _VALUES}, "aggs": {"inner": aggregation}}
