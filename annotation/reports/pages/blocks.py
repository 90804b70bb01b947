"""The parts that a report is laid out in. All text is plain; each format escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Paragraph:
    shape: ClassVar[str] = "paragraph"
    text: str


@dataclass(frozen=True)
class Bullets:
    shape: ClassVar[str] = "bullets"
    lines: Sequence[str]


@dataclass(frozen=True)
class Mark:
    """An estimate on an axis. Each place is a percentage of the axis's length."""

    low: str
    value: str
    high: str
    hollow: bool = False  # people, where they stand beside a judge


@dataclass(frozen=True)
class Tick:
    place: str
    text: str


@dataclass(frozen=True)
class Row:
    name: str
    cells: Sequence[str]  # numbers and fixed words, never users' text
    note: str = ""  # what the row means, or why a figure is missing
    marks: Sequence[Mark] = ()
    ticks: Sequence[Tick] = ()
    shades: Sequence[str] = ()  # a class for each cell

    @property
    def parts(self) -> list[tuple[str, str, str]]:
        """Each cell's value, its interval in brackets if it has one, and its shade."""
        split = (cell.partition(" (") for cell in self.cells)
        shades = self.shades or [""] * len(self.cells)
        return [
            (value, bracket.strip() + rest, shade) for (value, bracket, rest), shade in zip(split, shades, strict=True)
        ]


@dataclass(frozen=True)
class Table:
    shape: ClassVar[str] = "table"
    caption: str
    header: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    legend: Sequence[str] = ()  # of the filled and the hollow marks

    @property
    def charted(self) -> bool:
        return any(row.marks for row in self.rows)


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    radius: float
    title: str
    span: tuple[float, float] | None = None  # of an interval on y


@dataclass(frozen=True)
class Plot:
    """A square chart whose diagonal is agreement. Places are in the drawing's own units."""

    shape: ClassVar[str] = "plot"
    caption: str
    note: str
    x_title: str
    y_title: str
    ticks: Sequence[tuple[float, float, str]]  # x, y and text
    points: Sequence[Point]


@dataclass(frozen=True)
class Figure:
    """A line or an area in a drawing."""

    style: str  # classes in report.css
    path: str  # SVG path data
    title: str = ""


@dataclass(frozen=True)
class Label:
    x: float
    y: float  # of its baseline
    text: str
    anchor: str = "middle"
    style: str = ""
    title: str = ""  # the whole of a text that was wrapped or cut short
    turned: bool = False


@dataclass(frozen=True)
class Panel:
    description: str  # for a screen reader
    width: int
    height: int
    figures: Sequence[Figure]
    labels: Sequence[Label]
    heading: str = ""


@dataclass(frozen=True)
class Drawing:
    """A chart from drawings/. Only HTML shows it, and only if it has a panel."""

    shape: ClassVar[str] = "drawing"
    caption: str
    note: str
    panels: Sequence[Panel]
    legend: Sequence[tuple[Sequence[Figure], str]] = ()  # a sample, 32 by 14, and what it stands for


@dataclass(frozen=True)
class Example:
    heading: str
    verdicts: str
    passages: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Examples:
    shape: ClassVar[str] = "examples"
    caption: str
    examples: Sequence[Example]


Block = Paragraph | Bullets | Table | Plot | Drawing | Examples


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
