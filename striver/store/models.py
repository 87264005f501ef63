"""Model versions, and the history that says which of them is live."""

import re
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache, partial
from typing import Any, Literal, get_args

import orjson
import sqlalchemy as sql
from pydantic import TypeAdapter, ValidationError

from striver.core.errors import StoreUnavailable, StriverError
from striver.core.records import DEFAULT_MODEL, Origin
from striver.core.training_summary import TrainingSummary
from striver.ranking.click_memory import Reformulation
from striver.ranking.model import DamagedModel, Model
from striver.store import packing
from striver.store.experiments import Experiments
from striver.store.schema import history, models

Action = Literal["trained", "tested", "promoted", "rejected", "rolled back", "kept", "undone"]
NEWEST_WHOLE, FORMERLY_LIVE_WHOLE = 10, 5
_adapter = cache(TypeAdapter)


@dataclass(frozen=True, slots=True)
class ModelEntry:
    """A model without its data. The summary is blank if the stored one is `damaged`."""

    version: str
    time: float
    origin: Origin
    summary: TrainingSummary
    damaged: bool = False


@dataclass(frozen=True, slots=True)
class Event:
    """One step in a model's life.

    `rolled back` names the model that was withdrawn, and `undone` cancels the step before it.
    """

    time: float
    origin: Origin
    model: str
    action: Action
    reason: str


