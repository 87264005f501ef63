"""Marks as hashes of their words and of what precedes them.

So a mark finds its place again in an edited text, and holds nothing of a deleted one.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex
from xxhash import xxh32_intdigest

from striver.mining.extract.segmentation import segmented
from striver.mining.extract.spans import LabelledSpan

_LEAD_TOKENS = 3


class HashedQuote(NamedTuple):
    start: int
    """In characters. It only settles ties."""
    tokens: int
    words: int
    lead: int
    was_alone: int
    """Whether the words stood nowhere else."""


def quoted(text: str, spans: Iterable[LabelledSpan]) -> list[HashedQuote]:
    """Each span grows to whole tokens. Of two that then overlap, the first stays."""
    cut, quotes, done = segmented(text), [], 0
    spaced = f" {'  '.join(cut.tokens)} "
    for start, end, _ in sorted(spans, key=lambda span: (span.start, -span.end)):
        if (covered := cut.covering(start, end)) and covered.start >= done:
            first, done = covered.start, covered.stop
            words, lead = _hash(cut.tokens[first:done]), _lead(cut.tokens, first)
            is_alone = spaced.count(f" {'  '.join(cut.tokens[first:done])} ") == 1
            quotes.append(HashedQuote(int(cut.starts[first]), len(covered), words, lead, is_alone))
    return quotes


def located(
    text: str, quotes: Sequence[HashedQuote], label: str, is_edited: bool
) -> list[LabelledSpan]:
    """The spans of those that the text still has.

    In an edited text the words must follow the same lead, unless they stood and stand only once.
    """
    if not quotes:
        return []
    cut, spans = segmented(text), set()
    hashes: dict[int, dict[int, list[int]]] = {}
    for start, size, words, lead, was_alone in quotes:
        places = [int(cut.starts.searchsorted(start))]
        if is_edited or _hash(cut.tokens[places[0] : places[0] + size]) != words:
            if size not in hashes:
                hashes[size] = {}
                for at in range(len(cut.tokens) - size + 1):
                    hashes[size].setdefault(_hash(cut.tokens[at : at + size]), []).append(at)
            places = hashes[size].get(words, [])
            if len(places) > 1 or not was_alone:
                places = [at for at in places if _lead(cut.tokens, at) == lead]
        for first in sorted(places, key=lambda at: abs(cut.starts[at] - start)):
            span = LabelledSpan(int(cut.starts[first]), int(cut.ends[first + size - 1]), label)
            if span not in spans:
                spans.add(span)
                break
    return sorted(spans)


def occurrences(text: str, value: str, label: str) -> list[LabelledSpan]:
    """Wherever the value stands as whole tokens, in any case and spacing; not `3.4` in `3.4.1`."""
    if not (tokens := segmented(value).tokens):
        return []
    cut, words = segmented(text), r"\s*".join(map(regex.escape, tokens))
    starts, ends = set(cut.starts.tolist()), set(cut.ends.tolist())
    matches = regex.finditer(rf"(?!(?<=\d[.,:])\d){words}(?!(?<=\d)[.,:]\d)", text, regex.I)
    found = (LabelledSpan(match.start(), match.end(), label) for match in matches)
    return [span for span in found if span.start in starts and span.end in ends]


def _lead(tokens: list[str], at: int) -> int:
    return _hash(tokens[max(at - _LEAD_TOKENS, 0) : at])


def _hash(tokens: list[str]) -> int:
    return xxh32_intdigest(" ".join(tokens).encode(errors="replace"))
