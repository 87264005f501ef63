"""The standing comparison of the live model with the untrained ranking: all that learning gains."""

from dataclasses import dataclass

from striver.core.records import DEFAULT_MODEL, Origin
from striver.core.times import DAY
from striver.experiments import lifecycle
from striver.experiments.verdicts import compare, evidence
from striver.store.store import Store

OPEN_SHARE, WON_SHARE = 0.2, 0.05
"""Of the searches: until the model has won, and from then on."""
ROUND_VOTES, ROUND_DAYS = 400, 7
"""After both the count starts again, lest old wins hide a memory that has gone bad."""


@dataclass(frozen=True)
class Holdback:
    """Its steps in one run of the offline job. Each returns what it did, in sentences."""

    store: Store
    origin: Origin
    now: float
    dry_run: bool

    def settle(self) -> list[str]:
        """Withdraw all that was learned if it has lost; ask fewer visitors if it has won."""
        with self.store.read() as state:
            running = state.experiments.holdback(self.origin)
        if running is None:
            return []
        pair = compare(self.store, running, self.origin).comparisons[0]
        reason = f"against the untrained ranking it {evidence(pair)}"
        share = WON_SHARE if pair.verdict == "better" else OPEN_SHARE
        is_over = (
            pair.a_wins + pair.b_wins >= ROUND_VOTES
            and self.now - running.started >= ROUND_DAYS * DAY
        )
        if pair.verdict != "worse" and not is_over and share >= running.share:
            return []
        if self.dry_run:
            return [f"Would withdraw {pair.a_version}: {reason}."] * (pair.verdict == "worse")
        with self.store.change() as state:
            if state.experiments.holdback(self.origin) != running:
                return []
            if pair.verdict == "worse":
                # The models before it remember the same clicks.
                while state.models.live(self.origin) != DEFAULT_MODEL:
                    lifecycle.roll_back(state, self.origin, self.now, reason)
                    reason = f"with {pair.a_version}"
                return [
                    f"Withdrew {pair.a_version}: against the untrained ranking it {evidence(pair)}."
                    " The next model must win a trial."
                ]
            if is_over:
                lifecycle.start_holdback(state, self.origin, self.now, share)
            else:
                state.experiments.set_share(running.id, share)
        return [f"{pair.a_version} stays live: {reason}."]

    def start(self) -> list[str]:
        """Start one if a model is live and none is running."""
        if self.dry_run or not self._is_due():
            return []
        with self.store.change() as state:
            live = state.models.live(self.origin)
            if live == DEFAULT_MODEL or lifecycle.operators_experiment(state, self.origin):
                return []
            # A model that took over from one that had won need not be measured in a hurry.
            predecessor = state.models.lineage(self.origin)[-2]
            earlier = [e for e in state.experiments.all(self.origin) if e.is_holdback][-1:]
            share = next(
                (e.share for e in earlier if e.rankers[0] in (live, predecessor)), OPEN_SHARE
            )
            started = lifecycle.start_holdback(state, self.origin, self.now, share)
        return [
            f"Started experiment {started.id}: {live} against the untrained ranking, "
            f"on {share:.0%} of searches."
        ]

    def _is_due(self) -> bool:
        with self.store.read() as state:
            is_trained = state.models.live(self.origin) != DEFAULT_MODEL
            return is_trained and not state.experiments.holdback(self.origin)
