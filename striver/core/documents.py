"""Documents, and the forms in which engines return them and pages show them."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple

from striver.core.errors import StriverError
from striver.core.fields import FieldKind, is_internal, plain_number
from striver.core.immutable import immutable

NUMBERED_ANCHOR = re.compile(r"[a-zA-Z]{0,8}[-_:]?[\d.-]+")
"""A generator's running number, such as `id-1.5.8`, which says nothing of its place."""


@immutable
class Link:
    """A link out of a document, with its anchor text.

    `target` is the URL of the page linked to or, between documents without URLs, its id.
    """

    target: str
    text: str = ""


@dataclass(frozen=True, slots=True)
class TypedField:
    """A further field of a document, such as `author` or `year`. Dates are in ISO 8601."""

    name: str
    kind: FieldKind
    values: tuple[str | float, ...]
    searched: bool = True
    """Whether a query finds the document by its words."""
    is_list: bool = False
    """Whether a lone value is shown as a list too."""

    def __post_init__(self) -> None:
        for value in self.values:
            if isinstance(value, str) and self.kind != "number":
                continue
            # JSON keeps neither NaN, infinity nor integers past 64 bits.
            limit = math.inf if isinstance(value, float) else 2**63
            is_number = isinstance(value, (int, float)) and abs(value) < limit
            if not (is_number and self.kind == "number"):
                raise StriverError(f"The {self.kind} field {self.name!r} cannot hold {value!r}.")


@immutable
class Passage:
    """`text[start:end]` of a document: what stands under one heading, or on one page."""

    start: int
    end: int
    anchor: str | None = None
    page: int | None = None
    breadcrumb: tuple[str, ...] = ()
    """The headings above it, outermost first."""
    heading: str = ""
    """The heading or the defined term that it starts with, if any."""
    is_definition: bool = False
    other_anchors: tuple[str, ...] = ()
    """Further ones in it, to which links may lead."""

    def __reduce__(self) -> tuple[type["Passage"], tuple[Any, ...]]:
        """Parsers hand over thousands, and a dataclass's own way takes several times as long."""
        return Passage, _PASSAGE_VALUES(self)


_PASSAGE_VALUES = attrgetter(*Passage.__match_args__)


@dataclass(frozen=True, slots=True)
class Figure:
    """A picture that a document shows, with its words and its place there."""

    address: str = ""
    """As the document writes it; empty for a picture that is inside the document."""
    part: str = ""
    """Where that one is in the file."""
    digest: str = ""
    """Of what that part shows."""
    original: str = ""
    """Of the image that it is drawn from, where other parts may share that."""
    label: str = ""
    """Its alt text."""
    caption: str = ""
    context: str = ""
    style: str = ""
    """Its classes in HTML."""
    anchor: str = ""
    page: int | None = None
    breadcrumb: tuple[str, ...] = ()
    passage: int = 0


@immutable
class Document:
    """One searchable thing. Its id is unique within its collection."""

    id: str
    title: str = ""
    text: str = ""
    url: str | None = None
    headings: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    date: str | None = None  # ISO 8601
    fields: tuple[TypedField, ...] = ()
    passages: tuple[Passage, ...] = ()
    access: tuple[str, ...] | None = None
    """The users and groups who may see it. None is everyone, and an empty list is nobody."""
    markup: str = ""
    """The text as untrusted HTML, for showing a document that has no URL."""
    figures: tuple[Figure, ...] = ()
    """Only if its source has `pictures`."""


def shown_fields(document: Document) -> dict[str, Any]:
    """Its further fields as plain values, as results give them."""
    shown: dict[str, Any] = {}
    for each in document.fields:
        if each.values and not is_internal(each.name):
            values: Any = each.values
            if each.kind == "number":
                values = list(map(plain_number, values))
            shown[each.name] = [*values] if each.is_list or len(values) > 1 else values[0]
    return shown


def encode_document(document: Document) -> dict[str, Any]:
    """The plain values that every index stores, and that stamps are hashed from.

    Unset fields, passages, access and markup are left out, so stamps of format 1 stay valid.
    """
    record: dict[str, Any] = {
        "id": document.id,
        "title": document.title,
        "text": document.text,
        "url": document.url,
        "headings": [*document.headings],
        "categories": [*document.categories],
        "links": [{"target": link.target, "text": link.text} for link in document.links]
        if document.links
        else [],
        "date": document.date,
    }
    if document.fields:
        record["fields"] = list(map(field_record, document.fields))
    if document.passages:
        record["passages"] = list(map(_passage_record, document.passages))
    if document.access is not None:
        record["access"] = [*document.access]
    if document.markup:
        record["markup"] = document.markup
    if document.figures:
        record["figures"] = list(map(asdict, document.figures))
    return record


