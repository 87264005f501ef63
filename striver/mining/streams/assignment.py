"""The inner loop of topic detection: each document joins the cluster that suits it best.

A cluster's score adds two views, which fail on different streams:

- The cosine to its centroid, times size / (size + shrinkage). This trusts the few words that all of
  a topic's documents share, and distrusts a chance likeness to one or two documents.
- How much likelier the words are in the cluster than in a new one, by a Pitman-Yor model:
  p(w | k) = (n(k, w) - d + (θ + d · types(k)) · p(w)) / (n(k) + θ), without the first two terms
  if the cluster lacks the word. p(w) follows the number of clusters that have the word, as in
  Kneser-Ney smoothing. This counts a word that the cluster lacks against it.
"""

import math

import numpy as np

from striver.core.kernels import Float64s, Int64s, Out, formula, kernel

_DISCOUNT, _CONCENTRATION = 0.8, 5.0
_UNSEEN_USES = 1000.0
"""Keeps p(w) small while the stream is young."""
_SIZE, _WORDS, _TYPES, _SQUARES = range(4)
"""The columns of a cluster's totals."""
_PRODUCT, _RATIO, _BACKOFF = range(3)
"""The columns of what one document's terms add up to in a cluster."""


@formula
def _count(
    terms: Int64s,
    squares: Float64s,
    cluster: int,
    step: int,
    totals: Float64s,
    postings: Int64s,
    firsts: Int64s,
    ends: Int64s,
) -> int:
    """Add a document to a cluster, or with a step of -1 take it out. Returns the types gained."""
    gained = 0
    for term in terms:
        at = firsts[term]
        while at < ends[term] and postings[at, 0] != cluster:
            at += 1
        if at == ends[term]:
            postings[at, 0], postings[at, 1] = cluster, 0
            ends[term] += 1
            gained += 1
        totals[cluster, _SQUARES] += squares[term] * (2 * step * postings[at, 1] + 1)
        postings[at, 1] += step
        if postings[at, 1] == 0:
            ends[term] -= 1
            postings[at, 0], postings[at, 1] = postings[ends[term], 0], postings[ends[term], 1]
            gained -= 1
    totals[cluster, _SIZE] += step
    totals[cluster, _WORDS] += step * len(terms)
    totals[cluster, _TYPES] += gained
    return gained


@kernel
def assign(
    starts: Int64s,
    terms: Int64s,
    squares: Float64s,
    firsts: Int64s,
    clusters: Out[Int64s],
    unused: int,
    threshold: float,
    shrinkage: float,
    likelihood_weight: float,
) -> None:
    """Reconsider the documents that have a cluster, then place those that have -1, all in order.

    Document i has `terms[starts[i]:starts[i + 1]]`, each once. `squares` are the terms' squared
    weights, and `firsts` the sums of the uses of the terms before each. New clusters are numbered
    from `unused`.
    """
    totals = np.zeros((unused + len(clusters), 4))
    postings = np.empty((len(terms), 2), np.int64)  # For each term: its clusters, and its counts.
    ends = firsts.copy()
    sums = np.zeros((len(totals), 3))
    met = np.empty(len(totals), np.int64)
    types = 0
    for doc in range(len(clusters)):
        if clusters[doc] >= 0:
            own = terms[starts[doc] : starts[doc + 1]]
            types += _count(own, squares, clusters[doc], 1, totals, postings, firsts, ends)
    for doc in range(len(clusters)):
        own, old = terms[starts[doc] : starts[doc + 1]], clusters[doc]
        if old >= 0:
            types += _count(own, squares, old, -1, totals, postings, firsts, ends)
        found, length = 0, 0.0
        for term in own:
            length += squares[term]
            rarity = (types + _UNSEEN_USES) / (ends[term] - firsts[term] + 1)
            for at in range(firsts[term], ends[term]):
                cluster, count = postings[at, 0], postings[at, 1]
                if sums[cluster, _PRODUCT] == 0:
                    sums[cluster, _RATIO] = 1.0
                    sums[cluster, _BACKOFF] = _CONCENTRATION + _DISCOUNT * totals[cluster, _TYPES]
                    met[found] = cluster
                    found += 1
                sums[cluster, _PRODUCT] += count * squares[term]
                sums[cluster, _RATIO] *= 1 + (count - _DISCOUNT) * rarity / sums[cluster, _BACKOFF]
        best, best_score = -1, threshold
        for cluster in met[:found]:
            size = totals[cluster, _SIZE]
            cosine = sums[cluster, _PRODUCT] / math.sqrt(length * totals[cluster, _SQUARES])
            unseen = sums[cluster, _BACKOFF] / (totals[cluster, _WORDS] + _CONCENTRATION)
            odds = math.log(sums[cluster, _RATIO]) + len(own) * math.log(unseen)
            score = cosine * size / (size + shrinkage) + likelihood_weight * odds
            if score > best_score:
                best, best_score = cluster, score
            sums[cluster, _PRODUCT] = 0
        if best < 0 and old >= 0 and totals[old, _SIZE] == 0:
            best = old
        elif best < 0:
            best, unused = unused, unused + 1
        clusters[doc] = best
        types += _count(own, squares, best, 1, totals, postings, firsts, ends)
