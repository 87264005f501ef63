"""The Python interface, in the manner of scikit-learn."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from striver.core.arrays import Array
from striver.core.documents import Document
from striver.core.errors import StriverError
from striver.mining import excerpts
from striver.mining.classify.vectoriser import Vectoriser
from striver.mining.matrices import Matrix, unit_rows
from striver.mining.recommend.blending import SINGLE_METHODS, Blend
from striver.mining.recommend.item_texts import TEXT_REACH
from striver.mining.recommend.rating_table import IdNumbers, RatingTable, as_table
from striver.mining.recommend.ratings import RatingMethod, UserItems, group_means, latest_ratings
from striver.mining.recommend.top_items import TopItems

METHODS: dict[str, type[RatingMethod]] = {"blend": Blend, **SINGLE_METHODS}
MAX_TOP = 1000


class RatingPredictor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts ratings. A row of X is `(user, item)` or `(user, item, Unix time)`.

    Ids are strings or numbers. Of a pair that is rated twice, the later rating counts.
    """

    def __init__(self, method: str = "blend", random_state: int | None = 0) -> None:
        self.method = method
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.method not in METHODS:
            raise StriverError(f"No method is named {self.method!r}. Use {', '.join(METHODS)}.")
        table = as_table(X, y)
        if table.ratings is None or not len(table):
            raise StriverError("There are no ratings to learn from. Give X and y.")
        self.users_, self.items_ = IdNumbers(table.users.ids), IdNumbers(table.items.ids)
        random = np.random.default_rng(self.random_state)
        pairs, ratings = _shuffled(_pairs(table, self.users_, self.items_), table.ratings, random)
        self.n_repeats_ = len(table) - len(pairs)
        self.scale_ = float(ratings.min()), float(ratings.max())
        self.model_ = METHODS[self.method]().fit(pairs, ratings, random)
        return self

    def predict(self, X: Any) -> Array:
        """One rating a row, within the scale of those in training."""
        check_is_fitted(self)
        table = as_table(X)
        if not len(table):
            return np.empty(0)
        return self.model_.predict(_pairs(table, self.users_, self.items_)).clip(*self.scale_)


class ItemRecommender(BaseEstimator):  # type: ignore[misc]
    """Suggests items that a user has not chosen yet. A row of X is `(user, item)`."""

    def __init__(self, language: str = "english", random_state: int | None = 0) -> None:
        self.language = language
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, texts: Mapping[Any, str] | None = None) -> Self:
        """With ratings `y`, a user's choices are the items rated at least at that user's mean.

        `texts` gives items' texts by id. With one, even an item that nobody chose can be suggested.
        """
        table = as_table(X, y)
        if not len(table):
            raise StriverError("There are no choices to learn from. Give X.")
        self.users_ = IdNumbers(table.users.ids)
        self.items_ = IdNumbers([*table.items.ids, *(texts or ())])
        random = np.random.default_rng(self.random_state)
        ratings = np.ones(len(table)) if table.ratings is None else table.ratings
        pairs, ratings = _shuffled(_pairs(table, self.users_, self.items_), ratings, random)
        self.n_repeats_ = len(table) - len(pairs)
        self._known = pairs.matrix()
        self._means = group_means(pairs.users, ratings, pairs.shape[0])
        self._means[-1] = ratings.mean()
        liked = pairs.take(self._are_choices(pairs.users, ratings))
        ordered = [(texts or {}).get(item, "") for item in self.items_.ids]
        terms = _term_vectors([*ordered, ""], self.language) if any(ordered) else None
        self.model_ = TopItems().fit(liked, terms, random)
        return self

    def recommend(self, users: Iterable[Hashable], count: int = 10) -> list[list[Any]]:
        """Each user's top items, best first. An unknown user gets the most chosen."""
        check_is_fitted(self)
        if isinstance(users, str) or not 1 <= count <= MAX_TOP:
            raise StriverError(f"Give a list of users, and a count from 1 to {MAX_TOP:,}.")
        lists = self.model_.top(self.users_.of(users), self._known, count)
        return [[self.items_.ids[item] for item in items] for items in lists]

    def choices(self, table: RatingTable) -> Array:
        """Which rows of a table on the training's scale are choices. An unrated one is."""
        if table.ratings is None:
            return np.ones(len(table), bool)
        return self._are_choices(self.users_.of_rows(table.users), table.ratings)

    def _are_choices(self, users: Array, ratings: Array) -> Array:
        means = self._means[users]
        chosen: Array = ~(ratings < means) | np.isclose(ratings, means)
        return chosen


def _pairs(table: RatingTable, users: IdNumbers, items: IdNumbers) -> UserItems:
    numbers = users.of_rows(table.users), items.of_rows(table.items)
    return UserItems(*numbers, table.days, (users.size, items.size))


def _shuffled(
    pairs: UserItems, ratings: Array, random: np.random.Generator
) -> tuple[UserItems, Array]:
    """Each pair once, in an order that does not depend on the file's."""
    places = random.permutation(latest_ratings(pairs))
    return pairs.take(places), ratings[places]


def _term_vectors(texts: Sequence[str], language: str) -> Matrix:
    """TF-IDF without stop words, in rows of length 1."""
    read = excerpts.read([Document("", text=text) for text in texts], language, TEXT_REACH)
    vectoriser = Vectoriser.fit(read)
    whole_text = 2 * np.flatnonzero(vectoriser.topical[::2])
    return unit_rows(csr_array(vectoriser.vectors(read)[:, whole_text]))