def field_record(each: TypedField) -> dict[str, Any]:
    return {
        "name": each.name,
        "kind": each.kind,
        "values": [*each.values],
        "searched": each.searched,
        "is_list": each.is_list,
    }


def _passage_record(each: Passage) -> dict[str, Any]:
    return {
        "start": each.start,
        "end": each.end,
        "anchor": each.anchor,
        "page": each.page,
        "breadcrumb": [*each.breadcrumb],
        "heading": each.heading,
        "is_definition": each.is_definition,
        "other_anchors": [*each.other_anchors],
    }


def decode_document(record: Mapping[str, Any], fields: tuple[TypedField, ...] = ()) -> Document:
    """The inverse of `encode_document`, with `fields` for a record that has none."""
    get = record.get
    if stored := get("fields"):
        fields = tuple(map(_field, stored))
    return Document(
        record["id"],
        record["title"],
        record["text"],
        get("url"),
        tuple(get("headings", ())),
        tuple(get("categories", ())),
        tuple(map(_link, get("links", ()))),
        get("date"),
        fields,
        tuple(map(_passage, get("passages", ()))),
        None if get("access") is None else tuple(record["access"]),
        get("markup", ""),
        tuple(map(_figure, get("figures", ()))),
    )


def _figure(record: dict[str, Any]) -> Figure:
    changed: dict[str, Any] = {"breadcrumb": tuple(record["breadcrumb"])}
    return Figure(**record | changed)


def _link(record: Any) -> Link:
    """Whoosh segments of format 1 have links as pairs."""
    return Link(**record) if isinstance(record, dict) else Link(*record)


def _field(record: dict[str, Any]) -> TypedField:
    name = record["name"]
    if "searched" not in record:  # Stored before any field was published: it only adds words.
        name = "_tags" if name == "keywords" else f"_{name}"
    changed: dict[str, Any] = {"name": name, "values": tuple(record["values"])}
    return TypedField(**record | changed)


def _passage(record: dict[str, Any]) -> Passage:
    lists: dict[str, Any] = {name: tuple(record[name]) for name in ("breadcrumb", "other_anchors")}
    return Passage(**record | lists)


@immutable
class Hit:
    """One result of a remote engine. Its title and text are plain, untrusted text."""

    document: Document
    score: float | None = None


class EngineCopy(NamedTuple):
    """Which remote engine has a document, and under which id."""

    engine: str
    id: str


@dataclass(frozen=True, slots=True)
class Answer:
    """What one remote engine gave for a query, best first.

    `problem` says why the answer is missing or partial; a partial one still has hits.
    """

    backend: str
    hits: tuple[Hit, ...] = ()
    total: int | None = None
    seconds: float = 0.0
    problem: str | None = None
    note: str | None = None
    """For the visitor: a limit of the engine's that cut the query short."""
    facets: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """For each field that was to be counted, its values' counts over all of the matches."""
    left_out: str | None = None
    """Why the engine was not asked, such as a filter that it cannot apply. It is no failure."""
    is_steady: bool = False
    """Whether other hits mean that its documents have changed. A web search varies by itself."""


@immutable
class Marked:
    """Plain text, and the ordered, disjoint character spans that match the query."""

    text: str
    marks: tuple[tuple[int, int], ...] = ()


@immutable
class Place:
    """A place in a document. `fragment` is what follows # in a link to it; empty for the top."""

    fragment: str = ""
    breadcrumb: tuple[str, ...] = ()
    page: int | None = None
    passage: int = 0
    """Which of the document's passages it is in."""

    def link_in(self, url: str | None) -> str | None:
        """The URL of this place, given its document's."""
        if not (url and self.fragment):
            return url
        page, _, own_anchor = url.partition("#")
        return f"{page}#{own_anchor if self.fragment.startswith(':~:') else ''}{self.fragment}"


@dataclass(frozen=True, slots=True)
class Version:
    """Another version or a copy of a result. `label` is what tells its address from the others."""

    label: str
    key: str
    url: str | None
    place: Place

    @property
    def link(self) -> str | None:
        return self.place.link_in(self.url)


@immutable
class Preview:
    """A document as a result list shows it."""

    id: str
    url: str | None
    title: Marked
    snippet: Marked
    categories: tuple[str, ...] = ()
    date: str | None = None
    places: tuple[Place, ...] = (Place(),)
    """The one that the snippet is from, and then other good ones."""
    versions: tuple[Version, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
