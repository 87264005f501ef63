"""Search by meaning: the cosine of the query's embedding and each document's."""

from functools import lru_cache

import numpy as np

from striver.backends.feedback import ROCCHIO_BETA
from striver.backends.search import Scores, Search
from striver.indexing.arrays import Array
from striver.indexing.corpus import Corpus
from striver.indexing.embedding import encoder, unit
from striver.indexing.fields import Field
from striver.indexing.query import read_clauses

RELATED_COSINE = 0.3
"""At or below this cosine a document is no result, however few results there are."""
NONSENSE_COSINE = 0.5
"""The same for strings that neither a document nor the model knows: they resemble any code."""

_NONSENSE_TOKENS = 3  # A word.


def semantic(search: Search) -> Scores:
    """The cosine with the query, for every document."""
    if not is_embedded(search):
        return Scores(np.zeros(0, np.intp), np.zeros(0))
    corpus, query = search.corpus, query_vector(search)
    cosines = np.concatenate([segment.arrays["embedding"] @ query for segment in corpus.segments])
    floor = NONSENSE_COSINE if _is_nonsense(search) else RELATED_COSINE
    return Scores(np.arange(corpus.size), cosines, floor)


def is_embedded(search: Search) -> bool:
    """Whether there are vectors to compare. Remote hits have none, nor has a filter alone."""
    segments = search.corpus.segments
    return bool(segments and "embedding" in segments[0].arrays and search.query.words)


def query_vector(search: Search) -> Array:
    """The query's embedding, which liked documents move as in Rocchio's method."""
    vector = _embed(_model(search), topic(search))
    if not search.liked:
        return vector
    liked = embeddings(search.corpus, np.array(search.liked))
    return unit(vector + ROCCHIO_BETA * unit(liked.sum(axis=0)))


def topic(search: Search) -> str:
    """The query without its operators. A model would take `-word` as a wish for that word."""
    if not search.query.filters:
        return search.text
    return " ".join(
        clause.value.rstrip("*")
        for clause in read_clauses(search.text)
        if clause.sign != "-" and clause.field not in (Field.URL, Field.CATEGORIES)
    )


def embeddings(corpus: Corpus, docs: Array) -> Array:
    """A row for each of these documents."""
    rows = np.empty((len(docs), corpus.segments[0].arrays["embedding"].shape[1]), np.float32)
    for index, places, local in corpus.by_segment(docs):
        rows[places] = corpus.segments[index].arrays["embedding"][local]
    return rows


def _is_nonsense(search: Search) -> bool:
    if len(search.docs):
        return False
    tokens = encoder(_model(search)).count_tokens(topic(search))
    return tokens >= _NONSENSE_TOKENS * len(search.query.words)


def _model(search: Search) -> str:
    return search.corpus.options.semantic or ""


@lru_cache(maxsize=1024)  # The backend and a signal both ask, and popular queries return.
def _embed(model: str, text: str) -> Array:
    return encoder(model)(text)
