"""Gibbs sampling for models that add up effects: one number for each user, item or day.

Given the others, each effect is a Bayesian ridge regression with one unknown a group, as in
Freudenthaler, Schmidt-Thieme and Rendle, "Bayesian Factorization Machines" (2011). Each learns its
own penalty on the way, so there is no grid to search.
"""

from typing import Any

import numpy as np

from striver.core.arrays import Array
from striver.core.kernels import Float32s, Int32s, Int64s, Out, formula, kernel
from striver.mining.matrices import Matrix

_PRIOR_GROUPS = 2.0
_NOISE_OFFSETS = 1 << 16


@formula
def posterior_draw(pull: Any, precision: Any, noise: Any) -> Any:
    """Standard normal noise as a draw from N(pull / precision, 1 / precision); also of arrays."""
    return (pull + noise * np.sqrt(precision)) / precision


def evidence_penalty(information: Array, pull: Array, penalty: float, usual: float) -> float:
    """MacKay's step to the likeliest prior precision: well-determined weights over their squares.

    A few imagined groups of the `usual` precision keep it finite.
    """
    inverse = 1 / (information + np.float32(penalty))
    means = pull * inverse
    return float((information @ inverse + _PRIOR_GROUPS) / (means @ means + _PRIOR_GROUPS / usual))


class Chain:
    """What the effects leave unexplained of each rating, and how much each rating counts."""

    def __init__(self, targets: Array, random: np.random.Generator) -> None:
        self.residuals = targets.astype(np.float32)
        self.weights = np.ones(len(targets), np.float32)
        self.learns_penalties = False
        self._random = random
        self._noise = np.empty(0, np.float32)

    def noise(self, count: int) -> Array:
        """A random stretch of one pool, as fresh normal numbers would take a third of the time."""
        if len(self._noise) < count + _NOISE_OFFSETS:
            self._noise = self._random.standard_normal(count + _NOISE_OFFSETS, np.float32)
        start = self._random.integers(len(self._noise) - count)
        return self._noise[start : start + count]


class Effect:
    """Adds `values[group] * input` to each rating. The values have a normal prior."""

    def __init__(self, groups: Array, size: int, penalty: float) -> None:
        self.groups = groups
        self.values = np.zeros(size, np.float32)
        self.expected = self.values
        """The mean of the distribution that `values` were drawn from."""
        self.penalty = self._usual = penalty

    def draw(self, inputs: Array, chain: Chain) -> None:
        information, pull = np.zeros((2, len(self.values)), np.float32)
        _add_evidence(self.groups, inputs, chain.weights, chain.residuals, information, pull)
        pull += information * self.values
        prior = self._prior_means(information, pull, chain)
        pull -= information * prior
        if chain.learns_penalties:
            self.penalty = evidence_penalty(information, pull, self.penalty, self._usual)
        precision = information + np.float32(self.penalty)
        drawn = prior + posterior_draw(pull, precision, chain.noise(len(pull)))
        _subtract(self.groups, inputs, drawn - self.values, chain.residuals)
        self.values, self.expected = drawn, prior + pull / precision

    def _prior_means(self, information: Array, pull: Array, chain: Chain) -> Array | np.float32:
        return np.float32(0)


class ImplicitFeedback:
    """Which partners each group has: the items that a user rated, or the users of an item."""

    def __init__(self, groups_of_partners: Matrix, counts: Array) -> None:
        self.starts = groups_of_partners.indptr.astype(np.int64)
        self.groups = groups_of_partners.indices.astype(np.int32, copy=False)
        self.norms = np.maximum(counts, 1).astype(np.float32) ** -0.5
        self._logs = np.log1p(counts).astype(np.float32)

    def trend(self, weights: Array, weighted_values: Array, penalty: float) -> Array:
        """The ridge regression of the groups' values on a + b log(1 + |N|)."""
        cross, square = weights @ self._logs, (weights * self._logs) @ self._logs
        curvature = np.array([[weights.sum() + penalty, cross], [cross, square + penalty]], float)
        sums = np.array([weighted_values.sum(), weighted_values @ self._logs])
        a, b = np.linalg.solve(curvature, sums).tolist()
        fitted: Array = a + b * self._logs
        return fitted


class ImplicitEffect(Effect):
    """Its prior mean is a + b log(1 + |N|) + |N|^-1/2 Σ y_j over the group's partners N.

    So for a user it is Koren's p_u + |N(u)|^-1/2 Σ y_j. The prior's parts are drawn with p_u
    integrated out, which takes far fewer sweeps where most users have few ratings.
    """

    def __init__(self, groups: Array, feedback: ImplicitFeedback, penalty: float) -> None:
        super().__init__(groups, len(feedback.norms), penalty)
        self._feedback = feedback
        self._sums = np.zeros_like(self.values)
        self._y = np.zeros(len(feedback.starts) - 1, np.float32)
        self._y_penalty = self._usual_y_penalty = 4 * penalty

    def _prior_means(self, information: Array, pull: Array, chain: Chain) -> Array:
        feedback = self._feedback
        damping = self.penalty / (information + np.float32(self.penalty))
        weights = information * damping
        gaps = pull * damping - weights * self._sums * feedback.norms
        trend = feedback.trend(weights, gaps, self.penalty)
        gaps -= weights * trend
        y_information, y_pull = np.empty((2, len(self._y)), np.float32)
        _draw_y(
            feedback.starts,
            feedback.groups,
            weights * feedback.norms**2,
            gaps * feedback.norms,
            self._y_penalty,
            chain.noise(len(self._y)),
            self._y,
            self._sums,
            y_information,
            y_pull,
        )
        if chain.learns_penalties:
            self._y_penalty = evidence_penalty(
                y_information, y_pull, self._y_penalty, self._usual_y_penalty
            )
        means: Array = trend + self._sums * feedback.norms
        return means


@kernel
def _add_evidence(
    groups: Int64s,
    inputs: Float32s,
    weights: Float32s,
    residuals: Float32s,
    information: Out[Float32s],
    pull: Out[Float32s],
) -> None:
    for at in range(len(groups)):
        group, weighted = np.uint64(groups[at]), weights[at] * inputs[at]
        information[group] += weighted * inputs[at]
        pull[group] += weighted * residuals[at]


@kernel
def _subtract(
    groups: Int64s, inputs: Float32s, changes: Float32s, residuals: Out[Float32s]
) -> None:
    for at in range(len(groups)):
        residuals[at] -= changes[np.uint64(groups[at])] * inputs[at]


@kernel
def _draw_y(
    starts: Int64s,
    groups: Int32s,
    weights: Float32s,
    gaps: Out[Float32s],
    penalty: float,
    noise: Float32s,
    y: Out[Float32s],
    sums: Out[Float32s],
    informations: Out[Float32s],
    pulls: Out[Float32s],
) -> None:
    """One at a time, since each moves the gaps of all the groups that have it as a partner."""
    for partner in range(len(y)):
        members = groups[starts[partner] : starts[partner + 1]]
        information = pull = np.float32(0)
        for at in range(len(members)):
            information += weights[np.uint32(members[at])]
            pull += gaps[np.uint32(members[at])]
        pull += information * y[partner]
        precision = information + np.float32(penalty)
        change = posterior_draw(pull, precision, noise[partner]) - y[partner]
        for at in range(len(members)):
            group = np.uint32(members[at])
            gaps[group] -= weights[group] * change
            sums[group] += change
        y[partner] += change
        informations[partner], pulls[partner] = information, pull
