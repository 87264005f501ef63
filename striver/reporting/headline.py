"""The report's first sentence: what is live, and what shows that it is better."""

from collections.abc import Sequence
from itertools import pairwise

from striver.core.records import DEFAULT_MODEL, Origin
from striver.experiments.status import Findings
from striver.experiments.verdicts import Comparison, evidence
from striver.reporting.sentences import spoken
from striver.store.models import version_number


def headline(lineage: Sequence[str], findings: Findings, origin: Origin) -> str:
    """A model's baseline is the untrained ranking, whose own is a ranker that does not learn.

    The evidence is a direct verdict or else an unbroken line of won promotions since one.
    """
    best, live = findings.best, lineage[-1]
    opening = (
        f"{'for simulated users, ' * (origin == 'simulated')}{spoken(live)} is live".capitalize()
    )
    direct = best(live, DEFAULT_MODEL.__eq__) if live != DEFAULT_MODEL else None
    if direct and direct.winner:
        return _against(opening, direct)
    last = best(live, lineage[-2].__eq__) if live != DEFAULT_MODEL else None
    for wins, (new, old) in enumerate(pairwise(reversed(lineage[1:])), 2):
        if not (last and _is_won(best(new, old.__eq__))):
            break
        if _is_won(best(old, DEFAULT_MODEL.__eq__)):
            return (
                f"{opening}, and is better than the untrained ranking: {wins} models in a "
                f"row beat the one before, and against {last.b_version} it {evidence(last)}."
            )
    fixed = best(live, lambda name: name not in (live, DEFAULT_MODEL) and not version_number(name))
    known = [each for each in (direct, fixed, last) if each]
    if known:
        return _against(opening, next((each for each in known if each.winner), known[0]))
    if live == DEFAULT_MODEL:
        return f"{opening}, and no clicks have compared it with a baseline yet."
    return f"{opening}, but no clicks have compared it with the untrained ranking yet."


def _is_won(comparison: Comparison | None) -> bool:
    return comparison is not None and comparison.verdict == "better"


def _against(opening: str, c: Comparison) -> str:
    relation = {
        "better": "and is better than",
        "worse": "but is worse than",
        "undecided": "and is not yet known to be better or worse than",
    }
    return f"{opening}, {relation[c.verdict]} {spoken(c.b_version)}: it {evidence(c)}."
