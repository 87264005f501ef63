"""How many searches a new model and its trial wait for."""

import math

from striver.core.training_summary import TrainingSummary
from striver.experiments.verdicts import Standing

LEAST_NEW_CLICKED = 30
"""Searches with clicks that a new model needs beyond those that the last one met."""
SHORTEST_TRIAL, LONGEST_TRIAL = 750, 20_000
"""Searches before an undecided trial ends: half as many as trained the model, within these."""
LEAST_VOTING_SHARE = 0.1
"""Of that many searches must have voted, or else one client's requests could use a trial up."""


def searches_allowed(learned: TrainingSummary) -> int:
    trained_on = learned.counted_searches or learned.impressions
    return min(max(trained_on // 2, SHORTEST_TRIAL), LONGEST_TRIAL)


def searches_left(trial: Standing, learned: TrainingSummary) -> int:
    """Until this model's trial ends without a verdict."""
    pair = trial.comparisons[0]
    spent = min(trial.searches, (pair.a_wins + pair.b_wins + pair.ties) / LEAST_VOTING_SHARE)
    return max(0, math.ceil(searches_allowed(learned) - spent))
