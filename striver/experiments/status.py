"""What visitors get, and what shows that it is better than the untrained ranking."""

from dataclasses import dataclass

from striver.core.records import DEFAULT_MODEL, Experiment, Origin
from striver.experiments.verdicts import Comparison, compare
from striver.store.models import ModelEntry
from striver.store.store import Store

_MOST_READ = 5


@dataclass(frozen=True, slots=True)
class RankingStatus:
    live: ModelEntry | None
    """None for the untrained ranking."""
    is_held: bool
    """Whether it stays as it is until a new model wins a trial, as after a rollback."""
    experiment: Experiment | None
    """The running trial, or the operator's own, whose rankers serve in place of the live one."""
    holdback: Experiment | None
    gain: Comparison | None
    """`a_version` against the untrained ranking: the live model, or one that it has replaced."""


def ranking_status(store: Store, origin: Origin) -> RankingStatus:
    """The gain is the newest holdback's with a verdict or, without one, with the most votes."""
    with store.read() as state:
        lineage, is_held = state.models.lineage(origin), state.models.is_held(origin)
        live = None if lineage[-1] == DEFAULT_MODEL else state.models.entry(lineage[-1])
        running, holdback = state.experiments.running(origin), state.experiments.holdback(origin)
        every = state.experiments.all(origin)
    direct = [e for e in every if e.rankers[1:] == (DEFAULT_MODEL,) and e.rankers[0] in lineage[1:]]
    undecided = []
    for experiment in reversed(direct[-_MOST_READ:] if live else []):
        pair = compare(store, experiment, origin).comparisons[0]
        if pair.winner:
            return RankingStatus(live, is_held, running, holdback, pair)
        undecided += [pair] if pair.timeline else []
    gain = max(undecided, key=lambda pair: pair.a_wins + pair.b_wins, default=None)
    return RankingStatus(live, is_held, running, holdback, gain)
