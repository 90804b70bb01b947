"""Judges against people on the tuning items, for whoever is improving a prompt."""

from typing import Any

import polars as pl

from annotation.kinds.base import Kind
from annotation.kinds.pair import Pair
from annotation.reports.figures import judges, misses
from annotation.reports.labels import coded
from annotation.reports.units import Units, numbered
from annotation.stats.estimate import Estimate


class Variants:
    def __init__(self, task: Kind, frame: pl.DataFrame) -> None:
        """`frame` has the tuning items' ratings. Counterfactuals are left out, as from a report's main figures."""
        frame = frame.filter(~pl.col("counterfactual"))
        labels, codes = coded(frame, task.labels, task.level, paired=isinstance(task, Pair))
        self._units = Units(numbered(frame, codes, frame["cluster"]), labels, consensus="plurality", both_orders=True)

    def figures(self, name: str, *, seed: int) -> dict[str, Any]:
        units, judged = self._units, self._units.judged(name)
        found = judges.against_people(units, judged, seed=seed)
        return {key: vars(value) for key, value in found.items() if isinstance(value, Estimate)} | {
            "unlabelled": int((units.rated & ~judged.labelled).sum()),
            "disagreements": len(misses.worst_first(units, judged)),
        }

    def disagreements(self, name: str) -> list[dict[str, Any]]:
        """All of them, the widest first, without text."""
        return misses.disagreements(self._units, self._units.judged(name), lambda items: {}, most=self._units.size)
