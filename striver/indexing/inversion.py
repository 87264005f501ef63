"""Documents become the arrays of one segment. `Segment` reads them."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
import orjson

from striver.core.alongside import alongside
from striver.core.arrays import Array, hashes, string_arrays
from striver.core.documents import Document, encode_document, shown_fields
from striver.core.keys import document_key
from striver.indexing.dictionary import letter_sets
from striver.indexing.field_arrays import field_arrays
from striver.indexing.link_names import link_name_arrays
from striver.indexing.passage_arrays import passage_arrays
from striver.indexing.posting_arrays import MAX_COUNT, posting_arrays, vector_arrays
from striver.indexing.schema import TEXT, Entry, Field, address, field_texts
from striver.text.analysis import TERM_BYTES, Analyzer
from striver.text.tokens import Tokens, tokenise
from striver.text.words import clean

ARRAYS_VERSION = 11
"""Raise it with any change to these arrays or to analysis: older arrays are then made again."""

MANY_DOCUMENTS = 200
"""From so many on, a second thread gains more than it costs."""


def invert(entries: Sequence[Entry], keys: Sequence[str], analyzer: Analyzer) -> dict[str, Array]:
    """Everything that searching, previews and features read about these documents."""
    documents = [entry.document for entry in entries]
    addresses = [address(document) for document in documents]
    texts = list(map(field_texts, documents, addresses))
    is_long = len(entries) >= MANY_DOCUMENTS
    with alongside(lambda: tokenise(chain.from_iterable(texts), analyzer), is_long) as tokenised:
        arrays = _stored(entries, keys, texts) | _address_columns(documents, addresses)
        arrays |= _access(documents)
        tokens = tokenised()
    texts.clear()
    with alongside(lambda: _word_arrays(tokens, len(documents), analyzer), is_long) as inverted:
        arrays |= field_arrays(documents, tokens) | passage_arrays(documents, tokens)
        return arrays | inverted()


def _word_arrays(tokens: Tokens, size: int, analyzer: Analyzer) -> dict[str, Array]:
    names = "utf8", "offsets", "widths", "fences", "terms", "words"
    arrays = {name: getattr(tokens, name) for name in names}
    arrays |= _lengths(tokens) | _spellings(tokens) | posting_arrays(tokens)
    return arrays | vector_arrays(arrays, size, analyzer)


def link_arrays(
    documents: Sequence[Document], keys: Sequence[str], collection: str, analyzer: Analyzer
) -> dict[str, Array]:
    """The links out of these documents: their targets' keys as hashes, and their anchor terms."""

    @lru_cache(maxsize=100_000)
    def target_key(target: str) -> str:
        return document_key(collection, Document(id=target, url=target))

    links = [
        (number, target_key(link.target), link.text)
        for number, document in enumerate(documents)
        if document.links
        for link in dict.fromkeys(document.links)
    ]
    tokens = tokenise((clean(text) for _, _, text in links), analyzer)
    return link_name_arrays(documents, keys, links) | {
        "link_sources": np.array([number for number, _, _ in links], np.int32),
        "link_sections": hashes(key for _, key, _ in links),
        "link_pages": hashes(key.partition("#")[0] for _, key, _ in links),
        "link_lengths": tokens.lengths,
        "anchor_terms": tokens.terms,
        "anchor_term_ids": tokens.term_ids,
        "anchor_links": tokens.text_numbers(),
    }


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
