"""Which label each word mostly has in the training texts.

A training text is described by the other texts alone. So the labeller learns how far to trust
this, and what to do with a word that is new to it, as most names are.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from striver.core.arrays import Array, locate, numbered

_UNSEEN = 0


class Lexicon(NamedTuple):
    words: Array
    """Their codes, ascending."""
    verdicts: Array

    def of(self, words: Array) -> Array:
        at, is_known = locate(self.words, words)
        return np.where(is_known, self.verdicts.take(at), _UNSEEN)


def learn_lexicon(words: Sequence[Array], labels: Sequence[Array]) -> tuple[Lexicon, list[Array]]:
    """From each text's words and their labels' numbers; and each text's verdicts without it."""
    vocabulary, numbers = numbered(np.concatenate(words))
    by_text = np.split(numbers, np.cumsum(list(map(len, words)))[:-1])
    counts = np.zeros((len(vocabulary), max(int(it.max()) for it in labels) + 1), np.int32)
    for pairs in zip(by_text, labels, strict=True):
        counts[pairs] += 1  # A pair counts once in a text, however often it stands there.
    left_out = []
    for pairs in zip(by_text, labels, strict=True):
        counts[pairs] -= 1
        left_out.append(_verdicts(counts[pairs[0]]))
        counts[pairs] += 1
    return Lexicon(vocabulary, _verdicts(counts)), left_out


def _verdicts(counts: Array) -> Array:
    """The commonest label, and whether it was seen once, among others, or nearly alone."""
    total, most = counts.sum(axis=1), counts.max(axis=1)
    strength = np.where(total == 1, 1, np.where(most >= 0.8 * total, 3, 2))
    return np.where(total > 0, counts.argmax(axis=1) * 3 + strength, _UNSEEN)
