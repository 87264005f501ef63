"""The forward-backward algorithm of a linear chain (Lafferty, McCallum and Pereira 2001)."""

import numpy as np

from striver.core.kernels import Float32s, Float64s, Int32s, Int64s, Table, kernel


@kernel
def slots_of(known: Int64s) -> Int32s:
    """A hash table with linear probing, of each attribute's row; -1 where a slot is free."""
    size = 2
    while size < 4 * len(known):
        size *= 2
    slots = np.full(size, -1, np.int32)
    for row in range(len(known)):
        at = known[row] & size - 1
        while slots[at] >= 0:
            at = at + 1 & size - 1
        slots[at] = row
    return slots


@kernel
def state_scores(
    attributes: Table[Int64s], slots: Int32s, known: Int64s, weights: Table[Float32s]
) -> Table[Float64s]:
    """For each token and tag: the sum of the weights of the token's known attributes."""
    scores, last = np.zeros((len(attributes), weights.shape[1])), len(slots) - 1
    for token in range(len(attributes)):
        for attribute in attributes[token]:
            at = attribute & last
            while slots[at] >= 0 and known[slots[at]] != attribute:
                at = at + 1 & last
            if slots[at] >= 0:
                for tag in range(weights.shape[1]):
                    scores[token, tag] += weights[slots[at], tag]
    return scores


@kernel
def forward(states: Table[Float64s], transitions: Table[Float64s]) -> Table[Float64s]:
    """For each token and tag: the weight of all paths that lead there, before its own.

    Both tables hold potentials, not their logarithms. Each row sums to 1. The backward pass is
    this one on the reversed states and the transposed transitions.
    """
    tokens, tags = states.shape
    reaching = np.zeros((tokens, tags))
    for token in range(tokens):
        total = 0.0
        for tag in range(tags):
            weight = 0.0 if token else 1.0
            for earlier in range(tags if token else 0):
                arrived = reaching[token - 1, earlier] * states[token - 1, earlier]
                weight += arrived * transitions[earlier, tag]
            reaching[token, tag] = weight
            total += weight
        for tag in range(tags):
            reaching[token, tag] /= total
    return reaching
