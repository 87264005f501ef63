"""What the operator should do next, each with the page or the command for it."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlencode

from striver.core.records import Origin
from striver.core.times import DAY
from striver.experiments.verdicts import Comparison, Standing
from striver.reporting.failed_searches import WorkList
from striver.reporting.sentences import ago, counted, listed, searches
from striver.reporting.upkeep import OVERDUE, Upkeep

SOURCES_PAGE, MODELS_PAGE = "/operator/sources", "/operator/models"
_QUERIES = 5
_SEARCHES_WITHOUT_CLICKS = 30
_LONG_EXPERIMENT = 14 * DAY
_LONGEST_CAUSE, _LONGEST_QUERY = 110, 50
_ENDINGS = {
    "no results": "found nothing",
    "no clicks": "opened nothing",
    "quick return": "came straight back",
    "reformulated": "tried other words",
}


@dataclass(frozen=True, slots=True)
class Task:
    """A fault harms search; upkeep keeps it fresh and learning; a query is a failed search.

    `text` may quote visitors and files. `page` is a path on the server, and `action` its label.
    """

    kind: Literal["fault", "upkeep", "query"]
    text: str
    command: str | None = None
    page: str | None = None
    action: str | None = None


def faults(upkeep: Upkeep, can_search: bool, damaged: Sequence[str], now: float) -> Iterator[Task]:
    """`damaged` are the models that should be serving, and cannot."""
    if not (upkeep.documents or upkeep.engines or upkeep.damaged_collections):
        command = "striver sync" if upkeep.sources else "striver index PATH_OR_URL"
        yield Task("fault", "Add documents: there are none to search.", command)
    elif not can_search:
        yield Task("fault", "A test search failed. The server's log says why.", "striver check")
    for name in upkeep.damaged_collections:
        yield Task("fault", f"The collection {name} cannot be read.", "striver check")
    for each in filter(lambda engine: engine.is_failing, upkeep.engines):
        text = f"{each.name} failed in {each.failures} of its last {searches(each.searches)}"
        cause = _cause(each.last_failure)
        yield Task("fault", f"{text}: {cause}", "striver check", SOURCES_PAGE, "See the engine")
    for source in upkeep.sources:
        if source.state == "failed" and source.last:
            text = f"The sync of {source.name} failed {ago(source.last.time, now)}."
            yield Task(
                "fault", text, shlex.join(["striver", "sync", source.name]), SOURCES_PAGE, "See why"
            )
    for version in damaged:
        yield Task("fault", f"Model {version} is damaged, and serves nobody.", "striver retrain")
    if upkeep.settings_problem:
        text = f"Mend the settings, or nothing will start again: {_cause(upkeep.settings_problem)}"
        yield Task("fault", text, "striver check")


def stale_sources(upkeep: Upkeep, now: float) -> Iterator[Task]:
    if late := [each for each in upkeep.sources if each.state in ("overdue", "not on record")]:
        names = listed([each.name for each in late], most=3)
        times = [each.last.time for each in late if each.last]
        since = f"No sync of {names} is on record"
        if len(times) == len(late):
            since = f"The last sync of {names} was {ago(max(times), now)}"
        yield Task("upkeep", f"{since}. Run it every night.", "striver sync")


def skipped_files(upkeep: Upkeep) -> Iterator[Task]:
    runs = {id(it.last): it.last for it in upkeep.sources if it.state == "incomplete" and it.last}
    if count := sum(run.counts["skipped"] for run in runs.values()):
        what = counted(count, "file or page", "files or pages")
        text = f"The last sync skipped {what}, wholly or in part."
        yield Task("upkeep", text, page=SOURCES_PAGE, action="See which")


def retraining(upkeep: Upkeep, has_work: bool, now: float) -> Iterator[Task]:
    """`has_work` is whether there are clicks to learn from, or models to look after."""
    run, command = upkeep.retraining, "striver retrain"
    if run and run.problem:
        text = f"Retraining failed {ago(run.time, now)}: {_cause(run.problem)}"
        yield Task("fault", text, command)
    elif has_work and (run is None or now - run.time > OVERDUE):
        since = f"Retraining last ran {ago(run.time, now)}" if run else "No retraining is on record"
        yield Task("upkeep", f"{since}. Run it every night, so that search learns.", command)


def own_experiment(standing: Standing, now: float) -> Iterator[Task]:
    experiment = standing.experiment
    is_decided = all(pair.winner for pair in standing.comparisons)
    if is_decided or now - experiment.started > _LONG_EXPERIMENT:
        state = "has its answer" if is_decided else f"began {ago(experiment.started, now)}"
        text = f"Your experiment {experiment.id} {state}. Stop it, so that learning goes on."
        command = f"striver experiment stop {experiment.id}"
        yield Task("upkeep", text, command, MODELS_PAGE, "See it")


def losing_model(gain: Comparison | None, live: str) -> Iterator[Task]:
    if gain and gain.verdict == "worse" and gain.a_version == live:
        text = f"Model {live} does worse than the untrained ranking. Roll it back."
        yield Task("fault", text, f"striver model rollback {live}", MODELS_PAGE, "See it")


def failed_queries(work: WorkList, origin: Origin) -> Iterator[Task]:
    rows, ended = work.rows, work.recent.searches
    if len(ended) >= _SEARCHES_WITHOUT_CLICKS and not any(it.search.click_count for it in ended):
        text = (
            f"None of the last {searches(len(ended))} has a click. If your own pages show"
            " the results, link each to its click_url, or nothing can be learned."
        )
        yield Task("fault", text)
        rows = [row for row in rows if "no results" in row.outcomes]
    for row in rows[:_QUERIES]:
        outcome, count = next(iter(row.outcomes.items()))
        who = counted(row.affected, "visitor" if origin == "real" else "simulated user")
        some = "" if count == row.affected else f"{count:,} "
        query, ending = _cut(row.query, _LONGEST_QUERY), _ENDINGS[outcome]
        text = f"“{query}” failed {who}: {some or 'they '}{ending}."
        page = f"/operator/failed/fix?{urlencode({'q': row.query})}"
        yield Task("query", text, page=page, action="Fix it")


def _cause(problem: str | None) -> str:
    """Its first sentence."""
    return _cut((problem or "").partition(". ")[0].removesuffix(".") + ".", _LONGEST_CAUSE)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
