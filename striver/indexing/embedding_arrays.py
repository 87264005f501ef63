"""A segment's embeddings: one of each document's opening, and one of each of its later windows.

Windows are many, so they take a byte a dimension. A search compares their signs, a bit a
dimension, and works out the cosines of the closest only.
"""

import os
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array, Arrays
from striver.core.documents import Document
from striver.core.top import best
from striver.indexing.embedding import Encoder, encoder
from striver.indexing.windows import windows_of

EMBEDDING_VERSION = 1
"""Raise it if stored vectors can serve no longer: all documents are then embedded again."""
RESCORED_WINDOWS = 1000

_REPORT_SECONDS = 5.0
_SPECIAL_TOKENS = 2
_LARGEST = np.iinfo(np.int8).max


class Embedded(NamedTuple):
    """One document's vectors, and the signature of the encoder that made them."""

    opening: Array
    windows: Array
    spans: Array
    """A row for each window, with its start and end."""
    signature: str


def signature_of(arrays: Arrays) -> str:
    """Which encoder made a segment's embeddings."""
    return str(arrays["encoder"].item()) if "encoder" in arrays else ""


def embedded_in(arrays: Arrays, doc: int) -> Embedded:
    """A document's part of a segment's embeddings."""
    opening, signature = arrays["embedding"][doc], signature_of(arrays)
    if "window_docs" not in arrays:
        return Embedded(opening, np.zeros((0, len(opening)), np.int8), _spans([]), signature)
    own = slice(*arrays["window_docs"].searchsorted(np.array([doc, doc + 1], np.int32)))
    return Embedded(opening, arrays["window_vectors"][own], arrays["window_spans"][own], signature)


def embed_segment(
    model: str, documents: Sequence[Document], known: Mapping[str, Embedded]
) -> Arrays:
    """A segment's embeddings, given some by id. If all are known, no model is needed."""
    kept = {each.id: known[each.id] for each in documents if each.id in known}
    signatures = {each.signature for each in kept.values()}
    if len(kept) < len(documents) or len(signatures) > 1:
        made = (loaded := encoder(model)).made
        new = [it for it in documents if it.id not in kept or not made(kept[it.id].signature)]
        kept.update(zip((each.id for each in new), embed_documents(model, new), strict=True))
        signatures = {loaded.signature}
    embedded = [kept[each.id] for each in documents]
    openings = np.stack([each.opening for each in embedded])
    return {"embedding": openings, "encoder": np.array(list(signatures))} | _window_arrays(embedded)


def embed_documents(model: str, documents: Sequence[Document]) -> list[Embedded]:
    """On all cores. A long run reports its progress."""
    encode = encoder(model)
    embedded: list[Embedded] = []
    seen: dict[int, Array] = {}
    start = reported = time.monotonic()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for each in pool.map(lambda document: _embed(encode, document, seen), documents):
            embedded.append(each)
            if (now := time.monotonic()) - reported >= _REPORT_SECONDS:
                reported, left = now, (now - start) * (len(documents) / len(embedded) - 1)
                done = f"{len(embedded):,} of {len(documents):,}"
                print(f"Embedded {done} documents; about {left:,.0f} s to go.", file=sys.stderr)
    return embedded


def nearest_windows(arrays: Arrays, query: Array, admitted: Array) -> tuple[Array, Array]:
    """The admitted documents' windows that are closest to a unit vector, and their cosines."""
    differing = np.zeros(len(arrays["window_docs"]), np.int16)
    wanted = _signs(query[None] - arrays["window_centre"])
    for row, word in zip(arrays["window_signs"], wanted[:, 0], strict=True):
        differing += np.bitwise_count(row ^ word)
    agreeing = (len(query) + 1 - differing) * admitted.take(arrays["window_docs"])
    windows = best(agreeing, RESCORED_WINDOWS, 0)
    products = arrays["window_vectors"].take(windows, 0).astype(np.float32) @ query
    return windows, products / arrays["window_norms"].take(windows)


def _embed(encode: Encoder, document: Document, seen: dict[int, Array]) -> Embedded:
    """`seen` has windows' vectors by their text's hash, since versions of a page share most."""
    text = f"{document.title} {document.text[: encode.characters_read]}".strip()
    opening = encode(text, False) * bool(text)  # An empty document resembles nothing.
    usage = encode.usage
    limit = usage.max_tokens - _SPECIAL_TOKENS - encode.count_tokens(usage.document_prefix)
    is_whole = encode.count_tokens(text) <= limit
    # The opening stands for the first window.
    windows = [] if is_whole else windows_of(document, encode.count_tokens, limit)[1:]
    vectors = np.zeros((len(windows), len(opening)), np.int8)
    for row, window in zip(vectors, windows, strict=True):
        if (hashed := hash(window.text)) not in seen:
            vector = encode(window.text, False)
            seen[hashed] = np.rint(vector * (_LARGEST / (abs(vector).max() or 1))).astype(np.int8)
        row[:] = seen[hashed]
    return Embedded(opening, vectors, _spans([each[:2] for each in windows]), encode.signature)


def _spans(pairs: list[tuple[int, int]]) -> Array:
    return np.array(pairs, np.int32).reshape(-1, 2)


def _window_arrays(embedded: Sequence[Embedded]) -> dict[str, Array]:
    vectors = np.concatenate([each.windows for each in embedded])
    if not len(vectors):
        return {}
    scaled = vectors.astype(np.float32)
    norms = np.maximum(np.sqrt(np.einsum("ij,ij->i", scaled, scaled)), 1)
    scaled /= norms[:, None]
    scaled -= (centre := scaled.mean(axis=0))  # A sign that all windows share would say nothing.
    sizes = [len(each.spans) for each in embedded]
    return {
        "window_docs": np.arange(len(embedded), dtype=np.int32).repeat(sizes),
        "window_spans": np.concatenate([each.spans for each in embedded]),
        "window_vectors": vectors,
        "window_norms": norms,
        "window_centre": centre,
        "window_signs": _signs(scaled),
    }


def _signs(vectors: Array) -> Array:
    """A column of 64-bit words for each vector."""
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), bool)
    np.greater(vectors, 0, out=bits[:, : vectors.shape[1]])
    return np.ascontiguousarray(np.packbits(bits, axis=1).view(np.uint64).T)
