"""From an engine's JSON, which may have any shape, to hits of plain text."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urljoin

from striver.core.documents import Document, Hit, TypedField
from striver.core.fields import FieldKind
from striver.core.json_values import items_of, values_at
from striver.core.keys import safe_url
from striver.engines.options import ResultMapping
from striver.text.markup import tag_stripper

TEXT_LENGTH = 2000
_TITLE_LENGTH = 300
_NAME_LENGTH = 2000
_MAX_CATEGORIES = 20
_MAX_VALUES = 1000
_ADVICE_LENGTH = 600
_MAX_SCORE = 1e30  # Features are single-precision.
_MARKUP_ALLOWANCE = 10
_ISO_DAY = re.compile(r"\d{4}(-\d\d){0,2}(?=$|[T ])")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f]")
_PLAIN_URL = re.compile(r"(https?://[\w.:-]+)?(?:/[\w~%-][\w~%.-]*)+/?", re.ASCII)
_URL_ADVICE = "Check `url` and `kind`."

Row = dict[str, Any]
Strip = Callable[[str], str]
Facets = Mapping[str, Mapping[str, int]]


@dataclass(eq=False)
class EngineError(Exception):
    """Why an engine gave no usable answer.

    Visitors may see `problem`. `advice` names the setting to change, and `said` is the engine's
    own, untrusted account. An `outage` is a failure that asking again would make worse.
    """

    problem: str
    advice: str
    said: str = ""
    status: int | None = None
    outage: bool = False
    retry_after: float = 0.0

    def __str__(self) -> str:
        return self.problem

    @property
    def explanation(self) -> str:
        """The problem and its fix, for the operator."""
        message = f"{self.problem[0].upper()}{self.problem[1:]}. {self.advice}"
        return f"{message} Detail: {self.said[:_ADVICE_LENGTH]}" if self.said else message


class LeftOut(Exception):
    """The engine cannot do what a search asks. Its text says what, to the visitor."""


@dataclass(frozen=True, slots=True)
class EngineReply:
    """An engine's hits, best first. `gap` is its account of what they lack, if anything."""

    hits: tuple[Hit, ...]
    total: int | None = None
    gap: str | None = None
    warning: str | None = None
    """What `striver check` should tell the operator, though the hits are sound."""
    facets: Facets = field(default_factory=dict)
    """Only the fields that it could count."""


def lookup(value: Any, path: str) -> Any:
    """The first value at a dotted path, or None."""
    if type(value) is dict and "." not in path:
        return value.get(path) if path else value
    return next(iter(values_at(value, path)), None)


def count_at(body: Any, path: str) -> int | None:
    """The count at a path, or None."""
    value = lookup(body, path)
    return value if type(value) is int and value >= 0 else None


def bucket_counts(body: Any, path: str, value: str, count: str) -> list[tuple[Any, int]]:
    """Each value and its count, from the list of a facet's buckets at a path."""
    buckets = items_of(values_at(body, path))
    pairs = ((lookup(bucket, value), count_at(bucket, count)) for bucket in buckets)
    return [
        (label, number)
        for label, number in pairs
        if number and isinstance(label, str | int | float)
    ]


def typed_field(name: str, kind: FieldKind, found: Any) -> TypedField:
    """A result's field, with those of the values found that are of its kind."""
    texts = _strings([str(it).lower() if type(it) is bool else it for it in items_of([found])])
    read = {"number": _number, "date": _date}.get(kind, lambda it: _plain(it, TEXT_LENGTH) or None)
    values: list[Any] = [it for it in map(read, texts[:_MAX_VALUES]) if it is not None]
    return TypedField(name, kind, tuple(values))


def rows_at(body: Any, path: str, advice: str = _URL_ADVICE) -> list[Row]:
    """The list of results at a path. Its absence is an error, never "no results"."""
    rows = lookup(body, path)
    if not rows and (stated := lookup(body, "error") or lookup(body, "errors")):
        raise EngineError(
            "the engine reported an error", "Check its login and `params`.", str(stated)
        )
    if isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
        return rows
    has = ", ".join(body) if isinstance(body, dict) else f"a {type(body).__name__}"
    raise EngineError("unexpected answer", advice, f'no results at "{path}"; the answer has {has}')


