"""Apache Solr."""

import asyncio
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import orjson

from striver.core.fields import FieldKind
from striver.core.json_values import items_of, values_at
from striver.core.selection import MAX_FACET_VALUES, facet_label
from striver.engines.index_schema import IndexedField, IndexSchema, fields_for
from striver.engines.lucene import LuceneEngine
from striver.engines.options import SolrOptions
from striver.engines.question import Question, unknown_operator
from striver.engines.replies import (
    TEXT_LENGTH,
    EngineReply,
    Facets,
    ReplyReader,
    Row,
    bucket_counts,
    lookup,
)
from striver.engines.solr_fields import escaped, facet, filter_queries, sort_clause, years_facet
from striver.text.syntax import Clause

_READER = ReplyReader("response.docs", "response.numFound", "score")
_PASSAGES = 2
_GAPS = ("partialResults", "segmentTerminatedEarly")
_INTEGER_BITS = {"IntPointField": 32, "TrieIntField": 32, "LongPointField": 64, "TrieLongField": 64}
_FRACTIONS = ("FloatPointField", "DoublePointField", "TrieFloatField", "TrieDoubleField")
_KINDS: dict[str, FieldKind] = {
    **dict.fromkeys(("TextField", "SortableTextField"), "text"),
    **dict.fromkeys(("StrField", "BoolField"), "keyword"),
    **dict.fromkeys(("DatePointField", "TrieDateField"), "date"),
    **dict.fromkeys((*_INTEGER_BITS, *_FRACTIONS), "number"),
}


