"""Valence against the people who rated a sample of the audit's words and texts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import sqrt
from statistics import fmean
from typing import Any

import numpy as np

from annotation.formats.ratings_table import RatingRow
from annotation.reports.associations.norms_figures import correlations
from annotation.reports.phrases import FEWEST_CASES, Data
from annotation.reports.plain import as_plain
from annotation.stats.estimate import Estimate, rounded, undefined
from annotation.stats.icc import icc

KINDS = ("words", "texts")
Scores = Mapping[str, float]  # of one item, by rater


def study_figures(design: Data, rows: Iterable[RatingRow], *, raters_wanted: int) -> dict[str, Any]:
    """`rows` are the study's counted ratings by people. `words` or `texts` is None if the study has none."""
    scores: dict[str, dict[str, float]] = {key: {} for key in sorted(design["items"], key=int)}
    skipped = 0
    for row in (row for row in rows if row.item in scores):
        if row.label is None:
            skipped += 1
        else:
            scores[row.item][row.rater] = float(row.label)
    found = {
        "seed": design["seed"],
        "raters": len({rater for own in scores.values() for rater in own}),
        "ratings": sum(map(len, scores.values())),
        "seats": len(scores) * raters_wanted,
        "filled": sum(min(len(own), raters_wanted) for own in scores.values()),
        "skipped": skipped,
    }
    for kind in KINDS:
        drawn = [(design["items"][key], own) for key, own in scores.items() if design["items"][key]["kind"] == kind]
        found[kind] = {"eligible": design["eligible"][kind], **_of_kind(drawn, design["seed"])} if drawn else None
    plain: dict[str, Any] = as_plain(found)
    return plain


def _of_kind(drawn: Sequence[tuple[Data, Scores]], seed: int) -> dict[str, Any]:
    points = [
        {"text": item["text"], "valence": item["valence"], "people": rounded(fmean(own.values())), "ratings": len(own)}
        for item, own in drawn
        if own
    ]
    return {
        "drawn": len(drawn),
        **correlations([(point["valence"], point["people"]) for point in points], seed),
        **_reliability([own for _, own in drawn if own], seed),
        "points": points,
    }


def _reliability(items: Sequence[Scores], seed: int) -> dict[str, Estimate]:
    """Of the means, from that of one rating by Spearman and Brown's formula. No measure can be expected to correlate
    with them by more than its square root (Spearman, 1904)."""
    if (twice := sum(len(own) > 1 for own in items)) < FEWEST_CASES:
        lacking = undefined(f"This needs {FEWEST_CASES} items with two ratings or more, and has {twice}.", twice)
        return {"reliability": lacking, "ceiling": lacking}
    raters = {rater: n for n, rater in enumerate(sorted({rater for own in items for rater in own}))}
    ratings = [(unit, raters[rater], score) for unit, own in enumerate(items) for rater, score in own.items()]
    units, who, scores = map(np.array, zip(*ratings, strict=True))
    # Where everyone rated everything, a person who is always higher adds no noise to the means.
    crossed = all(len(own) == len(raters) for own in items)
    single = icc(units, who, scores, np.arange(len(items)), seed=seed)["3,1" if crossed else "1,1"]
    noise = fmean(1 / len(own) for own in items)
    limits = [None if one is None else max(one, 0) for one in (single.value, single.low, single.high)]
    of_mean = [one and rounded(one / (one + (1 - one) * noise)) for one in limits]
    roots = [one and rounded(sqrt(one)) for one in of_mean]
    return {
        name: replace(single, value=value, low=low, high=high)
        for name, (value, low, high) in {"reliability": of_mean, "ceiling": roots}.items()
    }
