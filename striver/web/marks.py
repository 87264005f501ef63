"""The results that a visitor has marked. They stand in the page's address, and need no script."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from striver.retrieval.candidates import Candidates
from striver.serving.request import MAX_LIKED


@dataclass(frozen=True, slots=True)
class Marks:
    liked: dict[str, str]
    """Titles by key, of the results that refine this search."""
    marked: dict[str, str]
    """The same, of those that wait to refine the next one."""
    usable: frozenset[str]
    """Only an indexed document has the words that refining needs."""
    lost: int
    """How many of the keys that were named are not of such a document."""

    @classmethod
    def of(
        cls,
        candidates: Candidates,
        liked: Sequence[str],
        marked: Sequence[str],
        shown: Sequence[str],
    ) -> "Marks":
        named = list(dict.fromkeys((*liked, *marked)))[:MAX_LIKED]
        reader, docs = candidates.matches.reader, candidates.indexed([*named, *shown])
        if not named:
            return cls({}, {}, frozenset(docs), 0)
        found = [key for key in named if key in docs]
        numbers = np.array([docs[key] for key in found], np.intp)
        names = zip(found, reader.titles(numbers), reader.strings("id", numbers), strict=True)
        titles = {key: title or id_ for key, title, id_ in names}
        return cls(
            {key: title for key, title in titles.items() if key in liked},
            {key: title for key, title in titles.items() if key not in liked},
            frozenset(docs),
            len({*liked, *marked}) - len(found),
        )

    @property
    def keys(self) -> list[str]:
        return [*self.liked, *self.marked]

    @property
    def is_full(self) -> bool:
        return len(self.keys) == MAX_LIKED
