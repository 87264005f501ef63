"""Experiments, running and past."""

from dataclasses import asdict, replace

import sqlalchemy as sql

from striver.core.records import Experiment, Origin
from striver.store.schema import experiments, impressions


class Experiments:
    """The experiments, as one connection sees them."""

    def __init__(self, connection: sql.Connection) -> None:
        self._connection = connection

    def start(self, plan: Experiment) -> Experiment:
        """Store it under a new id, and stop those that it replaces.

        One for simulated users alone leaves real visitors in theirs. A holdback and a trial run
        side by side, and the operator's experiment replaces both.
        """
        for old in self.all(plan.origin):
            is_theirs = plan.origin != "simulated" or old.origin == "simulated"
            is_rival = not plan.automatic or old.is_holdback == plan.is_holdback
            if old.stopped is None and is_theirs and is_rival:
                self.stop(old.id, plan.started, "replaced by a newer experiment")
        values = {name: value for name, value in asdict(plan).items() if name != "id"}
        added = experiments.insert().values(values).returning(experiments.c.id)
        return replace(plan, id=self._connection.execute(added).scalar_one())

    def stop(self, experiment_id: int, time: float, outcome: str) -> None:
        running = (experiments.c.id == experiment_id) & experiments.c.stopped.is_(None)
        stop = experiments.update().where(running).values(stopped=time, outcome=outcome)
        self._connection.execute(stop)

    def reopen(self, experiment_id: int) -> None:
        its_own = experiments.update().filter_by(id=experiment_id)
        self._connection.execute(its_own.values(stopped=None, outcome=None))

    def set_share(self, experiment_id: int, share: float) -> None:
        self._connection.execute(
            experiments.update().filter_by(id=experiment_id).values(share=share)
        )

    def has_searches(self, experiment_id: int, origin: Origin) -> bool:
        query = sql.select(impressions.c.number).filter_by(experiment=experiment_id, origin=origin)
        return self._connection.scalar(query.limit(1)) is not None

    def all(self, origin: Origin | None = None) -> list[Experiment]:
        """Those open to this origin's traffic, oldest first."""
        rows = self._connection.execute(sql.select(experiments).order_by("id")).mappings()
        return [
            Experiment(**{**row, "names": tuple(row["names"]), "rankers": tuple(row["rankers"])})
            for row in rows
            if origin is None or row["origin"] in (None, origin)
        ]

    def running(self, origin: Origin) -> Experiment | None:
        """The one that this origin's traffic takes part in now, apart from a holdback."""
        every = self.all(origin)
        newest = next((each for each in reversed(every) if not each.is_holdback), None)
        if newest is None or newest.stopped is not None:
            return None
        # A new site's first comparison goes on for real visitors when simulated ones get a model.
        is_outgrown = newest.automatic and newest.origin is None and newest != every[-1]
        return None if is_outgrown else newest

    def holdback(self, origin: Origin) -> Experiment | None:
        """The running comparison of the live model with the untrained ranking."""
        return next((e for e in self.all(origin) if e.is_holdback and e.stopped is None), None)
