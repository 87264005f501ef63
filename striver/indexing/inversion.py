"""Documents become the arrays of one segment. `Segment` reads them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import orjson

from striver.core.alongside import alongside
from striver.core.arrays import Array, hashes, string_arrays
from striver.core.documents import Document, encode_document, shown_fields
from striver.indexing.dictionary import letter_sets
from striver.indexing.field_arrays import field_arrays
from striver.indexing.passage_arrays import Division, division_of, passage_arrays
from striver.indexing.posting_arrays import MAX_COUNT, by_term, posting_arrays, vector_arrays
from striver.indexing.schema import TEXT, Entry, Field, address, field_texts
from striver.text.analysis import TERM_BYTES, Analyzer
from striver.text.tokens import Tokens, tokenise

ARRAYS_VERSION = 11
"""Raise it with any change to these arrays or to analysis: older arrays are then made again."""

_LONG_CHARACTERS = 2_000_000


def take_long(entries: Sequence[Entry]) -> bool:
    """Whether a second thread gains more than it costs."""
    return sum(len(entry.document.text) for entry in entries) >= _LONG_CHARACTERS


def warm_up(analyzer: Analyzer) -> None:
    """Load what inverting needs, as can be done while the documents are still being read."""
    invert([Entry(Document("id", "A title", "Some text"))], ["key"], analyzer)


def invert(
    entries: Sequence[Entry],
    keys: Sequence[str],
    analyzer: Analyzer,
    divisions: Sequence[Division | None] | None = None,
) -> dict[str, Array]:
    """Everything that searching, previews and features read about these documents.

    `divisions` has each one's `division_of`, if those are at hand.
    """
    documents = [entry.document for entry in entries]
    divisions = divisions or list(map(division_of, documents))
    addresses = [address(document) for document in documents]
    texts = list(map(field_texts, documents, addresses, (it and it.texts for it in divisions)))
    is_long = take_long(entries)
    with alongside(lambda: _indexed(chain.from_iterable(texts), analyzer), is_long) as indexed:
        arrays = _stored(entries, keys, texts) | _address_columns(documents, addresses)
        arrays |= _access(documents)
        tokens, words = indexed()
    texts.clear()
    with alongside(lambda: vector_arrays(words, len(documents), analyzer), is_long) as vectors:
        arrays |= field_arrays(documents, tokens) | passage_arrays(documents, divisions, tokens)
        return arrays | words | vectors()


def _indexed(texts: Iterable[str], analyzer: Analyzer) -> tuple[Tokens, dict[str, Array]]:
    """The tokens lose their occurrences, to make room for the postings."""
    occurrences = by_term(tokens := tokenise(texts, analyzer))
    tokens = replace(tokens, term_ids=np.empty(0), positions=np.empty(0))
    names = "utf8", "offsets", "widths", "fences", "terms", "words"
    arrays = {name: getattr(tokens, name) for name in names}
    return tokens, arrays | _lengths(tokens) | _spellings(tokens) | posting_arrays(*occurrences)


def _stored(
    entries: Sequence[Entry], keys: Sequence[str], texts: list[list[str]]
) -> dict[str, Array]:
    documents = [entry.document for entry in entries]
    cards = ((each.url, each.categories, each.date) for each in documents)
    arrays = string_arrays("card", map(orjson.dumps, cards))
    arrays |= string_arrays("headings", (orjson.dumps(each.headings) for each in documents))
    shown = (orjson.dumps(shown_fields(each)) if each.fields else b"{}" for each in documents)
    arrays |= string_arrays("shown", shown)
    arrays |= string_arrays("stored", map(_stored_fields, documents, texts))
    arrays |= string_arrays("stamp", (orjson.dumps((each.source, each.stamp)) for each in entries))
    for name, values in (("id", [each.id for each in documents]), ("key", keys)):
        hashed = hashes(values)
        order = hashed.argsort(kind="stable").astype(np.int32)
        arrays |= string_arrays(name, map(str.encode, values))
        arrays |= {f"{name}_hashes": hashed[order], f"{name}_order": order}
    return arrays


def _stored_fields(document: Document, texts: list[str]) -> bytes:
    """The whole document; its text only where it differs from the clean one in `utf8`."""
    record = encode_document(document)
    if texts[TEXT] == document.text:
        del record["text"]
    return orjson.dumps(record)


def _access(documents: list[Document]) -> dict[str, Array]:
    """The documents that have an access list, and postings by hashed user or group."""
    lists = {doc: each.access for doc, each in enumerate(documents) if each.access is not None}
    restricted = np.array(list(lists), np.int32)
    principals = hashes(chain.from_iterable(lists.values()))
    order = principals.argsort(kind="stable")
    return {
        "restricted_docs": restricted,
        "access_hashes": principals[order],
        "access_docs": restricted.repeat(list(map(len, lists.values())))[order],
    }


def _address_columns(documents: list[Document], addresses: list[str]) -> dict[str, Array]:
    return {
        "url_characters": np.minimum(list(map(len, addresses)), 255).astype(np.uint8),
        "url_has_tilde": np.array(["~" in url or "%7e" in url.lower() for url in addresses]),
        "mentions_home": np.array(
            [
                "home" in f"{document.title} {url}".lower()
                for document, url in zip(documents, addresses, strict=True)
            ]
        ),
    }


def _lengths(tokens: Tokens) -> dict[str, Array]:
    lengths = tokens.lengths.reshape(-1, len(Field))
    short = np.minimum(lengths, MAX_COUNT).astype(np.uint16)
    columns = {f"length_{field.name}": short[:, field].copy() for field in Field}
    columns["length_TEXT"] = lengths[:, : Field.METADATA + 1].sum(axis=1, dtype=np.float32)
    return columns


def _spellings(tokens: Tokens) -> dict[str, Array]:
    return {
        "spellings": tokens.spellings,
        "spelling_terms": tokens.spelling_terms,
        "spelling_counts": tokens.spelling_counts,
        "spelling_letters": letter_sets(tokens.spellings.view(np.uint8).reshape(-1, TERM_BYTES)),
    }