class Models:
    """The models, as one connection sees them."""

    def __init__(self, connection: sql.Connection) -> None:
        self._connection = connection

    def add(
        self, time: float, origin: Origin, summary: TrainingSummary, data: dict[str, Any]
    ) -> str:
        """Store a model and return its version."""
        values = {
            "time": time,
            "origin": origin,
            "summary": asdict(summary),
            "data": packing.pack(data),
        }
        number = self._connection.scalar(models.insert().values(values).returning(models.c.number))
        return f"v{number}"

    def entries(self, origin: Origin | None = None) -> list[ModelEntry]:
        """Oldest first."""
        return list(map(_entry, self._connection.execute(_listed(origin).order_by("number"))))

    def newest(self, origin: Origin | None = None) -> ModelEntry | None:
        row = self._connection.execute(
            _listed(origin).order_by(sql.desc("number")).limit(1)
        ).first()
        return _entry(row) if row else None

    def entry(self, version: str) -> ModelEntry:
        return _entry(self._one(_listed(), version))

    def data(self, version: str) -> dict[str, Any]:
        query = sql.select(sql.cast(models.c.data, sql.LargeBinary))
        try:
            data: dict[str, Any] = packing.unpack(self._one(query, version)[0])
        except (zlib.error, orjson.JSONDecodeError) as error:
            raise _damage(version) from error
        return data

    def model(self, version: str) -> Model:
        """As it was stored, under the backends' names of that time."""
        try:
            return Model.from_data(self.data(version), {})
        except DamagedModel as error:
            raise _damage(version) from error

    def reformulations(self, origin: Origin) -> list[Reformulation]:
        """Those of the model that has seen the most searches, the best supported first."""
        sound = [each for each in reversed(self.entries(origin)) if not each.damaged]
        freshest = max(sound, key=lambda each: each.summary.last_impression, default=None)
        memory = self.model(freshest.version).memory if freshest else None
        return list(memory.reformulations) if memory else []

    def rewrite(self, version: str, summary: TrainingSummary, model: Model | None) -> None:
        """Store these in place of what the version held. Without a model it counts as damaged."""
        values = {"summary": asdict(summary), "data": packing.pack(model and model.to_data())}
        update = models.update().filter_by(number=version_number(version))
        self._connection.execute(update.values(values))

    def drop_old_memories(self, origin: Origin) -> None:
        """Leave only their weights to the versions that are neither recent nor recently live."""
        whole = {*self.lineage(origin)[-FORMERLY_LIVE_WHOLE - 1 :], *self.in_use()}
        for entry in self.entries(origin)[:-NEWEST_WHOLE]:
            if entry.summary.remembered and entry.version not in whole:
                support = entry.summary.support and replace(entry.summary.support, heaviest=[])
                summary = replace(entry.summary, remembered=0, support=support)
                with suppress(DamagedModel):
                    self.rewrite(entry.version, summary, self.model(entry.version).keeping(()))

    def damaged(self) -> dict[str, str]:
        """Load every version. For each that fails, the cause and the fix."""
        found = {}
        for entry in self.entries():
            if entry.damaged:
                found[entry.version] = entry.summary.notes[0]
            try:
                self.model(entry.version)
            except StoreUnavailable:
                raise
            except StriverError as error:
                found[entry.version] = str(error)
        return found

    def in_use(self) -> set[str]:
        """The versions that are live, or in a running experiment."""
        running = [each for each in Experiments(self._connection).all() if each.stopped is None]
        names = [*map(self.live, get_args(Origin)), *(n for each in running for n in each.rankers)]
        return set(filter(version_number, names))

    def note(self, event: Event) -> None:
        """Add to the history; promotions and rollbacks change what is live."""
        self._connection.execute(history.insert().values(asdict(event)))

    def history(self, origin: Origin | None = None) -> list[Event]:
        """Oldest first."""
        query = sql.select(*history.c[Event.__slots__]).order_by(history.c.number)
        rows = self._connection.execute(query.filter_by(origin=origin) if origin else query)
        return [Event(**row) for row in rows.mappings()]

    def in_force(self, origin: Origin | None = None) -> list[Event]:
        """The history without the steps that were undone."""
        events: list[Event] = []
        for event in self.history(origin):
            if event.action == "undone":
                events.pop()
            else:
                events.append(event)
        return events

    def states(self) -> dict[str, str]:
        """By version: `live`, or the last thing that happened to it."""
        last: dict[str, str] = {event.model: event.action for event in self.in_force()}
        return last | {self.live(origin): "live" for origin in get_args(Origin)}

    def lineage(self, origin: Origin) -> list[str]:
        """The models promoted and not rolled back, from the untrained default to the live one."""
        line = [DEFAULT_MODEL]
        for event in self.in_force(origin):
            if event.action == "promoted":
                line.append(event.model)
            elif event.action == "rolled back":
                line.pop()
        return line

    def live(self, origin: Origin) -> str:
        return self.lineage(origin)[-1]

    def is_held(self, origin: Origin) -> bool:
        """Whether the live model must stay as it is, since it was preferred to a later one."""
        changes = [
            e for e in self.in_force(origin) if e.action in ("promoted", "rolled back", "kept")
        ]
        return any(e.action != "promoted" or e.model == DEFAULT_MODEL for e in changes[-1:])

    def _one(self, query: sql.Select[Any], version: str) -> sql.Row[Any]:
        row = self._connection.execute(query.filter_by(number=version_number(version))).first()
        if row is None:
            raise StriverError(f"There is no model {version!r}. See `striver model list`.")
        return row


def _listed(origin: Origin | None = None) -> sql.Select[Any]:
    # Unparsed, so that one damaged summary does not fail the whole query.
    summary = sql.cast(models.c.summary, sql.Text().with_variant(sql.LargeBinary, "sqlite"))
    query = sql.select(*models.c["number", "time", "origin"], summary.label("summary"))
    return query.filter_by(origin=origin) if origin else query


def _entry(row: sql.Row[Any]) -> ModelEntry:
    entry = partial(ModelEntry, f"v{row.number}", row.time, row.origin)
    try:
        return entry(_adapter(TrainingSummary).validate_json(row.summary))
    except ValidationError:
        note = f"The training summary of v{row.number} is damaged. Train a new model."
        return entry(TrainingSummary(row.origin, notes=[note]), damaged=True)


def _damage(version: str) -> DamagedModel:
    return DamagedModel(
        f"The model {version} is damaged, so no visitor gets it. `striver retrain` replaces it if "
        "it is in use; only a backup brings it back."
    )


def version_number(name: str) -> int | None:
    """The number in a model's version, written `v3` or `3`; None for any other name."""
    match = re.fullmatch(r"v?([0-9]{1,9})", name)
    return int(match[1]) if match else None
