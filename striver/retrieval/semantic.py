"""Search by meaning: the cosine of the query's embedding and each document's best one."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array
from striver.indexing.embedding import Encoder, encoder, local_encoder, unit
from striver.indexing.embedding_arrays import nearest_windows, signature_of
from striver.indexing.reader import IndexReader
from striver.retrieval.feedback import ROCCHIO_BETA
from striver.retrieval.matches import NO_SCORES, Matches, Scores

RELATED_COSINE = 0.3
"""At or below this cosine a document is no result, however few results there are."""
NONSENSE_COSINE = 0.5
"""The same for strings that neither a document nor the model knows: they resemble any code."""
WINDOW_DISCOUNT = 0.05
"""Taken from a window's cosine, since the best of many is high by chance."""

_NONSENSE_TOKENS = 3  # A word.


class Nearest(NamedTuple):
    """By document: its greatest cosine with the query, and that window's number in its segment."""

    cosines: Array
    windows: Array
    """-1 for the opening."""


def semantic(matches: Matches) -> Scores:
    """The cosine with the query, for every document."""
    if not is_embedded(matches):
        return NO_SCORES
    floor = NONSENSE_COSINE if _is_nonsense(matches) else RELATED_COSINE
    return Scores(np.arange(matches.reader.size), matches.computed(nearest).cosines, floor)


def nearest(matches: Matches) -> Nearest:
    reader, query = matches.reader, query_vector(matches)
    cosines = np.concatenate([segment.arrays["embedding"] @ query for segment in reader.segments])
    chosen = np.full(reader.size, -1, np.int32)
    for segment, base in zip(reader.segments, reader.bases, strict=False):
        if "window_docs" in segment.arrays:
            windows, found = nearest_windows(segment.arrays, query, matches.admitted[base:])
            found -= WINDOW_DISCOUNT
            docs = segment.arrays["window_docs"].take(windows) + base
            np.maximum.at(cosines, docs, found)
            is_best = found == cosines.take(docs)
            chosen[docs[is_best]] = windows[is_best]
    return Nearest(cosines, chosen)


def is_embedded(matches: Matches) -> bool:
    """Whether there are vectors to compare. Remote hits have none, nor has a filter alone."""
    return _is_wanted(matches) and not unavailable(matches)


def unavailable(matches: Matches) -> str | None:
    """Why a search that should be by meaning too has keywords only, if it has."""
    if not _is_wanted(matches):
        return None
    if (loaded := local_encoder(_model(matches))) is None:
        return "its model is missing"
    for segment in matches.reader.segments:
        if "embedding" not in segment.arrays or not loaded.made(signature_of(segment.arrays)):
            return "not all documents are embedded by its model"
    return None


def query_vector(matches: Matches) -> Array:
    """The query's embedding, which liked documents move as in Rocchio's method."""
    vector = embed_query(encoder(_model(matches)), matches.terms.query.topic)
    if not matches.liked:
        return vector
    liked = embeddings(matches.reader, np.array(matches.liked))
    return unit(vector + ROCCHIO_BETA * unit(liked.sum(axis=0)))


def embeddings(reader: IndexReader, docs: Array) -> Array:
    """A row for each of these documents."""
    rows = np.empty((len(docs), reader.segments[0].arrays["embedding"].shape[1]), np.float32)
    for index, places, local in reader.by_segment(docs):
        rows[places] = reader.segments[index].arrays["embedding"][local]
    return rows


def is_known_to_model(matches: Matches, word: str) -> bool:
    """Whether a word that no document has still means something, and so is no typo."""
    return is_embedded(matches) and encoder(_model(matches)).count_tokens(word) == 1


def _is_nonsense(matches: Matches) -> bool:
    if len(matches.docs):
        return False
    tokens = encoder(_model(matches)).count_tokens(matches.terms.query.topic)
    return tokens >= _NONSENSE_TOKENS * len(matches.terms.words)


def _is_wanted(matches: Matches) -> bool:
    return bool(_model(matches) and matches.reader.segments and matches.terms.words)


def _model(matches: Matches) -> str:
    return matches.reader.options.semantic or ""


@lru_cache(maxsize=1024)  # The backend and a signal both ask, and popular queries return.
def embed_query(encode: Encoder, text: str) -> Array:
    return encode(text)
