"""The offline job: settle what was compared, refresh the memory, train, and start a trial."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from striver.clicks.click_data import NothingToLearn
from striver.core.records import DEFAULT_MODEL, Experiment, Origin
from striver.core.times import DAY
from striver.evaluation.votes import Verdict
from striver.experiments import gate, lifecycle
from striver.experiments.holdback import Holdback
from striver.experiments.refresh import MemoryRefresh, awaits_memory, refreshed_versions
from striver.experiments.schedule import LEAST_NEW_CLICKED, searches_allowed, searches_left
from striver.experiments.train import publish, train_model
from striver.experiments.verdicts import Standing, compare, evidence, prune
from striver.ranking.model import DamagedModel
from striver.serving.deployment import Rankers
from striver.serving.derived import RefreshFailed
from striver.settings import Settings
from striver.store.erasing import ErasedMeanwhile
from striver.store.models import Event, ModelEntry, version_number
from striver.store.networks import unlink_networks
from striver.store.store import Store

ALIKE_AFTER, ALIKE_DECISIVE_SHARE = 100, 0.05


@dataclass
class Retraining:
    """One run. Each step is one transaction, so a kill leaves the site before or after it."""

    store: Store
    settings: Settings
    rankers: Rankers
    refresh_derived: Callable[[bool], list[str]]
    origin: Origin
    now: float
    dry_run: bool = False
    _steps: list[str] = field(default_factory=list, init=False)

    def run(self) -> list[str]:
        """Do what is due, and return a sentence for each step."""
        self.rankers.require_served(self.origin)
        with self.store.database.job_lock() as alone:
            if not alone:
                return ["Another run is in progress, so this one does nothing."]
            if not self.dry_run:
                unlink_networks(self.store.database, time.time())
            if self._withdraw_damaged() and self._may_act():
                holdback = Holdback(self.store, self.origin, self.now, self.dry_run)
                self._steps += holdback.settle()
                try:
                    self._learn(may_train=self._settle())
                except (NothingToLearn, ErasedMeanwhile) as error:
                    self._steps.append(str(error))
                self._steps += holdback.start()
            if not self.dry_run and (days := self.settings.keep_days):
                self._prune(days)
            if not self.dry_run:
                try:
                    self._steps += self.refresh_derived(True)
                except RefreshFailed as error:
                    error.notes[:0] = self._steps
                    raise
        return self._steps

    def _prune(self, days: float) -> None:
        # By the real clock: a simulation's may run ahead, and must not age real searches.
        if erased := prune(self.store, time.time() - days * DAY, routine=True).searches:
            self._steps.append(f"Deleted {erased:,} searches older than {days:g} days.")

    def _withdraw_damaged(self) -> bool:
        """End the trial of a damaged model, and roll one back. Returns whether to go on."""
        while True:
            with self.store.read() as state:
                live, running = (
                    state.models.live(self.origin),
                    state.experiments.running(self.origin),
                )
            trial = running if running and running.is_trial else None
            if self._is_damaged(live):
                if self.dry_run:
                    self._steps.append(f"Would roll back {live}: it is damaged.")
                    return False
                with self.store.change() as state:
                    if state.models.live(self.origin) == live:
                        lifecycle.roll_back(state, self.origin, self.now, "it is damaged")
                        self._steps.append(f"Rolled back {live}: it is damaged.")
            elif trial and self._is_damaged(trial.rankers[0]):
                return self._conclude(trial, "undecided", "it is damaged") and not self.dry_run
            else:
                return True

    def _is_damaged(self, name: str) -> bool:
        try:
            with self.store.read() as state:
                if version_number(name):
                    state.models.model(name)
        except DamagedModel:
            return True
        return False

    def _may_act(self) -> bool:
        with self.store.read() as state:
            theirs = lifecycle.operators_experiment(state, self.origin)
        if theirs:
            self._steps.append(
                f"Experiment {theirs.id} is the operator's, and is left alone. "
                "Retraining goes on after `striver experiment stop`."
            )
        return theirs is None

    def _settle(self) -> bool:
        """Returns whether the way is clear for a new trial."""
        with self.store.read() as state:
            running = state.experiments.running(self.origin)
            if running is None or not running.is_trial:
                return True
            learned = state.models.entry(running.rankers[0]).summary
        standing = compare(self.store, running, self.origin)
        pair = standing.comparisons[0]
        if pair.verdict != "undecided":
            reason = f"against {pair.b_version} it {evidence(pair)}"
            return self._conclude(running, pair.verdict, reason)
        if not searches_left(standing, learned) or _alike(standing):
            reason = f"no clear difference from {pair.b_version} in {standing.searches:,} searches"
            return self._conclude(running, "undecided", reason)
        self._steps.append(
            f"{pair.a_version} against {pair.b_version} is undecided after {standing.searches:,} "
            f"of about {searches_allowed(learned):,} searches. The trial goes on."
        )
        return False

    def _conclude(self, trial: Experiment, verdict: Verdict, reason: str) -> bool:
        (version, live), won = trial.rankers, verdict == "better"
        if self.dry_run:
            self._steps.append(f"Would {'promote' if won else 'retire'} {version}: {reason}.")
            return True
        with self.store.change() as state:
            if state.experiments.running(self.origin) != trial:
                self._steps.append("The operator has just changed the experiment; nothing is done.")
                return False
            if won:
                lifecycle.promote(state, version, self.origin, self.now, reason)
            else:
                state.experiments.stop(trial.id, self.now, f"{version} was retired")
                state.models.note(Event(self.now, self.origin, version, "rejected", reason))
            if verdict == "worse" and live == DEFAULT_MODEL:
                # The memory has lost with it, and must not go live untried.
                state.models.note(Event(self.now, self.origin, live, "kept", f"it beat {version}"))
        self._steps.append(f"{'Promoted' if won else 'Retired'} {version}: {reason}.")
        return True

    def _learn(self, may_train: bool) -> None:
        with self.store.read() as state:
            newest = state.models.newest(self.origin)
            tried = {e.model for e in state.models.in_force(self.origin) if e.action != "trained"}
            is_first = awaits_memory(state, self.origin)
        sound = newest if newest and not self._is_damaged(newest.version) else None
        met = (sound.summary.checked_until or sound.summary.last_impression) if sound else 0
        new = self.store.log.volume(self.origin, after=met)
        is_due = new.clicked_impressions >= LEAST_NEW_CLICKED
        if may_train and not is_due:
            if sound and sound.version not in tried and sound.summary.changed:
                self._start_waiting(sound.version)
            else:
                self._steps.append(
                    f"Too little new data to train on: {new.clicked_impressions} searches with "
                    f"clicks, of the {LEAST_NEW_CLICKED} needed."
                )
        parts = (self.store, self.settings, self.rankers.default)
        refresh = MemoryRefresh(*parts, self.origin, new.last, self.now)
        self._refresh(refresh)
        if may_train and is_due and (not is_first or self._start_memory(refresh, newest)):
            self._train(refresh, newest)

    def _refresh(self, refresh: MemoryRefresh) -> None:
        stale = refresh.stale()
        if stale and (versions := stale if self.dry_run else refresh.rewrite(stale)):
            done = "Would refresh" if self.dry_run else "Refreshed"
            self._steps.append(f"{done} the click memory of {' and '.join(versions)}.")

    def _start_memory(self, refresh: MemoryRefresh, newest: ModelEntry | None) -> bool:
        """Returns whether to go on to the weights."""
        first = refresh.first_model()
        data = first.summary.volume
        if newest and not newest.damaged:
            # It passes on the operator's choice of method.
            was = newest.summary
            summary = replace(first.summary, learner=was.learner, strategy=was.strategy)
            first = replace(first, summary=summary)
        if not first.summary.changed:
            return True
        if self.dry_run:
            self._steps.append(f"Would make a click memory of {data} live.")
            return False
        if version := refresh.put_in_service(first):
            self._steps.append(
                f"Trained {version} on {data}. It is live, as a memory needs no trial."
            )
        return version is not None

    def _train(self, refresh: MemoryRefresh, newest: ModelEntry | None) -> None:
        with self.store.read() as state:
            live = state.models.live(self.origin)
            is_fresh = live in refreshed_versions(state, self.origin)
        self.rankers.forget_models()
        serving, until = self.rankers.model(live), gate.last_to_train_on(self.store, self.origin)
        # The operator's choice of method, made with `striver train`, holds for later models.
        method = (newest.summary.learner, newest.summary.strategy) if newest else ()
        trained = train_model(
            self.store,
            self.settings,
            self.rankers.default,
            self.origin,
            *filter(None, method),
            until=until,
            rival=serving if is_fresh else None,
        )
        summary = replace(trained.summary, checked_until=refresh.last)
        if not (summary.weights_learned if is_fresh else summary.changed):
            what = "new weights" if is_fresh else "change of the untrained ranking"
            self._steps.append(f"The {summary.volume} earn no {what} yet.")
            return
        rival = trained.rival or serving
        passed, clicks = gate.check(
            self.store, self.origin, trained.model, rival, until, refresh.last
        )
        name = "the untrained ranking" if live == DEFAULT_MODEL else live
        finding = f"on {clicks:,} later clicks it is {'not ' * passed}clearly worse than {name}"
        if self.dry_run:
            outcome = "start its trial" if passed else "reject it"
            self._steps.append(
                f"Would train a model on {summary.volume}, and {outcome}: {finding}."
            )
            return
        trained = replace(trained, summary=summary)
        trained = refresh.renewed(trained) if passed else trained
        with self.store.change() as state:
            version = publish(state, trained, self.origin, self.now)
            if passed:
                outcome = _started(lifecycle.start_trial(state, version, self.origin, self.now))
            else:
                state.models.note(Event(self.now, self.origin, version, "rejected", finding))
                outcome = f"Rejected {version}."
        self._steps += [f"Trained {version} on {summary.volume}: {finding}.", outcome]

    def _start_waiting(self, version: str) -> None:
        """Try a model that was trained while the operator's experiment ran."""
        if self.dry_run:
            self._steps.append(f"Would start the trial of {version}.")
            return
        with self.store.change() as state:
            self._steps.append(
                _started(lifecycle.start_trial(state, version, self.origin, self.now))
            )


def _alike(standing: Standing) -> bool:
    """Whether the two rank so much alike that hardly a search tells them apart."""
    pair = standing.comparisons[0]
    decisive = pair.a_wins + pair.b_wins
    clicked = decisive + pair.ties
    return clicked >= ALIKE_AFTER and decisive < ALIKE_DECISIVE_SHARE * clicked


def _started(trial: Experiment | None) -> str:
    if trial is None:
        return "Its trial waits for the operator's experiment to stop."
    return f"Started experiment {trial.id}: {' against '.join(trial.rankers)}."
