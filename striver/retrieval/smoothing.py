"""Score regularisation: a document gains when those that resemble it match the query well."""

import numpy as np

from striver.core.arrays import Array
from striver.core.bitsets import Bitset, place_of
from striver.core.kernels import Float32s, Float64s, Int64s, Table, UInt16s, kernel
from striver.core.top import best
from striver.indexing.reader import IndexReader
from striver.indexing.term_vectors import term_vectors
from striver.retrieval.matches import Matches
from striver.retrieval.semantic import embeddings, is_embedded, nearest
from striver.retrieval.text_scores import DIVERGENCE
from striver.text.weighting import idf, log_count

NEIGHBOURHOOD = 50
TERMS_READ = 20
# A lone neighbour at this cosine passes on half of its merit.
TERM_COSINE = 0.2
EMBEDDING_COSINE = 0.3
EMBEDDING_SHARE = 2 / 3


def neighbour_support(matches: Matches, docs: Array) -> Array:
    """The mean merit of the other leading documents, weighed by their cosine cubed; in 0..1.

    Merit is the score by `divergence`, scaled from 1 for the first to 0 for the last of the
    neighbourhood. Documents outside it get 0. Embeddings, if any, join both merit and cosine.
    """
    reader, support = matches.reader, np.zeros(len(docs))
    scores = _scores_of(matches.doc_set, matches.text_scores[DIVERGENCE], docs)
    if embedded := is_embedded(matches):
        cosines = matches.computed(nearest).cosines.take(docs)
        scores = _in_deviations(scores) + _in_deviations(cosines)
    leaders = best(scores, NEIGHBOURHOOD, -np.inf if embedded else 0)
    if len(leaders) < 2 or scores[leaders[0]] == scores[leaders[-1]]:
        return support
    merits = scores.take(leaders) - scores[leaders[-1]]
    merits /= merits[0]
    found = smoothed(merits, term_cosines(reader, docs.take(leaders)), TERM_COSINE)
    if embedded:
        vectors = embeddings(reader, docs[leaders])
        by_meaning = smoothed(merits, centred_cosines(vectors), EMBEDDING_COSINE)
        found += EMBEDDING_SHARE * (by_meaning - found)
    support[leaders] = found
    return support


@kernel
def _scores_of(found: Bitset, scores: Float32s, docs: Int64s) -> Float64s:
    """Given those of a set's documents; the others get 0."""
    chosen = np.zeros(len(docs))
    for at in range(len(docs)):
        place = place_of(found, docs[at])
        if place >= 0:
            chosen[at] = scores[place]
    return chosen


@kernel
def smoothed(merits: Float64s, cosines: Table[Float32s], unit: float) -> Float64s:
    """Σ s³ · merit / (Σ s³ + 1) over each document's neighbours, with s = cosine / unit."""
    means = np.empty(len(merits))
    for one in range(len(merits)):
        gained = weight = 0.0
        for other in range(len(merits)):
            affinity = max(cosines[one, other] * (1 / unit), 0.0) ** 3 * (other != one)
            gained, weight = gained + affinity * merits[other], weight + affinity
        means[one] = gained / (weight + 1)
    return means


def term_cosines(reader: IndexReader, docs: Array) -> Array:
    """The TF-IDF cosine of each two different documents, over their most repeated terms."""
    places, columns, counts, _, frequencies = term_vectors(reader, docs, TERMS_READ)
    return _cosines(places, columns, counts, frequencies, reader.size, len(docs))


@kernel
def _cosines(
    places: Int64s,
    columns: Int64s,
    counts: UInt16s,
    frequencies: Float64s,
    documents: int,
    size: int,
) -> Table[Float32s]:
    rarity = np.empty(len(frequencies))
    for term in range(len(rarity)):
        rarity[term] = idf(frequencies[term], documents)
    weights, squares = np.empty(len(places)), np.zeros(size)
    for at in range(len(places)):
        weights[at] = log_count(counts[at]) * rarity[columns[at]]
        squares[places[at]] += weights[at] ** 2
    # Each entry is linked to the one before it that has its term. Both count from 1.
    lasts, earlier = np.zeros(len(rarity), np.int64), np.empty(len(places), np.int64)
    products = np.zeros((size, size), np.float32)
    for at in range(len(places)):
        weights[at] /= np.sqrt(squares[places[at]])
        other = earlier[at] = lasts[columns[at]]
        lasts[columns[at]] = at + 1
        while other:
            products[places[at], places[other - 1]] += weights[at] * weights[other - 1]
            products[places[other - 1], places[at]] = products[places[at], places[other - 1]]
            other = earlier[other - 1]
    return products


def centred_cosines(vectors: Array) -> Array:
    """Cosines around the mean: all results share the query's topic, which tells none apart."""
    centred = vectors - vectors.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
    products: Array = centred @ centred.T
    return products


def _in_deviations(values: Array) -> Array:
    scaled: Array = values / (values.std() or 1)
    return scaled
