"""The report's tables, which the terminal, the spreadsheet and the page all show."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from datetime import UTC, datetime

from striver.core.records import Experiment
from striver.experiments.verdicts import Comparison, Standing
from striver.reporting.effects import Effects, QueryEffect
from striver.reporting.estimates import Counterfactual
from striver.reporting.report import Report
from striver.reporting.sentences import counted, reasons, side, spoken
from striver.reporting.site_overview import SiteOverview
from striver.reporting.terms import explained
from striver.reporting.traffic import LISTED, QueryCount, Traffic
from striver.reporting.weights import ModelView
from striver.store.opens import ListUse

Cell = str | int | float | datetime | None
TEXT, COUNT, SHARE, MINUTE = "", ",", ".0%", "%Y-%m-%d %H:%M"


@dataclass(frozen=True, slots=True)
class Table:
    """`columns` has each column's format by its name. `empty` stands in for missing rows."""

    title: str
    columns: dict[str, str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    empty: str = ""
    terms: dict[str, str] = field(default_factory=dict)

    def formatted(self) -> list[list[str]]:
        return [
            [
                "–" if cell is None else format(cell, style)
                for cell, style in zip(row, self.columns.values(), strict=True)
            ]
            for row in self.rows
        ]


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds), UTC)


def tables(report: Report) -> dict[str, Table]:
    """The tables that apply to this report, by name, in the order of reading."""
    return {
        **(_of_standing(report.standing) if report.standing else {}),
        **(_of_effects(report.effects) if report.effects else {}),
        **_of_model(report.model),
        **(_of_estimates(report.counterfactual) if report.counterfactual else {}),
        **(_of_traffic(report.traffic) if report.traffic.searches else {}),
        **(_of_related(report.related) if report.related else {}),
        **_of_backends(report),
        **_of_history(report),
    }


def overview_tables(overview: SiteOverview) -> dict[str, Table]:
    """For a spreadsheet."""
    answers = [[it.question, it.answer, " ".join(it.details)] for it in overview.statements]
    tasks = [[it.kind, it.text, it.command, it.page] for it in overview.tasks]
    periods: list[list[Cell]] = [
        [moment(it.start), it.searches, it.failed, it.success_rate] for it in overview.trend.periods
    ]
    trend = {"from (UTC)": MINUTE, "searches": COUNT, "failed": COUNT, "success rate": SHARE}
    return {
        "overview": Table(
            "Overview", dict.fromkeys(["question", "answer", "details"], TEXT), answers
        ),
        "tasks": Table("To do", dict.fromkeys(["kind", "task", "command", "page"], TEXT), tasks),
        "trend": Table("Searches over time", trend, periods),
    }


def experiment_terms(experiment: Experiment) -> dict[str, str]:
    return explained([*experiment.names, *experiment.rankers, experiment.method, "decisive"])


def _sides(c: Comparison) -> list[Cell]:
    return [side(c.a, c.a_version), side(c.b, c.b_version)]


def _of_standing(standing: Standing) -> dict[str, Table]:
    unit = "a pair of visitors, one from each arm" if standing.arms else "a clicked search"
    note = (
        f"A vote is {unit}. The interval and the verdict hold however often you look"
        f"{', for all pairs together' if len(standing.comparisons) > 1 else ''}; "
        "the sign test holds for one reading only."
    )
    if standing.left_out:
        note += f" Searches left out: {reasons(standing.left_out)}."
    counts = dict.fromkeys(["wins", "losses", "ties", "no clicks"], COUNT)
    rates = dict.fromkeys(["win rate", "at least", "at most"], ".1%")
    found = {
        "votes": Table(
            "Wins, losses and ties",
            {"ranker": TEXT, "against": TEXT, "verdict": TEXT, **counts, **rates}
            | {"sign test p": ".2g"},
            [
                [
                    *_sides(c),
                    *(c.verdict, c.a_wins, c.b_wins, c.ties, c.no_clicks),
                    *(c.win_rate, c.low, c.high, c.sign_test_p),
                ]
                for c in standing.comparisons
            ],
            note,
            terms=explained(["win rate", "95% interval", "sign test p"]),
        )
    }
    if standing.arms:
        found["arms"] = Table(
            "Arms of the split",
            {"ranker": TEXT, "visitors": COUNT, "searches": COUNT, "clicks a search": ".3f"}
            | {"abandoned": ".1%", "reciprocal click rank": ".3f"},
            [
                [
                    side(arm.name, arm.version),
                    *(arm.visitors, arm.searches),
                    *(arm.click_rate, arm.abandonment, arm.reciprocal_rank),
                ]
                for arm in standing.arms
            ],
            "Rates are means over visitors; the verdict rests on the reciprocal click rank of "
            "each visitor's first search. The "
            f"arms' sizes differ {'beyond' if standing.ratio_mismatch else 'only by'} chance.",
            terms=explained(["abandoned", "reciprocal click rank"]),
        )
    return found


def _of_effects(effects: Effects) -> dict[str, Table]:
    def table(verb: str, queries: list[QueryEffect]) -> Table:
        return Table(
            f"Queries that {spoken(effects.new)} {verb} most",
            {"query": TEXT, "for": COUNT, "against": COUNT},
            [[each.query, each.wins, each.losses] for each in queries],
            f"Visitors who preferred {effects.new} to {effects.old}, and the reverse, in "
            f"experiment {effects.experiment}. A few votes are a hint, not proof.",
            empty="None so far.",
        )

    return {"helped": table("helps", effects.helped), "hurt": table("hurts", effects.hurt)}


