"""Where the marks of each chart go, in percent of its plot from the top left."""

import bisect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from striver.core.times import DAY
from striver.core.training_summary import LearningCurve
from striver.experiments.verdicts import Point
from striver.reporting.report_tables import moment
from striver.reporting.trend import Period, Trend

Ticks = list[tuple[float, str]]
Axis = tuple[Callable[[float], float], Ticks]
_LABEL_GAP = 6.5  # One line of text, in percent of a tall chart.
_FEWEST_SLOTS = 8
_STEPS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.25)


@dataclass(frozen=True, slots=True)
class ChartLine:
    """`points` are as SVG writes them. The name stands to the right of the end, at `label_y`."""

    name: str
    points: str
    end: tuple[float, float]
    label_y: float


@dataclass(frozen=True, slots=True)
class Chart:
    lines: list[ChartLine]
    x_ticks: Ticks
    y_ticks: Ticks
    band: str = ""
    level: float | None = None
    """The height of the line that means no difference."""


@dataclass(frozen=True, slots=True)
class Mark:
    """A period's slot from `x`, and the height of its value."""

    x: float
    width: float
    y: float
    label: str
    period: Period


@dataclass(frozen=True, slots=True)
class Scale:
    """Maps values from `low` to `high` onto 0 to 100; without a range, onto the middle."""

    low: float
    high: float

    def __call__(self, value: float) -> float:
        span = self.high - self.low
        return round(min(max(0, (value - self.low) / span), 1) * 100, 2) if span else 50.0


def scale_with_zero(*values: float) -> Scale:
    """For bars, which start at zero."""
    return Scale(min(0, *values), max(0, *values))


def win_rate_chart(timeline: Sequence[Point]) -> Chart:
    """The win rate within its interval. The early, wide part of the band may run off the axis."""
    settled = timeline[len(timeline) // 5 :]
    shown = [0.48, 0.52, *(p.win_rate for p in timeline)]
    shown += [end for point in settled for end in (point.low, point.high)]
    y, y_ticks = _share_axis(min(shown), max(shown))
    # Imported searches need not arrive in the order of time.
    times = np.maximum.accumulate([point.time for point in timeline]).tolist()
    x = Scale(times[0], times[-1])
    xs, span = list(map(x, times)), x.high - x.low
    style = "%d %b" if span > 4 * DAY else "%d %b %H:%M" if span > 600 else "%H:%M:%S"
    marked = (x.low, x.low + span / 2, x.high) if span else (x.low,)
    rates = [y(point.win_rate) for point in timeline]
    edges = [y(p.high) for p in timeline] + [y(p.low) for p in reversed(timeline)]
    return Chart(
        [
            ChartLine(
                f"{timeline[-1].win_rate:.0%}", _points(xs, rates), (xs[-1], rates[-1]), rates[-1]
            )
        ],
        [(x(time), f"{moment(time):{style}}") for time in marked],
        y_ticks,
        band=_points(xs + xs[::-1], edges),
        level=y(0.5),
    )


def curve_chart(curve: LearningCurve) -> Chart:
    """Each ranker's errors against the number of training queries, on a logarithmic axis."""
    sizes, errors = curve.queries, curve.errors
    x = Scale(math.log(sizes[0]), math.log(sizes[-1]))
    xs = [x(math.log(size)) for size in sizes]
    low, high = min(map(min, errors.values())), max(map(max, errors.values()))
    # One weak backend would otherwise press all other lines together.
    y, y_ticks = (_logarithmic_axis if high > 5 * low > 0 else _share_axis)(low, high)
    ends = {name: y(values[-1]) for name, values in errors.items()}
    labels = _spread(ends)
    lines = [
        ChartLine(name, _points(xs, list(map(y, values))), (xs[-1], ends[name]), labels[name])
        for name, values in errors.items()
    ]
    ticks = [(at, f"{size:,}") for at, size in zip(xs, sizes, strict=True) if not 88 < at < 100]
    return Chart(lines[::-1], ticks, y_ticks)  # The learned line is drawn last, on top.


def period_marks(trend: Trend, values: Sequence[float | None], top: float) -> list[Mark]:
    """One for each period that has a value. A few periods are not stretched over the whole plot."""
    width, y = 100 / max(len(trend.periods), _FEWEST_SLOTS), Scale(top or 1, 0)
    style = "%d %b" if trend.period_seconds >= DAY else "%d %b %H:%M"
    return [
        Mark(round(n * width, 2), round(width, 2), y(value), f"{moment(it.start):{style}}", it)
        for n, (it, value) in enumerate(zip(trend.periods, values, strict=True))
        if value is not None
    ]


def _share_axis(low: float, high: float) -> Axis:
    step = next(step for step in _STEPS if high - low <= 5 * step)
    first = math.floor(low / step)
    marks = [n * step for n in range(first, max(math.ceil(high / step), first + 1) + 1)]
    scale = Scale(marks[-1], marks[0])
    return scale, [(scale(mark), f"{mark * 100:.3g}%") for mark in marks]


def _logarithmic_axis(low: float, high: float) -> Axis:
    rounds = [digit * 10.0**power for power in range(-5, 1) for digit in (1, 2, 5)]
    marks = rounds[bisect.bisect(rounds, low) - 1 : bisect.bisect_left(rounds, high) + 1]
    scale = Scale(math.log(marks[-1]), math.log(marks[0]))
    return lambda share: scale(math.log(share)), [
        (scale(math.log(mark)), f"{mark * 100:.3g}%") for mark in marks
    ]


def _spread(heights: Mapping[str, float]) -> dict[str, float]:
    """Heights near the given ones at which labels do not overlap."""
    names = sorted(heights, key=heights.__getitem__)
    offsets = min(_LABEL_GAP, 100 / len(names)) * np.arange(len(names))
    pushed = np.maximum.accumulate(np.array([heights[name] for name in names]) - offsets)
    placed = np.minimum(pushed, 100 - offsets[-1]) + offsets
    return dict(zip(names, placed.round(2).tolist(), strict=True))


def _points(xs: Sequence[float], ys: Sequence[float]) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in zip(xs, ys, strict=True))
