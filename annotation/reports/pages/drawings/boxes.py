"""Horizontal box plots (Tukey, 1977)."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from math import ceil, floor, sqrt

from annotation.reports.pages.blocks import Drawing, Figure, Panel
from annotation.reports.pages.drawings.canvas import (
    WIDTH,
    Scale,
    circle,
    diamond,
    label,
    path,
    rectangle,
    scale_for,
    shortened,
)
from annotation.reports.phrases import number

Values = Iterable[float | None] | Mapping[float, int] | Mapping[str, int]  # JSON turns a key into text

SIDE, ROW, STRIP = 22, 40, 16
WHISKER = 1.5  # box lengths
FEW_VALUES = 11
LARGEST = 7


@dataclass(frozen=True)
class Box:
    counts: Mapping[float, int]  # by value, in order

    @property
    def size(self) -> int:
        return sum(self.counts.values())

    @property
    def mean(self) -> float:
        return sum(value * count for value, count in self.counts.items()) / self.size

    @property
    def quartiles(self) -> list[float]:
        """Interpolated, as by default in R and NumPy."""
        values, ends = list(self.counts), list(accumulate(self.counts.values()))
        found = []
        for share in (0.25, 0.5, 0.75):
            rank = (ends[-1] - 1) * share
            below, above = (values[bisect_right(ends, whole)] for whole in (floor(rank), ceil(rank)))
            found.append(below + (above - below) * (rank % 1))
        return found

    @property
    def whiskers(self) -> tuple[float, float]:
        first, _, third = self.quartiles
        reach = WHISKER * (third - first) + 1e-9  # a score in fifths often lies on the fence itself
        within = [first, third, *(value for value in self.counts if first - reach <= value <= third + reach)]
        return min(within), max(within)


def box_plot(
    caption: str,
    rows: Mapping[str, Values],
    *,
    x_title: str = "",
    span: tuple[float, float] | None = None,
    percent: bool = False,
    highlight: Collection[str] = (),
    note: str = "",
) -> Drawing:
    """Each row is its values, or a count for each value. The axis covers them all, and `span`.

    Where there are few values, boxes hide much, so a circle under each shows how often it came up.
    """
    boxes = {name: _box_of(values) for name, values in rows.items()}
    if not (seen := {value for box in boxes.values() for value in box.counts}):
        return Drawing(caption, note, [])
    few = len(seen) <= FEW_VALUES
    scale, step = scale_for([*seen, *(span or ())], SIDE, WIDTH - SIDE, percent=percent), ROW + STRIP * few
    bottom = step * len(boxes) + 4
    figures, labels = scale.grid_across(2, bottom)
    said = {name: f"{name}: {_summary(box, percent)}." for name, box in boxes.items()}
    for n, (name, box) in enumerate(boxes.items()):
        empty = "" if box.counts else ": no values"
        text = shortened(name, WIDTH - 2 * SIDE - 7 * len(empty)) + empty
        labels.append(label(SIDE, step * n + 16, text, "start", "own over" if name in highlight else "name over", name))
        if box.counts:
            figures += _figures(box, scale, step * n + 30, said[name])
            figures += _shares(box, scale, step * n + 30 + STRIP) if few else _outliers(box, scale, step * n + 30)
    labels += [label(WIDTH / 2, bottom + 33, shortened(x_title, WIDTH), title=x_title)] * bool(x_title)
    panel = Panel(" ".join(said.values()), WIDTH, bottom + (40 if x_title else 22), figures, labels)
    legend = [
        ([Figure("box", rectangle(1, 1, 31, 13))], "Middle half"),
        ([Figure("median", path((16, 0), (16, 14)))], "Median"),
        ([Figure("mean", diamond(16, 7, 4))], "Mean"),
        ([Figure("dot", circle(16, 7, 5 if few else 2))], "Share with that value, by area" if few else "Outlier"),
    ]
    note = f"{note} Whiskers reach the last value within {WHISKER} box lengths."
    return Drawing(caption, note.strip(), [panel], legend)


def _box_of(values: Values) -> Box:
    counts: Counter[float] = Counter()
    for value, count in values.items() if isinstance(values, Mapping) else ((value, 1) for value in values):
        if value is not None and count:
            counts[round(float(value), 9)] += count
    return Box(dict(sorted(counts.items())))


def _figures(box: Box, scale: Scale, y: float, title: str) -> Iterator[Figure]:
    first, median, third = map(scale.at, box.quartiles)
    for end, edge in zip(map(scale.at, box.whiskers), (first, third), strict=True):
        if end != edge:
            yield Figure("whisker", path((edge, y), (end, y)) + path((end, y - 4), (end, y + 4)))
    yield Figure("box", rectangle(first, y - 7, third, y + 7), title)
    yield Figure("median", path((median, y - 8), (median, y + 8)), title)
    yield Figure("mean", diamond(scale.at(box.mean), y, 4), title)


def _shares(box: Box, scale: Scale, y: float) -> Iterator[Figure]:
    for value, count in box.counts.items():
        title = f"{scale.text(value)}: {count:,} of {box.size:,}"
        yield Figure("dot", circle(scale.at(value), y, LARGEST * sqrt(count / box.size)), title)


def _outliers(box: Box, scale: Scale, y: float) -> Iterator[Figure]:
    low, high = box.whiskers
    places = {round(scale.at(value)) for value in box.counts if not low <= value <= high}
    return (Figure("dot", circle(x, y, 2)) for x in sorted(places))


def _summary(box: Box, percent: bool) -> str:
    if not box.counts:
        return "no values"
    first, median, third, mean = (number(value, percent=percent) for value in (*box.quartiles, box.mean))
    return f"median {median}, middle half {first} to {third}, mean {mean}, n = {box.size:,}"
