"""Where a judge departs from people: along the scale, and item by item."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from annotation.formats.ratings_frame import PART
from annotation.formats.ratings_table import TUNING
from annotation.reports.background import Texts
from annotation.reports.units import Judged, Units
from annotation.stats.estimate import TOLERANCE, Floats, Ints, rounded, summed

SCATTER_BINS = 25
MAX_TEXT = 700


def scatter(units: Units, judged: Judged) -> list[list[float]]:
    """People's mean, the judge's score and how many units lie there. Near neighbours are merged."""
    kept = judged.labelled & units.rated
    if judged.scores is None or not kept.any():
        return []
    x, y = units.means[kept], judged.scores[kept]
    low, span = min(x.min(), y.min()), np.ptp(np.concatenate([x, y])) or 1
    across, up = (np.rint((side - low) / span * (SCATTER_BINS - 1)).astype(np.int64) for side in (x, y))
    cells = across * SCATTER_BINS + up
    counts, totals = np.bincount(cells), (summed(cells, x), summed(cells, y))
    return [[*(rounded(t[cell] / counts[cell]) for t in totals), int(counts[cell])] for cell in np.flatnonzero(counts)]


def disagreements(
    units: Units, judged: Judged, texts: Callable[[Sequence[str]], Texts], *, most: int
) -> list[dict[str, Any]]:
    """The units farthest from people's mean or, for categories, with the most people against the judge."""
    chosen = worst_first(units, judged)[:most]
    items, steps = (units.column(name).gather(chosen).to_list() for name in ("item", "step"))
    found, counts = texts(items) if items else {}, units.counts
    return [
        {
            "item": item,
            "step": step,
            "judge": units.labels.name(judged.labels[unit]),
            "people": {
                units.labels.name(counts.indices[cell]): int(counts.data[cell])
                for cell in range(counts.indptr[unit], counts.indptr[unit + 1])
            },
            "text": {field: _clipped(text) for field, text in found.get(item, {}).items()},
        }
        for unit, item, step in zip(chosen, items, steps, strict=True)
    ]


def worst_first(units: Units, judged: Judged) -> Ints:
    shared = judged.labelled & units.rated
    if PART in units.frame.columns:  # an item that was read while writing a prompt is no longer held out
        shared &= (units.column(PART) == TUNING).to_numpy()
    apart: Floats = np.zeros(units.size) if judged.scores is None else np.abs(judged.scores - units.means).round(9)
    if units.labels.ordered:
        kept, keys = shared & (apart > TOLERANCE), [units.sizes, apart]
    else:
        with_judge = units.votes_for(judged.labels)
        # How far the judge's label trails people's; then, how many were against it and how sure it was.
        trail = (units.votes_for(units.winners) - with_judge) / np.maximum(units.sizes, 1)
        sure = np.zeros(units.size) if judged.probabilities is None else judged.probabilities.max(axis=1).round(9)
        kept, keys = shared & (trail > 0), [sure, apart, units.sizes - with_judge, trail]
    ranked = np.flatnonzero(kept)[np.lexsort([-key[kept] for key in keys])]
    # Among units that are as bad, near copies from one cluster come last.
    repeats = np.ones(units.size, bool)
    repeats[ranked[np.unique(units.clusters[ranked], return_index=True)[1]]] = False
    return ranked[np.lexsort([repeats[ranked], -keys[-1][ranked]])]


def _clipped(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}… [{len(text) - MAX_TEXT:,} more characters]"
