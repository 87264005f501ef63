"""Where a word may be cut in two, going by the spellings that stand side by side."""

import numpy as np

from striver.core.kernels import Bytes, formula, int64, kernel
from striver.core.mapped_arrays import mapped
from striver.indexing.addresses import Segments
from striver.indexing.dictionary import code_of, encoded, find_names, find_term
from striver.indexing.reader import IndexReader
from striver.indexing.word_uses import positions_around
from striver.text.analysis import TERM_BYTES

_UNDERSCORE = ord("_")


def likely_cuts(reader: IndexReader, folded: str) -> list[int]:
    """After how many characters some segment has it apart or with an underscore. A hidden or
    deleted document counts too."""
    cuts = _cuts(reader.addresses, encoded((folded,))[:-1])
    return [at for at in range(cuts.bit_length()) if cuts >> at & 1]


@kernel
def _cuts(segments: Segments, word: Bytes) -> int:
    """A bit for each."""
    cuts = characters = 0
    for cut in range(1, len(word)):
        if word[cut] & 0xC0 == 0x80:
            continue
        characters += 1
        if cut > TERM_BYTES or len(word) - cut > TERM_BYTES:
            continue
        names = np.zeros((3, 2 * TERM_BYTES + 1), np.uint8)
        first, second, joined = names[0], names[1], names[2]
        for at in range(len(word)):
            names[int(at >= cut), at - cut * (at >= cut)] = joined[at + (at >= cut)] = word[at]
        joined[cut] = _UNDERSCORE
        for segment in range(len(segments)):
            entries = mapped(segments, segment, "spellings")
            low, high = find_names(entries, first, True)
            starting = entries[low * TERM_BYTES : high * TERM_BYTES]
            one, end = find_names(starting, first, False)
            is_cut = end > one and _is_followed(segments, segment, low + one, second)
            one, end = find_names(starting, joined, False)
            is_cut |= end > one or (
                high > low and find_term(segments, segment, code_of(joined)) >= 0
            )
            cuts |= int64(is_cut) << characters
    return cuts


@formula
def _is_followed(segments: Segments, segment: int, one: int, name: Bytes) -> bool:
    """Whether the name ever comes right after a spelling. The rarer of the two is read."""
    other, end = find_names(mapped(segments, segment, "spellings"), name, False)
    if end == other:
        return False
    words, counts = mapped(segments, segment, "words"), mapped(segments, segment, "spelling_counts")
    is_second = int(counts[other] < counts[one])
    for position in positions_around(segments, segment, other if is_second else one):
        first = int64(position) - is_second
        if words[first] == one and words[first + 1] == other:
            return True
    return False
