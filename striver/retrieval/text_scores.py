"""The formulas that score a text for a query, and the pass over the postings that sums them."""

import numpy as np

from striver.core.arrays import Array
from striver.core.bitsets import Bitset, add, count_below, empty_set, has, members, place_of
from striver.core.kernels import Bools, Float32s, Float64s, Int64s, Out, Table, formula, kernel
from striver.indexing.reader import IndexReader
from striver.indexing.schema import TEXT
from striver.indexing.term_lists import (
    BASE,
    TERM,
    TermLists,
    counts_of,
    docs_of,
    field_statistics,
    holders_of,
)
from striver.text.weighting import damping, idf, log_count, saturation

BM25, DIVERGENCE, DIRICHLET, TFIDF = range(4)
"""The rows of the scores, and the columns of the norms."""
PRIOR_LENGTHS = 8
"""Dirichlet's μ in mean document lengths, to suit both short and long texts."""

_TABLED_COUNTS = 8


def dampings(reader: IndexReader, lengths: str = "length_TEXT") -> Array:
    """BM25's damping for each document, by one of the length columns."""
    return reader.computed(
        f"damping_{lengths}", lambda: damping(reader.column(lengths), reader.mean(lengths))
    )


def norms(reader: IndexReader) -> Array:
    """A row for each document: what each formula takes from its length."""

    def compute() -> Array:
        lengths, mean = reader.column("length_TEXT"), np.float32(reader.mean("length_TEXT"))
        table = np.empty((reader.size, 4), np.float32)
        table[:, BM25] = dampings(reader)
        table[:, DIVERGENCE] = 1 / np.log2(1 + mean / np.maximum(lengths, 1))
        table[:, DIRICHLET] = np.log(1 + lengths / (PRIOR_LENGTHS * mean))
        table[:, TFIDF] = 1 / reader.column("vector_norms")
        return table

    return reader.computed("norms", compute)


@formula
def burstiness(frequency: float, uses: float) -> float:
    """The (F + 1) / (df + 1) of Amati and van Rijsbergen's I(n)B2, whose term scores
    idf · burstiness · tfn / (tfn + 1), with tfn = tf · log2(1 + mean length / length).

    It favours words that documents repeat. Those name a topic; rare words that stand once, such as
    "interested", do not. The model divides by df alone, which would double the weight of a word
    that only one document has, once.
    """
    return (uses + 1) / (frequency + 1)


@formula
def likelihood_gain(count: float, uses: float, documents: int) -> np.float32:
    """ln(1 + tf / (μ P(term))): query likelihood with Dirichlet smoothing (Zhai and Lafferty).

    Each query word also costs a document ln(1 + length / μ).
    """
    return np.float32(np.log(1 + count * documents / PRIOR_LENGTHS / max(uses, 1)))


@formula
def query_weight(repeats: float, rarity: float) -> float:
    """SMART's lt, of lnc.ltc. A hint's weight is under 1, and stays as it is."""
    return float(rarity * (1 + np.log(repeats) if repeats > 1 else repeats))


@kernel
def weigh_terms(
    lists: TermLists,
    weights: Float64s,
    credits: Table[Float64s],
    live: Bools,
    has_removed: bool,
    documents: int,
) -> tuple[Table[Float64s], Float64s, Float64s]:
    """The terms' statistics, their IDF, and that times their weights.

    A rare spelling must not outweigh the one that was typed, so it has the IDF of the words that it
    has `credits` for.
    """
    statistics = field_statistics(lists, len(weights), TEXT, live, has_removed)
    rarity, importance = np.empty(len(weights)), np.empty(len(weights))
    for term in range(len(weights)):
        of_words = 0.0
        for word in range(credits.shape[1]):
            of_words += credits[term, word] * idf(statistics[0, word], documents)
        rarity[term] = of_words if of_words > 0 else idf(statistics[0, term], documents)
        importance[term] = weights[term] * rarity[term]
    return statistics, rarity, importance


@kernel
def matching(lists: TermLists, admitted: Bools) -> tuple[Bitset, Int64s]:
    """The admitted documents that have a term: as a set, and ascending."""
    return _holders(lists, TEXT, admitted)


@formula
def _holders(lists: TermLists, field: int, admitted: Bools) -> tuple[Bitset, Int64s]:
    found = empty_set(len(admitted))
    for row in lists:
        base = row[BASE]
        for own in docs_of(row, field):
            add(found, base + own, admitted[np.uint64(base + own)])
    return found, members(found)


@kernel
def all_admitted(admitted: Bools) -> tuple[Bitset, Int64s]:
    """As `matching`, where no word is needed."""
    found = empty_set(len(admitted))
    for doc in range(len(admitted)):
        add(found, doc, admitted[doc])
    return found, members(found)


@kernel
def score_field(
    lists: TermLists,
    field: int,
    weights: Float64s,
    live: Bools,
    has_removed: bool,
    documents: int,
    dampings: Float32s,
    admitted: Bools,
) -> tuple[Int64s, Float32s]:
    """The admitted documents that have a term in a field, and their BM25 by that field alone."""
    importance = times_idf(weights, lists, field, live, has_removed, documents)
    if len(lists) and lists[0, TERM] == lists[-1, TERM]:
        return _score_term(lists, field, np.float32(importance[lists[0, TERM]]), dampings, admitted)
    found, docs = _holders(lists, field, admitted)
    scores = np.zeros(len(docs), np.float32)
    _add_bm25(lists, field, importance, dampings, found, scores)
    return docs, scores


