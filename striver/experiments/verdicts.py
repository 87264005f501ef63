"""Where an experiment stands: a verdict on each pair of its rankers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np
from pydantic import TypeAdapter, ValidationError

from striver.core.records import Experiment, Integers, Origin
from striver.core.times import DAY
from striver.evaluation import significance, votes
from striver.evaluation.votes import Tally, Verdict
from striver.store.database import Database
from striver.store.erasing import Erased, erase_before
from striver.store.outcomes import Outcomes, experiments_before, read_outcomes, read_times
from striver.store.store import Store

Reading = Callable[[Database, Experiment, Origin], Outcomes]
"""`read_outcomes`, or a cache of it."""

BUSY = "busy visitor"
_POINTS = 80
_adapter = cache(TypeAdapter)
_SHORTEST_PACE = 1 / 24  # Days. A few searches in one minute say nothing of the daily traffic.


@dataclass(frozen=True, slots=True)
class Point:
    """The win rate and its interval, from the votes up to a time."""

    time: float
    votes: int
    win_rate: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Comparison:
    """Ranker `a` against `b`. The win rate, its interval and the verdict are those of `a`.

    A vote is a clicked search or, in a split, a pair of visitors.
    """

    a: str
    b: str
    a_version: str
    b_version: str
    a_wins: int
    b_wins: int
    ties: int
    no_clicks: int
    sign_test_p: float
    win_rate: float | None
    low: float
    high: float
    verdict: Verdict
    winner: str | None
    searches_needed: int | None
    days_needed: float | None
    unit: str
    timeline: list[Point]

    def reversed(self) -> "Comparison":
        """The same comparison, seen from `b`."""
        opposite: dict[Verdict, Verdict] = {"better": "worse", "worse": "better"}
        return replace(
            self,
            a=self.b,
            b=self.a,
            a_version=self.b_version,
            b_version=self.a_version,
            a_wins=self.b_wins,
            b_wins=self.a_wins,
            win_rate=None if self.win_rate is None else 1 - self.win_rate,
            low=1 - self.high,
            high=1 - self.low,
            verdict=opposite.get(self.verdict, self.verdict),
            timeline=[
                Point(p.time, p.votes, 1 - p.win_rate, 1 - p.high, 1 - p.low) for p in self.timeline
            ],
        )


@dataclass(frozen=True, slots=True)
class Arm:
    """One side of a split. Each rate is a mean over visitors, so all weigh the same."""

    name: str
    version: str
    visitors: int
    searches: int
    click_rate: float | None
    """Clicks a search."""
    abandonment: float | None
    """The share of searches without a click."""
    reciprocal_rank: float | None
    """One over the rank of the highest click; 0 without one."""


@dataclass(frozen=True, slots=True)
class Standing:
    """One experiment, on one kind of traffic."""

    experiment: Experiment
    origin: Origin
    searches: int
    visitors: int
    """Those who voted: networks, where an interleaving counts by them."""
    left_out: dict[str, int]
    last_impression: int
    """This and the times are of the searches that can vote."""
    first_time: float | None
    last_time: float | None
    days: float
    too_few_visitors: bool
    """Whether searches were left out for want of other visitors."""
    ratio_mismatch: bool
    """Whether a split's arms differ in size beyond chance, which withholds its verdicts."""
    arms: list[Arm]
    comparisons: list[Comparison]

    @property
    def has_votes(self) -> bool:
        return any(comparison.timeline for comparison in self.comparisons)


