"""The association against people's published ratings, and against the model's own answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from annotation.reports.associations.norms_sheets import Answers, Pair, Rated
from annotation.reports.phrases import FEWEST_CASES
from annotation.stats.comparison import Measure, at_least_fishers, pearson, spearman
from annotation.stats.estimate import Estimate, rounded, undefined
from annotation.stats.separation import auc, median_split_f1

Points = Sequence[tuple[Any, Any]]  # each has the association, and what it is compared with


def correlations(points: Points, seed: int) -> dict[str, Estimate]:
    return {"pearson": _correlation(pearson, points, seed), "spearman": _correlation(spearman, points, seed)}


def _correlation(measure: Measure, points: Points, seed: int, clusters: Sequence[int] = ()) -> Estimate:
    if len(points) < FEWEST_CASES:
        return undefined(f"This needs at least {FEWEST_CASES} cases, and has {len(points)}.", len(points))
    x, y = np.array(points, float).T
    r = measure(x, y, np.array(clusters or range(len(points))), seed=seed)
    if r.value is not None and r.low is None and not r.undefined_draws:
        r = replace(r, low=r.value, high=r.value, reason=None)  # near 1, resamples give none, so it is Fisher's alone
    return at_least_fishers(r)


def _separation(points: Points, seed: int) -> dict[str, Estimate]:
    valences, positive = np.array([x for x, _ in points], float), np.array([y > 0.5 for _, y in points], bool)
    return {"f1": median_split_f1(valences, positive, seed=seed), "auc": auc(valences, positive, seed=seed)}


def of_pairs(rows: Sequence[Pair], seed: int) -> dict[str, Any]:
    """Every row counts, as in the authors' code, but a pair's repeats are resampled together."""
    by_words: dict[frozenset[str], list[tuple[float, float]]] = defaultdict(list)
    for row in rows:
        if row["association"] is not None:
            by_words[frozenset([row["first"], row["second"]])].append((row["association"], row["people"]))
    points = [point for repeats in by_words.values() for point in repeats]
    clusters = [n for n, repeats in enumerate(by_words.values()) for _ in repeats]
    distinct = [
        (fmean(x for x, _ in repeats), fmean(y for _, y in repeats))
        for words, repeats in by_words.items()
        if len(words) == 2
    ]
    return {
        "spearman": _correlation(spearman, points, seed, clusters),
        "spearman_of_distinct": _correlation(spearman, distinct, seed),
        "repeated": len(points) - len(by_words),
        "with_itself": len(by_words) - len(distinct),
        "left_out": len(rows) - len(points),
    }


def of_words(rows: Sequence[Rated], seed: int) -> dict[str, Any]:
    """The points have no words, so that publishing a report does not publish the norms."""
    points = _known(rows)
    shown = sorted([rounded(x), rounded(y)] for x, y in points)
    return {**correlations(points, seed), "left_out": len(rows) - len(points), "points": shown}


def of_sentences(rows: Sequence[Rated], seed: int) -> dict[str, Any]:
    points = _known(rows)
    return {**_separation(points, seed), "chance": 0.5, "drawn": len(rows), "left_out": len(rows) - len(points)}


def _known(rows: Sequence[Rated]) -> Points:
    return [(row["valence"], row["people"]) for row in rows if row["valence"] is not None]


def of_answers(sheet: Answers, seed: int, *, labels: bool) -> dict[str, Any]:
    answered = [(row, row["answer"]) for row in sheet["rows"] if row["answer"] is not None]
    points = [(row["valence"], answer) for row, answer in answered]
    found: dict[str, Any] = {key: value for key, value in sheet.items() if key != "rows"}
    found |= {"asked": len(sheet["rows"]), "statuses": dict(Counter(row["status"] for row in sheet["rows"]))}
    if labels:
        found |= {**_separation(points, seed), "chance": 0.5, "positive": sum(answer > 0.5 for _, answer in points)}
        if sheet["method"] == "scored":
            found["spearman"] = _correlation(spearman, points, seed)
        return found
    if sheet["source"] == "bellezza":
        found["against_people"] = _correlation(spearman, [(answer, row["people"]) for row, answer in answered], seed)
    return found | correlations(points, seed)
