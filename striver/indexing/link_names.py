"""What links call the places that they lead to. A query that is a link's text names its place."""

from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np

from striver.core.arrays import Array, hashes
from striver.core.documents import Document
from striver.indexing.schema import squeezed

Links = Sequence[tuple[int, str, str]]
"""Each link's document, its target's key with any fragment, and its text."""


def link_name_arrays(
    documents: Sequence[Document], keys: Sequence[str], links: Links
) -> dict[str, Array]:
    """The links by their text's hash, and the passages by the hashes of their addresses."""
    addresses, passages, first = [], [], 0
    for document, key in zip(documents, keys, strict=True):
        addresses.append(unquote(key) if "%" in key else key)
        passages.append(first)
        for number, passage in enumerate(document.passages, first):
            for anchor in filter(None, (passage.anchor, *passage.other_anchors)):
                addresses.append(unquote(f"{key}#{anchor}"))
                passages.append(number)
        first += len(document.passages) or 1
    names, places = hashes(squeezed(text) for _, _, text in links), hashes(addresses)
    by_name, by_address = names.argsort(kind="stable"), places.argsort(kind="stable")
    targets = [unquote(target) for _, target, _ in links]
    return {
        "link_names": names[by_name],
        "link_name_sources": np.array([doc for doc, _, _ in links], np.int32)[by_name],
        "link_name_places": hashes(targets)[by_name],
        "link_name_pages": hashes(target.partition("#")[0] for target in targets)[by_name],
        "place_hashes": places[by_address],
        "place_passages": np.array(passages, np.int32)[by_address],
    }
