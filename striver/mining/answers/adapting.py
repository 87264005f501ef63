"""Moves the shipped weights towards a site's votes, if that predicts other votes better."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from striver.core.keys import stable_number
from striver.core.records import Floats
from striver.mining.answers.fitting import AnswerPairs, fit_confidence, fit_ranking, log_losses
from striver.mining.answers.model import AnswerModel
from striver.mining.answers.pool import AnswerPool
from striver.mining.answers.votes import AnswerVote

_FOLDS, _RIVALS = 4, 3
_RANKING_COST, _CONFIDENCE_COST = 0.05, 0.3
_AGAINST_RIVAL = 0.25  # That an answer did not help says little for the next best.
_STANDARD_ERRORS = 2


class VotedAnswer(NamedTuple):
    """`shown` is the place in the pool of the candidate that the vote is on."""

    vote: AnswerVote
    pool: AnswerPool
    shown: int
    is_new: bool
    """Whether the live model has not learned from votes on it."""


def adapt(
    voted: Sequence[VotedAnswer], shipped: AnswerModel, live: AnswerModel
) -> AnswerModel | None:
    """None unless, by cross-validation over questions, it is surely the better model.

    It must beat the shipped model, and be no worse than the live one where that is untaught.
    """
    helped, weights = _verdicts(voted, shipped)
    folds = np.array([stable_number(each.pool.question.sequence) % _FOLDS for each in voted])
    if not weights.any() or len(set(folds)) < _FOLDS:
        return None
    logits = np.zeros(len(voted))
    for fold in range(_FOLDS):
        known, unknown = (
            [voted[at] for at in np.flatnonzero(it).tolist()]
            for it in (folds != fold, folds == fold)
        )
        logits[folds == fold] = _logits(_fit(known, shipped), unknown)

    def gains_over(model: AnswerModel) -> Floats:
        return weights * (log_losses(_logits(model, voted), helped) - log_losses(logits, helped))

    networks = np.unique([each.vote.network for each in voted], return_inverse=True)[1]
    gains = np.bincount(networks, gains_over(shipped))
    is_sure = gains.sum() > _STANDARD_ERRORS * np.sqrt(gains @ gains)
    is_no_worse = gains_over(live) @ [each.is_new for each in voted] >= 0
    return _fit(voted, shipped) if is_sure and is_no_worse else None


def _verdicts(voted: Sequence[VotedAnswer], shipped: AnswerModel) -> tuple[Floats, Floats]:
    """Whether each helped, and its weight.

    Nobody votes on what was not shown, and a click is never against. So praise counts only up to
    the share that was expected: it tells which answers help, and does not make the box bolder.
    """
    helped = np.array([each.vote.helped for each in voted], float)
    weights = np.array([each.vote.weight for each in voted])
    chances = [shipped.choose(each.pool, each.shown).confidence for each in voted]
    expected = min(np.average(chances, weights=weights), 0.95)
    allowed, praise = weights @ (1 - helped) * expected / (1 - expected), weights @ helped
    return helped, weights * np.where(helped, allowed / praise if praise > allowed else 1, 1)


def _fit(voted: Sequence[VotedAnswer], shipped: AnswerModel) -> AnswerModel:
    helped, weights = _verdicts(voted, shipped)
    pairs = [_pairs(each, it, shipped) for each, it in zip(voted, weights, strict=True) if it]
    ranked = AnswerModel(fit_ranking(pairs, shipped.ranking, _RANKING_COST), shipped.confidence)
    evidence = _evidence(ranked, voted)
    confidence = fit_confidence(evidence, helped, weights, shipped.confidence, _CONFIDENCE_COST)
    return AnswerModel(ranked.ranking, confidence)


def _pairs(voted: VotedAnswer, weight: float, model: AnswerModel) -> AnswerPairs:
    rows, choice = voted.pool.rows, model.choose(voted.pool, voted.shown)
    order = np.argsort(-model.scores(voted.pool))
    rivals = rows[order[(order < choice.first) | (order > choice.last)][:_RIVALS]]
    if voted.vote.helped:
        return AnswerPairs(rows[[voted.shown]], rivals, weight)
    return AnswerPairs(rivals[:1], rows[[voted.shown]], weight * _AGAINST_RIVAL)


def _evidence(model: AnswerModel, voted: Sequence[VotedAnswer]) -> Floats:
    return np.array([model.choose(each.pool, each.shown).evidence for each in voted])


def _logits(model: AnswerModel, voted: Sequence[VotedAnswer]) -> Floats:
    return _evidence(model, voted) @ model.confidence
