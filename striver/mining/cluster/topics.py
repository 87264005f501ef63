"""Documents in labelled groups."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from striver.core.kernels import Float64s, Int64s, kernel
from striver.core.records import Integers
from striver.core.top import best_places
from striver.mining.cluster.bags import Bags, Weighting, make_bags
from striver.mining.cluster.clusterers import Clusterer
from striver.mining.cluster.labels import LONGEST_LABEL, Label, PhraseFinder
from striver.mining.cluster.linkage import STRAY, link_and_move
from striver.mining.excerpts import TITLE, Excerpts
from striver.mining.stop_words import is_name, is_vague

OTHER = "Other"
LABEL_JOINER = ", "

_SEEDS = 12
_PHRASES_COMPARED = 2
_PLACES = 24
_PHRASE_BONUS = 1.6
_TITLE_BONUS = 0.5
_NAMED_SHARE, _PART_SHARE = 0.5, 0.15
_LABEL_PARTS = 3


@dataclass(frozen=True, slots=True)
class Group:
    """Row numbers of the documents under one label, and the terms that set them apart."""

    label: str
    rows: tuple[int, ...]
    terms: tuple[int, ...] = ()


def find_groups(
    excerpts: Excerpts,
    asked: Collection[str] = (),
    method: Clusterer = link_and_move,
    groups: int | None = None,
) -> list[Group]:
    """Groups of two or more, largest first, then any strays under `OTHER`."""
    bags = make_bags(excerpts, asked, Weighting())
    assigned = method(bags, groups)
    members: defaultdict[int, list[int]] = defaultdict(list)
    for row, name in enumerate(assigned.tolist()):
        members[name].append(row)
    strays = members.pop(STRAY, [])
    labeller = _Labeller(excerpts, bags, assigned)
    found = []
    for name, rows in sorted(members.items(), key=lambda entry: -len(entry[1])):
        if len(rows) > 1 and (group := labeller.label(name, rows)):
            found.append(group)
        else:
            strays += rows
    return [*found, Group(OTHER, tuple(sorted(strays)))] if strays else found


class _Labeller:
    """Names one group after another, each differently."""

    def __init__(self, excerpts: Excerpts, bags: Bags, assigned: Integers) -> None:
        self._documents = excerpts.documents
        self._terms, self._language = excerpts.terms, excerpts.language
        self._users = np.asarray(bags.users, np.int64)
        self._word_term, self._word_group = excerpts.term, assigned.take(excerpts.row)
        self._cell_term = np.asarray(bags.cells.column, np.int64)
        self._cell_group = assigned[bags.cells.row]
        self._cell_row = bags.cells.row
        self._cell_votes = 1 + _TITLE_BONUS * (bags.cells.grade == TITLE)
        self._phrases = PhraseFinder(excerpts, bags.is_stop)
        self._taken: set[str | frozenset[int]] = {OTHER.casefold()}

    def label(self, name: int, rows: list[int]) -> Group | None:
        """The group under its phrase, or under a few where one names less than half of it.

        None if its documents share too little that could name them.
        """
        cells = (self._cell_group == name).nonzero()[0]
        seeds = of_unnamed = self._seeds(cells, len(rows))
        parts: list[str] = []
        named = np.zeros(self._documents, bool)
        while len(parts) < _LABEL_PARTS and (offers := list(self._offers(name, of_unnamed))):
            _, seed, phrase = max(offers, key=lambda offer: offer[0])
            holders = self._cell_row[cells[self._cell_term[cells] == seed]]
            if len(holders) < _PART_SHARE * len(rows):
                break
            self._taken |= {phrase.text.casefold(), phrase.terms}
            parts.append(phrase.text)
            named[holders] = True
            if np.count_nonzero(named) >= _NAMED_SHARE * len(rows):
                break
            cells = cells[~named[self._cell_row[cells]]]
            of_unnamed = self._seeds(cells, len(rows))
        return Group(LABEL_JOINER.join(parts), tuple(rows), tuple(seeds)) if parts else None

    def _seeds(self, cells: Integers, size: int) -> dict[int, float]:
        """The best terms among some cells of a group of this size, with their merits."""
        terms, votes = self._cell_term.take(cells), self._cell_votes.take(cells)
        seeds, merits = _best_terms(terms, votes, self._users, size / (self._documents + 1))
        return dict(zip(seeds.tolist(), merits.tolist(), strict=True))

    def _offers(self, name: int, seeds: dict[int, float]) -> Iterator[tuple[float, int, Label]]:
        """Usable phrases around the best few words, each with its worth and its word."""
        places = (self._word_group == name).nonzero()[0]
        terms = self._word_term[places]
        best, offered = 0.0, 0
        for seed, merit in seeds.items():
            if offered == _PHRASES_COMPARED or merit * _PHRASE_BONUS <= best:
                return
            found = places[terms == seed]
            phrase = self._phrases.around(found[:: len(found) // _PLACES + 1])
            is_new = self._taken.isdisjoint((phrase.text.casefold(), phrase.terms))
            if is_new and self._is_usable(phrase):
                worth = merit * (_PHRASE_BONUS if len(phrase.terms) > 1 else 1)
                best, offered = max(best, worth), offered + 1
                yield worth, seed, phrase

    def _is_usable(self, phrase: Label) -> bool:
        terms = frozenset(map(self._terms.__getitem__, phrase.terms))
        fits = is_name(phrase.text) and len(phrase.text) <= LONGEST_LABEL
        return fits and not is_vague(phrase.text, terms, self._language)


@kernel
def _best_terms(
    terms: Int64s, votes: Float64s, all_users: Int64s, chance: float
) -> tuple[Int64s, Float64s]:
    users, merits = np.zeros(len(all_users), np.int64), np.zeros(len(all_users))
    for cell in range(len(terms)):
        users[terms[cell]] += 1
        merits[terms[cell]] += votes[cell]
    shared, count = np.empty(len(terms), np.int64), 0
    for term in range(len(users)):
        if users[term] > 1:
            # Most of the group has a good word, and more of its users are here than by chance.
            lift = users[term] / all_users[term] - chance
            shared[count], merits[count] = term, (merits[term] - 1) * max(lift, 0.01)
            count += 1
    best = best_places(merits[:count], _SEEDS, -np.inf)
    best_merits = np.empty(len(best))
    for at in range(len(best)):
        best[at], best_merits[at] = shared[best[at]], merits[best[at]]
    return best, best_merits
