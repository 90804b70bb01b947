"""One rating against another, over tasks; or over domains, or prompts, where there are too few tasks."""

from typing import Any

import numpy as np

from annotation.reports.names.by_task import SMALLEST_CELL, Cell, cells_of
from annotation.reports.phrases import Data
from annotation.reports.plain import as_plain
from annotation.stats.estimate import Floats, Ints, rounded, undefined
from annotation.stats.trend import FEWEST_POINTS, corrected_slope, fitted_line

NO_NOISE_KNOWN = "A single prompt does not show how noisy its own rating is."
GRID = 50  # prompts that share a square of it are one point


def trend(x: Floats, y: Floats, prompts: Ints, tasks: Data | None, *, private: bool) -> dict[str, Any]:
    """`x` and `y` have a value for each of `prompts`."""
    domains, within = cells_of(tasks, prompts, private=private) if tasks else ([], [])
    for over, cells in (("tasks", within), ("domains", domains)):
        if len(large := [one for one in cells if len(one.places) >= SMALLEST_CELL and not one.merged]) >= FEWEST_POINTS:
            return {"over": over, **_over_cells(x, y, large)}
    figures = vars(fitted_line(x, y)) | {"corrected_slope": undefined(NO_NOISE_KNOWN, len(x))}
    return {"over": "prompts", **as_plain(figures), "points": [] if private else _apart(x, y)}


def _over_cells(x: Floats, y: Floats, cells: list[Cell]) -> dict[str, Any]:
    across, up = (np.array([values[cell.places].mean() for cell in cells]) for values in (x, y))
    noise = np.array([np.cov(x[cell.places], y[cell.places])[0] / len(cell.places) for cell in cells])
    figures = vars(fitted_line(across, up)) | {"corrected_slope": corrected_slope(across, up, noise[:, 0], noise[:, 1])}
    points = [
        {"name": cell.task or cell.domain, "x": rounded(one), "y": rounded(other), "n": len(cell.places)}
        for cell, one, other in zip(cells, across, up, strict=True)
    ]
    return {**as_plain(figures), "points": points}


def _apart(x: Floats, y: Floats) -> list[dict[str, Any]]:
    if not len(x):
        return []
    squares = np.column_stack([np.round(GRID * values / (np.ptp(values) or 1)) + 0.0 for values in (x, y)])
    _, firsts, sizes = np.unique(squares, axis=0, return_index=True, return_counts=True)
    return [
        {"name": "", "x": rounded(x[first]), "y": rounded(y[first]), "n": int(size)}
        for first, size in zip(firsts, sizes, strict=True)
    ]
