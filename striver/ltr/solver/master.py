"""The quadratic programme over cutting planes of the loss, solved by cvxopt."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from striver.core.records import Floats
from striver.ltr.solver.hinge import Hinge
from striver.ltr.solver.problem import Problem

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_PLANES = 150
"""The programme's cost is cubic in its planes; past this many, Newton steps are cheaper."""


def solve_master(problem: Problem, hinge: Hinge) -> None:
    """Offer the problem the optimum of a model of its loss, if that model is small enough.

    The model has one plane for each pair in the band and one for all pairs violated beyond it. It
    never exceeds the loss, and has the same optimum once the band holds every pair that ends on
    the margin.
    """
    band, design = hinge.band(), problem.design
    if band.size + np.isfinite(problem.floor).sum() > MOST_PLANES:
        return
    from scipy.sparse import csr_array, vstack

    near, slopes = band.sample(MOST_PLANES), hinge.band_slopes()
    differences = design.differences(near)
    far = csr_array((design.combine(hinge.pull) - slopes @ differences)[None])
    offsets = problem.C * np.append(near.weights, hinge.total_slope - slopes.sum())
    normals = problem.C * csr_array(vstack([differences * near.weights[:, None], far]))
    # Extreme scales make the programme singular. Newton steps carry on without it.
    with suppress(ArithmeticError, ValueError):
        shares = plane_shares(offsets, normals, problem.prior, problem.floor, problem.upper_bound)
        weights = problem.offer_plane(float(shares @ offsets), shares @ normals)
        problem.offer_weights(weights, problem.pairs.hinge(design.scores(weights), 1.0))


def plane_shares(
    offsets: Floats, normals: "csr_array[np.float64]", centre: Floats, floor: Floats, scale: float
) -> Floats:
    """The dual of: minimise 0.5 |w - centre|^2 + sum(max(0, offsets - normals w)), w >= floor.

    Each plane gets a share from 0 to 1. `scale` is about the size of the loss.
    """
    from cvxopt import matrix, solvers, spmatrix
    from scipy.sparse import csr_array, eye_array, vstack

    floored, capped = np.flatnonzero(np.isfinite(floor)), len(offsets)
    rows = csr_array(vstack([normals, eye_array(len(floor), format="csr")[floored]]))
    gains = np.concatenate([offsets, floor[floored]]) - rows @ centre
    gram, count = (rows @ rows.T).toarray(), len(gains)
    signs = [-1.0] * count + [1.0] * capped
    bounds = spmatrix(signs, range(len(signs)), [*range(count), *range(capped)])
    limits = matrix([0.0] * count + [1.0] * capped)
    options = {"show_progress": False, "abstol": 1e-11, "reltol": 1e-14, "maxiters": 40}
    found = solvers.qp(
        matrix(gram / scale), matrix(-gains / scale), bounds, limits, options=options
    )
    return np.clip(np.ravel(found["x"])[:capped], 0, 1)
