"""The parts of a long text that are worth learning from."""

import numpy as np

from striver.core.arrays import Array, distinct, numbered
from striver.mining.extract.attributes import LONG_TOKENS, Columns

_BLOCK = 20
_LIKE_BLOCKS = _OTHER_BLOCKS = 25
_CUE_TOKENS = 3


def instructive_stretches(columns: Columns, tags: Array) -> list[tuple[int, int]]:
    """Ranges of tokens: around the spans, where their words stand again, and a spread of the rest.

    Nobody marks all the values of a long page. So an unmarked place that follows the same words
    as a span, and starts alike, is left out, and not taught to be no value.
    """
    if len(tags) <= LONG_TOKENS:
        return [(0, len(tags))]
    block, starts = np.arange(len(tags)) // _BLOCK, (tags % 2).nonzero()[0]
    vocabulary, words = numbered(columns["word"])
    is_cue = np.zeros(len(vocabulary), bool)
    lead = columns["brief"].copy()
    for back in range(1, _CUE_TOKENS + 1):
        is_cue[words[starts - back]] = True
        lead += np.roll(columns["word"], back) * (2 * back + 1)
    is_cue[words[tags > 0]] = True
    cued, cues = np.divmod(distinct((block * len(is_cue) + words)[is_cue[words]]), len(is_cue))
    rarity = np.log(len(tags) / np.bincount(words))
    likeness = np.bincount(cued, rarity[cues], block[-1] + 1)

    is_doubtful = np.isin(lead, lead[starts]) & (tags == 0)
    is_kept = np.zeros(len(likeness), bool)
    is_kept[block[tags > 0]] = True
    likeness[is_kept] = likeness[block[is_doubtful]] = -1
    is_kept[np.argsort(-likeness, kind="stable")[:_LIKE_BLOCKS]] = True
    is_kept[np.linspace(0, len(is_kept) - 1, _OTHER_BLOCKS).astype(np.intp)] = True
    longest = int(np.bincount((tags % 2).cumsum()[tags > 0]).max(initial=1))
    is_near = np.convolve(is_doubtful, np.ones(longest))[: len(tags)] > 0
    is_edge = np.convolve(tags > 0, np.ones(2 * _CUE_TOKENS + 1), "same") > 0
    is_used = (is_kept[block] | is_edge) & ~is_near | (tags > 0)
    edges = np.diff(is_used, prepend=False, append=False).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
