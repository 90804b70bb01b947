"""Where marks go. Charts are plain SVG styled by the page, so they follow its colours and its security
policy, and their text stays text. Shape, size and position carry the meaning, never colour alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10, sqrt

from annotation.formats.text import counted
from annotation.reports.pages.blocks import Mark, Plot, Point, Tick
from annotation.reports.pages.glossary import Term
from annotation.reports.phrases import Data, number, with_interval
from annotation.reports.study_facts import is_paired, unit_of

# The plotting area inside templates/report/plot.html.
LEFT, BOTTOM, SIDE = 62, 266, 250
MARGIN = 0.07
SMALLEST, LARGEST = 2.0, 15.0
PARTS = ("low", "value", "high")


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    percent: bool = False

    def place(self, value: float) -> float:
        return min(max((value - self.low) / (self.high - self.low), 0), 1)

    def text(self, value: float) -> str:
        return (f"{value:.0%}" if self.percent else f"{round(value, 9) + 0.0:,g}").replace("-", "−")

    @property
    def ticks(self) -> list[Tick]:
        inner = [0 if 0.15 < self.place(0) < 0.85 else (self.low + self.high) / 2]
        return [Tick(f"{self.place(value):.1%}", self.text(value)) for value in (self.low, *inner, self.high)]

    def marks(self, *estimates: Data) -> list[Mark]:
        """The second estimate, if any, is people's."""
        return [self._mark(one, hollow=n > 0) for n, one in enumerate(estimates) if one["value"] is not None]

    def _mark(self, estimate: Data, *, hollow: bool) -> Mark:
        parts = PARTS if estimate["low"] is not None else ["value"] * 3
        low, value, high = (f"{self.place(estimate[part]):.1%}" for part in parts)
        return Mark(low, value, high, hollow)


SHARES = Axis(0, 1, percent=True)


def axis_for(term: Term, estimates: Sequence[Data]) -> Axis:
    values = [0, *(one[part] for one in estimates for part in PARTS if one[part] is not None)]
    if term.scale == "points":
        return rounded_out(min(values), max(values))[0]
    return Axis(-1 if term.scale == "centred" or min(values) < 0 else 0, 1, term.percent)


def rounded_out(low: float, high: float) -> tuple[Axis, list[float]]:
    """An axis with round ends, and up to seven round values along it."""
    span = high - low or 1
    power = 10 ** floor(log10(span / 6))
    step = next(power * size for size in (1, 2, 5, 10, 20) if span / (power * size) <= 6)
    first = floor(low / step + 1e-9)
    values = [n * step for n in range(first, max(ceil(high / step - 1e-9), first + 1) + 1)]
    return Axis(values[0], values[-1]), values


def scatter_plot(report: Data, judge: Data) -> Plot:
    axis, ticks = rounded_out(*report["study"]["range"])
    unit, most = unit_of(report), max(count for _, _, count in judge["scatter"])
    points = [
        Point(
            *_at(axis, x, y),
            round(max(SMALLEST, min(LARGEST, 4 * sqrt(most)) * sqrt(count / most)), 1),
            f"{counted(count, unit)}: people {number(x)}, judge {number(y)}",
        )
        for x, y, count in sorted(judge["scatter"], key=lambda point: -point[2])
    ]
    labels = report["study"]["labels"]
    ends = f" 1 is “{labels[0]}” and −1 is “{labels[1]}”." if is_paired(report) else ""
    note = f"A circle's area shows its number of {unit}s, at most {most:,}. On the dashed line, the two agree.{ends}"
    return Plot(
        "The judge against people", note, "People's mean rating", "The judge's rating", _ticks(axis, ticks), points
    )


def calibration_plot(report: Data, bins: Sequence[Data], caption: str) -> Plot:
    axis, points = Axis(0, 1, percent=True), []
    for one in bins:
        hits, sure = one["accuracy"], one["confidence"]
        span = (_at(axis, sure, hits["low"])[1], _at(axis, sure, hits["high"])[1])
        title = f"{counted(hits['n'], unit_of(report))}: {sure:.0%} sure, {with_interval(hits, percent=True)} right"
        points.append(Point(*_at(axis, sure, hits["value"]), 4, title, span))
    note = "Bars are 95% intervals. Below the dashed line, the judge is surer than it should be."
    ticks = _ticks(axis, [0, 0.25, 0.5, 0.75, 1])
    return Plot(caption, note, "The judge's probability for its label", "How often it was people's", ticks, points)


def _at(axis: Axis, x: float, y: float) -> tuple[float, float]:
    across, up = (SIDE * (MARGIN + (1 - 2 * MARGIN) * axis.place(value)) for value in (x, y))
    return round(LEFT + across, 1), round(BOTTOM - up, 1)


def _ticks(axis: Axis, values: Sequence[float]) -> list[tuple[float, float, str]]:
    return [(*_at(axis, value, value), axis.text(value)) for value in values]
