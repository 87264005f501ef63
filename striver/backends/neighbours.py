"""Score regularisation: a document gains when those that resemble it match the query well."""

import numpy as np

from striver.backends.divergence import divergence
from striver.backends.search import Search
from striver.indexing.arrays import Array, best, locate
from striver.indexing.corpus import Corpus

NEIGHBOURHOOD = 50
TERMS_READ = 20
SHARPNESS = 3
DOUBT = 0.2
"""A lone neighbour at this cosine passes on half of its score."""


def neighbour_support(search: Search, docs: Array) -> Array:
    """The mean score of the other leading documents, weighed by their cosine cubed; in 0..1.

    Scores run from 1 for the first by `divergence` to 0 for the last of the neighbourhood.
    Documents outside it get 0.
    """
    scores = divergence(search).values
    leaders = np.sort(best(scores, NEIGHBOURHOOD, floor=0))
    if len(leaders) < 2 or not (spread := np.ptp(scores[leaders])):
        return np.zeros(len(docs))
    members, merits = search.docs[leaders], (scores[leaders] - scores[leaders].min()) / spread
    affinities = cosines(search.corpus, members) ** SHARPNESS
    support = affinities @ merits / (affinities.sum(axis=1) + DOUBT**SHARPNESS)
    at, is_member = locate(members, docs)
    return np.where(is_member, support[at], 0)


def cosines(corpus: Corpus, docs: Array) -> Array:
    """The TF-IDF cosine of each pair over their most repeated terms, with 0 on the diagonal."""
    places, terms, counts = corpus.vectors(docs, TERMS_READ)
    distinct, columns = np.unique(terms, return_inverse=True)
    rarity = np.log((corpus.size + 1) / (corpus.frequencies(distinct) + 0.5))
    weights = (1 + np.log(counts)) * rarity[columns]
    weights /= np.sqrt(np.bincount(places, weights * weights))[places]
    vectors = np.zeros((len(docs), len(distinct)), np.float32)
    vectors[places, columns] = weights
    products: Array = vectors @ vectors.T
    np.fill_diagonal(products, 0)
    return products
