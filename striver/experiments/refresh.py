"""Keeps the click memory of the models in service as fresh as the log. Their weights stay."""

from dataclasses import dataclass, replace
from functools import cached_property

from striver.clicks.click_data import ClickData
from striver.core.records import DEFAULT_MODEL, Origin
from striver.experiments import lifecycle
from striver.experiments.train import Trained, publish, read_log, summarise, with_memory
from striver.ranking.model import Model
from striver.settings import Settings
from striver.store.erasing import erasure_mark, require_mark
from striver.store.store import State, Store


def refreshed_versions(state: State, origin: Origin) -> list[str]:
    """The live model unless it is held, and the one on trial; none in the operator's experiment."""
    if lifecycle.operators_experiment(state, origin):
        return []
    live, running = state.models.live(origin), state.experiments.running(origin)
    is_fixed = live == DEFAULT_MODEL or state.models.is_held(origin)
    on_trial = [running.rankers[0]] if running and running.is_trial else []
    return on_trial if is_fixed else [live, *on_trial]


@dataclass
class MemoryRefresh:
    """One reading of the log, up to the impression numbered `last`.

    Its steps may raise `NothingToLearn` and `ErasedMeanwhile`, and have then changed nothing.
    """

    store: Store
    settings: Settings
    default: Model
    origin: Origin
    last: int
    now: float

    def __post_init__(self) -> None:
        self._mark = erasure_mark(self.store.database)

    @cached_property
    def _data(self) -> ClickData:
        return read_log(self.store, self.settings, self.origin, self.last)

    def stale(self) -> list[str]:
        """The versions in service that have not seen the newest searches."""
        with self.store.read() as state:
            entries = map(state.models.entry, refreshed_versions(state, self.origin))
            return [each.version for each in entries if each.summary.last_impression < self.last]

    def first_model(self) -> Trained:
        """The untrained weights, with a memory if the clicks earn one."""
        model = with_memory(self.default, self._data)
        return Trained(model, summarise(model, self._data, self.origin, self.last), self._mark)

    def put_in_service(self, first: Trained) -> str | None:
        """Make the first model live without a trial, unless the operator has just stepped in."""
        with self.store.change() as state:
            if not awaits_memory(state, self.origin):
                return None
            version = publish(state, first, self.origin, self.now)
            lifecycle.promote(state, version, self.origin, self.now, "a memory needs no trial")
        return version

    def renewed(self, trained: Trained) -> Trained:
        """The same weights, with the memory that the whole log gives them."""
        old = trained.summary
        model = with_memory(trained.model if old.weights_learned else self.default, self._data)
        new = summarise(model, self._data, self.origin, self.last)
        summary = replace(
            old,
            checked_until=old.checked_until or old.last_impression,
            refreshed=self.now,
            **{name: getattr(new, name) for name in _OF_THE_MEMORY},
            **{name: getattr(new, name) for name in _OF_THE_WEIGHTS if not old.weights_learned},
        )
        return Trained(model, summary, self._mark)

    def rewrite(self, versions: list[str]) -> list[str]:
        """Renew these together, so that a trial stays fair; returns those still in service."""
        with self.store.read() as state:
            stored = {
                version: Trained(
                    Model.from_data(state.models.data(version), self.settings.renamed),
                    state.models.entry(version).summary,
                    self._mark,
                )
                for version in versions
            }
        renewed = {version: self.renewed(each) for version, each in stored.items()}
        with self.store.change() as state:
            require_mark(state.curation, self._mark)
            done = [each for each in refreshed_versions(state, self.origin) if each in renewed]
            for version in done:
                state.models.rewrite(version, renewed[version].summary, renewed[version].model)
        return done


_OF_THE_MEMORY = ("last_impression", "last_time", "remembered", "propensities")
_OF_THE_WEIGHTS = ("impressions", "clicks", "queries", "dropped", "weights")


def awaits_memory(state: State, origin: Origin) -> bool:
    """Whether the untrained ranking is live for no other reason than that nothing was learned."""
    running = state.experiments.running(origin)
    return (
        state.models.live(origin) == DEFAULT_MODEL
        and not state.models.is_held(origin)
        and not (running and (running.is_trial or not running.automatic))
    )