@dataclass(frozen=True, slots=True)
class _Votes:
    """One pair's votes in order, each with the number of the impression that it dates from."""

    signs: Integers
    numbers: Integers
    tally: Tally
    no_clicks: int

    def checkpoints(self) -> Integers:
        """Evenly spaced decisive votes, ending with the last."""
        decisive = np.flatnonzero(self.signs)
        return decisive[:: -(len(decisive) // _POINTS + 1)][::-1]


def compare(
    store: Store, experiment: Experiment, origin: Origin, read: Reading = read_outcomes
) -> Standing:
    """Judge the experiment's searches, late clicks included; or as it stood before a pruning."""
    logged = _from_log(store, experiment, origin, read)
    with store.read() as state:
        data = state.curation.artefact(_kept_name(experiment.id, origin))
    try:
        kept: Standing = _adapter(Standing).validate_json(data) if data else logged
    except ValidationError:
        return logged
    # A running experiment follows the log, unless that has lost a verdict which was reached.
    is_over = experiment.stopped is not None and kept.searches > logged.searches
    return replace(kept, experiment=experiment) if is_over or _won(kept) > _won(logged) else logged


def prune(store: Store, before: float, *, routine: bool = False) -> Erased:
    """Delete the searches older than this, and keep the sums that they gave their experiments."""
    with store.read() as state:
        experiments = {each.id: each for each in state.experiments.all()}
    standings = [
        compare(store, experiments[number], origin)
        for number, origin in experiments_before(store.database, before)
        if number in experiments
    ]
    if standings:
        with store.change() as state:
            for each in standings:
                name = _kept_name(each.experiment.id, each.origin)
                state.curation.set_artefact(name, _adapter(Standing).dump_json(each))
    return erase_before(store.database, before, routine=routine)


def over_the_cap(store: Store, standing: Standing, read: Reading) -> set[int]:
    """The numbers of an interleaving's clicked searches that busy visitors made past their cap."""
    if BUSY not in standing.left_out:
        return set()
    outcomes = read(store.database, standing.experiment, standing.origin)
    return set(outcomes.numbers[~votes.counted(outcomes.voters)].tolist())


def _kept_name(experiment_id: int, origin: Origin) -> str:
    return f"standing {experiment_id} {origin}"


def _won(standing: Standing) -> int:
    return sum(each.winner is not None for each in standing.comparisons)


def _from_log(store: Store, experiment: Experiment, origin: Origin, read: Reading) -> Standing:
    outcomes = read(store.database, experiment, origin)
    pairs = list(combinations(range(len(experiment.rankers)), 2))
    left_out = dict(outcomes.flagged)
    arms: list[Arm] = []
    if experiment.method == "split":
        outcomes, busy = _within_network_caps(outcomes)
        arms, by_pair = _split(outcomes, experiment, pairs)
    else:
        busy, by_pair = _interleaved(outcomes, pairs)
    left_out |= {BUSY: busy} if busy else {}
    dated = [int(n) for cast in by_pair for n in cast.numbers[cast.checkpoints()]]
    span = [*outcomes.numbers[:1].tolist(), *outcomes.numbers[-1:].tolist()]
    times = read_times(store.database, span + dated)
    first, last = min(times.values(), default=None), max(times.values(), default=None)
    days = ((last or 0) - (first or 0)) / DAY
    visitors = int(outcomes.visitors.max(initial=-1)) + 1
    too_few = visitors < votes.QUORUM and BUSY in left_out
    mismatch = bool(arms) and significance.is_uneven([arm.visitors for arm in arms])
    alpha = significance.ALPHA / len(pairs)

    def judged(a: int, b: int, cast: _Votes) -> Comparison:
        tally = cast.tally
        verdict = "undecided" if mismatch else tally.verdict(alpha)
        timeline = _timeline(cast, alpha, times)
        searches_needed = days_needed = None
        if verdict == "undecided" and timeline and not (too_few or mismatch):
            more = significance.votes_to_decide(*tally.effective, alpha) / sum(tally.effective)
            searches_needed = math.ceil(more * outcomes.searches)
            days_needed = more * max(days, _SHORTEST_PACE)
        return Comparison(
            a=experiment.names[a],
            b=experiment.names[b],
            a_version=experiment.rankers[a],
            b_version=experiment.rankers[b],
            a_wins=tally.wins,
            b_wins=tally.losses,
            ties=tally.ties,
            no_clicks=cast.no_clicks,
            sign_test_p=significance.sign_test(tally.wins, tally.losses),
            win_rate=timeline[-1].win_rate if timeline else None,
            low=timeline[-1].low if timeline else 0.0,
            high=timeline[-1].high if timeline else 1.0,
            verdict=verdict,
            winner={"better": experiment.names[a], "worse": experiment.names[b]}.get(verdict),
            searches_needed=searches_needed,
            days_needed=days_needed,
            unit="pairs of visitors" if arms else "searches",
            timeline=timeline,
        )

    return Standing(
        experiment=experiment,
        origin=origin,
        searches=outcomes.searches,
        visitors=visitors,
        left_out=left_out,
        last_impression=max(span, default=0),
        first_time=first,
        last_time=last,
        days=days,
        too_few_visitors=too_few,
        ratio_mismatch=mismatch,
        arms=arms,
        comparisons=[judged(*pair, cast) for pair, cast in zip(pairs, by_pair, strict=True)],
    )


def _interleaved(outcomes: Outcomes, pairs: list[tuple[int, int]]) -> tuple[int, list[_Votes]]:
    """How many clicked searches the cap left out, and each pair's votes."""
    kept = votes.counted(outcomes.voters)
    credits, visitors = outcomes.credits[:, kept], outcomes.voters[kept]
    numbers = outcomes.numbers[kept]
    no_clicks = outcomes.searches - sum(outcomes.flagged.values()) - len(kept)
    signs = (np.sign(credits[a] - credits[b]) for a, b in pairs)
    by_pair = [_Votes(each, numbers, votes.tally(each, visitors), no_clicks) for each in signs]
    return len(kept) - len(visitors), by_pair


def _within_network_caps(outcomes: Outcomes) -> tuple[Outcomes, int]:
    """A split without the visitors beyond their network's cap, and how many searches they made."""
    if outcomes.voters is outcomes.visitors:
        return outcomes, 0
    arrivals = np.sort(np.unique(outcomes.visitors, return_index=True)[1])
    admitted = arrivals[votes.counted(outcomes.voters[arrivals])]
    kept = np.isin(outcomes.visitors, outcomes.visitors[admitted])
    arrays = ("numbers", "voters", "arms", "top_clicks", "click_counts")
    visitors = np.unique(outcomes.visitors[kept], return_inverse=True)[1]
    rest = {name: getattr(outcomes, name)[kept] for name in arrays}
    within = replace(outcomes, visitors=visitors, credits=outcomes.credits[:, kept], **rest)
    return within, int(np.count_nonzero(~kept))


def _split(
    outcomes: Outcomes, experiment: Experiment, pairs: list[tuple[int, int]]
) -> tuple[list[Arm], list[_Votes]]:
    visitors, top = outcomes.visitors, outcomes.top_clicks
    first_search = np.full(visitors.max(initial=-1) + 1, len(visitors))
    np.minimum.at(first_search, visitors, np.arange(len(visitors)))
    arrivals = np.sort(first_search)
    reciprocals = (top > 0) / np.maximum(top, 1.0)
    measures = (outcomes.click_counts, (top == 0).astype(np.int8), reciprocals)
    means = [votes.visitor_means(visitors, measure) for measure in measures]
    entries = [arrivals[outcomes.arms[arrivals] == arm] for arm in range(len(experiment.rankers))]
    arms = []
    for arm, entered in enumerate(entries):
        rates = [float(mean[visitors[entered]].mean()) if len(entered) else None for mean in means]
        searches = int(np.count_nonzero(outcomes.arms == arm))
        arms.append(
            Arm(experiment.names[arm], experiment.rankers[arm], len(entered), searches, *rates)
        )

    by_pair = []
    for a, b in pairs:
        size = min(len(entries[a]), len(entries[b]))
        both = np.array([entries[a][:size], entries[b][:size]])
        scores = reciprocals[both]
        clicked = scores.any(axis=0)
        signs = votes.split_signs(*scores[:, clicked])
        numbers = outcomes.numbers[both.max(axis=0)[clicked]]
        by_pair.append(_Votes(signs, numbers, votes.tally(signs), size - len(signs)))
    return arms, by_pair


def _timeline(cast: _Votes, alpha: float, times: dict[int, float]) -> list[Point]:
    at = cast.checkpoints()
    wins, losses = np.cumsum(cast.signs > 0)[at], np.cumsum(cast.signs < 0)[at]
    redundancy = cast.tally.redundancy
    lows, highs = significance.win_rate_interval(wins / redundancy, losses / redundancy, alpha)
    columns = (cast.numbers[at], wins + losses, wins / (wins + losses), lows, highs)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [Point(times[number], *rest) for number, *rest in rows]


def evidence(c: Comparison) -> str:
    """How `a` fared, to follow its name."""
    if c.win_rate is None:
        return "has had no decisive vote"
    rate, low, high = percentages(c)
    return f"won {rate} of {c.a_wins + c.b_wins:,} decisive {c.unit} (95% interval {low} to {high})"


def percentages(c: Comparison) -> list[str]:
    """The win rate and its interval. Rounding must not make a decided one seem to touch a half."""
    digits = 1 if min(abs(c.low - 0.5), abs(c.high - 0.5)) < 0.01 else 0
    return [f"{share or 0:.{digits}%}" for share in (c.win_rate, c.low, c.high)]
