"""Changes to what visitors get: experiments, promotions and rollbacks.

Each function works inside one `Store.change`, so a step is published whole or not at all.
"""

from collections.abc import Sequence

from striver.core.errors import StriverError
from striver.core.records import (
    DEFAULT_MODEL,
    HOLDBACK_NAMES,
    PAGE_SIZE,
    TRIAL_NAMES,
    Experiment,
    Origin,
)
from striver.ranking.interleaving import METHODS
from striver.serving.deployment import Rankers
from striver.store.models import Event, version_number
from striver.store.store import State

TRIAL_SHARE = 0.5
"""Of the searches, once a model is live. It explores on the others, which cast no vote."""
_BY_HAND = "by the operator"


def start_experiment(
    state: State,
    rankers: Rankers,
    names: Sequence[str],
    now: float,
    *,
    method: str = "team-draft",
    share: float = 1.0,
    origin: Origin = "real",
) -> Experiment:
    """The operator's experiment; `origin` says whose `live` is meant.

    With a model trained on simulated clicks in it, only simulated users take part.
    """
    if method not in METHODS:
        raise StriverError(f"There is no method {method!r}. Choose {', '.join(METHODS)}.")
    most = 2 if method == "balanced" else PAGE_SIZE
    if not 2 <= len(names) <= most:
        wanted = "two" if most == 2 else f"from 2 to {most}"
        raise StriverError(f"A {method} experiment compares {wanted} rankers; name that many.")
    if not 0 < share <= 1:
        raise StriverError("The share of traffic must be above 0 and at most 1, such as 0.2.")
    frozen = tuple(rankers.freeze(state, name, origin) for name in names)
    origins = set()
    for version in filter(version_number, frozen):
        state.models.model(version)  # Refuses one that is damaged.
        origins.add(state.models.entry(version).origin)
    only: Origin | None = "simulated" if "simulated" in origins or rankers.is_demo else None
    plan = Experiment(0, method, tuple(names), frozen, share, only, automatic=False, started=now)
    return state.experiments.start(plan)


def start_baseline_test(state: State, now: float) -> None:
    """What a new site compares until it has a model."""
    names, frozen = ("live", "toprank"), (DEFAULT_MODEL, "toprank")
    state.experiments.start(Experiment(0, "team-draft", names, frozen, 1.0, None, True, now))


def start_trial(state: State, version: str, origin: Origin, now: float) -> Experiment | None:
    """Let a new model meet the live one, unless the operator's own experiment is running."""
    if operators_experiment(state, origin):
        return None
    live = state.models.live(origin)
    share = 1.0 if live == DEFAULT_MODEL else TRIAL_SHARE
    plan = Experiment(0, "team-draft", TRIAL_NAMES, (version, live), share, origin, True, now)
    trial = state.experiments.start(plan)
    reason = f"against {live}, in experiment {trial.id}"
    state.models.note(Event(now, origin, version, "tested", reason))
    return trial


def start_holdback(state: State, origin: Origin, now: float, share: float) -> Experiment:
    """Compare the live model with the untrained ranking, beside any trial."""
    frozen = (state.models.live(origin), DEFAULT_MODEL)
    plan = Experiment(0, "team-draft", HOLDBACK_NAMES, frozen, share, origin, True, now)
    return state.experiments.start(plan)


def operators_experiment(state: State, origin: Origin) -> Experiment | None:
    running = state.experiments.running(origin)
    return running if running and not running.automatic else None


def stop_experiments(state: State, now: float, only: int | None = None) -> list[Experiment]:
    """Stop the one with this id, or else all. One that has ended is left as it is."""
    named = [each for each in state.experiments.all() if only in (None, each.id)]
    if only is not None and not named:
        raise StriverError(f"There is no experiment {only}. See `striver experiment list`.")
    running = [each for each in named if each.stopped is None]
    for experiment in running:
        state.experiments.stop(experiment.id, now, f"stopped {_BY_HAND}")
    return running


def stop_by_hand(state: State, now: float, only: int | None = None) -> str:
    """As `stop_experiments`; returns what was done."""
    lines = [f"Stopped experiment {e.id}: {e.sides}." for e in stop_experiments(state, now, only)]
    idle = "No experiment is running." if only is None else f"Experiment {only} had ended already."
    return "\n".join(lines) or idle


def promote(state: State, version: str, origin: Origin, now: float, reason: str) -> None:
    """Make a model of this origin live for its visitors."""
    if state.models.live(origin) == version:
        raise StriverError(f"{version} is live already.")
    state.models.note(Event(now, origin, version, "promoted", reason))
    _end_experiments(state, origin, now, f"{version} was promoted")


def promote_by_hand(state: State, rankers: Rankers, name: str, origin: Origin, now: float) -> str:
    """Make the named model live for the visitors whom it learned from; returns what was done."""
    version = rankers.freeze(state, name, origin)
    if version != DEFAULT_MODEL:
        if version_number(version) is None:
            raise StriverError(f"Only a model can be live. Name a version, or {DEFAULT_MODEL}.")
        state.models.model(version)  # Refuses one that is damaged.
        origin = state.models.entry(version).origin
    origin = rankers.served(origin)
    before = operators_experiment(state, origin)
    promote(state, version, origin, now, _BY_HAND)
    done = f"{version} is live."
    if origin == "simulated" and not rankers.is_demo:
        done = f"{version} is live for simulated users only, as it learned from simulated clicks."
    return done + _fate(state, origin, before)


def roll_back(state: State, origin: Origin, now: float, why: str) -> tuple[str, str]:
    """Withdraw the live model; returns it and the one that is live again."""
    lineage = state.models.lineage(origin)
    if len(lineage) == 1:
        raise StriverError("The untrained default is live, so there is nothing to roll back.")
    restored, withdrawn = lineage[-2:]
    reason = f"{why}; {restored} is live again"
    state.models.note(Event(now, origin, withdrawn, "rolled back", reason))
    _end_experiments(state, origin, now, f"{withdrawn} was rolled back")
    return withdrawn, restored


def roll_back_by_hand(state: State, rankers: Rankers, name: str, origin: Origin, now: float) -> str:
    """Withdraw the named model, and no other; returns what was done."""
    origin = rankers.served(origin)
    version, live = rankers.freeze(state, name, origin), state.models.live(origin)
    if version != live:
        raise StriverError(f"{version} is not live, so nothing was rolled back. {live} is live.")
    before = operators_experiment(state, origin)
    withdrawn, restored = roll_back(state, origin, now, _BY_HAND)
    whom = "" if rankers.is_demo else f" for {origin} visitors"
    return f"Rolled back {withdrawn}. {restored} is live{whom}.{_fate(state, origin, before)}"


def _end_experiments(state: State, origin: Origin, now: float, outcome: str) -> None:
    """Their rankers are frozen, and would go on serving in place of the live one.

    A change for simulated users ends nothing that real visitors are in.
    """
    for each in state.experiments.all(origin):
        is_theirs = (each.origin or "real") == origin
        if each.stopped is None and (
            is_theirs or not (each.automatic or state.experiments.has_searches(each.id, "real"))
        ):
            state.experiments.stop(each.id, now, outcome)


def _fate(state: State, origin: Origin, experiment: Experiment | None) -> str:
    """What a change of the live model has done to the operator's experiment."""
    if experiment is None:
        return ""
    named = f"experiment {experiment.id} ({experiment.sides})"
    if operators_experiment(state, origin):
        return f" Real visitors are in {named}, so it goes on, and serves simulated users too."
    return f" So that visitors get it, {named} was stopped."
