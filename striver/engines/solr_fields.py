"""Filters, sorts, facets and access lists in Solr's query language and its JSON Request API."""

import re
from collections.abc import Iterator
from typing import Any

from striver.core.selection import MAX_FACET_VALUES, Filter, Sort
from striver.engines.index_schema import IndexedField, IndexSchema, is_by_words
from striver.engines.lucene import bounds_in_index, keyword_pattern, truth_value
from striver.engines.question import Question

_SYNTAX = re.compile(r'[-+&|!(){}\[\]^"~*?:\\/]|\b(?=(?:AND|OR|NOT)\b)')
_SPACE = re.compile(r"\s")
_NOTHING = "(*:* -*:*)"


def escaped(text: str) -> str:
    """Text that can name no field, operator, parser or `${macro}`."""
    return _SYNTAX.sub(r"\\\g<0>", text)


def filter_queries(question: Question, schema: IndexSchema) -> Iterator[str]:
    for group in question.selection.by_field:
        either = " OR ".join(_passing(each, schema.fields[each.field]) for each in group)
        yield f"*:* -({either})" if group[0].negated else either
    options = schema.options
    if options.access_field and question.principals is not None:
        name = escaped(schema.access)
        # Only terms without quotes become one set, which escapes the limit of 1,024 clauses.
        names = " OR ".join(
            _SPACE.sub(r"\\\g<0>", escaped(each)) for each in options.admitted(question.principals)
        )
        listed = f"{name}:({names})" if names else _NOTHING
        yield listed if options.access_required else f"{listed} OR (*:* -{name}:*)"


def sort_clause(sort: Sort, schema: IndexSchema) -> str:
    """Solr takes a missing number or date for 0, so those that have one are put first."""
    name = schema.sortable[sort.field].whole
    direction = "desc" if sort.descending else "asc"
    return f"exists(query({{!lucene v='{name}:*'}})) desc,{name} {direction},score desc"


def facet(field: IndexedField) -> dict[str, Any]:
    """Of a date, only the span: `years_facet` needs it."""
    if field.kind == "date":
        span = {end: f"{end}({field.whole})" for end in ("min", "max")}
        return {"type": "query", "q": "*:*", "facet": span}
    return {"type": "terms", "field": field.whole, "limit": MAX_FACET_VALUES, "refine": True}


def years_facet(field: IndexedField, first: str, last: str) -> dict[str, Any]:
    span = {"start": f"{first}/YEAR", "end": f"{last}/YEAR+1YEAR", "gap": "+1YEAR"}
    return {"type": "range", "field": field.whole, "mincount": 1} | span


def _passing(filter: Filter, field: IndexedField) -> str:
    value = filter.value
    if field.analysed and is_by_words(filter, field.kind):
        is_prefix = value.endswith("*") and value[:-1].isalnum()
        words = f"{escaped(value[:-1])}*" if is_prefix else f'"{escaped(value)}"'
        # Marks alone make no query, and Solr would drop the whole filter.
        return f"({escaped(field.analysed)}:{words} OR {_NOTHING})"
    name = escaped(str(field.whole))
    if field.is_boolean:
        return f"{name}:{truth}" if (truth := truth_value(filter)) else _NOTHING
    if field.kind in ("keyword", "text"):
        return f"{name}:/{keyword_pattern(filter, field.kind)}/"
    if not (bounds := bounds_in_index(filter, field)):
        return _NOTHING
    low, high = bounds
    return f"{name}:[{'*' if low is None else low} TO {'*' if high is None else high}]"
