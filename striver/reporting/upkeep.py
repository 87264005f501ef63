"""The state of what search depends on: documents, sources, engines and the offline job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TYPE_CHECKING, Literal

from striver.core.errors import StriverError
from striver.core.records import Listing
from striver.core.times import DAY
from striver.ingest.sources.locations import absolute
from striver.retrieval.backends import SEMANTIC_BACKEND
from striver.settings import read_settings
from striver.store.job_runs import JobRun, last_run
from striver.store.recent import recent_searches

if TYPE_CHECKING:
    from striver.site import Site

OVERDUE = 8 * DAY
"""A job that runs every week is on time."""
_SEARCHES_READ, _LATEST = 100, 10

SourceState = Literal["paused", "failed", "not on record", "overdue", "incomplete", "synced"]


@dataclass(frozen=True, slots=True)
class SourceHealth:
    """`sound` is the last run that did not fail, and `last` the last of all."""

    name: str
    state: SourceState
    last: JobRun | None
    sound: JobRun | None
    skipped: list[str]
    """The sound run's messages, but for those about the other sources that it read."""


@dataclass(frozen=True, slots=True)
class EngineHealth:
    """From the newest real searches. It is failing if half of the latest ten failed."""

    name: str
    searches: int
    failures: int
    is_failing: bool
    last_failure: str | None
    median_ms: float | None


@dataclass(frozen=True, slots=True)
class Upkeep:
    documents: int
    damaged_collections: dict[str, str]
    settings_problem: str | None
    sources: list[SourceHealth]
    engines: list[EngineHealth]
    retraining: JobRun | None
    """The last one for the models that real visitors get."""
    last_search: float | None
    """When a real visitor last searched, if that is among the newest searches."""


def read_upkeep(site: "Site", now: float) -> Upkeep:
    try:  # Sources are added while a server runs.
        sources, problem = read_settings(site.folder).sources, None
    except StriverError as error:
        sources, problem = site.settings.sources, str(error)
    runs, reader = site.job_runs.all(), site.index.reader()
    newest = recent_searches(site.store.database, "real", _SEARCHES_READ)
    engines = [*site.settings.engines, *([SEMANTIC_BACKEND] if site.settings.semantic else [])]
    asked = site.store.log.fetch(each.number for each in newest) if engines else ()
    listings = [impression.listing for _, impression in asked]
    places = {name: absolute(it.location, site.folder) for name, it in sources.items()}
    return Upkeep(
        documents=len(reader),
        damaged_collections=reader.problems,
        settings_problem=problem,
        sources=[
            _source(name, source.paused, places, runs, now) for name, source in sources.items()
        ],
        engines=[_engine(name, listings) for name in engines],
        retraining=last_run(runs, "retrain", site.rankers.served("real")),
        last_search=max((each.time for each in newest if each.flag != "robot"), default=None),
    )


def _source(
    name: str, is_paused: bool, places: Mapping[str, str], runs: Sequence[JobRun], now: float
) -> SourceHealth:
    last, sound = (last_run(runs, "sync", name, only_sound) for only_sound in (False, True))
    skipped = sound.skipped if sound else []
    if sound and skipped:
        own = (f"{places[name]}/", f"{places[name]}:")
        others = tuple(places[it] for it in sound.subjects if it != name and it in places)
        skipped = [it for it in skipped if it.startswith(own) or not it.startswith(others)]
    states: dict[SourceState, object] = {
        "paused": is_paused,
        "not on record": last is None,
        "failed": last and last.problem,
        "overdue": last and now - last.time > OVERDUE,
        "incomplete": skipped,
        "synced": True,
    }
    state = next(state for state, holds in states.items() if holds)
    return SourceHealth(name, state, last, sound, skipped)


def _engine(name: str, listings: Sequence[Listing]) -> EngineHealth:
    """`listings` has the oldest first."""
    its = [each for each in listings if name in each.milliseconds or name in each.failures]
    failures = [each.failures[name] for each in its if name in each.failures]
    latest = [name in each.failures for each in its[-_LATEST:]]
    times = [each.milliseconds[name] for each in its if name not in each.failures]
    return EngineHealth(
        name=name,
        searches=len(its),
        failures=len(failures),
        is_failing=bool(latest) and 2 * sum(latest) >= len(latest),
        last_failure=failures[-1] if failures else None,
        median_ms=median(times) if times else None,
    )
