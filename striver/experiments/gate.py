"""The check of a candidate on clicks later than its own, before any visitor meets it."""

from itertools import compress

import numpy as np

from striver.clicks.counterfactual import estimate
from striver.core.records import Origin
from striver.evaluation.votes import counted
from striver.ranking.model import Model
from striver.store.networks import has_many_networks
from striver.store.store import Store

HELD_BACK_SHARE, MOST_HELD_BACK = 0.15, 2000
CLEAR_LOSS = 3.0
"""Standard errors. The check favours what was shown, so only a clear loss keeps a model out."""


def last_to_train_on(store: Store, origin: Origin) -> int:
    """A share of the whole log is held back, so a later check never has less to go by."""
    searches = store.log.volume(origin).impressions
    return store.log.number_before(origin, min(round(searches * HELD_BACK_SHARE), MOST_HELD_BACK))


def check(
    store: Store, origin: Origin, candidate: Model, rival: Model, after: int, until: int
) -> tuple[bool, int]:
    """Whether the candidate is not clearly worse, and on how many clicks.

    Neither model may have learned from the searches numbered above `after`.
    """
    stream = store.log.stream(origin, after=after, until=until, snapshots=True)
    later = [each for _, each in stream if each.clicks and not each.flag]
    with store.database.reading(slow=True) as connection:
        by_network = has_many_networks(connection, origin)
    if by_network:
        voters = np.unique([each.network or each.visitor for each in later], return_inverse=True)[1]
        later = list(compress(later, counted(voters)))
    result = estimate(later, {"candidate": candidate, "rival": rival}, candidate.propensities)
    gain = result.difference("candidate", "rival")
    return gain.mean >= -CLEAR_LOSS * gain.error, result.clicks
