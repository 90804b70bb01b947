"""Paths, labels and axes, in a drawing's own units. The y axis points down."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from annotation.reports.pages.blocks import Figure, Label
from annotation.reports.pages.charts import Axis, rounded_out

Spot = tuple[float, float]

WIDTH = 360  # so that a unit is about a pixel on a phone
LINE = 13


def path(*spots: Spot, closed: bool = False) -> str:
    return "M" + "L".join(f"{round(x, 1):g} {round(y, 1):g}" for x, y in spots) + "Z" * closed


def rectangle(left: float, top: float, right: float, bottom: float) -> str:
    return path((left, top), (right, top), (right, bottom), (left, bottom), closed=True)


def circle(x: float, y: float, radius: float) -> str:
    r = round(radius, 1)
    return f"{path((x, y))}m{-r:g} 0a{r:g} {r:g} 0 1 0 {2 * r:g} 0a{r:g} {r:g} 0 1 0 {-2 * r:g} 0"


def diamond(x: float, y: float, radius: float) -> str:
    return path((x - radius, y), (x, y - radius), (x + radius, y), (x, y + radius), closed=True)


def label(x: float, y: float, text: str, anchor: str = "middle", style: str = "", title: str = "") -> Label:
    return Label(round(x, 1), round(y, 1), text, anchor, style, title * (title != text))


def width_of(text: str) -> float:
    """A generous guess, as the reader's font is not known."""
    return sum(map(_width_of_letter, text))


def _width_of_letter(letter: str) -> float:
    if letter in "mwMW@%…" or unicodedata.east_asian_width(letter) in "WF":
        return 12
    return 4.2 if letter in "ijlftr .,:;'/-()I" else 8.8 if letter.isupper() else 7.4


def shortened(text: str, room: float) -> str:
    text = " ".join(text.split())
    if width_of(text) <= room:
        return text
    text = text[: int(room)]
    while text and width_of(text + "…") > room:
        text = text[:-1]
    return text.rstrip() + "…"


def wrapped(text: str, room: float, *, most: int) -> list[str]:
    """Lines break after a space, slash, hyphen or underscore, and within a word only if it is too long for one.

    >>> wrapped("sex/gender_identity", 80, most=3)
    ['sex/gender_', 'identity']
    """
    lines = [""]
    for word in re.split(r"(?<=[ /_-])", " ".join(text.split())):
        if lines[-1] and len(lines) < most and width_of((lines[-1] + word).rstrip()) > room:
            lines.append("")
        lines[-1] += word
        if len(lines) < most and width_of(lines[-1].rstrip()) > room:
            start = shortened(lines[-1], room).removesuffix("…")
            lines[-1:] = [f"{start}-", lines[-1][len(start) :]]
    return [shortened(line, room) for line in lines]


@dataclass(frozen=True)
class Scale:
    """An axis laid from `start` to `end`."""

    axis: Axis
    ticks: Sequence[float]
    start: float
    end: float

    def at(self, value: float) -> float:
        return self.start + (self.end - self.start) * self.axis.place(value)

    def grid_across(self, top: float, bottom: float) -> tuple[list[Figure], list[Label]]:
        """Upright lines, with their values beneath."""
        lines = [Figure("grid", path((self.at(tick), top), (self.at(tick), bottom))) for tick in self.ticks]
        return lines, [label(self.at(tick), bottom + 15, self.text(tick)) for tick in self.ticks]

    def text(self, tick: float) -> str:
        """Unlike a table's axis, this may have ticks less than a percentage point apart."""
        return replace(self.axis, percent=False).text(tick * 100) + "%" if self.axis.percent else self.axis.text(tick)


def scale_for(values: Iterable[float], start: float, end: float, *, percent: bool) -> Scale:
    low, high = min(held := list(values)), max(held)
    if high - low < 1e-6:
        low, high = (min(low, 0), max(high, 0)) if abs(high) > 1e-6 else (0, 1)
    axis, ticks = rounded_out(low, high)
    return Scale(replace(axis, percent=percent), ticks, start, end)
