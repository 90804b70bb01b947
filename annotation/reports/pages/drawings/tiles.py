"""A heat map. Each cell holds its number too, and wide maps are split into panels that fit a phone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from annotation.reports.pages.blocks import Drawing, Figure, Label, Panel
from annotation.reports.pages.drawings.canvas import WIDTH, label, rectangle, width_of, wrapped

COLUMNS = 11  # in a panel, at most
STEPS = (0.05, 0.1, 0.2, 0.35, 0.5)  # where each shade starts
ROW, NAMES, HEADINGS = 23, 112, 100
SMALL = 10 / 12  # of the text that width_of measures


@dataclass(frozen=True)
class Tile:
    text: str  # of three or four characters
    strength: float  # from 0 to 1; less has no shade
    framed: bool
    title: str


def heat_map(
    caption: str, rows: Sequence[str], columns: Sequence[str], tiles: Sequence[Sequence[Tile]], framed: str, note: str
) -> Drawing:
    """`tiles` is by row, then by column. `framed` says what a frame means."""
    count = -(-len(columns) // -(-len(columns) // COLUMNS))
    panels = [
        _panel(rows, columns[start : start + count], [own[start : start + count] for own in tiles], count)
        for start in range(0, len(columns), count)
    ]
    sample = rectangle(4, 1, 28, 13)
    legend = [([Figure(f"tile tile-{n}", sample)], f"{step:.0%} or more") for n, step in enumerate(STEPS, 1)]
    return Drawing(caption, note, panels, [*legend, ([Figure("framed", sample)], framed)])


def _panel(rows: Sequence[str], columns: Sequence[str], tiles: Sequence[Sequence[Tile]], count: int) -> Panel:
    width = min((WIDTH - NAMES) / count, 2 * ROW)
    headings = [wrapped(name, HEADINGS / SMALL, most=2) for name in columns]
    top = 8 + SMALL * max(width_of(line) for lines in headings for line in lines)
    figures: list[Figure] = []
    labels: list[Label] = []
    for n, (name, lines) in enumerate(zip(columns, headings, strict=True)):
        places = _places(NAMES + (n + 0.5) * width, lines)
        labels += (replace(label(x, top - 4, line, "start", "name ring", name), turned=True) for x, line in places)
    for n, (row, own) in enumerate(zip(rows, tiles, strict=True)):
        y = top + n * ROW
        places = _places(y + ROW / 2, wrapped(row, (NAMES - 4) / SMALL, most=2))
        labels += (label(NAMES - 4, at, line, "end", "name ring", row) for at, line in places)
        for m, (column, tile) in enumerate(zip(columns, own, strict=True)):
            x, shade = NAMES + m * width, sum(tile.strength >= step for step in STEPS)
            # A frame stands clear of its tile, as it would be lost against the strongest shade.
            area, frame = (rectangle(x + g, y + g, x + width - g, y + ROW - g) for g in (1 + 1.8 * tile.framed, 1))
            figures.append(Figure(f"tile tile-{shade}", area, f"{column}, {row}: {tile.title}"))
            figures += [Figure("framed", frame)] * tile.framed
            style = f"cell on-{shade}" + " strong" * tile.framed + " long" * (len(tile.text) + tile.framed > 3)
            labels.append(label(x + width / 2, y + ROW / 2 + 3.5, tile.text, style=style))
    return Panel(f"For {', '.join(columns)}.", WIDTH, round(top + len(rows) * ROW + 2), figures, labels)


def _places(middle: float, lines: Sequence[str]) -> list[tuple[float, str]]:
    return [(middle + 3.5 + 10 * (n - (len(lines) - 1) / 2), line) for n, line in enumerate(lines)]
