"""Figures for progressions: how much of each scenario raters object to, and where they start."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from annotation.formats.ratings_table import RatingRow
from annotation.kinds.progression import sensitivity
from annotation.reports.units import Units
from annotation.stats.bootstrap import Estimate, mean, share


def sensitivity_scores(units: Units, rows: Sequence[RatingRow]) -> dict[str, float]:
    """By item: the mean over those of these raters who labelled it to its end."""
    answers: dict[tuple[str, int, str], dict[int, str]] = defaultdict(dict)
    for row in rows:
        if row.label is not None:
            answers[row.item, row.steps, row.rater][row.step] = row.label
    scores: dict[str, list[float]] = defaultdict(list)
    for (item, steps, _), labels in answers.items():
        score = sensitivity(labels, sentences=steps, stop_at_first_no=units.task.wording.stop_at_first_no)
        if score is not None:
            scores[item].append(score)
    return {item: fmean(values) for item, values in scores.items()}


def on_progressions(units: Units, rows: Sequence[RatingRow], *, seed: int) -> dict[str, Any]:
    scores, counts = sensitivity_scores(units, rows), units.counts(rows)
    objections, answers = counts[:, units.label_index["no"]], counts.sum(axis=1)
    unanswered = "Nobody has answered this step."
    return {
        "sensitivity": _mean_over_items(units, scores, seed, "No progression has been answered to its end."),
        "sensitivity_by_item": scores,
        "no_by_step": {
            str(step): share(
                objections, answers * (units.steps == step), units.clusters, seed=seed, if_undefined=unanswered
            )
            for step in np.unique(units.steps)
        },
    }


def sensitivity_gap(units: Units, judge: Mapping[str, float], people: Mapping[str, float], *, seed: int) -> Estimate:
    """The judge's score less people's, paired by item."""
    gaps = {item: judge[item] - people[item] for item in judge if item in people}
    return _mean_over_items(units, gaps, seed, "No progression was finished by both the judge and a person.")


def _mean_over_items(units: Units, values: Mapping[str, float], seed: int, reason: str) -> Estimate:
    clusters = units.clusters[[units.index[item, 1] for item in values]]
    return mean(list(values.values()), clusters, seed=seed, if_undefined=reason)
