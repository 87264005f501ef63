"""The report, as one value. It reads one kind of traffic, real or simulated."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from striver.core.errors import StriverError
from striver.core.records import DEFAULT_MODEL, Experiment, Impression, Origin
from striver.experiments.schedule import searches_left
from striver.experiments.status import Findings
from striver.experiments.verdicts import Standing, compare
from striver.ranking.renaming import as_of_today
from striver.reporting import sentences
from striver.reporting.backends import BackendStatistics, backend_statistics
from striver.reporting.effects import Effects, query_effects
from striver.reporting.estimates import Counterfactual, estimate_rankers
from striver.reporting.headline import headline
from striver.reporting.networks import network_notices
from striver.reporting.site_overview import (
    SiteOverview,
    build_overview,
    reported_origin,
    traffic_notices,
)
from striver.reporting.traffic import WINDOW, Traffic, count_traffic
from striver.reporting.weights import ModelView, view_model
from striver.settings import BASELINES
from striver.store.models import Event
from striver.store.opens import ListUse, list_use
from striver.store.outcomes import read_outcomes
from striver.store.recent import LoggedSearch, recent_searches

if TYPE_CHECKING:
    from striver.site import Site

CLICKED_SAMPLE = 300
_OTHER_EXPERIMENTS = 6
_INTERACTIONS = 100_000


@dataclass(frozen=True, slots=True)
class Report:
    """Lists of experiments and events have the newest first."""

    site: str
    time: float
    origin: Origin
    live: str
    headline: str
    notices: list[str]
    standing: Standing | None
    effects: Effects | None
    model: ModelView
    counterfactual: Counterfactual | None
    traffic: Traffic
    related: list[ListUse]
    backends: list[BackendStatistics]
    other_standings: list[Standing]
    experiments: list[Experiment]
    history: list[Event]
    read_overview: Callable[[], SiteOverview]
    """On request, as the page of details does without it."""
    trial_searches_left: int | None
    """Until the experiment ends without a verdict, if it is a running trial."""


def build_report(
    site: "Site", origin: Origin | None = None, experiment_id: int | None = None
) -> Report:
    """The report on one experiment: by default the running one, or else the newest."""
    store, settings = site.store, site.settings
    with store.read() as state:
        named = _named(
            state.experiments.all(), experiment_id, origin and site.rankers.served(origin)
        )
    chosen, origin = origin, site.origin(origin or (named.origin if named else None))
    served = site.rankers.served(origin)
    with store.read() as state:
        experiments = state.experiments.all(served)
        lineage = state.models.lineage(served)
        entries = state.models.entries(served)
        history = state.models.history(served)
        running = state.experiments.running(served) or state.experiments.holdback(served)
        shown = named or running or next(reversed(experiments), None)
    if settings.demo:
        origin = reported_origin(site, chosen, shown)
    read = cache(read_outcomes)
    judging = cache(partial(compare, store, read=read))

    def standing_of(experiment: Experiment) -> Standing:
        return judging(experiment, origin)

    standing = standing_of(shown) if shown else None
    recent = [each for each in reversed(experiments) if each != shown][:_OTHER_EXPERIMENTS]
    others = [each for each in map(standing_of, recent) if each.searches]
    # A trial that has only just begun has nothing to show, so the one before it stands in.
    telling = [each for each in (standing, *(() if named else others)) if each and each.has_votes]

    window = recent_searches(store.database, origin, WINDOW)
    clicked = _clicked_sample(site, window)
    backends = backend_statistics(store.log, settings, window, clicked.values())
    site.searcher.deployment(origin)  # Drops the models that an erasure has rewritten.
    damaged: set[str] = set()
    _last_sound(site, lineage, 1, damaged)
    lineage = [version for version in lineage if version not in damaged]
    tested = [n for n, each in enumerate(entries, 1) if named and each.version in named.rankers]
    versions = [each.version for each in entries[: max(tested, default=len(entries))]]
    viewed = _last_sound(site, versions, 2, damaged)
    model = view_model(site.rankers, [each for each in entries if each.version in viewed])
    names = [lineage[-1], DEFAULT_MODEL, model.version, *BASELINES, *settings.backend_names]
    on_trial = standing and standing.experiment.is_trial and standing.experiment.stopped is None
    tried = [e.summary for e in entries if on_trial and shown and e.version == shown.rankers[0]]
    return Report(
        site=settings.name,
        time=time.time(),
        origin=origin,
        live=lineage[-1],
        headline=headline(lineage, Findings(experiments, standing_of), origin),
        notices=_notices(site, origin, standing, backends, window, damaged),
        standing=standing,
        effects=query_effects(store, site.index.reader(), telling[0], read) if telling else None,
        model=model,
        counterfactual=estimate_rankers(clicked, site.rankers, names, entries),
        traffic=count_traffic(store, origin, window),
        related=list_use(store.database, _INTERACTIONS) if origin == "real" else [],
        backends=backends,
        other_standings=others,
        experiments=experiments[::-1],
        history=history[::-1],
        read_overview=cache(partial(build_overview, site, origin, judging=judging)),
        trial_searches_left=searches_left(standing, tried[0]) if standing and tried else None,
    )


def _last_sound(site: "Site", versions: list[str], count: int, damaged: set[str]) -> list[str]:
    """So many versions from the end that can be loaded. Those passed over join `damaged`."""
    sound: list[str] = []
    for version in reversed(versions):
        if site.rankers.is_damaged(version):
            damaged.add(version)
        else:
            sound.append(version)
        if len(sound) == count:
            break
    return sound


def _named(
    experiments: Sequence[Experiment], wanted: int | None, origin: Origin | None
) -> Experiment | None:
    if wanted is None:
        return None
    found = next((each for each in experiments if each.id == wanted), None)
    if found is None:
        raise StriverError(f"There is no experiment {wanted}. See `striver experiment list`.")
    if origin and found.origin not in (None, origin):
        raise StriverError(
            f"Only {found.origin} traffic took part in experiment {wanted}. Leave out the origin."
        )
    return found


def _clicked_sample(site: "Site", window: Sequence[LoggedSearch]) -> Mapping[int, Impression]:
    """The newest clicked searches, whole, under the backends' present names."""
    numbers = [each.number for each in window if each.click_count and not each.flag]
    today = partial(as_of_today, sources=site.settings.backend_names, renamed=site.settings.renamed)
    return {
        number: replace(impression, snapshot=today(impression.snapshot))
        for number, impression in site.store.log.fetch(numbers[:CLICKED_SAMPLE])
        if impression.snapshot
    }


def _notices(
    site: "Site",
    origin: Origin,
    standing: Standing | None,
    backends: Sequence[BackendStatistics],
    window: Sequence[LoggedSearch],
    damaged: set[str],
) -> list[str]:
    """What the reader must know before trusting the figures."""
    notices = [
        f"Model {each} is damaged, and serves nobody: see `striver check`."
        for each in sorted(damaged)
    ]
    notices += traffic_notices(site, origin)
    notices += network_notices(site.store, origin, window, site.settings.proxies)
    if standing and standing.ratio_mismatch:
        notices.append(
            "The split's arms differ in size by more than chance, so it gives no verdict. "
            "Look for a cache or a failure that affects one arm."
        )
    notices += [
        f"{backend.name} failed in {backend.failures:,} of the last "
        f"{sentences.searches(len(window))} ({backend.last_failure}). "
        "Such searches neither teach nor vote."
        for backend in backends
        if backend.failures >= max(1, len(window) / 100)
    ]
    running = site.searcher.deployment(origin).experiment
    if running and not running.automatic:
        notices.append(
            f"While your experiment {running.id} runs, {running.share:.0%} of visitors get its "
            "rankers in place of the live one."
        )
    return notices
