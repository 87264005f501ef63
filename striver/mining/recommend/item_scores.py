"""Several opinions of which items a user will choose next. Each names only its best."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from striver.core.arrays import Array
from striver.mining.matrices import Matrix, scaled_rows, unit_rows
from striver.mining.recommend.least_squares import factorise, usual_confidence, usual_penalty
from striver.mining.recommend.top_products import highest, identity, top_dot_products, top_products

_NEIGHBOURS, _CLOSEST = 100, 50
_FACTORS = 128
_ITEM_TERMS, _USER_TERMS = 15, 50
# These keep the time for one user from growing with the file.
_MAX_PEERS, _MAX_FACTOR_ITEMS, _MAX_TERM_ITEMS = 10_000, 50_000, 2_000


def walk_weights(choices: Matrix, power: float, count: int) -> Matrix:
    """Σ_u (|U(i)| |N(u)|)^-power over the users of both items: P³α (Cooper et al. 2014).

    With a power of 1, it is the chance that a random walk goes from i by a user to j.
    """
    by_item = csr_array(choices.T)
    steps = (scaled_rows(each, _counts(each) ** -power) for each in (by_item, choices))
    return top_products(next(steps), next(steps), count, identity(choices.shape[1]))


class ItemScorers:
    """`choices` is users by items, with ones. `terms` is items by terms, with rows of length 1."""

    def __init__(
        self, choices: Matrix, terms: "Matrix | None", random: np.random.Generator
    ) -> None:
        self._choices, self._terms = choices, terms
        self.user_counts: Array = choices.sum(axis=1)
        self.item_counts: Array = choices.sum(axis=0)
        self._near = walk_weights(choices, 0.5, _NEIGHBOURS)
        self._onward = walk_weights(choices, 1, _NEIGHBOURS)

        confidence = usual_confidence(choices)
        factors = min(_FACTORS, *choices.shape)
        self._users, self._items = factorise(
            choices, factors, confidence, usual_penalty(choices, confidence), random
        )
        self._common = np.argsort(-self.item_counts, kind="stable")[:_MAX_FACTOR_ITEMS]

        self._peers = np.argsort(-self.user_counts, kind="stable")[:_MAX_PEERS]
        self._peer_choices = choices[self._peers]
        rarity = np.maximum(self.item_counts, 1) ** -0.5
        self._choosers = scaled_rows(csr_array(unit_rows(self._peer_choices).T), rarity)
        if terms is not None:
            self._holders = highest(csr_array(terms.T), _MAX_TERM_ITEMS)
            self._alike = top_products(
                highest(terms, _ITEM_TERMS), self._holders, _CLOSEST, identity(terms.shape[0])
            )
            self._peer_terms = csr_array(_profiles(self._peer_choices, terms).T)

    def scores(self, users: Array, without: Matrix, count: int) -> Iterator[Matrix]:
        """Each scorer's best items for these users, apart from the cells of `without`."""
        chosen = self._choices[users]
        themselves = identity(self._choices.shape[0])[users][:, self._peers]

        def top(left: Matrix, right: Matrix) -> Matrix:
            return top_products(left, right, count, without)

        yield (near := top(chosen, self._near))
        yield top(highest(near, _CLOSEST), self._onward)
        yield top(top_products(chosen, self._choosers, _NEIGHBOURS, themselves), self._peer_choices)
        common = self._items[self._common]
        by_factors = top_dot_products(self._users[users], common, count, without[:, self._common])
        yield top(by_factors, identity(len(self._items))[self._common])
        tastes = (_unit(self._users[each]) for each in (users, self._peers))
        peers = top_dot_products(next(tastes), next(tastes), _CLOSEST, themselves)
        yield top(peers.power(3), self._peer_choices)
        if self._terms is not None:
            profiles = _profiles(chosen, self._terms)
            yield top(chosen, self._alike)
            yield top(profiles, self._holders)
            peers = top_products(profiles, self._peer_terms, _CLOSEST, themselves)
            yield top(peers.power(2), self._peer_choices)

    def factor_scores(self, users: Array, items: Array) -> list[Array]:
        """For each pair, the dot product of its factors and their cosine."""
        products = np.empty(len(users), np.float32)
        for start in range(0, len(users), 1024):
            at = slice(start, start + 1024)
            products[at] = np.einsum("ij,ij->i", self._users[users[at]], self._items[items[at]])
        return [products, products / (_lengths(self._users)[users] * _lengths(self._items)[items])]


def _counts(rows: Matrix) -> Array:
    counts: Array = np.maximum(np.diff(rows.indptr), 1).astype(np.float32)
    return counts


def _profiles(choices: Matrix, terms: Matrix) -> Matrix:
    return unit_rows(top_products(choices, terms, _USER_TERMS))


def _lengths(rows: Array) -> Array:
    """A little more, since factors that the penalty has all but removed have no direction."""
    lengths: Array = np.sqrt(np.einsum("ij,ij->i", rows, rows)) + np.float32(1e-3)
    return lengths


def _unit(rows: Array) -> Array:
    unit: Array = rows / _lengths(rows)[:, None]
    return unit
