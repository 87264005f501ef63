"""Time as BellKor's model sees it (Koren, "The BellKor Solution to the Netflix Grand Prize")."""

from collections.abc import Sequence

import numpy as np

from striver.core.arrays import Array, locate, numbered
from striver.mining.recommend.ratings import UserItems, group_means

_DRIFT_POWER = 0.4
_PERIODS = 10
_TICK_BITS = 36
_NEVER = -1e7
_SITTING = 1 / 48


def drift(days: Array, mean_day: Array | float) -> Array:
    """dev_u(t) = sign(t - t_u) |t - t_u|^0.4, where t_u is the mean day of the user's ratings."""
    bent: Array = np.sign(days - mean_day) * np.abs(days - mean_day) ** _DRIFT_POWER
    return bent


class TimeGroups:
    """Numbers the stretches of time in which each user, or each item, has ratings."""

    def __init__(self, owners: Array, days: Array, length: float) -> None:
        self._length = length
        self._keys, self.of_training = numbered(self._key(owners, days))
        self.size = len(self._keys)

    def look_up(self, values: Array, owners: Array, days: Array) -> Array:
        """The value of each one's stretch, or 0 if that has no ratings."""
        at, found = locate(self._keys, self._key(owners, days))
        return np.where(found, values[at], 0)

    def _key(self, owners: Array, days: Array) -> Array:
        """An owner's ratings without a time make one stretch."""
        ticks = np.floor(np.nan_to_num(days, nan=_NEVER) / self._length).astype(np.int64)
        keys: Array = owners << _TICK_BITS | ticks % (1 << _TICK_BITS)
        return keys


class RatingTimes:
    """What the times of the training ratings say of any pair's time."""

    def __init__(self, pairs: UserItems, days: Array) -> None:
        known = ~np.isnan(days)
        users, dated = pairs.users[known], days[known]
        self._mean_days = group_means(users, dated, pairs.shape[0])
        drifts = drift(dated, self._mean_days[users])
        self._scale = float(np.sqrt(np.mean(drifts**2))) or 1.0
        self._furthest = np.zeros(pairs.shape[0])
        np.maximum.at(self._furthest, users, np.abs(drifts))
        period = max(1, np.ptp(dated) / _PERIODS)
        self.groups = (
            TimeGroups(pairs.users, days, 1),
            TimeGroups(pairs.users, days, _SITTING),
            TimeGroups(pairs.items, days, period),
        )
        """By user and day, by user and half hour, and by item and period."""

    def drifts(self, pairs: UserItems, days: Array) -> Array:
        """Of spread 1 in training. No trend is followed further than the user's ratings show it."""
        furthest = self._furthest[pairs.users]
        drifts = np.nan_to_num(drift(days, self._mean_days[pairs.users])).clip(-furthest, furthest)
        return np.asarray(drifts / self._scale, np.float32)

    def look_up(self, values: Sequence[Array], pairs: UserItems, days: Array) -> Array:
        """For each pair, the sum of its groups' values."""
        each = zip(self.groups, values, (pairs.users, pairs.users, pairs.items), strict=True)
        total: Array = np.sum(
            [groups.look_up(own, owners, days) for groups, own, owners in each], 0
        )
        return total
