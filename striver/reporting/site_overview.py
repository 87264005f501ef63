"""What an operator needs to know in ten minutes a week. The page and `striver report` show it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from striver.core.records import DEFAULT_MODEL, Experiment, Origin
from striver.experiments.schedule import LEAST_NEW_CLICKED
from striver.experiments.status import Findings
from striver.experiments.verdicts import Comparison, Standing, compare
from striver.reporting import sentences, statements, tasks
from striver.reporting.failed_searches import work_list
from striver.reporting.networks import network_notices
from striver.reporting.statements import Statement
from striver.reporting.tasks import Task
from striver.reporting.traffic import WINDOW
from striver.reporting.trend import Trend, count_trend
from striver.reporting.upkeep import read_upkeep

if TYPE_CHECKING:
    from striver.site import Site

Judging = Callable[[Experiment, Origin], Standing]


@dataclass(frozen=True, slots=True)
class Gain:
    """A model's share of the decisive votes against the untrained ranking, with its interval."""

    model: str
    origin: Origin
    win_rate: float | None
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class SiteOverview:
    """The gain and the trend are of the traffic that `origin` names; the rest is of real visitors.

    Until there are any, the simulated users' failed queries stand in for theirs.
    """

    origin: Origin
    notices: list[str]
    search: Statement
    live: Statement
    learning: Statement
    gain: Gain | None
    trend: Trend
    tasks: list[Task]
    """The most pressing first."""

    @property
    def statements(self) -> tuple[Statement, ...]:
        return self.search, self.live, self.learning


def build_overview(
    site: "Site", origin: Origin, *, judging: Judging | None = None, can_search: bool = True
) -> SiteOverview:
    """A server says with `can_search` how its test search went."""
    now, judging = time.time(), judging or partial(compare, site.store)
    upkeep, failures = read_upkeep(site, now), work_list(site, origin, now)
    trend = count_trend(failures.recent, now)
    window = [each.search for each in reversed(failures.recent.searches)]
    clicked = sum(bool(each.click_count) and not each.flag for each in window)
    served = site.rankers.served(origin)
    learning, gain = _learning(site, served, judging, clicked, now)
    live, deployment = what_is_live(site, "real"), site.searcher.deployment("real")
    is_for_visitors = served == site.rankers.served("real")
    if not is_for_visitors:
        theirs = what_is_live(site, origin).answer
        live = replace(live, details=[*live.details, f"For simulated users: {theirs}."])

    to_do = list(tasks.faults(upkeep, can_search, _damaged_in_service(site), now))
    if is_for_visitors:
        to_do += tasks.losing_model(gain, deployment.live)
    if (running := deployment.experiment) and not running.automatic:
        to_do += tasks.own_experiment(judging(running, "real"), now)
    if not site.settings.demo:  # Nobody looks after the demo.
        has_work = deployment.live != DEFAULT_MODEL or bool(running and running.is_trial)
        has_work |= origin == "real" and clicked >= LEAST_NEW_CLICKED
        to_do += tasks.retraining(upkeep, has_work, now)
    to_do += tasks.stale_sources(upkeep, now)
    for notice in network_notices(site.store, origin, window[:WINDOW], site.settings.proxies):
        to_do.append(Task("upkeep", notice.replace("`", "")))
    to_do += tasks.skipped_files(upkeep)
    if origin == "simulated" and site.store.log.has("real"):
        to_do += tasks.failed_queries(work_list(site, "real", now), "real")
    else:
        to_do += tasks.failed_queries(failures, origin)
    return SiteOverview(
        origin=origin,
        notices=traffic_notices(site, origin),
        search=statements.search_statement(upkeep, can_search, len(site.settings.engines), now),
        live=live,
        learning=learning,
        gain=Gain(gain.a_version, served, gain.win_rate, gain.low, gain.high) if gain else None,
        trend=trend,
        tasks=sorted(to_do, key=lambda task: task.kind != "fault"),
    )


def what_is_live(site: "Site", origin: Origin) -> Statement:
    deployment = site.searcher.deployment(origin)
    with site.store.read() as state:
        is_held = state.models.is_held(site.rankers.served(origin))
        return statements.live_statement(deployment, state.models, is_held, time.time())


def reported_origin(site: "Site", chosen: Origin | None, shown: Experiment | None) -> Origin:
    """In the demo, an experiment started by hand has only those who are trying the demo."""
    origin = site.origin(chosen)
    if site.settings.demo and shown and not (chosen or shown.automatic):
        with site.store.read() as state:
            return origin if state.experiments.has_searches(shown.id, origin) else "real"
    return origin


def _learning(
    site: "Site", origin: Origin, judging: Judging, clicked: int, now: float
) -> tuple[Statement, Comparison | None]:
    deployment = site.searcher.deployment(origin)
    with site.store.read() as state:
        lineage, events = state.models.lineage(origin), state.models.in_force(origin)
        findings = Findings(state.experiments.all(origin), lambda each: judging(each, origin))
    question = "Has learning helped" + " simulated users" * (origin == "simulated") + "?"
    live, running = deployment.live, deployment.experiment
    if live == DEFAULT_MODEL and running and running.is_trial:
        return statements.trial_statement(judging(running, origin).comparisons[0], question), None
    if live == DEFAULT_MODEL:
        return statements.untrained_statement(events, findings, clicked, question, now), None
    while lineage[-1] != live and len(lineage) > 1:  # Damaged models are passed over.
        lineage.pop()
    gain = findings.gain(lineage)
    is_measuring = deployment.holdback or (running and {live, DEFAULT_MODEL} <= {*running.rankers})
    return statements.gain_statement(gain, live, bool(is_measuring), question, now), gain


def _damaged_in_service(site: "Site") -> list[str]:
    origin = site.rankers.served("real")
    with site.store.read() as state:
        running = state.experiments.running(origin)
        wanted = {state.models.live(origin), *(running.rankers if running else ())}
    return list(filter(site.rankers.is_damaged, sorted(wanted)))


def traffic_notices(site: "Site", origin: Origin) -> list[str]:
    """Which traffic the figures are of, and where the other is."""
    notices = []
    if origin == "simulated":
        notices.append(
            "Simulated traffic: the gain, the charts and the tables count no real visitor."
        )
    other: Origin = "real" if origin == "simulated" else "simulated"
    if site.settings.demo and origin == "real":
        notices.append("Real visitors' clicks, on the models that simulated clicks trained.")
    elif site.settings.demo and (real := site.store.log.volume("real")).impressions:
        notices.append(
            f"Real visitors have made {sentences.searches(real.impressions)} and "
            f"{sentences.counted(real.clicks, 'click')} here: see `striver report --origin real`."
        )
    elif site.store.log.has(other):
        notices.append(
            f"The log's {other} searches are kept apart: see `striver report --origin {other}`."
        )
    return notices
