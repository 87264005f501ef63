"""The links out of a segment's documents, and the places in them that links can lead to.

A query that is a link's text names the place that it leads to.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, repeat
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from striver.core.arrays import Array, hash_bytes, hashes
from striver.core.documents import Document
from striver.core.keys import address_key
from striver.indexing.schema import squeezed
from striver.text.analysis import Analyzer
from striver.text.tokens import tokenise
from striver.text.words import clean

_REMEMBERED = 50_000


class HashedLinks(NamedTuple):
    """One document's distinct links."""

    texts: Sequence[str] = ()
    names: bytes = b""
    """A hash of each text."""
    targets: bytes = b""
    """Four hashes for each: of its target's key and of that one's page, and of both unescaped."""


NO_LINKS = HashedLinks()


def hashed_links(document: Document, collection: str) -> HashedLinks:
    if not document.links:
        return NO_LINKS
    pairs = dict.fromkeys(map(attrgetter("target", "text"), document.links))
    targets, texts = zip(*pairs, strict=True)
    cleaned, names = zip(*map(_name, texts), strict=True)
    return HashedLinks(
        cleaned, b"".join(names), b"".join(map(_target, targets, repeat(collection)))
    )


@lru_cache(_REMEMBERED)
def _name(text: str) -> tuple[str, bytes]:
    return clean(text), hash_bytes(squeezed(text))


@lru_cache(_REMEMBERED)
def _target(target: str, collection: str) -> bytes:
    key = address_key(target) or f"{collection}:{target}"
    hashed = _with_page(key)
    return hashed + (_with_page(unquote(key)) if "%" in key else hashed)


def _with_page(key: str) -> bytes:
    return hash_bytes(key) + hash_bytes(key.partition("#")[0])


def link_arrays(links: Sequence[HashedLinks], analyzer: Analyzer) -> dict[str, Array]:
    """Given each document's: their targets' keys as hashes, their texts' terms, and the links by
    the hashes of their texts."""
    sources = np.arange(len(links), dtype=np.int32).repeat([len(each.texts) for each in links])
    tokens = tokenise(chain.from_iterable(each.texts for each in links), analyzer)
    names = np.frombuffer(b"".join(each.names for each in links), np.uint64)
    targets = np.frombuffer(b"".join(each.targets for each in links), np.uint64).reshape(-1, 4)
    by_name = names.argsort(kind="stable")
    return {
        "link_sources": sources,
        "link_sections": targets[:, 0].copy(),
        "link_pages": targets[:, 1].copy(),
        "link_lengths": tokens.lengths,
        "anchor_terms": tokens.terms,
        "anchor_term_ids": tokens.term_ids,
        "anchor_links": tokens.text_numbers(),
        "link_names": names[by_name],
        "link_name_sources": sources[by_name],
        "link_name_places": targets[by_name, 2],
        "link_name_pages": targets[by_name, 3],
    }


def place_arrays(documents: Sequence[Document], keys: Sequence[str]) -> dict[str, Array]:
    """The passages by the hashes of their addresses."""
    addresses, passages, first = [], [], 0
    for document, key in zip(documents, keys, strict=True):
        addresses.append(key)
        passages.append(first)
        for number, passage in enumerate(document.passages, first):
            for anchor in filter(None, (passage.anchor, *passage.other_anchors)):
                addresses.append(f"{key}#{anchor}")
                passages.append(number)
        first += len(document.passages) or 1
    places = hashes([unquote(it) if "%" in it else it for it in addresses])
    by_address = places.argsort(kind="stable")
    return {
        "place_hashes": places[by_address],
        "place_passages": np.array(passages, np.int32)[by_address],
    }
