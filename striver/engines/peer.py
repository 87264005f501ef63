"""Another Striver."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, get_args

from striver.core.documents import Document
from striver.core.fields import FieldKind, is_internal
from striver.core.json_values import items_of
from striver.core.selection import TITLE, Filter
from striver.engines.engine import HttpEngine
from striver.engines.expiring import Expiring
from striver.engines.options import Fields, ResultMapping, StriverOptions
from striver.engines.question import Question
from striver.engines.replies import (
    EngineError,
    EngineReply,
    Facets,
    LeftOut,
    ReplyReader,
    Row,
    lookup,
    typed_field,
)

VIA_HEADER = "Striver-Via"
via = ContextVar("via", default="")
"""A mark for each server that the present search has passed, as in RFC 8586's CDN-Loop."""

_WITHOUT_QUOTES = str.maketrans(dict.fromkeys('"“„”', " "))


class Peer(HttpEngine[StriverOptions]):
    has_fields = True
    is_steady = True

    def __init__(self, options: StriverOptions) -> None:
        super().__init__(options)
        self._api = f"{options.url.rstrip('/').removesuffix('/api/search')}/api"
        self._kinds = Expiring(self._read_kinds)

    async def search(self, question: Question) -> EngineReply:
        selection, url = question.selection, f"{self._api}/search"
        kinds = await self._screened(question)
        typed = [_as_typed(each) for each in selection.filters if each.by_words]
        exact = [each for each in selection.filters if not each.by_words]
        params: dict[str, Any] = {
            "q": " ".join([*typed, question.text]).strip(),
            "size": question.size(self.options.size),
            # Nobody sees the peer's own page, so it must not log an impression and learn from it.
            "log": "false",
            **self.options.params,
            "filter": self._with_own_filters(exact),
            "facet": [name for name in selection.facets if kinds.get(name, "text") != "text"],
        }
        if sort := question.order(has_dates=True):
            params["sort"] = str(sort)
        try:
            body = await self.connection.json("GET", url, params, headers={VIA_HEADER: via.get()})
        except EngineError as error:
            if error.status == 400 and exact:
                raise LeftOut("a filter's value does not fit its field") from None
            raise
        gap = f"no answer from {failed}" if (failed := lookup(body, "failed_backends")) else None
        mapping = ResultMapping(fields=Fields(text="snippet"), base_url=url)
        reader = ReplyReader("results", complete=partial(_with_fields, kinds))
        reply = reader.read(body, mapping, self.options.size, _with_url, gap)
        return replace(reply, facets=_facets(body))

    async def fields(self, principals: tuple[str, ...]) -> Mapping[str, FieldKind]:
        return await self._kinds.get(anew=True) or {}

    async def _screened(self, question: Question) -> Mapping[str, FieldKind]:
        """Its fields, where the search needs them. An earlier release would ignore a filter."""
        selection = question.selection
        needed = {each.field for each in (*selection.filters, selection.sort) if each} - {TITLE}
        if not (needed or selection.sort or selection.facets or question.is_browsing):
            return {}
        kinds = await self._kinds.get() or {}
        if not needed <= kinds.keys():
            kinds = await self._kinds.get(anew=True) or {}
        sortable = [name for name, kind in kinds.items() if kind != "text"]
        question.require(kinds, [*sortable, TITLE] if kinds else ())
        if question.is_browsing and not kinds:
            raise LeftOut("it needs words to search for")
        return kinds

    def _with_own_filters(self, filters: list[Filter]) -> list[str]:
        """Two on one field mean either, so a visitor's would widen one in `params`."""
        own = list(map(str, items_of([self.options.params.get("filter", [])])))
        fixed = {each.field for each in map(Filter.parse, own) if not each.negated}
        if shared := fixed.intersection(each.field for each in filters if not each.negated):
            raise LeftOut(f"it cannot filter by {min(shared)}")
        return [*own, *map(str, filters)]

    async def _read_kinds(self) -> dict[str, FieldKind] | None:
        """None where the question has come round in a circle."""
        try:
            body = await self.get(f"{self._api}/fields", {}, {VIA_HEADER: via.get()})
        except EngineError as error:
            if error.status in (401, 403, 404):
                return {}
            raise
        if not isinstance(listed := lookup(body, "fields"), dict):
            return None
        return {name: it if it in get_args(FieldKind) else "keyword" for name, it in listed.items()}


def _as_typed(filter: Filter) -> str:
    sign = "-" if filter.negated else "+" * filter.required
    value = " ".join(filter.value.translate(_WITHOUT_QUOTES).split())
    return f'{sign}{filter.field}:"{value}"'


def _with_fields(kinds: Mapping[str, FieldKind], document: Document, row: Row) -> Document:
    fields = []
    for name, found in row["fields"].items() if isinstance(row.get("fields"), dict) else ():
        first = found[0] if found and isinstance(found, list) else found
        kind = "number" if type(first) in (int, float) else kinds.get(name, "keyword")
        if not is_internal(name):
            fields.append(replace(typed_field(name, kind, found), is_list=isinstance(found, list)))
    return replace(document, fields=tuple(fields))


def _facets(body: Any) -> Facets:
    facets = lookup(body, "facets")
    return {
        name: {value: count for value, count in counts.items() if type(count) is int and count > 0}
        for name, counts in (facets.items() if isinstance(facets, dict) else ())
        if isinstance(counts, dict)
    }


def _with_url(row: Row) -> Row:
    """A document without an address opens on a page of the peer's, through its click link."""
    return row | {"url": row.get("url") or row.get("click_url")}
