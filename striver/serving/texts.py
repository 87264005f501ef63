"""Whole documents and parts of their text, as far as a user may see them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import unquote

from striver.core.documents import Document, EngineCopy, Passage, Place, shown_fields
from striver.core.errors import NoSuchDocument, StriverError
from striver.core.field_settings import withheld_fields
from striver.core.keys import canonical_key, document_key, hit_key, safe_url, url_key
from striver.indexing.added_columns import added_values
from striver.indexing.passage_arrays import descendants_of, locators_of
from striver.retrieval.places import anchor_fragment, breadcrumb_of
from striver.serving.pipeline import Searcher
from striver.serving.response import Results
from striver.serving.stages import Listed

PART_CHARACTERS = 100_000
MAX_PART_CHARACTERS = 1_000_000


@dataclass(frozen=True, slots=True)
class PlacedPassage:
    """A passage with its number, from 0, and the link that leads to it."""

    number: int
    start: int
    end: int
    heading: str
    breadcrumb: tuple[str, ...]
    page: int | None
    link: str | None


@dataclass(frozen=True, slots=True)
class TextPart:
    """A stretch of a document's text. Offsets count code points of the whole text."""

    text: str
    offset: int
    next_offset: int | None
    """Where to go on; None at the end of what was asked for."""
    passages: list[PlacedPassage]
    """Those that it overlaps."""


@dataclass(frozen=True, slots=True)
class ShownDocument:
    """A document with its corrected categories, and the fields that the settings show."""

    key: str
    document: Document
    fields: Mapping[str, Any]
    extracted: tuple[str, ...] = ()
    """Those of the `fields` that were extracted from its text."""

    @property
    def url(self) -> str | None:
        return safe_url(self.document.url)

    def passages(self) -> list[PlacedPassage]:
        """A document that was not cut is one passage."""
        placed, title, url, cut = [], self.document.title, self.url, self._cut()
        for number, (passage, at) in enumerate(zip(cut, locators_of(cut), strict=True)):
            link, breadcrumb = Place(anchor_fragment(at)).link_in(url), breadcrumb_of(at, title)
            span = number, passage.start, passage.end
            placed.append(PlacedPassage(*span, at.heading, breadcrumb, at.page, link))
        return placed

    def passage_named(self, fragment: str) -> int | None:
        """The one that this part of a link leads to."""
        anchor = unquote(fragment.partition(":~:")[0])
        for number, each in enumerate(self._cut() if anchor else ()):
            if anchor in (each.anchor, *each.other_anchors, f"page={each.page}"):
                return number
        return None

    def part(
        self,
        offset: int | None = None,
        limit: int = PART_CHARACTERS,
        passage: int | None = None,
        subsections: bool = False,
    ) -> TextPart:
        """Up to `limit` characters of the text or of one passage, ending with a line if it can."""
        if not 1 <= limit <= MAX_PART_CHARACTERS:
            raise StriverError(f"`limit` must be from 1 to {MAX_PART_CHARACTERS:,}.")
        text, passages = self.document.text, self.passages()
        first, last = 0, len(text)
        if passage is not None:
            if not 0 <= passage < len(passages):
                raise StriverError(f"`passage` must be from 0 to {len(passages) - 1} here.")
            below = descendants_of(self._cut())[passage] if subsections else 0
            passages = passages[passage : passage + below + 1]
            first, last = passages[0].start, passages[-1].end
        start = first if offset is None else offset
        if not first <= start <= last:
            raise StriverError(f"`offset` must be from {first} to {last} here.")
        if (end := min(start + limit, last)) < last:
            end = text.rfind("\n", start + limit // 2, end) + 1 or end
        # An empty passage, as of a blank page, belongs to the part in which it stands.
        within = [
            each
            for each in passages
            if (each.start < end or end == last) and (each.end > start or each.start == start)
        ]
        return TextPart(text[start:end], start, end if end < last else None, within)

    def to_json(self, part: TextPart) -> dict[str, Any]:
        """The body of `/api/document`."""
        return {
            "id": self.document.id,
            "key": self.key,
            "title": self.document.title,
            "url": self.url,
            "categories": self.document.categories,
            "date": self.document.date,
            "fields": self.fields,
            "extracted": self.extracted,
            "length": len(self.document.text),
            **asdict(part),
        }

    def _cut(self) -> tuple[Passage, ...]:
        return self.document.passages or (Passage(0, len(self.document.text)),)


class VisibleDocuments:
    """Finds documents for one user. A hidden one raises NoSuchDocument, as a missing one does."""

    def __init__(self, searcher: Searcher, principals: tuple[str, ...]) -> None:
        self._searcher, self._principals = searcher, principals
        self.mask = searcher.visible(principals)

    def by_key(self, key: str, copy: EngineCopy | None = None) -> ShownDocument:
        """A URL will do for a key.

        An engine may hold more than its settings let visitors find, so its ids must not be
        guessed: pass only a `copy` that a search has given.
        """
        keys = [key, canonical_key(key)]
        if page := url_key(key):
            keys += [document_key("", Document("", url=key)), page]
        for each in keys:
            if document := self.mask.reader.document(each):
                return self._shown(each, document)
        if copy and not self.mask.hides(key):
            document = self._searcher.engines.document(key, self._principals, copy)
            if document and not self.mask.hides(document_key(copy.engine, document)):
                return self._shown(key, document)
        raise NoSuchDocument("This document is not in the index. It may have been removed.")

    def by_id(self, id: str, collection: str | None = None) -> ShownDocument:
        reader = self.mask.reader
        names = [it for it in dict.fromkeys(reader.collections) if collection in (None, it)]
        docs = reader.named([f"{name}:{id}" for name in names])
        if not len(docs):
            raise NoSuchDocument("No indexed document has this id. Try a result's `text_url`.")
        if len(docs) > 1:
            holders = ", ".join(sorted(name.partition(":")[0] for name in reader.names(docs)))
            raise StriverError(f"That id is in {holders}. Say which, with `collection`.")
        return self._shown(reader.strings("key", docs)[0], reader.stored(docs)[0])

    def _shown(self, key: str, document: Document) -> ShownDocument:
        categories = self._searcher.deployment().corrections.get(key, document.categories)
        withheld = withheld_fields(self.mask.reader.options.fields)
        fields = {name: it for name, it in shown_fields(document).items() if name not in withheld}
        added = added_values(self.mask.reader, [key]).get(key, {})
        more = {name: value for name, value in added.items() if name not in fields}
        document = replace(document, categories=categories)
        return ShownDocument(key, document, fields | more, tuple(more))


def engine_copies(
    searcher: Searcher, search: Listed, results: Results
) -> dict[str, EngineCopy | None]:
    """For each result that is not indexed here: where its text is, if any engine can give it."""
    if not (answers := tuple(search.answers())):
        return {}
    indexed = search.candidates.indexed([result.key for result in results])
    remote = [result for result in results if result.key not in indexed]
    copies: dict[str, EngineCopy | None] = dict.fromkeys(result.key for result in remote)
    # Working out every hit's key is slow. But where ids clash, a result has its key for an id.
    ids, has_own_ids = {it.id for it in remote}, all(it.id != it.key for it in remote)
    for answer in reversed(answers):  # The first engine's first hit is the one that is shown.
        for hit in reversed(answer.hits if searcher.engines.can_fetch(answer.backend) else ()):
            is_likely = hit.document.id in ids or not has_own_ids
            if is_likely and (key := hit_key(answer.backend, hit.document)) in copies:
                copies[key] = EngineCopy(answer.backend, hit.document.id)
    return copies
