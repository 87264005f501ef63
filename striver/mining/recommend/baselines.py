"""Guesses from means alone, which the other methods start from and fall back on."""

from typing import Self

import numpy as np

from striver.core.arrays import Array
from striver.mining.recommend.ratings import UserItems, group_means

_ROUNDS = 10


class Biases:
    """r = μ + b_u + b_i, by alternating damped means (Koren 2010, section 2.1)."""

    def __init__(self, user_damping: float = 4, item_damping: float = 4) -> None:
        self.user_damping = user_damping
        self.item_damping = item_damping

    def fit(self, pairs: UserItems, ratings: Array, random: np.random.Generator) -> Self:
        self.mean_ = float(ratings.mean())
        centred, (users, items) = ratings - self.mean_, pairs.shape
        self.users_: Array = np.zeros(users)
        for _ in range(_ROUNDS):
            unexplained = centred - self.users_[pairs.users]
            self.items_ = group_means(pairs.items, unexplained, items, self.item_damping)
            unexplained = centred - self.items_[pairs.items]
            self.users_ = group_means(pairs.users, unexplained, users, self.user_damping)
        return self

    def predict(self, pairs: UserItems) -> Array:
        predicted: Array = self.mean_ + self.users_[pairs.users] + self.items_[pairs.items]
        return predicted
