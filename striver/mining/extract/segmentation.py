"""Cuts a text into the tokens that are labelled: runs of letters, runs of digits, and marks.

Unlike a search's words, they keep all punctuation, and the white space between them counts.
"""

from typing import NamedTuple

import numpy as np
import regex

from striver.core.arrays import Array

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = regex.compile(rf"(?V1)([[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+|\d+|[-=*_~#]{{3,}}|\S)")


class Segmented(NamedTuple):
    tokens: list[str]
    gaps: list[str]
    """The white space before each token."""
    starts: Array
    ends: Array

    def covering(self, start: int, end: int) -> range:
        """The tokens that overlap `text[start:end]`."""
        return range(self.ends.searchsorted(start, "right"), self.starts.searchsorted(end))


def segmented(text: str) -> Segmented:
    parts = _TOKEN.split(text)[:-1]
    edges = np.fromiter(map(len, parts), np.intp, len(parts)).cumsum()
    return Segmented(parts[1::2], parts[::2], edges[::2].copy(), edges[1::2].copy())
