"""Scatter plots of named points."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import dist
from statistics import fmean

from annotation.formats.text import counted
from annotation.reports.pages.blocks import Drawing, Figure, Label, Panel
from annotation.reports.pages.drawings.canvas import (
    WIDTH,
    Scale,
    Spot,
    circle,
    label,
    path,
    rectangle,
    scale_for,
    shortened,
    width_of,
)
from annotation.reports.phrases import number

Area = tuple[float, float, float, float]  # left, top, right and bottom

LEFT, TOP, RIGHT, BOTTOM = 66, 6, 354, 294
INSET = 16  # from the frame to the ends of the axes
RADIUS = 3.5
MOST_NAMES, NAME_ROOM = 10, 150


def scatter(
    caption: str,
    x_title: str,
    y_title: str,
    points: Iterable[tuple[str, float | None, float | None]],
    *,
    slope: float | None = None,
    intercept: float | None = None,
    diagonal: bool = False,
    percent: bool = False,
    note: str = "",
) -> Drawing:
    """Each point is a name, which may be empty, x and y. With `diagonal`, the two axes have the same scale.

    The outermost points are named where there is room, and all are under the pointer.
    """
    given = list(points)
    known = [(name, x, y) for name, x, y in given if x is not None and y is not None]
    if not known:
        return Drawing(caption, note, [])
    xs, ys = [x for _, x, _ in known], [y for _, _, y in known]
    across = scale_for(xs + ys * diagonal, LEFT + INSET, RIGHT - INSET, percent=percent)
    up = scale_for(ys + xs * diagonal, BOTTOM - INSET, TOP + INSET, percent=percent)
    figures, labels = _background(across, up, x_title, y_title)
    lines = [("diagonal", 1.0, 0.0, "Equal on both axes")] * diagonal
    if slope is not None:
        lines.append(("trace", slope, intercept or 0, f"Fitted line, slope {number(slope)}"))
    legend = []
    for style, rise, height, name in lines:
        if ends := _clipped(across, up, rise, height):
            figures.append(Figure(style, path(*ends)))
            legend.append(([Figure(style, path((0, 7), (32, 7)))], name))
    spots = [(name, (across.at(x), up.at(y))) for name, x, y in known]
    for (name, spot), x, y in zip(spots, xs, ys, strict=True):
        title = f"{name}: " * bool(name) + f"{number(x, percent=percent)}, {number(y, percent=percent)}"
        figures.append(Figure("dot", circle(*spot, RADIUS), title))
    said = " ".join(
        [f"{counted(len(known), 'point')}: {y_title} against {x_title}.", *(f"{name}." for _, name in legend)]
    )
    panel = Panel(said, WIDTH, BOTTOM + 42, figures, [*labels, *_names(spots)])
    if missing := len(given) - len(known):
        note += f" Left out for want of a value: {counted(missing, 'point')}."
    return Drawing(caption, note.strip(), [panel], legend)


def _background(across: Scale, up: Scale, x_title: str, y_title: str) -> tuple[list[Figure], list[Label]]:
    figures, labels = across.grid_across(TOP, BOTTOM)
    if max(width_of(one.text) for one in labels) > abs(labels[1].x - labels[0].x) - 2:
        labels = labels[::2]
    figures += (Figure("grid", path((LEFT, up.at(tick)), (RIGHT, up.at(tick)))) for tick in up.ticks)
    labels += (label(LEFT - 4, up.at(tick) + 4, up.text(tick), "end") for tick in up.ticks)
    beneath = label((LEFT + RIGHT) / 2, BOTTOM + 35, shortened(x_title, RIGHT - LEFT), style="name", title=x_title)
    beside = label(11, (TOP + BOTTOM) / 2, shortened(y_title, BOTTOM - TOP), style="name", title=y_title)
    frame = Figure("frame", rectangle(LEFT, TOP, RIGHT, BOTTOM))
    return [*figures, frame], [*labels, beneath, replace(beside, turned=True)]


def _clipped(across: Scale, up: Scale, slope: float, intercept: float) -> list[Spot]:
    """The ends of the part of a line that is within both axes, if there is one."""
    left, right = across.axis.low, across.axis.high
    if slope:
        enters, leaves = sorted((y - intercept) / slope for y in (up.axis.low, up.axis.high))
        left, right = max(left, enters), min(right, leaves)
    inside = left < right if slope else up.axis.low <= intercept <= up.axis.high
    return [(across.at(x), up.at(intercept + slope * x)) for x in (left, right)] if inside else []


def _names(spots: Sequence[tuple[str, Spot]]) -> Iterator[Label]:
    middle = (fmean(x for _, (x, _) in spots), fmean(y for _, (_, y) in spots))
    taken: list[Area] = [(x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS) for _, (x, y) in spots]
    outermost = sorted((one for one in spots if one[0]), key=lambda one: -dist(one[1], middle))
    for name, (x, y) in outermost[:MOST_NAMES]:
        text = shortened(name, NAME_ROOM)
        width = width_of(text)
        sides = [("start", x + 6, x + 6), ("end", x - 6, x - 6 - width)]
        for anchor, at, left, level in ((*side, y + shift) for shift in (0, -9, 9) for side in sides):
            area = (left, level - 6, left + width, level + 6)
            if left >= LEFT and left + width <= RIGHT and not any(_overlap(area, other) for other in taken):
                taken.append(area)
                yield label(at, level + 4, text, anchor, "name over", name)
                break


def _overlap(one: Area, other: Area) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
