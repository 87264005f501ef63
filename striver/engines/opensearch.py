"""OpenSearch and Elasticsearch."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import orjson

from striver.core.documents import Document
from striver.core.fields import BUILT_IN_FIELDS, FieldKind
from striver.core.selection import MAX_FACET_VALUES
from striver.engines.expiring import Expiring
from striver.engines.index_schema import IndexedField, IndexSchema, fields_for
from striver.engines.lucene import LuceneEngine
from striver.engines.opensearch_fields import (
    RESTRICTED,
    WORDS,
    Json,
    MappedFields,
    OwnFields,
    any_of,
    filters_of,
    has_words,
    match,
    none_of,
    visible_to,
)
from striver.engines.options import OpenSearchOptions
from striver.engines.question import Question
from striver.engines.replies import TEXT_LENGTH, EngineReply, ReplyReader, Row, count_at, lookup
from striver.text.syntax import Clause

_READER = ReplyReader("hits.hits", score="_score")
_PASSAGES = 2
_HIGHLIGHT = {
    "pre_tags": [""],
    "post_tags": [""],
    "number_of_fragments": _PASSAGES,
    "fragment_size": TEXT_LENGTH // _PASSAGES,
    "no_match_size": TEXT_LENGTH // _PASSAGES,
    "require_field_match": False,
}
_OCCUR = {"+": "must", "-": "must_not", "": "should"}
# Without this limit, one very long document makes its whole shard fail. The two name it apart.
_SCAN_LIMIT = {"opensearch": "max_analyzer_offset", "elasticsearch": "max_analyzed_offset"}
_SCANNED_CHARACTERS = 100_000
_ABILITIES = ("searchable", "aggregatable")
_PARTS = ("_source", "fields")
_DAY = "strict_date"
_INTEGER_BITS = {"byte": 8, "short": 16, "integer": 32, "long": 64}
_NUMBERS = "unsigned_long half_float scaled_float float double"
_KINDS: dict[str, FieldKind] = {
    **dict.fromkeys(("text", "match_only_text", "search_as_you_type"), "text"),
    **dict.fromkeys(("keyword", "constant_keyword", "wildcard", "boolean"), "keyword"),
    **dict.fromkeys(("date", "date_nanos"), "date"),
    **dict.fromkeys((*_INTEGER_BITS, *_NUMBERS.split()), "number"),
}


class OpenSearch(LuceneEngine[OpenSearchOptions]):
    _has_matched = False

    def __init__(self, options: OpenSearchOptions) -> None:
        super().__init__(options)
        self._foreign = Expiring(self._is_foreign)

    async def search(self, question: Question) -> EngineReply:
        dialect = await self._dialect(question)
        query = self._query(question, dialect) if question.text else {"match_all": {}}
        results = await self._results(query, question, dialect)
        if results.hits:
            self._has_matched = True
        elif not self._has_matched:
            await self.check_mapping()  # A search of unknown fields finds nothing, silently.
        return results

    async def fetch(self, id: str, principals: tuple[str, ...]) -> EngineReply:
        question = Question.unworded(principals)
        by_id = any_of([{"ids": {"values": [id]}}, match(id, [self.options.fields.id], "phrase")])
        return await self._results(by_id, question, await self._dialect(question), whole=True)

    async def fields(self, principals: tuple[str, ...]) -> Mapping[str, FieldKind]:
        if await self._foreign.get():
            return await super().fields(principals)
        request = {"query": visible_to(principals), "aggs": {"names": OwnFields.listing()}}
        body = await self._post(request | {"size": 0})
        built_in: dict[str, FieldKind] = dict.fromkeys(BUILT_IN_FIELDS, "keyword")
        built_in["date"] = "date"
        return built_in | OwnFields.kinds(lookup(body, "aggregations.names"))

    async def list_fields(self) -> Any:
        return await self._capabilities(["*"])

    async def describe(self, names: list[str]) -> dict[str, IndexedField]:
        listed = lookup(await self._capabilities([*names, *(f"{it}.*" for it in names)]), "fields")
        held = {}
        for name, types in listed.items() if isinstance(listed, dict) else ():
            kinds = {_KINDS.get(each) for each in types}  # An alias's indexes may disagree.
            if len(kinds) == 1 and (kind := kinds.pop()):
                can = {it: all(lookup(each, it) for each in types.values()) for it in _ABILITIES}
                if can["searchable"]:
                    bits = min(_INTEGER_BITS.get(each, 0) for each in types)
                    held[name] = IndexedField.of(name, kind, can["aggregatable"], bits)
                    held[name] = held[name]._replace(is_boolean="boolean" in types)
        for name, copy in list(held.items()):
            if original := held.get(name.rpartition(".")[0]):
                held[original.stored] = original.with_copy(copy)
        return held

    async def _capabilities(self, names: list[str]) -> Any:
        url = f"{self.options.url}/_field_caps"
        return await self.connection.json("GET", url, {"fields": ",".join(names)})

    async def _is_foreign(self) -> bool | None:
        """Whether any document is not in Striver's form; None while there are none at all.

        A search tells, unlike the mapping, through any proxy and during an upgrade.
        """
        own = {"exists": {"field": RESTRICTED}}
        if not self.options.names_no_fields or await self._has_any(none_of([own])):
            return True
        return False if await self._has_any(own) else None

    async def _has_any(self, query: Json) -> bool:
        return _total(await self._post({"query": query, "size": 0, "track_total_hits": 1})) != 0

    async def _dialect(self, question: Question) -> OwnFields | MappedFields:
        if question.uses_fields and not await self._foreign.get():
            return OwnFields()
        return MappedFields(await self.schema_for(question))

    def _query(self, question: Question, dialect: OwnFields | MappedFields) -> Json:
        options = self.options
        searched = options.search_fields or [*options.searched, WORDS]

        def condition(clause: Clause) -> Json:
            if clause.field == "headings" and isinstance(dialect, OwnFields):
                fields = ["headings"]
            else:
                fields = fields_for(clause, options) if clause in question.fielded else searched
            return has_words(fields, clause.value, clause.is_prefix)

        occurs: dict[str, list[Any]] = {"must": [], "must_not": [], "should": []}
        if question.words:
            occurs["should"].append(match(question.words, searched, "most_fields"))
        for sign, clauses in question.conditions:
            occurs[_OCCUR[sign]].append(any_of(list(map(condition, clauses))))
        return {"bool": occurs | {"minimum_should_match": 1 if occurs["should"] else 0}}

    async def _results(
        self,
        query: Json,
        question: Question,
        dialect: OwnFields | MappedFields,
        whole: bool = False,
    ) -> EngineReply:
        options, selection = self.options, question.selection
        schema = dialect.schema if isinstance(dialect, MappedFields) else IndexSchema(options)
        filters = filters_of(selection, dialect.passing)
        if question.principals is not None:
            filters.append(visible_to(question.principals))
            filters += MappedFields(schema).visible_to(question.principals)
        request: Json = {
            "size": question.size(options.size),
            "query": {"bool": {"must": query, "filter": filters}},
            "_source": [*options.returned(whole), RESTRICTED, "fields", "access"],
        }
        if not whole:
            request["highlight"] = _HIGHLIGHT | {
                "fields": {options.fields.text: {}},
                "highlight_query": query,
                _SCAN_LIMIT[options.kind]: _SCANNED_CHARACTERS,
            }
        if order := dialect.order(question):
            request |= {"sort": [*order, "_score"], "track_scores": True}
        # A source may write its dates in any format.
        if dates := [
            it for it in schema.fields.values() if it.kind == "date" and it.has_doc_values
        ]:
            request["docvalue_fields"] = [{"field": it.whole, "format": _DAY} for it in dates]
        # Aggregations are numbered, since their names may not have every character.
        if counted := dialect.aggregations(selection):
            request["aggs"] = {str(place): each for place, each in enumerate(counted.values())}
        if counted or order:  # These visit every match anyway.
            request["track_total_hits"] = True
        body = await self._post(request)
        reader = replace(_READER, complete=partial(_complete, schema))
        reply = reader.read(body, options, options.size, self._row, search_gap(body), whole)
        facets = {
            name: dict(dialect.counts(name, found).most_common(MAX_FACET_VALUES))
            for place, name in enumerate(counted)
            if (found := lookup(body, f"aggregations.{place}"))
        }
        return replace(reply, total=_total(body) if reply.hits else 0, facets=facets)

    async def _post(self, request: Json) -> Any:
        url = f"{self.options.url}/_search"
        return await self.connection.json("POST", url, self.options.params, orjson.dumps(request))

    def _row(self, hit: Row) -> Row:
        source, dates = (it if isinstance(it, dict) else {} for it in map(hit.get, _PARTS))
        excerpts = lookup(hit, f"highlight.{self.options.fields.text}")
        about = {"_id": hit.get("_id"), "_score": hit.get("_score"), "_excerpts": excerpts}
        return {"id": hit.get("_id"), **about, **source, **dates}


def _complete(schema: IndexSchema, document: Document, row: Row) -> Document:
    is_own = lookup(row, RESTRICTED) is not None
    return OwnFields.complete(document, row) if is_own else schema.complete(document, row)


def _total(body: Any) -> int | None:
    """Servers before 7.0 send a bare number."""
    total = count_at(body, "hits.total.value")
    return count_at(body, "hits.total") if total is None else total


def search_gap(body: Any) -> str | None:
    """Partial results come with status 200, and a shard that timed out counts as successful."""
    if lookup(body, "timed_out") or lookup(body, "terminated_early"):
        return "the search was stopped early"
    total, successful, failed = (
        count_at(body, f"_shards.{name}") or 0 for name in ("total", "successful", "failed")
    )
    if missing := max(failed, total - successful):
        reason = lookup(body, "_shards.failures.reason.reason") or "no reason given"
        return f"{missing} of {total} shards failed: {reason}"
    # The shards of a remote cluster that is down are not counted at all.
    if any(count_at(body, f"_clusters.{state}") for state in ("skipped", "partial", "failed")):
        return "a remote cluster did not answer in full"
    return None
