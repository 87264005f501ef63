"""Words for pictures that have none: only those that held-out pictures show to work."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array
from scipy.special import bdtrc

from striver.core.arrays import Array, starts_of
from striver.mining.excerpts import analyzer_for
from striver.mining.images.annotator import Annotator
from striver.mining.stop_words import is_stop_term

LEAST_PRECISION = 0.6
LEAST_USES = 5
MOST_WORDS = 500
WORDS_A_PICTURE = 5
_CHANCE = 1e-4  # Each word is tried at every threshold, so this must be small.
_WORD = re.compile(r"[^\W\d_]+")
_OF_ANY_PICTURE = re.compile(r"fig(ure)?|image|picture|photo")

_Item = TypeVar("_Item", bound=Hashable)


def keywords(texts: Sequence[str], language: str) -> list[set[str]]:
    """The words of each caption that name something, each in its stem's commonest spelling."""
    written = [_WORD.findall(text.lower()) for text in texts]
    common = [word for word, _ in Counter(it for each in written for it in each).most_common()]
    spellings: dict[str, str] = {}
    spelled = {
        word: spellings.setdefault(stem, word)
        for word, stem in zip(common, analyzer_for(language).stems(common), strict=True)
        if not (is_stop_term(stem, language) or _OF_ANY_PICTURE.fullmatch(word))
    }
    return [{spelled[word] for word in each if word in spelled} for each in written]


def count_matrix(rows: Sequence[Iterable[_Item]], columns: Mapping[_Item, int]) -> csr_array:
    """How often each row has each column's item. Other items are left out."""
    known = [[columns[it] for it in row if it in columns] for row in rows]
    places = np.array([it for row in known for it in row], np.int64)
    starts = starts_of([len(row) for row in known])
    matrix = csr_array((np.ones(len(places)), places, starts), shape=(len(rows), len(columns)))
    matrix.sum_duplicates()
    return matrix


class WordGuesser:
    """Learns from pictures with words. `thresholds` has the words that it will guess."""

    def __init__(self, bags: Array, words: Sequence[Collection[str]]) -> None:
        uses = Counter(word for each in words for word in sorted(set(each)))
        self.tried = [word for word, count in uses.most_common(MOST_WORDS) if count >= LEAST_USES]
        self._thresholds = np.zeros(0)
        if self.tried:
            columns = {word: column for column, word in enumerate(self.tried)}
            labels = count_matrix(list(map(set, words)), columns)
            self._annotator = Annotator().fit(bags, labels)
            pairs = zip(self._annotator.held_out_scores().T, labels.T.toarray(), strict=True)
            self._thresholds = np.array([threshold(*pair) for pair in pairs])
        by_word = zip(self.tried, self._thresholds.tolist(), strict=True)
        self.thresholds = {word: least for word, least in by_word if least < np.inf}

    def guesses(self, bags: Array) -> Iterator[dict[str, float]]:
        """For each picture: its words, the surest first, each with its score over its threshold."""
        if not self.thresholds:
            yield from ({} for _ in bags)
            return
        for batch in self._annotator.scores(bags):
            for row in batch / self._thresholds:
                best = np.argsort(-row)[:WORDS_A_PICTURE]
                yield {self.tried[at]: round(float(row[at]), 2) for at in best if row[at] >= 1}


def threshold(scores: Array, has_word: Array) -> float:
    """The lowest score from which held-out guesses are mostly right, and not by chance."""
    order = np.argsort(-scores)
    right, made = has_word[order].cumsum(), np.arange(1, len(order) + 1)
    is_precise = (right >= LEAST_PRECISION * made) & (has_word[order] > 0) & (scores[order] > 0)
    is_luck = bdtrc(right - 1, made, has_word.mean()) > _CHANCE
    passing = np.flatnonzero(is_precise & ~is_luck)
    return float(scores[order[passing[-1]]]) if len(passing) else np.inf
