"""Whether a fix has helped: its query's visitors before it, against those since."""

from dataclasses import dataclass
from typing import Literal

from striver.core.fixes import Fix, VisitorCounts
from striver.evaluation.significance import win_rate_interval

LEAST_VISITORS, ENOUGH_VISITORS = 3, 30
_ALPHA = 0.2
"""Of each side's interval. Both hold however often they are read, and they must not overlap."""
_NEXT_TO_NONE = 0.05


@dataclass(frozen=True, slots=True)
class FixEffect:
    verdict: Literal["Helped", "Made it worse", "No clear change", "Too early to tell", "In use"]
    evidence: str


def effect_of(fix: Fix, after: VisitorCounts) -> FixEffect:
    """A query is fixed because it looked bad, and such queries often recover by themselves.

    So the rates must differ by much more than a plain test would ask.
    """
    before = fix.before
    if not after.visitors:
        return FixEffect("Too early to tell", f"No visitor has tried it yet. {_before(before)}")
    did = "went there and did not come back" if fix.kind == "redirect" else "found something"
    evidence = f"Since then, {_share(after)} {did}. {_before(before)}"
    if not before.visitors:
        return FixEffect("In use", evidence)
    if after.visitors < LEAST_VISITORS:
        return FixEffect("Too early to tell", evidence)
    (low, high), (low_before, high_before) = map(_interval, (after, before))
    if before.empty == before.visitors:  # That was no bad luck: nobody could have succeeded.
        high_before = _NEXT_TO_NONE
    if low > high_before:
        most = " Most still fail." if 2 * after.succeeded < after.visitors else ""
        return FixEffect("Helped", f"{evidence} That is more than chance would do.{most}")
    if high < low_before:
        return FixEffect("Made it worse", f"{evidence} That is more than chance would do.")
    if after.visitors >= ENOUGH_VISITORS:
        return FixEffect("No clear change", f"{evidence} Chance alone could do that.")
    return FixEffect("Too early to tell", f"{evidence} With so few, that could be chance.")


def _interval(counts: VisitorCounts) -> list[float]:
    failed = counts.visitors - counts.succeeded
    return list(map(float, win_rate_interval(counts.succeeded, failed, _ALPHA)))


def _share(counts: VisitorCounts) -> str:
    return f"{counts.succeeded:,} of {counts.visitors:,} visitor{'s' * (counts.visitors != 1)}"


def _before(counts: VisitorCounts) -> str:
    if not counts.visitors:
        return "There are no earlier searches to compare."
    return f"Before, {_share(counts)} found something."
