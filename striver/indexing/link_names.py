"""What links call the places that they lead to. A query that is a link's text names its place."""

from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np

from striver.core.arrays import Array, by_distinct, hashes
from striver.core.documents import Document
from striver.indexing.schema import squeezed


def link_name_arrays(
    sources: Array, texts: Sequence[str], keys: Sequence[str], key_numbers: Array
) -> dict[str, Array]:
    """The links by their text's hash. Each has a document, a text and a place in `keys`."""
    distinct, text_numbers = by_distinct(texts)
    names = hashes(map(squeezed, distinct))[text_numbers]
    by_name, targets = names.argsort(kind="stable"), list(map(unquote, keys))
    return {
        "link_names": names[by_name],
        "link_name_sources": sources[by_name],
        "link_name_places": hashes(targets)[key_numbers[by_name]],
        "link_name_pages": page_hashes(targets)[key_numbers[by_name]],
    }


def page_hashes(addresses: Sequence[str]) -> Array:
    """The hash of each one without its fragment."""
    pages, numbers = by_distinct(address.partition("#")[0] for address in addresses)
    return np.asarray(hashes(pages)[numbers])


def place_arrays(documents: Sequence[Document], keys: Sequence[str]) -> dict[str, Array]:
    """The passages by the hashes of their addresses."""
    addresses, passages, first = [], [], 0
    for document, key in zip(documents, keys, strict=True):
        addresses.append(unquote(key) if "%" in key else key)
        passages.append(first)
        for number, passage in enumerate(document.passages, first):
            for anchor in filter(None, (passage.anchor, *passage.other_anchors)):
                addresses.append(unquote(f"{key}#{anchor}"))
                passages.append(number)
        first += len(document.passages) or 1
    places = hashes(addresses)
    by_address = places.argsort(kind="stable")
    return {
        "place_hashes": places[by_address],
        "place_passages": np.array(passages, np.int32)[by_address],
    }