@formula
def _score_term(
    lists: TermLists, field: int, importance: np.float32, dampings: Float32s, admitted: Bools
) -> tuple[Int64s, Float32s]:
    """One term's postings are in order already, and need no set."""
    room = size = 0
    for row in lists:
        room += len(docs_of(row, field))
    docs, scores = np.empty(room, np.int64), np.empty(room, np.float32)
    for row in lists:
        held, counts, base = docs_of(row, field), counts_of(row, field), row[BASE]
        for at in range(len(held)):
            doc, place = np.uint64(base + held[at]), np.uint64(size)
            docs[place] = doc
            scores[place] = importance * saturation(np.float32(counts[at]), dampings[doc])
            size += admitted[doc]
    return docs[:size], scores[:size]


@kernel
def with_further_terms(
    lists: TermLists,
    weights: Float64s,
    live: Bools,
    has_removed: bool,
    documents: int,
    dampings: Float32s,
    found: Bitset,
    scores: Float32s,
) -> Float32s:
    """The BM25 of a set's documents, with that of these terms added."""
    raised, importance = (
        scores.copy(),
        times_idf(weights, lists, TEXT, live, has_removed, documents),
    )
    _add_bm25(lists, TEXT, importance, dampings, found, raised)
    return raised


@formula
def times_idf(
    weights: Float64s, lists: TermLists, field: int, live: Bools, has_removed: bool, documents: int
) -> Float64s:
    importance = np.zeros(len(weights))
    for row in lists:
        importance[row[TERM]] += holders_of(row, field, live, has_removed)
    for term in range(len(weights)):
        importance[term] = weights[term] * idf(importance[term], documents)
    return importance


@kernel
def add_bm25(
    lists: TermLists, importance: Float64s, dampings: Float32s, found: Bitset, scores: Out[Float32s]
) -> None:
    """To the scores of a set's documents. `importance` is by term, IDF included."""
    _add_bm25(lists, TEXT, importance, dampings, found, scores)


@formula
def _add_bm25(
    lists: TermLists,
    field: int,
    importance: Float64s,
    dampings: Float32s,
    found: Bitset,
    scores: Float32s,
) -> None:
    for row in lists:
        docs, counts = docs_of(row, field), counts_of(row, field)
        base, weight = row[BASE], np.float32(importance[row[TERM]])
        for at in range(len(docs)):
            place = place_of(found, base + docs[at])
            if place >= 0:
                damping = dampings[np.uint64(base + docs[at])]
                scores[np.uint64(place)] += weight * saturation(np.float32(counts[at]), damping)


@kernel
def score_texts(
    lists: TermLists,
    weights: Float64s,
    rarity: Float64s,
    statistics: Table[Float64s],
    documents: int,
    norms: Table[Float32s],
    found: Bitset,
    docs: Int64s,
) -> Table[Float32s]:
    """A row for each formula, over title and text as one field, for a set's `docs`."""
    frequencies, uses = statistics[0], statistics[1]
    query_length = squares = 0.0
    for term in range(len(weights)):
        query_length += weights[term] * (uses[term] > 0)
        squares += query_weight(weights[term], rarity[term]) ** 2 * (uses[term] > 0)
    scores, gains = np.zeros((4, len(docs)), np.float32), np.empty(_TABLED_COUNTS, np.float32)
    kept = np.empty(len(docs) + 1, np.uint32)
    bm25, divergence, dirichlet, tfidf = scores[0], scores[1], scores[2], scores[3]
    for row in lists:
        term, base, held, counts = row[TERM], row[BASE], docs_of(row, TEXT), counts_of(row, TEXT)
        weight, importance = np.float32(weights[term]), np.float32(weights[term] * rarity[term])
        bursty = np.float32(importance * burstiness(frequencies[term], uses[term]))
        in_query = np.float32(query_weight(weights[term], rarity[term]) / np.sqrt(squares))
        for count in range(1, _TABLED_COUNTS):
            gains[count] = likelihood_gain(count, uses[term], documents)
        size = 0
        for at in range(len(held)):  # A filter's choice cannot be predicted, so it gets no branch.
            kept[np.uint64(size)] = at
            size += has(found, base + held[at])
        for at in kept[:size]:
            doc, count = np.uint64(base + held[at]), counts[at]
            place = np.uint64(count_below(found, base + held[at]))
            bm25[place] += importance * saturation(np.float32(count), norms[doc, BM25])
            divergence[place] += bursty * saturation(np.float32(count), norms[doc, DIVERGENCE])
            tfidf[place] += in_query * log_count(count) * norms[doc, TFIDF]
            is_tabled = count < _TABLED_COUNTS
            gain = gains[count] if is_tabled else likelihood_gain(count, uses[term], documents)
            dirichlet[place] += weight * gain
    for at in range(len(docs)):
        dirichlet[at] -= np.float32(query_length) * norms[np.uint64(docs[at]), DIRICHLET]
    return scores
