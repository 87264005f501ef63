"""A linear SVM with the squared hinge loss, by dual coordinate descent with shrinking.

This is algorithm 3 of Hsieh, Chang, Lin, Keerthi and Sundararajan (2008), which LIBLINEAR runs.
Every indexing may train one, and importing scikit-learn takes several times as long as that.
"""

import numpy as np

from striver.core.kernels import Bools, Float64s, Int32s, Int64s, Out, formula, kernel
from striver.core.records import Floats

_MOST_PASSES = 1000
_MULTIPLIER, _MODULUS = 48271, 2**31 - 1  # Park and Miller's generator.


def fit_svm(
    values: Float64s,
    columns: Int32s,
    starts: Int64s,
    members: Bools,
    *,
    width: int,
    C: float,
    tolerance: float,
) -> tuple[Floats, float]:
    """The weights and the bias, given compressed sparse rows. The bias is regularised too.

    It stops once the projected gradients lie within `tolerance` of each other.
    """
    weights = np.zeros(width + 1)
    _descend(
        values, columns, starts, np.ascontiguousarray(members), 1 / (2 * C), tolerance, weights
    )
    return weights[:-1], float(weights[-1])


@formula
def _shuffle(order: Int64s, size: int, state: int) -> int:
    for at in range(size):
        state = state * _MULTIPLIER % _MODULUS
        other = at + state % (size - at)
        order[at], order[other] = order[other], order[at]
    return state


@kernel
def _descend(
    values: Float64s,
    columns: Int32s,
    starts: Int64s,
    members: Bools,
    diagonal: float,
    tolerance: float,
    weights: Out[Float64s],
) -> None:
    """The last weight is that of a feature which is always 1."""
    rows = len(members)
    alphas, curvatures = np.zeros(rows), np.full(rows, diagonal + 1)
    for row in range(rows):
        for cell in range(starts[row], starts[row + 1]):
            curvatures[row] += values[cell] ** 2
    order, active, ceiling, state = np.arange(rows), rows, np.inf, 1
    for _ in range(_MOST_PASSES):
        state = _shuffle(order, active, state)
        highest, lowest, at = -np.inf, np.inf, 0
        while at < active:
            row = order[at]
            sign, score = 1.0 if members[row] else -1.0, weights[-1]
            for cell in range(starts[row], starts[row + 1]):
                score += weights[np.uint32(columns[cell])] * values[cell]
            gradient = sign * score - 1 + diagonal * alphas[row]
            if not alphas[row] and gradient > ceiling:  # Far beyond the margin: set it aside.
                active -= 1
                order[at], order[active] = order[active], row
                continue
            projected = gradient if alphas[row] else min(gradient, 0.0)
            highest, lowest, at = max(highest, projected), min(lowest, projected), at + 1
            if projected:
                step = max(-gradient / curvatures[row], -alphas[row])
                alphas[row] += step
                weights[-1] += sign * step
                for cell in range(starts[row], starts[row + 1]):
                    weights[np.uint32(columns[cell])] += sign * step * values[cell]
        if highest - lowest > tolerance:
            ceiling = highest if highest > 0 else np.inf
        elif active < rows:
            active, ceiling = rows, np.inf
        else:
            return
