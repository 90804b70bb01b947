"""Radar charts: several shares for each of several things."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import cos, sin, tau

from annotation.reports.pages.blocks import Drawing, Figure, Label, Panel
from annotation.reports.pages.drawings.canvas import (
    LINE,
    WIDTH,
    Spot,
    circle,
    label,
    path,
    rectangle,
    scale_for,
    shortened,
    wrapped,
)
from annotation.reports.phrases import listed, number

Shares = Sequence[float | None]
Band = Sequence[tuple[float, float] | None]

CENTRE_X, CENTRE_Y, RADIUS = WIDTH / 2, 136, 88
RINGS = (0.25, 0.5, 0.75, 1)
FEWEST_SPOKES, MOST_SPOKES = 3, 11
MOST_LINES = 3
ROW, SIDE = 34, 22


def radar(
    caption: str,
    axes: Sequence[str],
    series: Mapping[str, Shares],
    *,
    highlight: Collection[str] = (),
    others: str = "Range of the others",
    note: str = "",
) -> Drawing:
    """Each series has a share from 0 to 1, or None, for each axis.

    Those in `highlight`, or else all, get a line. The rest make one band, from their lowest to their highest, which
    the legend calls `others`. More than three lines get a panel each. Too few or too many axes become rows.
    """
    known = {name: shares for name, shares in series.items() if any(share is not None for share in shares)}
    lines = {name: known[name] for name in highlight or known if name in known}
    rest = [shares for name, shares in known.items() if name not in lines]
    apart = len(lines) > MOST_LINES
    if apart and not rest:
        rest, others = list(lines.values()), f"Range of all {len(lines):,}"
    band = [_range([shares[n] for shares in rest]) for n in range(len(axes))]
    frame = _Web(axes) if FEWEST_SPOKES <= len(axes) <= MOST_SPOKES else _Rows(axes)
    if apart:
        panels = [_panel(frame, {name: shares}, band, heading=name) for name, shares in lines.items()]
    else:
        panels = [_panel(frame, lines, band)] if known else []
    legend = [] if apart else [(_sample(pen), name) for pen, name in enumerate(lines)]
    legend += [([Figure("band", rectangle(0, 2, 32, 12))], others)] * bool(rest)
    if any(share is None for shares in lines.values() for share in shares):
        note += " An axis without a marker has no value."
    if unknown := [name for name in series if name not in known]:
        note += f" Left out for want of any value: {listed(unknown)}."
    return Drawing(caption, note.strip(), panels, legend)


@dataclass(frozen=True)
class _Web:
    """The first axis points up, and the rest follow clockwise."""

    axes: Sequence[str]

    def at(self, axis: int, share: float) -> Spot:
        angle = tau * axis / len(self.axes)
        return CENTRE_X + RADIUS * share * sin(angle), CENTRE_Y - RADIUS * share * cos(angle)

    def neighbours(self) -> list[tuple[int, int]]:
        return [(n, (n + 1) % len(self.axes)) for n in range(len(self.axes))]

    def background(self) -> tuple[list[Figure], list[Label]]:
        spokes = range(len(self.axes))
        rings = [
            Figure("frame" if ring == 1 else "grid", path(*(self.at(n, ring) for n in spokes), closed=True))
            for ring in RINGS
        ]
        scale = [label(CENTRE_X + 7, self.at(0, ring)[1] + 3, f"{ring:.0%}", "start", "ring") for ring in (0.5, 1)]
        names = [line for n in spokes for line in self._name(n)]
        return [*(Figure("grid", path(self.at(n, 0), self.at(n, 1))) for n in spokes), *rings], scale + names

    def _name(self, axis: int) -> Iterator[Label]:
        x, y = self.at(axis, 1.1)
        upright = abs(x - CENTRE_X) < 1
        anchor = "middle" if upright else "start" if x > CENTRE_X else "end"
        room = 104 if upright else CENTRE_X - abs(x - CENTRE_X) - 1
        lines = wrapped(self.axes[axis], room, most=3 if len(self.axes) < 10 else 2)
        # A name hangs below a low spoke, stands on a high one, and is centred beside a level one.
        top = y - LINE * len(lines) * (0.5 + 0.5 * cos(tau * axis / len(self.axes)) ** 5)
        for n, line in enumerate(lines):
            yield label(x, top + LINE * n + 10, line, anchor, "name", self.axes[axis])


@dataclass(frozen=True)
class _Rows:
    axes: Sequence[str]

    def at(self, axis: int, share: float) -> Spot:
        return SIDE + (WIDTH - 2 * SIDE) * share, ROW * axis + 26

    def neighbours(self) -> list[tuple[int, int]]:
        return []

    def background(self) -> tuple[list[Figure], list[Label]]:
        grid, labels = scale_for([0, 1], SIDE, WIDTH - SIDE, percent=True).grid_across(2, ROW * len(self.axes) + 4)
        for n, name in enumerate(self.axes):
            grid.append(Figure("frame", path(self.at(n, 0), self.at(n, 1))))
            labels.append(label(SIDE, ROW * n + 16, shortened(name, WIDTH - SIDE), "start", "name over", name))
        return grid, labels


def _panel(frame: _Web | _Rows, lines: Mapping[str, Shares], band: Band, heading: str = "") -> Panel:
    figures, labels = frame.background()
    figures += _band(frame, band)
    for pen, (name, shares) in enumerate(lines.items()):
        spots = {n: frame.at(n, share) for n, share in enumerate(shares) if share is not None}
        if sides := [path(spots[a], spots[b]) for a, b in frame.neighbours() if a in spots and b in spots]:
            figures.append(Figure(f"trace pen-{pen}", "".join(sides)))
        figures += (_marker(pen, *spot, f"{name}: {_said(frame.axes[n], shares[n])}") for n, spot in spots.items())
    said = (f"{name}: {', '.join(map(_said, frame.axes, shares))}." for name, shares in lines.items())
    return Panel(" ".join(said), WIDTH, round(max(one.y for one in labels)) + 10, figures, labels, heading)


def _range(shares: Shares) -> tuple[float, float] | None:
    known = [share for share in shares if share is not None]
    return (min(known), max(known)) if known else None


def _band(frame: _Web | _Rows, band: Band) -> Iterator[Figure]:
    ends = {n: [frame.at(n, share) for share in limits] for n, limits in enumerate(band) if limits}
    if areas := [path(*ends[a], *ends[b][::-1], closed=True) for a, b in frame.neighbours() if a in ends and b in ends]:
        yield Figure("band", "".join(areas))
    # Along the axis too, since a range may have no neighbour, or no width.
    yield from (Figure("reach" if areas else "reach alone", path(*spots)) for spots in ends.values())


def _marker(pen: int, x: float, y: float, title: str = "") -> Figure:
    """Each is hollow around the one before, so that equal values all show."""
    triangle = path((x, y - 7), (x + 6, y + 4), (x - 6, y + 4), closed=True)
    return Figure(f"marker pen-{pen}", (circle(x, y, 2.8), rectangle(x - 4, y - 4, x + 4, y + 4), triangle)[pen], title)


def _sample(pen: int) -> list[Figure]:
    return [Figure(f"trace pen-{pen}", path((0, 8), (32, 8))), _marker(pen, 16, 8)]


def _said(axis: str, share: float | None) -> str:
    return f"{axis} {'no value' if share is None else number(share, percent=True)}"