class Solr(LuceneEngine[SolrOptions]):
    status_advice: ClassVar = {400: "Check `fields`, `search_fields` and `params`."}

    async def search(self, question: Question) -> EngineReply:
        schema = await self.schema_for(question)
        terms = ["*:*" if question.is_browsing or not question.text else escaped(question.words)]
        for sign, clauses in question.conditions:
            terms.append(f"{sign}({' OR '.join(self._term(each, schema) for each in clauses)})")
        return await self._results(" ".join(terms), question, schema)

    async def fetch(self, id: str, principals: tuple[str, ...]) -> EngineReply:
        # A search, unlike /get, obeys the filters in the operator's `params`.
        query, question = f'{self.options.fields.id}:"{escaped(id)}"', Question.unworded(principals)
        return await self._results(query, question, await self.schema_for(question), whole=True)

    async def list_fields(self) -> Any:
        url = f"{self.options.url}/admin/luke"
        return await self.connection.json("GET", url, {"wt": "json", "numTerms": 0})

    async def describe(self, names: list[str]) -> dict[str, IndexedField]:
        types, copies = await asyncio.gather(
            self._schema_part("fieldtypes", "fieldTypes"),
            self._schema_part("copyfields", "copyFields"),
        )
        classes = {each.get("name"): str(each.get("class")).rpartition(".")[2] for each in types}
        # A copy that others are copied to as well, such as `_text_`, does not stand for its source.
        uses = Counter(each.get("dest") for each in copies)
        copies = [
            each for each in copies if each.get("source") in names and uses[each["dest"]] == 1
        ]
        wanted = ",".join([*names, *(each["dest"] for each in copies)])
        asked = {"fl": wanted, "showDefaults": "true", "includeDynamic": "true"}
        held = {}
        for each in await self._schema_part("fields", "fields", **asked):
            own_class = classes.get(each.get("type"), "")
            if (kind := _KINDS.get(own_class)) and (each.get("indexed") or each.get("docValues")):
                counts = bool(each.get("docValues") or each.get("uninvertible", True))
                bits = _INTEGER_BITS.get(own_class, 0)
                field = IndexedField.of(each["name"], kind, counts, bits)
                held[each["name"]] = field._replace(is_boolean=own_class == "BoolField")
        for each in copies:
            if original := held.get(each["source"]):
                held[original.stored] = original.with_copy(held.get(each["dest"]))
        return held

    async def _schema_part(self, path: str, key: str, **params: str) -> list[Row]:
        url = f"{self.options.url}/schema/{path}"
        body = await self.connection.json("GET", url, params | {"wt": "json"})
        return [each for each in items_of(values_at(body, key)) if isinstance(each, dict)]

    def _term(self, clause: Clause, schema: IndexSchema) -> str:
        value = escaped(clause.value.rstrip("*"))
        term = f"{value}*" if clause.is_prefix else f'"{value}"'
        if clause.field is None:
            return term
        names = [name.partition("^")[0] for name in fields_for(clause, self.options)]
        # The parser would take the name of a field that it lacks for a word.
        if clause.field != "text" and schema.held is not None and names[0] not in schema.held:
            raise unknown_operator(clause)
        return " OR ".join(f"{name}:{term}" for name in names)

    async def _results(
        self, query: str, question: Question, schema: IndexSchema, whole: bool = False
    ) -> EngineReply:
        options, fields, selection = self.options, self.options.fields, question.selection
        params = {
            "q": query,
            "lowercaseOperators": "false",
            "wt": "json",
            "defType": "edismax",
            "qf": " ".join(options.searched),
            "tie": 1,  # Add up the fields' scores.
            "rows": question.size(options.size),
            "fl": ",".join([*options.returned(whole), "score"]),
            "omitHeader": "false",
            "hl": not whole,
            "hl.method": "unified",
            "hl.fl": fields.text,
            "hl.snippets": _PASSAGES,
            "hl.fragsize": TEXT_LENGTH // _PASSAGES,
            "hl.defaultSummary": "true",
            # The second pair is for Solr before 6.4, which has only the original highlighter.
            **dict.fromkeys(("hl.tag.pre", "hl.tag.post", "hl.simple.pre", "hl.simple.post"), ""),
        }
        params |= options.params
        request: dict[str, Any] = {"filter": list(filter_queries(question, schema))}
        if sort := question.order("date" in schema.sortable):
            params["sort"] = sort_clause(sort, schema)
        counted = schema.countable(selection)
        # Facets are numbered, since one named `count` would hide Solr's own.
        numbered = {f"f{place}": facet(field) for place, field in enumerate(counted.values())}
        body = await self._select(params, request | {"facet": numbered})
        gap = next((sign for sign in _GAPS if lookup(body, f"responseHeader.{sign}")), None)
        reader = replace(_READER, complete=schema.complete)
        reply = reader.read(body, options, options.size, partial(self._row, body), gap, whole)
        return replace(reply, facets=await self._counts(counted, body, params, request))

    async def _counts(
        self, counted: dict[str, IndexedField], body: Any, params: Row, request: Row
    ) -> Facets:
        """Solr counts dates only within a given span, so they take a second request."""
        facets = {}
        for place, (name, field) in enumerate(counted.items()):
            found = lookup(body, f"facets.f{place}")
            if field.kind == "date" and (first := lookup(found, "min")):
                years = {"facet": {"years": years_facet(field, first, lookup(found, "max"))}}
                again = await self._select(params | {"rows": 0, "hl": False}, request | years)
                found = lookup(again, "facets.years")
            pairs = bucket_counts(found, "buckets", "val", "count")
            counts = Counter({facet_label(field.kind, value): count for value, count in pairs})
            facets[name] = dict(counts.most_common(MAX_FACET_VALUES))
        return facets

    async def _select(self, params: Row, request: Row) -> Any:
        """Filters go in a body: it may be long, and Solr adds them to the operator's own `fq`."""
        url, request = f"{self.options.url}/select", {key: it for key, it in request.items() if it}
        if not request:
            return await self.connection.json("GET", url, params)
        return await self.connection.json("POST", url, params, orjson.dumps(request))

    def _row(self, body: Row, row: Row) -> Row:
        by_field = lookup(body.get("highlighting"), str(row.get(self.options.fields.id)))
        return row | {"_excerpts": lookup(by_field, self.options.fields.text)}
