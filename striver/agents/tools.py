"""What an agent can do: search, ask, list fields, and read. Nothing is logged."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from striver.core.documents import EngineCopy, Place
from striver.core.errors import NoSuchDocument, StriverError
from striver.core.fields import field_text
from striver.serving.related import key_in
from striver.serving.request import SearchRequest, Window
from striver.serving.response import Result, respond
from striver.serving.texts import PlacedPassage, ShownDocument, VisibleDocuments, engine_copies
from striver.site import Site
from striver.text.syntax import clean_text

MAX_RESULTS = 20
MAX_CHARACTERS = 40_000
OUTLINE_ENTRIES = 100
_MOST_VALUES = 20  # Of fields in a document, values in a facet, categories and facets.
_LONGEST_LABEL = 300
_REMEMBERED_COPIES = 10_000

Json = dict[str, Any]


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class _Search(_Arguments):
    query: str = ""
    """Keywords, a name or a question. "Phrases", -word and prefix* work. Empty lists all."""
    filters: list[str] = []
    """Each is FIELD:VALUE, a range such as year:2015..2020, or -FIELD:VALUE."""
    sort: str = ""
    """FIELD, or -FIELD for descending. By default, the best match is first."""
    facets: list[str] = Field([], max_length=_MOST_VALUES)
    """Fields whose commonest values to count over all matches."""
    page: int = Field(1, ge=1)
    size: int = Field(5, ge=1, le=MAX_RESULTS)


class _Ask(_Arguments):
    question: str
    """One short question, with its question mark."""
    filters: list[str] = []
    """As in search."""


class _Named(_Arguments):
    key: str
    """A result's key, or a document's URL."""


class _Read(_Named):
    passage: int | None = Field(None, ge=0)
    """Only this passage, with its subsections. From search or outline."""
    offset: int | None = Field(None, ge=0)
    """The next_offset of the last call, to go on."""
    limit: int = Field(8_000, ge=1, le=MAX_CHARACTERS)
    """In characters."""


class _Outline(_Named):
    first: int = Field(0, ge=0)
    """The next_first of the last call, to go on."""


class SiteTools:
    """`principals` is asked at each call, and raises once the agent's token has expired."""

    def __init__(self, site: Site, principals: Callable[[], tuple[str, ...]]) -> None:
        self._site, self._principals = site, principals
        self._copies: dict[str, EngineCopy | None] = {}
        """Of the engines' results that it was shown. It may read no others of theirs."""
        self._lock = threading.Lock()

    def search(self, asked: _Search) -> list[Json | str]:
        searcher = self._site.searcher
        listed = searcher.serve(
            SearchRequest(
                clean_text(asked.query),
                window=Window(asked.page, asked.size),
                filters=tuple(map(clean_text, asked.filters)),
                sort=clean_text(asked.sort),
                facets=tuple(map(clean_text, asked.facets)),
                principals=self._principals(),
            )
        )
        results = respond(listed)
        self._remember(copies := engine_copies(searcher, listed, results))
        unreadable = {key for key, copy in copies.items() if copy is None}
        failures = [f"{name} failed: {why}." for name, why in results.failures.items()]
        facets = {
            name: {field_text(value): counts[value] for value in list(counts)[:_MOST_VALUES]}
            for name, counts in results.facets.items()
        }
        about = _filled(
            searched_instead=results.corrected,
            did_you_mean=results.suggestion if results.suggestion != results.corrected else None,
            read_as=results.reading,
            notes=[*results.notes, *failures],
            facets=facets,
            next_page=results.page + 1 if results.page < results.pages else None,
        )
        found = [_result(each, each.key in unreadable) for each in results]
        return [{"total": results.total, **about, "results": found}]

    def answer(self, asked: _Ask) -> list[Json | str]:
        answerer, filters = self._site.answerer, tuple(map(clean_text, asked.filters))
        request = SearchRequest(asked.question, filters=filters, principals=self._principals())
        if not (found := answerer.answer(answerer.masked(request))):
            return ["No sure answer. The documents may still have one: use search."]
        facts = _filled(
            title=_label(found.title),
            key=found.key,
            **_place(found.place, found.link),
            passage=found.place.passage or None,
            is_cut=found.is_cut or None,
        )
        return [facts, found.text]

    def fields(self, _: _Arguments) -> list[Json | str]:
        return [dict(self._site.searcher.fields(self._principals()))]

    def read(self, asked: _Read) -> list[Json | str]:
        """The facts, and then the text, which is shorter and clearer outside JSON."""
        shown, passage = self._document(asked.key), asked.passage
        if passage is None and asked.key != shown.key:
            passage = shown.passage_named(asked.key.partition("#")[2])
        part = shown.part(asked.offset, asked.limit, passage, subsections=True)
        start = part.passages[0] if part.passages else None
        facts = _filled(
            title=_label(shown.document.title),
            **(_place(start, start.link) if start else {"link": shown.url}),
            **_facts(shown.document.date, shown.document.categories, shown.fields),
            extracted=list(shown.extracted),
            document_length=len(shown.document.text),
            next_offset=part.next_offset,
        )
        return [facts, part.text]

    def outline(self, asked: _Outline) -> list[Json | str]:
        shown = self._document(asked.key)
        passages = shown.passages()
        if asked.first >= len(passages):
            raise StriverError(f"`first` must be from 0 to {len(passages) - 1} here.")
        entries = [each for each in passages[asked.first :] if each.heading or each.page]
        following = entries[OUTLINE_ENTRIES:]
        facts = _filled(
            title=_label(shown.document.title),
            link=shown.url,
            document_length=len(shown.document.text),
            next_first=following[0].number if following else None,
        )
        lines = "\n".join(map(_outline_entry, entries[:OUTLINE_ENTRIES]))
        return [facts, lines or "It has no headings. Read it without `passage`."]

    def related(self, asked: _Named) -> list[Json | str]:
        reader = self._site.searcher.visible(self._principals()).reader
        found = self._site.recommendations.related(reader, key_in(reader, asked.key))
        results = [
            _filled(title=_label(each.title), key=each.key, link=each.url, reason=each.reason)
            for each in found
        ]
        return [{"results": results}]

    def _document(self, key: str) -> ShownDocument:
        visible = VisibleDocuments(self._site.searcher, self._principals())
        try:
            return visible.by_key(key, self._copies.get(key))
        except NoSuchDocument:
            if key in self._copies and not self._copies[key]:
                raise StriverError("This result's engine gives no texts. Use its link.") from None
            raise StriverError("There is no such document. Search, and use a `key`.") from None

    def _remember(self, copies: Mapping[str, EngineCopy | None]) -> None:
        with self._lock:
            for key, copy in copies.items():
                self._copies.pop(key, None)
                self._copies[key] = copy
            while len(self._copies) > _REMEMBERED_COPIES:
                del self._copies[next(iter(self._copies))]


