"""The lists as a learner sees them: named columns, and the pairs to order."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from striver.learning.clicks.lists import Lists
from striver.learning.protocol import Matrix, Pairs, TrainingSet
from striver.ranking.features import indicators
from striver.records import Floats, Integers

LEAST_LISTS_FOR_AN_INDICATOR = 2


@dataclass(frozen=True)
class Examples:
    """`values` has a row for each of the lists' rows, and a column for each name."""

    lists: Lists
    names: tuple[str, ...]
    values: Floats
    relevance: Floats
    """Each row's chance of being relevant."""
    pairs: Pairs

    @cached_property
    def pair_lists(self) -> Integers:
        """The list of each pair."""
        return self.lists.owners()[self.pairs.better]

    @cached_property
    def indicators(self) -> tuple[list[str], "csr_array[np.float64]"]:
        """The names and columns of the indicators that were shown for several queries."""
        keys = [key for snapshot in self.lists.snapshots for key in snapshot.keys]
        of_key = {key: indicators(key) for key in set(keys)}
        owners, shown = self.lists.owners(), np.flatnonzero(self.lists.tallies >= 0).tolist()
        uses = {(name, owners[row]) for row in shown for name in of_key[keys[row]]}
        counts = Counter(name for name, _ in uses)
        names = sorted(name for name in counts if counts[name] >= LEAST_LISTS_FOR_AN_INDICATOR)
        column_of = {name: column for column, name in enumerate(names)}
        columns_of = {
            key: [column_of[name] for name in its if name in column_of]
            for key, its in of_key.items()
        }
        columns = np.array([column for key in keys for column in columns_of[key]], np.intp)
        starts = np.cumsum([0, *(len(columns_of[key]) for key in keys)])
        return names, csr_array((np.ones(len(columns)), columns, starts), (len(keys), len(names)))

    def with_indicators(self) -> tuple[list[str], Matrix]:
        """The whole of Φ."""
        names, columns = self.indicators
        return [*self.names, *names], csr_array(hstack([csr_array(self.values), columns]))

    def pairs_of(self, chosen: Integers) -> Pairs:
        """The pairs of these lists."""
        kept = np.isin(self.pair_lists, chosen)
        return Pairs(self.pairs.better[kept], self.pairs.worse[kept], self.pairs.weights[kept])

    def training_set(self, chosen: Integers) -> TrainingSet:
        """These lists, in ascending order, labelled 1 where a row is probably relevant."""
        kept = np.isin(self.lists.owners(), chosen)
        new_row, pairs = np.cumsum(kept) - 1, self.pairs_of(chosen)
        return TrainingSet(
            self.values[kept].astype(float),
            np.cumsum([0, *np.diff(self.lists.bounds)[chosen]]),
            (self.relevance[kept] > 0.5).astype(float),
            pairs=Pairs(new_row[pairs.better], new_row[pairs.worse], pairs.weights),
        )

    def violated(self, scores: Floats) -> Floats:
        """For each list, the weight of the pairs that these scores get wrong; ties count half."""
        better, worse = scores[self.pairs.better], scores[self.pairs.worse]
        wrong = (better < worse) + (better == worse) / 2
        lists = len(self.lists.queries)
        return np.bincount(self.pair_lists, wrong * self.pairs.weights, lists).astype(float)
