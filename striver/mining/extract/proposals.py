"""Which texts are most worth marking: uncertainty sampling, spread over different doubts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from striver.mining.extract.spans import LabelledSpan

_SUMMED_SPANS = 10
_LEAD_WORDS, _LEAD_CHARACTERS = 2, 60


class Doubt(NamedTuple):
    size: float = 0.0
    """How far the least certain spans are from being surely there or surely not."""
    lead: str = ""
    """The words before the least certain of all."""

    @classmethod
    def about(cls, text: str, chances: Mapping[LabelledSpan, float]) -> Self:
        if not (doubts := sorted((min(it, 1 - it), span.start) for span, it in chances.items())):
            return cls()
        start = doubts[-1][1]
        words = text[max(start - _LEAD_CHARACTERS, 0) : start].lower().split()[-_LEAD_WORDS:]
        return cls(float(sum(size for size, _ in doubts[-_SUMMED_SPANS:])), " ".join(words))


def worth_marking(doubts: Sequence[Doubt]) -> list[float]:
    """Texts of one layout share a doubt, which the first mark settles: the nth counts 1/n."""
    worth, seen = [0.0] * len(doubts), Counter[str]()
    for at in sorted(range(len(doubts)), key=doubts.__getitem__, reverse=True):
        seen[doubts[at].lead] += 1
        worth[at] = doubts[at].size / seen[doubts[at].lead]
    return worth