def _of_model(model: ModelView) -> dict[str, Table]:
    found = {
        "weights": Table(
            f"Weights of {spoken(model.version)}",
            {"feature": TEXT, "weight": "+.3f"},
            [[each.label, each.weight] for each in model.weights],
            "A positive weight moves a result up. The largest come first.",
            empty="This learner's function is not a sum of weights; see `striver explain`.",
            terms=explained(["feature"]),
        )
    }
    if model.previous and model.weights:
        found["changes"] = Table(
            f"Changes since {spoken(model.previous)}",
            {"feature": TEXT, "before": "+.3f", "now": "+.3f", "change": "+.3f"},
            [[each.label, each.previous, each.weight, each.change] for each in model.changes],
            empty="No weight changed.",
        )
    if model.training and (curve := model.training.offline_curve).queries:
        found["curve"] = Table(
            "Held-out preferences violated",
            {"training queries": COUNT, **dict.fromkeys(curve.errors, ".2%")},
            list(zip(curve.queries, *curve.errors.values(), strict=True)),
            "How often a ranker puts a preferred result below another, on queries that the "
            "model did not learn from. Lower is better. The click memory has no part in this.",
            terms=explained(["preference", "click memory", *curve.errors]),
        )
    return found


def _of_estimates(estimates: Counterfactual) -> dict[str, Table]:
    note = (
        f"How high each ranker would have put the last {counted(estimates.clicks, 'click')}"
        f", corrected for position; higher is better. The lead over {estimates.reference} has its "
        "95% interval. Rankers that made the pages are flattered: only an experiment proves a gain."
    )
    if estimates.too_new:
        note += f" Too few clicks since training to judge {' or '.join(estimates.too_new)}."
    leads = dict.fromkeys(["lead", "at least", "at most"], "+.3f")
    rows = list(map(astuple, estimates.rankers))
    terms = explained(each.ranker for each in estimates.rankers)
    columns = {"ranker": TEXT, "estimate": ".3f", **leads}
    return {"estimates": Table("Counterfactual estimates", columns, rows, note, terms=terms)}


def _of_traffic(traffic: Traffic) -> dict[str, Table]:
    columns = {"query": TEXT, "searches": COUNT, "visitors": COUNT}

    def limit(name: str) -> str:
        count = traffic.query_counts[name]
        return f"The commonest {LISTED} of {count:,} queries." if count > LISTED else ""

    def unanswered(title: str, name: str, queries: list[QueryCount]) -> Table:
        rows: list[list[Cell]] = [[each.query, each.searches, each.visitors] for each in queries]
        return Table(title, columns, rows, limit(name), empty="None.")

    return {
        "top": Table(
            "Top queries",
            columns | {"clicked": SHARE},
            list(map(astuple, traffic.top_queries)),
            limit("top_queries"),
        ),
        "no_results": unanswered("Queries with no results", "no_results", traffic.no_results),
        "no_clicks": unanswered("Queries with no clicks", "no_clicks", traffic.no_clicks),
        "days": Table(
            "Searches by day",
            {"day (UTC)": TEXT, "with a click": SHARE, "searches": COUNT},
            [[each.day, each.clicked, each.searches] for each in traffic.days],
        ),
        "ranks": Table(
            "Clicks by rank",
            {"rank": TEXT, "clicks": COUNT, "share": SHARE},
            list(map(astuple, traffic.clicks_by_rank)),
            empty="No clicks yet.",
        ),
    }


def _of_related(uses: Sequence[ListUse]) -> dict[str, Table]:
    table = Table(
        "Related documents and suggestions",
        {"where": TEXT, "rests on": TEXT, "shown": COUNT, "opened": COUNT, "per list": ".2f"},
        [[*astuple(each), each.opened / each.shown if each.shown else None] for each in uses],
        "Lists that were lately shown, and the documents opened from them. A list rests on "
        "visitors if several of them opened one of its documents along with the page.",
    )
    return {"related": table}


def _of_backends(report: Report) -> dict[str, Table]:
    table = Table(
        "Backends",
        {"backend": TEXT, "share of clicks": SHARE, "alone": SHARE}
        | {"median ms": ",.1f", "95th percentile ms": ",.1f", "failures": COUNT},
        [astuple(each)[:-1] for each in report.backends],
        "The share of clicked results that a backend had in its top ten, and that it alone had "
        "there. From samples of the newest searches.",
        terms=explained(["backend", "95th percentile"]),
    )
    return {"backends": table} if report.backends else {}


def _of_history(report: Report) -> dict[str, Table]:
    events = Table(
        "Model history",
        {"when (UTC)": MINUTE, "model": TEXT, "was": TEXT, "why": TEXT},
        [[moment(e.time), e.model, e.action, e.reason] for e in report.history],
        empty="No model yet. Run `striver retrain` from cron; it waits until there are clicks.",
    )
    others = Table(
        "Other experiments",
        {"id": "d", "ranker": TEXT, "against": TEXT, "verdict": TEXT}
        | {"wins": COUNT, "losses": COUNT, "ended": TEXT},
        [
            [
                each.experiment.id,
                *_sides(c),
                *(c.verdict, c.a_wins, c.b_wins, _ending(each.experiment, report)),
            ]
            for each in report.other_standings
            for c in each.comparisons
        ],
        terms=explained(name for each in report.other_standings for name in each.experiment.names),
    )
    return {"history": events, **({"experiments": others} if others.rows else {})}


def _ending(experiment: Experiment, report: Report) -> str:
    # One for simulated users replaces an earlier one for them alone.
    replaced = (
        any(later.id > experiment.id for later in report.experiments) and not experiment.origin
    )
    return experiment.outcome or ("goes on for real visitors" if replaced else "still running")
