"""Search by meaning: the cosine of the query's embedding and each document's."""

import re

import numpy as np

from striver.backends.feedback import ROCCHIO_BETA
from striver.backends.search import Scores, Search
from striver.indexing.arrays import Array
from striver.indexing.corpus import Corpus
from striver.indexing.embedding import encoder, unit

RELATED_COSINE = 0.3
"""At or below this cosine a document is no result, however few results there are."""

_NOT_THE_TOPIC = re.compile(
    r'(?<!\S)(?:-|NOT\s+|\+?(?i:url|site|category|categories):)(?:\w+:)?(?:["“„][^"“”]*["“”]|\S+)'
)
_FIELD_OR_MARK = re.compile(r'(?<!\S)\+?(?i:title|text|headings?):|(?<!\S)\+|["“”„*]')


def semantic(search: Search) -> Scores:
    """The cosine with the query, which liked documents move as in Rocchio's method."""
    corpus = search.corpus
    if not (corpus.options.semantic and corpus.size and search.query.words):
        return Scores(np.zeros(0, np.intp), np.zeros(0))
    query = encoder(corpus.options.semantic)(topic(search))
    if len(search.liked):
        query = unit(query + ROCCHIO_BETA * unit(embeddings(corpus, search.liked).sum(axis=0)))
    cosines = np.concatenate([segment.arrays["embedding"] @ query for segment in corpus.segments])
    return Scores(np.arange(corpus.size), cosines, RELATED_COSINE)


def topic(search: Search) -> str:
    """The query without its operators. A model would take `-word` as a wish for that word."""
    if not search.query.filters:
        return search.text
    return " ".join(_FIELD_OR_MARK.sub(" ", _NOT_THE_TOPIC.sub(" ", search.text)).split())


def embeddings(corpus: Corpus, docs: Array) -> Array:
    """A row for each of these documents."""
    rows = np.empty((len(docs), corpus.segments[0].arrays["embedding"].shape[1]), np.float32)
    for index, places, local in corpus.by_segment(docs):
        rows[places] = corpus.segments[index].arrays["embedding"][local]
    return rows
