"""The operator's changes of models and experiments: each is made once, and can be taken back."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import orjson

from striver.core.errors import StriverError
from striver.core.records import Experiment
from striver.store.models import Event
from striver.store.store import State

_LAST_CHANGE = "last change"


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """How long the models' history is, and which experiments run. Each change moves it."""

    events: int
    running: tuple[int, ...]

    @classmethod
    def of(cls, state: State) -> Self:
        running = (each.id for each in state.experiments.all() if each.stopped is None)
        return cls(len(state.models.history()), tuple(running))

    @classmethod
    def parse(cls, text: str) -> Self:
        if not re.fullmatch(r"[0-9]{1,9}(-[0-9]{1,9})*", text):
            raise StriverError("The form is incomplete. Reload its page.")
        events, *running = map(int, text.split("-"))
        return cls(events, tuple(running))

    def __str__(self) -> str:
        return "-".join(map(str, (self.events, *self.running)))


def change_once(
    state: State, order: str, seen: Checkpoint, make: Callable[[State], str]
) -> tuple[str, Checkpoint | None]:
    """Make a change that was chosen at `seen`; returns what was done, and where that has led.

    The same `order` from there again gets the same answer. Without a change, it leads nowhere.
    """
    before = Checkpoint.of(state)
    *last, done = orjson.loads(state.curation.artefact(_LAST_CHANGE) or b'[""]')
    if last == [order, str(seen), str(before)]:
        return done, before
    done = make(state)  # First, since its own refusal says more.
    if (after := Checkpoint.of(state)) == before:
        return done, None
    if seen != before:
        raise StriverError("The page was out of date. Look at it again before you choose.")
    state.curation.set_artefact(_LAST_CHANGE, orjson.dumps([order, str(seen), str(after), done]))
    return done, after


def undo_change(state: State, before: Checkpoint, after: Checkpoint, now: float) -> str:
    """Go back to `before`, unless anything has happened since `after`; returns what was done."""
    experiments = {each.id: each for each in state.experiments.all()}
    events = state.models.history()[before.events :]
    is_one_step = [e.action for e in events] in ([], ["promoted"], ["rolled back"])
    if Checkpoint.of(state) != after or not is_one_step or set(before.running) - experiments.keys():
        raise StriverError("That change was undone already, or another has followed it.")
    done = ["Undone."]
    for event in events:
        reason = f"the operator took back that it was {event.action}"
        state.models.note(Event(now, event.origin, event.model, "undone", reason))
        done.append(f"{state.models.live(event.origin)} is live again.")
    for number in sorted(set(after.running) - set(before.running)):
        state.experiments.stop(number, now, "undone by the operator")
        done.append(f"Stopped experiment {number}.")
    for number in sorted(set(before.running) - set(after.running)):
        done.append(_resume(state, experiments[number], now))
    return " ".join(done)


def _resume(state: State, old: Experiment, now: float) -> str:
    """Visitors take part in the newest experiment only, so one with a successor starts anew."""
    later = (each for each in state.experiments.all(old.origin) if each.id > old.id)
    if old.is_holdback or all(each.is_holdback for each in later):
        state.experiments.reopen(old.id)
        return f"Experiment {old.id} goes on."
    new = state.experiments.start(replace(old, started=now, stopped=None, outcome=None))
    return f"Experiment {old.id} starts again as experiment {new.id}, with a fresh count."
