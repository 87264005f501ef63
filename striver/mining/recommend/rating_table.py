"""Ratings or choices under their users' and items' own ids."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from striver.core.arrays import Array, by_distinct
from striver.core.errors import StriverError
from striver.core.times import DAY

MAX_RATING = 1e12


@dataclass(frozen=True)
class IdColumn:
    ids: Sequence[Any]
    """The distinct ids, in order of first use."""
    places: Array
    """Each row's place among them."""


@dataclass(frozen=True)
class RatingTable:
    users: IdColumn
    items: IdColumn
    ratings: Array | None = None
    days: Array | None = None

    def __len__(self) -> int:
        return len(self.users.places)


class IdNumbers:
    """Numbers ids whatever order they came in. One more number stands for every unknown id."""

    def __init__(self, ids: Iterable[Hashable]) -> None:
        self.ids = sorted(dict.fromkeys(ids), key=str)
        self._numbers = dict(zip(self.ids, count()))
        self.size = len(self.ids) + 1

    def of(self, ids: Iterable[Hashable]) -> Array:
        return np.fromiter((self._numbers.get(each, len(self.ids)) for each in ids), np.int64)

    def of_rows(self, column: IdColumn) -> Array:
        return self.of(column.ids).take(column.places)


def as_table(rows: Any, ratings: Any = None) -> RatingTable:
    """From rows of `user, item` or `user, item, Unix time`: a list, an array or a data frame."""
    if isinstance(rows, RatingTable):
        return rows
    cells = np.asarray(rows, object) if len(rows) else np.empty((0, 2), object)
    if cells.ndim != 2 or cells.shape[1] not in (2, 3):
        raise StriverError("Each row of X must be (user, item) or (user, item, Unix time).")
    users, items = (IdColumn(*by_distinct(cells[:, column])) for column in (0, 1))
    if any(each is None or each != each for each in (*users.ids, *items.ids)):
        raise StriverError("X has a row without its user or its item. Leave such rows out.")
    try:
        days = cells[:, 2].astype(float) / DAY if cells.shape[1] == 3 else None
        values = None if ratings is None else np.asarray(ratings, float)
    except (TypeError, ValueError) as error:
        raise StriverError(f"Ratings and Unix times must be numbers: {error}.") from error
    if days is not None and np.isinf(days).any():
        raise StriverError("X has an infinite time. Give NaN for a time that is not known.")
    if values is not None and (values.shape != (len(cells),) or not all(abs(values) < MAX_RATING)):
        raise StriverError(f"y must have a number under {MAX_RATING:g} for each row of X.")
    return RatingTable(users, items, values, days)
