"""What visitors get, and what shows that it is better than the untrained ranking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from striver.core.records import DEFAULT_MODEL, Experiment, Origin
from striver.experiments.verdicts import Comparison, Standing, compare
from striver.store.models import ModelEntry
from striver.store.store import Store

_MOST_MODELS = 5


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


@dataclass(frozen=True, slots=True)
class Findings:
    """What a site's experiments, oldest first, have shown. `standing` judges one when asked."""

    experiments: Sequence[Experiment]
    standing: Callable[[Experiment], Standing]

    def best(self, version: str, is_opponent: Callable[[str], bool]) -> Comparison | None:
        """A ranker's newest verdict or, without one, its comparison with the most votes."""
        undecided = []
        for experiment in reversed(self.experiments):
            if version in experiment.rankers and any(map(is_opponent, experiment.rankers)):
                for pair in self.standing(experiment).comparisons:
                    its = pair if pair.a_version == version else pair.reversed()
                    if its.a_version == version and is_opponent(its.b_version) and its.timeline:
                        if its.winner:
                            return its
                        undecided.append(its)
        return max(undecided, key=lambda pair: pair.a_wins + pair.b_wins, default=None)

    def gain(self, lineage: Sequence[str]) -> Comparison | None:
        """Against the untrained ranking: the newest model with a verdict, else with votes."""
        undecided = None
        for version in reversed(lineage[-_MOST_MODELS:]):
            if version == DEFAULT_MODEL:
                break
            pair = self.best(version, DEFAULT_MODEL.__eq__)
            if pair and pair.winner:
                return pair
            undecided = undecided or pair
        return undecided


def ranking_status(store: Store, origin: Origin) -> RankingStatus:
    with store.read() as state:
        lineage, is_held = state.models.lineage(origin), state.models.is_held(origin)
        live = None if lineage[-1] == DEFAULT_MODEL else state.models.entry(lineage[-1])
        running, holdback = state.experiments.running(origin), state.experiments.holdback(origin)
        every = state.experiments.all(origin)
    gain = Findings(every, partial(compare, store, origin=origin)).gain(lineage)
    return RankingStatus(live, is_held, running, holdback, gain)