@dataclass(frozen=True)
class AgentTool:
    description: str
    arguments: type[BaseModel]
    run: Callable[[SiteTools, Any], list[Json | str]]


TOOLS = {
    "search": AgentTool(
        "Search the documents. Each result has a snippet, and the link, breadcrumb and passage "
        "number of its best place. Pass its key and passage to read.",
        _Search,
        SiteTools.search,
    ),
    "read": AgentTool(
        "Read a document, or one passage of it. A long text comes in parts.", _Read, SiteTools.read
    ),
    "outline": AgentTool(
        "List a document's headings, each after its passage number for read.",
        _Outline,
        SiteTools.outline,
    ),
    "related": AgentTool(
        "List the documents that go with one: its visitors also opened them, or their text is "
        "similar.",
        _Named,
        SiteTools.related,
    ),
    "fields": AgentTool(
        "List the fields that search can filter, sort and count by, with their types. "
        "To see a field's values, search with it in facets.",
        _Arguments,
        SiteTools.fields,
    ),
    "answer": AgentTool(
        "Quote the sentence, list or code that answers a question, if one is likely right. "
        "To check it, pass its key and passage to read.",
        _Ask,
        SiteTools.answer,
    ),
}


def _result(result: Result, is_unreadable: bool) -> Json:
    best, *others = result.preview.places
    return _filled(
        title=_label(result.title),
        key=result.key,
        **_place(best, result.link),
        passage=best.passage or None,
        snippet=result.snippet,
        **_facts(result.preview.date, result.preview.categories, result.fields),
        extracted=list(result.extracted),
        also=[{"passage": each.passage, **_place(each, None)} for each in others],
        readable=False if is_unreadable else None,
    )


def _place(place: Place | PlacedPassage, link: str | None) -> Json:
    # The words for a browser to scroll to would only repeat the snippet.
    link = link and link.partition(":~:")[0].removesuffix("#")
    return _filled(link=link, breadcrumb=_label(" > ".join(place.breadcrumb)), page=place.page)


def _facts(date: str | None, categories: tuple[str, ...], fields: Mapping[str, Any]) -> Json:
    shown = {
        name: value if isinstance(value, int | float) else field_text(value)
        for name, value in list(fields.items())[:_MOST_VALUES]
    }
    return {"date": date, "categories": field_text(list(categories)), "fields": shown}


def _outline_entry(passage: PlacedPassage) -> str:
    indent = " " * max(len(passage.breadcrumb) - 1, 0)
    page = f"(page {passage.page})" if passage.page else ""
    return f"{indent}{passage.number} {field_text(clean_text(passage.heading))} {page}".rstrip()


def _label(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else f"{text[:_LONGEST_LABEL]}…"


def _filled(**values: Any) -> Json:
    return {name: it for name, it in values.items() if it not in (None, "", (), [], {})}
