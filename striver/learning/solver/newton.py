"""The Ranking SVM's solver: Newton steps on an ever less smoothed hinge, to a duality gap."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from striver.errors import StriverError
from striver.learning.solver.curvature import Curvature
from striver.learning.solver.design import Design
from striver.learning.solver.hinge import Hinge, PairSet
from striver.learning.solver.master import solve_master
from striver.learning.solver.problem import Problem
from striver.records import Floats

TOLERANCE = 1e-4
MOST_STEPS = 500
NARROWEST_WIDTH = 1e-9
MOST_TRIALS = 30


@dataclass(frozen=True, slots=True)
class Solution:
    """Weights whose true objective is proven to lie within `gap` of the optimum."""

    weights: Floats
    objective: float
    gap: float
    steps: int
    converged: bool

    def shortfall(self) -> str:
        """What to tell a user when the solver has not converged."""
        return (
            f"The Ranking SVM stopped after {self.steps} steps with a duality gap of "
            f"{self.gap:.3g} on an objective of {self.objective:.6g}. Lower C, or bring the "
            "features to like scales."
        )


@dataclass(frozen=True, slots=True)
class _Point:
    weights: Floats
    scores: Floats
    width: float
    hinge: Hinge


def solve(
    design: Design,
    pairs: PairSet,
    C: float,
    *,
    prior: ArrayLike | None = None,
    floor: ArrayLike | None = None,
    start: ArrayLike | None = None,
    tol: float = TOLERANCE,
    atol: float = 0.0,
    max_steps: int = MOST_STEPS,
) -> Solution:
    """Minimise 0.5 |w - prior|^2 + C * sum(weight * hinge) subject to w >= floor.

    Stops once the duality gap is at most `tol` times the objective, or at most `atol`.
    """
    if not 0 < C < 1e50 or not tol > 0:
        raise StriverError(f"C and tol must be above 0 and finite, but are {C} and {tol}.")
    centre = _per_feature("prior", prior, 0.0, design)
    problem = Problem(design, pairs, C, centre, _per_feature("floor", floor, -np.inf, design))
    weights = np.maximum(problem.floor, _per_feature("start", start, centre, design))
    point = _visit(problem, weights, design.scores(weights), 2.0 if start is None else 0.5)
    # Below this, the gap is lost in the rounding of the loss.
    atol = max(atol, 1e-14 * C * pairs.total_weight)

    steps = 0
    while True:
        hinge = point.hinge
        normal = C * design.combine(hinge.pull)
        problem.offer_plane(C * hinge.total_slope, normal)
        allowed = max(tol * problem.upper_bound, atol)
        # With a tiny C the start itself is within the tolerance, yet ranks nothing.
        if steps and (problem.gap <= allowed or steps >= max_steps):
            break
        steps += 1
        gradient = point.weights - centre - normal
        direction = _direction(problem, point, gradient)
        expected_gain = -float(gradient @ direction) / 2
        smoothing_gap = C * (hinge.loss - hinge.total_slope + float(hinge.pull @ point.scores))
        settled = expected_gain <= smoothing_gap
        point = _search_line(problem, point, direction, -2 * expected_gain)
        if settled and smoothing_gap > 0.7 * allowed and point.width > NARROWEST_WIDTH:
            if expected_gain <= 1e-3 * smoothing_gap:
                solve_master(problem, point.scores, point.hinge, point.width)
            # The smoothing's part of the gap falls with the square of the width.
            width = point.width * max(0.25, np.sqrt(0.4 * allowed / smoothing_gap))
            point = _visit(problem, point.weights, point.scores, width)

    if problem.gap > atol:
        solve_master(problem, point.scores, point.hinge, point.width)
    converged = problem.gap <= allowed
    return Solution(problem.best_weights, problem.upper_bound, problem.gap, steps, converged)


def _visit(problem: Problem, weights: Floats, scores: Floats, width: float) -> _Point:
    hinge = problem.pairs.hinge(scores, width)
    problem.offer_weights(weights, hinge)
    return _Point(weights, scores, width, hinge)


def _direction(problem: Problem, point: _Point, gradient: Floats) -> Floats:
    """A Newton step that leads downhill and respects the floor (Bertsekas' projected Newton)."""
    curvature = Curvature(problem.design, point.hinge.band(), problem.C / point.width)
    room = point.weights - problem.floor
    free = gradient / curvature.diagonal < room
    step = np.where(free, curvature.step(gradient, free), -room)
    for _ in range(MOST_TRIALS):
        direction = np.maximum(step, -room)
        if gradient @ direction <= 0:
            break
        step /= 4
    return direction


def _search_line(problem: Problem, point: _Point, direction: Floats, first_slope: float) -> _Point:
    """Go along the direction until the smoothed objective is nearly level, or to its end."""
    if first_slope >= 0:
        return point
    change = problem.design.scores(direction)
    near, near_slope, far, far_slope = 0.0, first_slope, 1.0, np.inf
    length, reached = 1.0, point
    for _ in range(MOST_TRIALS):
        weights = np.maximum(point.weights + length * direction, problem.floor)
        trial = _visit(problem, weights, point.scores + length * change, point.width)
        slope = float((weights - problem.prior) @ direction)
        slope -= problem.C * float(trial.hinge.pull @ change)
        if abs(slope) <= -0.3 * first_slope or (slope < 0 and length == 1):
            return trial
        # Regula falsi; halving the end that stays keeps it from crawling.
        if slope < 0:
            near, near_slope, far_slope, reached = length, slope, far_slope / 2, trial
        else:
            far, far_slope, near_slope = length, slope, near_slope / (1 if length == 1 else 2)
        length = near + (far - near) * near_slope / (near_slope - far_slope)
    return reached


def _per_feature(
    name: str, values: ArrayLike | None, default: Floats | float, design: Design
) -> Floats:
    array = np.asarray(default if values is None else values, dtype=float)
    usable = np.isfinite(array) | (array == default)
    if array.shape not in {(), (design.n_features,)} or not usable.all():
        raise StriverError(
            f"{name} must be one number, or one for each of the {design.n_features} features."
        )
    return np.broadcast_to(array, design.n_features)
