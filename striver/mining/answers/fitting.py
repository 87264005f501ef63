"""Fits the two parts of an `AnswerModel`, each near the weights that it had."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from striver.core.records import Floats
from striver.ltr.svm import RankingSVM


class AnswerPairs(NamedTuple):
    """Each of one question's `better` rows should beat each `worse` one. They share `weight`."""

    better: Floats
    worse: Floats
    weight: float = 1.0


def fit_ranking(
    questions: Iterable[AnswerPairs], prior: Floats, cost: float, floor: Floats | None = None
) -> Floats:
    rows, better, worse, weights, size = [], [], [], [], 0
    for good, bad, weight in questions:
        if pairs := len(good) * len(bad):
            rows += [good, bad]
            better.append(size + np.arange(len(good)).repeat(len(bad)))
            worse.append(size + len(good) + np.tile(np.arange(len(bad)), len(good)))
            weights.append(np.full(pairs, weight / pairs))
            size += len(good) + len(bad)
    if not rows:
        return prior
    svm = RankingSVM(C=cost, prior=prior, floor=floor)
    pairs_of_all = np.concatenate(better), np.concatenate(worse)
    return svm.fit_pairs(np.concatenate(rows), *pairs_of_all, np.concatenate(weights)).coef_


def fit_confidence(
    evidence: Floats,
    is_right: Floats,
    weights: Floats,
    prior: Floats,
    cost: float,
    floor: Floats | None = None,
) -> Floats:
    """Minimises 0.5 |w - prior|^2 + cost * the weighted log loss."""

    def objective(w: Floats) -> tuple[float, Floats]:
        logits = evidence @ w
        loss = cost * weights @ log_losses(logits, is_right) + (w - prior) @ (w - prior) / 2
        return float(loss), cost * (weights * (expit(logits) - is_right)) @ evidence + w - prior

    bounds = None if floor is None else Bounds(floor, np.inf)
    return np.asarray(minimize(objective, prior, jac=True, method="L-BFGS-B", bounds=bounds).x)


def log_losses(logits: Floats, is_right: Floats) -> Floats:
    return np.asarray(np.logaddexp(0, logits) - is_right * logits)
