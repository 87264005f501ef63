"""Factors of who chose what, by alternating least squares (Hu, Koren and Volinsky 2008).

    minimise Σ c_ui (x_ui - p_u · q_i)² + λ (Σ |p_u|² + Σ |q_i|²)

x is 1 for a choice and 0 otherwise, and c is 1 + α x. Each half step takes a few conjugate
gradients for all rows at once (Takács, Pilászy and Tikk 2011).
"""

import numpy as np
from scipy.sparse import csr_array

from striver.core.arrays import Array
from striver.core.kernels import Float32s, Int32s, Int64s, Out, Table, formula, kernel
from striver.mining.matrices import Matrix
from striver.mining.recommend.top_products import parts

_LANES = 16


def usual_confidence(choices: Matrix) -> float:
    """The α at which the choices together weigh a twentieth of all the other cells."""
    users, items = _used_shape(choices)
    return 0.05 * users * items / choices.nnz


def usual_penalty(choices: Matrix, confidence: float) -> float:
    """λ removes directions weaker than itself, so it follows the strongest in random choices."""
    noise = sum((choices.nnz / size) ** 0.5 for size in _used_shape(choices))
    return float(1.6 * noise * (1 + confidence) ** 0.6)


def _used_shape(choices: Matrix) -> tuple[int, int]:
    return int(np.count_nonzero(choices.sum(axis=1))), int(np.count_nonzero(choices.sum(axis=0)))


def factorise(
    choices: Matrix,
    factors: int,
    confidence: float,
    penalty: float,
    random: np.random.Generator,
    rounds: int = 6,
) -> tuple[Array, Array]:
    """The users' factors and the items', for α = `confidence` and λ = `penalty`."""
    by_item = csr_array(choices.T)
    users = np.zeros((choices.shape[0], factors), np.float32)
    items = random.standard_normal((choices.shape[1], factors), np.float32) / 10
    for _ in range(rounds):
        improve(users, items, choices, confidence, penalty)
        improve(items, users, by_item, confidence, penalty)
    return users, items


def improve(
    own: Array, others: Array, choices: Matrix, confidence: float, penalty: float, steps: int = 3
) -> None:
    """Move each p_u towards the solution of (QᵀQ + α Σ q_i q_iᵀ + λ I) p_u = (1 + α) Σ q_i."""
    # In the basis of QᵀQ's eigenvectors, all but the chosen items' part is a diagonal.
    spectrum, basis = np.linalg.eigh(others.T @ others)
    turned = own @ basis
    diagonal = np.maximum(spectrum, 0) + np.float32(penalty)
    _solve(*parts(choices)[:2], others @ basis, diagonal, float(confidence), steps, turned)
    own[:] = turned @ basis.T


@formula
def _dot(one: Float32s, other: Float32s, lanes: Float32s) -> np.float32:
    """Summed in lanes, since the compiler may not reorder one sum."""
    total = np.float32(0)
    whole = len(one) - len(one) % _LANES
    lanes[:] = 0
    for start in range(0, whole, _LANES):
        for lane in range(_LANES):
            lanes[lane] += one[np.uint32(start + lane)] * other[np.uint32(start + lane)]
    for at in range(whole, len(one)):
        total += one[at] * other[at]
    for lane in range(_LANES):
        total += lanes[lane]
    return total


@formula
def _add(target: Float32s, weight: np.float32, added: Float32s) -> None:
    for at in range(len(target)):
        target[at] += weight * added[at]


@kernel
def _solve(
    starts: Int64s,
    chosen: Int32s,
    others: Table[Float32s],
    diagonal: Float32s,
    confidence: float,
    steps: int,
    own: Out[Table[Float32s]],
) -> None:
    size, alpha, lanes = len(diagonal), np.float32(confidence), np.empty(_LANES, np.float32)
    residual, scaled = np.empty(size, np.float32), np.empty(size, np.float32)
    direction, product = np.zeros(size, np.float32), np.empty(size, np.float32)
    for row in range(len(own)):
        x, partners = own[row], chosen[starts[row] : starts[row + 1]]
        for at in range(size):
            residual[at] = -diagonal[at] * x[at]
        for other in partners:
            q = others[other]
            _add(residual, np.float32(1 + alpha - alpha * _dot(q, x, lanes)), q)
        before = np.float32(np.inf)
        for _ in range(steps):
            for at in range(size):
                scaled[at] = residual[at] / diagonal[at]
            norm = _dot(residual, scaled, lanes)
            if norm < 1e-20:
                break
            for at in range(size):
                direction[at] = scaled[at] + norm / before * direction[at]
                product[at] = diagonal[at] * direction[at]
            for other in partners:
                q = others[other]
                _add(product, alpha * _dot(q, direction, lanes), q)
            length = norm / _dot(direction, product, lanes)
            _add(x, length, direction)
            _add(residual, -length, product)
            before = norm
