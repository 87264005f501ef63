"""Documents in labelled groups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from striver.panels.bags import Bags, Weighting, make_bags
from striver.panels.clusterers import Clusterer
from striver.panels.dull import is_name
from striver.panels.linkage import STRAY, link_and_move
from striver.panels.matrices import document_counts
from striver.panels.phrases import Phrase, Phrases
from striver.panels.tokens import ADDRESS, TITLE, Tokens
from striver.records import Floats, Integers

OTHER = "Other"

_SEEDS = 12
_PHRASES_COMPARED = 3
_PLACES = 60
_LONGEST_LABEL = 48
_PHRASE_BONUS = 1.6
_TITLE_BONUS = 0.5


@dataclass(frozen=True, slots=True)
class Group:
    """Row numbers of the documents under one label, and the terms that set them apart."""

    label: str
    rows: tuple[int, ...]
    terms: tuple[int, ...] = ()


def find_groups(
    tokens: Tokens, query: str = "", method: Clusterer = link_and_move, groups: int | None = None
) -> list[Group]:
    """Groups of two or more, largest first, then any strays under `OTHER`."""
    bags = make_bags(tokens, query, Weighting())
    assigned = method(bags, groups)
    members = [np.flatnonzero(assigned == name) for name in np.unique(assigned[assigned != STRAY])]
    members = sorted((rows for rows in members if len(rows) > 1), key=lambda r: (-len(r), r[0]))

    labeller = _Labeller(tokens, bags)
    found = [group for rows in members if (group := labeller.label(rows))]
    strays = set(range(tokens.documents)).difference(*(group.rows for group in found))
    return [*found, Group(OTHER, tuple(sorted(strays)))] if strays else found


class _Labeller:
    """Names one group after another, each differently."""

    def __init__(self, tokens: Tokens, bags: Bags) -> None:
        self._tokens = tokens
        self._counts = bags.counts
        self._count_rows = np.repeat(np.arange(tokens.documents), np.diff(bags.counts.indptr))
        self._users = np.maximum(document_counts(bags.counts), 1)
        self._prose = tokens.field != ADDRESS
        self._phrases = Phrases(tokens, bags.dull)
        self._taken: set[str | frozenset[int]] = {OTHER.casefold()}

    def label(self, rows: Integers) -> Group | None:
        """The group with its label; None if its documents have no word that could be one."""
        inside = np.zeros(self._tokens.documents, bool)
        inside[rows] = True
        places = np.flatnonzero(inside[self._tokens.row] & self._prose)
        users = np.bincount(
            self._counts.indices[inside[self._count_rows]], minlength=len(self._users)
        )
        titled = self._tokens.term[places[self._tokens.field[places] == TITLE]]
        in_titles = np.minimum(np.bincount(titled, minlength=len(users)), users)
        # Most of the group has a good word, and few other documents do. One user proves nothing.
        by_chance = len(rows) / (len(inside) + 1)
        lift = np.maximum(users / self._users - by_chance, 0.01)
        merits = (users + _TITLE_BONUS * in_titles - 0.9) * lift
        present = np.flatnonzero(users)
        seeds = present[np.argsort(-merits[present], kind="stable")[:_SEEDS]].tolist()

        offers = list(self._offers(seeds, places, merits))
        if not offers:
            return None
        _, phrase = max(offers, key=lambda offer: offer[0])
        self._taken |= {phrase.text.casefold(), phrase.terms}
        return Group(phrase.text, tuple(rows.tolist()), tuple(seeds))

    def _offers(
        self, seeds: Sequence[int], places: Integers, merits: Floats
    ) -> Iterator[tuple[float, Phrase]]:
        """Usable phrases around the best few words, each with its worth."""
        terms = self._tokens.term[places]
        best, offered = 0.0, 0
        for seed in seeds:
            if offered == _PHRASES_COMPARED or merits[seed] * _PHRASE_BONUS <= best:
                return
            found = places[terms == seed]
            phrase = self._phrases.around(found[:: len(found) // _PLACES + 1].tolist())
            is_new = self._taken.isdisjoint((phrase.text.casefold(), phrase.terms))
            if is_new and is_name(phrase.text) and len(phrase.text) <= _LONGEST_LABEL:
                worth = merits[seed] * (_PHRASE_BONUS if len(phrase.terms) > 1 else 1)
                best, offered = max(best, worth), offered + 1
                yield worth, phrase