@dataclass(frozen=True, slots=True)
class ReplyReader:
    """Where an engine's answer keeps its results and their count, and a result its score."""

    results: str
    total: str = "total"
    score: str = ""
    advice: str = _URL_ADVICE
    """What to change if the results are not there."""
    complete: Callable[[Document, Row], Document] = lambda document, _: document
    """Adds a result's further fields and its access list."""

    def read(
        self,
        body: Any,
        mapping: ResultMapping,
        size: int,
        adapt: Callable[[Row], Row] = dict,
        gap: str | None = None,
        whole: bool = False,
    ) -> EngineReply:
        """`adapt` reshapes a result first; any `_excerpts` that it adds stand in for the text.

        With `whole`, all of the text is kept, with its lines.
        """
        rows = [adapt(row) for row in rows_at(body, self.results, self.advice)[:size]]
        strip = tag_stripper() if mapping.html else str
        found = (
            Hit(self.complete(_document(row, mapping, strip, whole), row), self._score(row))
            for row in rows
        )
        hits = tuple(hit for hit in found if hit.document.id)
        if rows and not any(hit.document.title or hit.document.text for hit in hits):
            raise EngineError(
                "results have no title or text",
                "Set `fields.title`, `fields.text` and `fields.id` to fields that results have.",
                f"a result has {', '.join(name for name in rows[0] if not name.startswith('_'))}",
            )
        return EngineReply(hits, count_at(body, self.total), gap)

    def _score(self, row: Row) -> float | None:
        score = lookup(row, self.score)
        return float(score) if type(score) in (int, float) and abs(score) < _MAX_SCORE else None


def _document(row: Row, mapping: ResultMapping, strip: Strip, whole: bool) -> Document:
    fields = mapping.fields
    own_id = _first(lookup(row, fields.id))
    url = _url(_first(lookup(row, fields.url)), own_id, mapping)
    title = _plain(_first(lookup(row, fields.title)), _TITLE_LENGTH, strip)
    text = "\n".join(_strings(row.get("_excerpts") or lookup(row, fields.text)))
    if whole and not mapping.html:
        text = _CONTROLS.sub("", text)
    else:
        text = _plain(text, len(text) if whole else TEXT_LENGTH, strip)
    categories = _strings(lookup(row, fields.categories))[:_MAX_CATEGORIES]
    return Document(
        id=own_id or url or title,
        title=title,
        text=text,
        url=url,
        categories=tuple([_plain(name, _TITLE_LENGTH) for name in categories]),
        date=_date(_first(lookup(row, fields.date))),
    )


def _plain(text: str, length: int, strip: Strip = str) -> str:
    """One line of at most `length` characters."""
    text = strip(text[: length * _MARKUP_ALLOWANCE])
    text = text[: 2 * length]
    if text.isprintable() and "  " not in text:  # The space is the only printable white space.
        return text.strip()[:length]
    return " ".join(_CONTROLS.sub("", text).split())[:length]


def _url(url: str, own_id: str, mapping: ResultMapping) -> str | None:
    if mapping.link and own_id:
        return safe_url(mapping.link.replace("{id}", quote(own_id)))
    try:
        return safe_url(_absolute(url, mapping.base_url) if url and mapping.base_url else url)
    except ValueError:  # Such as an unclosed bracket in the host.
        return None


def _absolute(url: str, base: str) -> str:
    """As `urljoin`, which takes longer than all else that is done with a result."""
    if plain := _PLAIN_URL.fullmatch(url):
        return url if plain[1] else _root(base) + url[1:]
    return urljoin(base, url)


@lru_cache(maxsize=100)
def _root(base: str) -> str:
    return urljoin(base, "/")


def _strings(value: Any) -> list[str]:
    if value is None or type(value) is str:
        return [] if value is None else [value]
    return [str(item) for item in items_of([value]) if type(item) in (str, int, float)]


def _first(value: Any) -> str:
    if value is None:
        return ""
    text = (value if type(value) is str else next(iter(_strings(value)), ""))[:_NAME_LENGTH]
    return text if text.isprintable() else _CONTROLS.sub("", text)


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text) if math.isfinite(float(text)) else None
    return None


def _date(text: str) -> str | None:
    """The year, month or day that an ISO 8601 time starts with."""
    if found := _ISO_DAY.match(text):
        with suppress(ValueError):
            date.fromisoformat(f"{found[0]}-01-01"[:10])
            return found[0]
    return None
