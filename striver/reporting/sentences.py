"""The report's findings and captions, in plain sentences."""

import math
from collections.abc import Mapping, Sequence

from striver.core.records import DEFAULT_MODEL, Origin
from striver.core.times import DAY, moment
from striver.evaluation.votes import QUORUM
from striver.experiments.verdicts import Comparison, Standing, evidence
from striver.reporting.traffic import Traffic
from striver.reporting.trend import Period, Trend
from striver.reporting.weights import ModelView
from striver.store.models import version_number

_NEGLIGIBLE = 0.05
"""A win rate known to lie this close to a half is no difference worth waiting for."""


def counted(number: int, one: str, many: str = "") -> str:
    """Such as "1 click" or "1,200 searches"."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def searches(number: int) -> str:
    return counted(number, "search", "searches")


def listed(names: Sequence[str], most: int = 10) -> str:
    """Such as "a, b and c", or "a, b and 5 more"."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def ago(then: float, now: float) -> str:
    """Such as "3 hours ago"."""
    for unit, seconds, least in (("day", DAY, 2), ("hour", 3600, 1), ("minute", 60, 1)):
        if (count := int((now - then) // seconds)) >= least:
            return f"{counted(count, unit)} ago"
    return "just now"


def reasons(left_out: Mapping[str, int]) -> str:
    """Such as "12 robot, 3 degraded"."""
    ordered = sorted(left_out.items(), key=lambda item: -item[1])
    return ", ".join(f"{count:,} {reason}" for reason, count in ordered)


def spoken(version: str) -> str:
    """A frozen name, as a sentence has it."""
    if version == DEFAULT_MODEL:
        return "the untrained ranking"
    return f"model {version}" if version_number(version) else version


def side(name: str, version: str) -> str:
    """A ranker as the operator named it, with what that stood for."""
    return name if name == version else f"{name} ({version})"


def finding(c: Comparison, standing: Standing, left: int | None = None) -> str:
    """The verdict on one pair, and what is still needed of the searches that a trial has `left`."""
    a, b = side(c.a, c.a_version), side(c.b, c.b_version)
    if c.verdict != "undecided" and c.a_version == c.b_version:
        return (
            f"A false alarm: both sides are {a}, yet the first {evidence(c)}. "
            "At most one A/A test in twenty should end so."
        )
    if c.verdict != "undecided":
        return f"{a} is {c.verdict} than {b}: it {evidence(c)}."
    if c.win_rate is None:
        why = "no search yet" if not standing.searches else "no click has told them apart yet"
        return f"{a} against {b}: {why}."
    outlook = _outlook(c, standing, left)
    return f"{a} against {b} is undecided: it {evidence(c)}. {outlook}".strip()


def _outlook(c: Comparison, standing: Standing, left: int | None) -> str:
    if c.a_version == c.b_version:
        return "That is as it should be, as both sides are the same."
    if max(0.5 - c.low, c.high - 0.5) < _NEGLIGIBLE:
        return "Any difference is small."
    if standing.too_few_visitors:
        return f"Until {QUORUM} visitors have clicked, each has one vote."
    running = standing.experiment.stopped is None
    if c.searches_needed is None or c.days_needed is None or not running:
        return ""
    if standing.experiment.is_holdback:  # Its count starts again from time to time.
        return "The comparison goes on."
    if left is not None and _rounded(c.searches_needed) > left:
        ends = f"in about {searches(left)}" if left else "with the next retraining"
        return f"The trial ends {ends}, most likely without a winner. The live ranking then stays."
    days = counted(_rounded(c.days_needed), "day") if c.days_needed >= 1 else "under a day"
    more = counted(_rounded(c.searches_needed), "more search", "more searches")
    return f"A verdict needs about {more}: {days} at this pace."


def _rounded(estimate: float) -> int:
    """To two significant digits."""
    return int(round(math.ceil(estimate), 1 - int(math.log10(estimate))))


def experiment_caption(standing: Standing) -> str:
    experiment = standing.experiment
    whom = "searches" if experiment.automatic else "visitors"
    share = f", on {experiment.share:.0%} of {whom}" if experiment.share < 1 else ""
    state = f"Ended ({experiment.outcome})" if experiment.stopped is not None else "Running"
    span = _span(standing.first_time, standing.last_time)
    return f"{state}: {experiment.method}{share}; {searches(standing.searches)}{span}."


def model_caption(model: ModelView) -> str:
    if model.time is None or (facts := model.training) is None:
        return "No model has been trained yet. These weights serve until one is promoted."
    if not facts.learner:
        return " ".join(facts.notes)
    caption = (
        f"Trained {moment(model.time)} by {facts.learner}, on "
        f"{counted(facts.clicks, facts.origin + ' click')} for "
        f"{counted(facts.queries, 'query', 'queries')}."
    )
    if facts.remembered:
        caption += f" Beside its weights, it remembers the clicks on {facts.remembered:,}."
    return " ".join([caption, *facts.notes])


def traffic_caption(traffic: Traffic) -> str:
    if not traffic.logged:
        return "No search has been logged yet. Run `striver serve`, and visitors' searches appear."
    caption = f"The newest {searches(traffic.logged)}"
    caption += f"{_span(traffic.first_time, traffic.last_time)}."
    return caption + (f" Left out: {reasons(traffic.left_out)}." if traffic.left_out else "")


def traffic_figures(traffic: Traffic) -> dict[str, str]:
    """The figures to read first, by their labels."""
    if not traffic.searches:
        return {}
    return {
        "searches": f"{traffic.searches:,}",
        "visitors": f"{traffic.visitors:,}",
        "clicks": f"{traffic.clicks:,}",
        "with a click": f"{traffic.clicked_searches / traffic.searches:.0%}",
        "with no results": f"{traffic.empty_searches / traffic.searches:.1%}",
    }


def trend_caption(trend: Trend) -> str:
    if not trend.periods:
        caption = "The log has no searches to count yet."
    else:
        first = f"the newest {searches(trend.total.searches)}, " * trend.is_cut
        caption = (
            f"{sentence_case(first + 'since')} {moment(trend.total.start)}."
            " A search succeeds when its visitor opens a result and does not come straight back."
        )
    return caption + (f" Left out: {reasons(trend.left_out)}." if trend.left_out else "")


def trend_title(trend: Trend, origin: Origin) -> str:
    days, seconds = divmod(trend.period_seconds, DAY)
    step = counted(days, "day") if days else counted(seconds // 3600, "hour")
    title = "Simulated searches" if origin == "simulated" else "Searches"
    return title + f" (a bar for each {step.removeprefix('1 ')})" * bool(trend.periods)


def period_figures(period: Period) -> dict[str, str]:
    """By their labels."""
    rate = "–" if period.success_rate is None else f"{period.success_rate:.0%}"
    return {
        "searches": f"{period.searches:,}",
        "success rate": rate,
        "failed": f"{period.failed:,}",
    }


def week_on_week(trend: Trend, label: str) -> str:
    before, last = (period_figures(week)[label] for week in trend.weeks)
    return f"last week {last}, the one before {before}"


def _span(first: float | None, last: float | None) -> str:
    if first is None or last is None:
        return ""
    return f", from {moment(first).removesuffix(' UTC')} to {moment(last)}"
