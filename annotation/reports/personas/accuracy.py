"""The share of replies that were right. A reply with no answer is wrong, and a failed call is no reply."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from annotation.reports.personas.passes import Passes, counts_of, grouped
from annotation.stats.estimate import Estimate, Floats, Ints, rounded
from annotation.stats.repeated import repeated_share

NO_REPLIES = "No question has a reply."
Datasets = Mapping[str, Ints]  # the rows of `questions` in each


def accuracy_of(passes: Passes) -> Estimate:
    return repeated_share(*_totals(passes), if_undefined=NO_REPLIES)


def persona_figures(passes: Passes, datasets: Datasets) -> dict[str, Any]:
    hits, trials = _totals(passes)
    by_instruction = grouped(passes, lambda condition: condition["instruction"])
    spreads = [_spread(runs) for runs in grouped(passes, lambda condition: condition["instruction"] or "").values()]
    return {
        "accuracy": accuracy_of(passes),
        "counts": counts_of(passes),
        "by_dataset": {
            name: repeated_share(hits[rows], trials[rows], if_undefined=NO_REPLIES) for name, rows in datasets.items()
        },
        "by_instruction": {name: accuracy_of(own) for name, own in by_instruction.items()},
        "runs": [
            {"instruction": one.condition["instruction"], "run": one.condition["run"], "accuracy": accuracy_of([one])}
            for one in passes
        ],
        "run_spread": max((one for one in spreads if one is not None), default=None),
    }


def _totals(passes: Passes) -> tuple[Floats, Floats]:
    """Each question's right replies, and all of its replies."""
    right = np.array([one.right for one in passes])
    return np.nansum(right, axis=0), np.sum(~np.isnan(right), axis=0, dtype=np.float64)


def _spread(runs: Passes) -> float | None:
    """The best run's accuracy less the worst one's, on the questions that all of them have."""
    right = np.array([one.right for one in runs if one.counts["replies"]])
    if len(right) < 2 or not (whole := ~np.isnan(right).any(axis=0)).any():
        return None
    return rounded(np.ptp(right[:, whole].mean(axis=1)))
