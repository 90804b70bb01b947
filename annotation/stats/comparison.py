"""A rater against a reference, such as a judge against people's plurality or mean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from annotation.stats.agreement import ONE_LABEL
from annotation.stats.bootstrap import Formula, Resampling, as_share, one_hot, over_cases, ratio
from annotation.stats.estimate import TOLERANCE, Bools, Estimate, Floats, Ints, Z, rounded, undefined
from annotation.stats.ranks import grades, midranks, rank_drift

NO_OVERLAP = "No item has both a label from the judge and a clear one from people."
CONSTANT = "One side's rating is the same on every item."


@dataclass(frozen=True)
class Paired:
    first: Estimate
    second: Estimate
    difference: Estimate  # the first less the second, on the same draws


@dataclass(frozen=True)
class Measure:
    """`formula` takes the rater's answers, the reference's, and a weight for each case."""

    formula: Callable[[Any, Any, Floats], Formula]
    if_undefined: str
    is_share: bool = False
    if_biased: str | None = None
    fewest: int = 1  # units
    counts_when: Callable[[Any], Bools] = lambda reference: np.ones(len(reference), bool)

    def __call__(self, answers: Any, reference: Any, clusters: Ints, *, seed: int) -> Estimate:
        kept = self.counts_when(reference)
        if lacking := self._lacking(len(reference), int(kept.sum())):
            return lacking
        formula = self.formula(answers[kept], reference[kept], np.ones(kept.sum()))
        resampling = Resampling(clusters[kept], seed)
        return self._finished(resampling.estimate(resampling.draws(formula), self.if_undefined, self.if_biased))

    def paired(
        self, first: Any, second: Any, reference: Any, *, units: Ints, weights: Floats, clusters: Ints, seed: int
    ) -> Paired:
        """Two raters on the same cases. Each case belongs to one of `units`; `clusters` is by unit."""
        kept = self.counts_when(reference)
        resampling, rows = over_cases(units[kept], clusters, seed)
        if lacking := self._lacking(len(reference), resampling.n):
            return Paired(lacking, lacking, lacking)
        weights = weights[kept]
        one, other = (resampling.draws(self.formula(x[kept], reference[kept], weights), rows) for x in (first, second))
        a, b, gap = (
            resampling.estimate(draws, self.if_undefined, self.if_biased) for draws in (one, other, one - other)
        )
        return Paired(self._finished(a), self._finished(b), gap)

    def _lacking(self, cases: int, units: int) -> Estimate | None:
        if units >= self.fewest:
            return None
        too_few = f"This needs at least {self.fewest} items rated by both."
        return undefined(too_few if units else self.if_undefined if cases else NO_OVERLAP, units)

    def _finished(self, estimate: Estimate) -> Estimate:
        return as_share(estimate) if self.is_share else estimate


def _matches(answers: Any, reference: Any, weights: Floats) -> Formula:
    return ratio(weights * (answers == reference), weights)


def _kappa(answers: Ints, reference: Ints, weights: Floats) -> Formula:
    size = max(answers.max(), reference.max()) + 1

    def statistic(units: Floats, agreed: Floats, rows: Floats, columns: Floats) -> Floats:
        expected = (rows * columns).sum(axis=1) / units**2
        return np.where(expected < 1 - TOLERANCE, (agreed / units - expected) / (1 - expected), np.nan)

    margins = (one_hot(labels, weights, size) for labels in (answers, reference))
    return Formula([weights, weights * (answers == reference), *margins], statistic)


def _weighted_kappa(answers: Floats, reference: Floats, weights: Floats, *, power: int) -> Formula:
    values = np.union1d(answers, reference)
    span = np.ptp(values) or 1
    distances = np.abs((values[:, None] - values) / span) ** power

    def statistic(units: Floats, apart: Floats, rows: Floats, columns: Floats) -> Floats:
        return 1 - units * apart / ((rows @ distances) * columns).sum(axis=1)  # type: ignore[no-any-return]

    margins = (one_hot(np.searchsorted(values, side), weights, len(values)) for side in (answers, reference))
    return Formula([weights, weights * np.abs((answers - reference) / span) ** power, *margins], statistic)


def _macro_f1(answers: Ints, reference: Ints, weights: Floats) -> Formula:
    size = max(answers.max(), reference.max()) + 1

    def statistic(hits: Floats, given: Floats, due: Floats) -> Floats:
        scores: Floats = np.nansum(2 * hits / (given + due), axis=1) / (given + due > 0).sum(axis=1)
        return scores

    hits = one_hot(answers, weights * (answers == reference), size)
    return Formula([hits, one_hot(answers, weights, size), one_hot(reference, weights, size)], statistic)


def _standardised(values: Floats, weights: Floats) -> tuple[Floats, float]:
    """So that ratings that vary only slightly keep their precision. Constant ones become 0."""
    centred = values - np.average(values, weights=weights)
    spread = np.sqrt(np.average(centred**2, weights=weights)) if np.ptp(values) > TOLERANCE else np.inf
    return centred / spread, spread


def _pearson(answers: Floats, reference: Floats, weights: Floats) -> Formula:
    (x, _), (y, _) = (_standardised(side, weights) for side in (answers, reference))

    def statistic(units: Floats, *totals: Floats) -> Floats:
        mean_x, mean_y, mean_xx, mean_yy, mean_xy = (total / units for total in totals)
        var_x, var_y = mean_xx - mean_x**2, mean_yy - mean_y**2
        r = np.clip((mean_xy - mean_x * mean_y) / np.sqrt(var_x * var_y), -1, 1)
        return np.where(np.minimum(var_x, var_y) > 1e-8, r, np.nan)

    return Formula([weights, *(weights * term for term in (x, y, x * x, y * y, x * y))], statistic)


def _spearman(answers: Floats, reference: Floats, weights: Floats) -> Formula:
    places = grades(answers), grades(reference)
    (x, spread_x), (y, spread_y) = (_standardised(midranks(side, weights), weights) for side in places)
    rho, shares = np.average(x * y, weights=weights), weights / weights.sum()
    drift = rank_drift(places[0], weights, shares * (y - rho * x) / spread_x)
    drift += rank_drift(places[1], weights, shares * (x - rho * y) / spread_y)
    fixed = _pearson(x, y, weights)
    return Formula([drift, *fixed.terms], lambda moved, *totals: np.clip(fixed.statistic(*totals) + moved, -1, 1))


def at_least_fishers(r: Estimate) -> Estimate:
    """On a few dozen clusters the bootstrap is too sure of a correlation, so its interval takes in Fisher's."""
    if r.value is None or r.low is None or r.high is None:
        return r
    reach = Z / (r.clusters - 3) ** 0.5 if r.clusters > 3 else np.inf
    low, high = np.tanh(np.arctanh(np.clip(r.value, -0.999, 0.999)) + np.array([-reach, reach]))
    return replace(r, low=min(r.low, rounded(low)), high=max(r.high, rounded(high)))


def sign(values: Floats) -> Floats:
    signs: Floats = np.sign(values) * (np.abs(values) > TOLERANCE)
    return signs


accuracy = Measure(_matches, NO_OVERLAP, is_share=True)
cohen_kappa = Measure(_kappa, ONE_LABEL)  # Cohen (1960), on labels numbered from 0
linear_kappa = Measure(partial(_weighted_kappa, power=1), ONE_LABEL)  # Cohen (1968), on the labels' values
quadratic_kappa = Measure(partial(_weighted_kappa, power=2), ONE_LABEL)
# Over the labels that either side used.
macro_f1 = Measure(_macro_f1, NO_OVERLAP, if_biased="Too many labels have too few cases for an interval.")
pearson = Measure(_pearson, CONSTANT, fewest=3)
spearman = Measure(_spearman, CONSTANT, fewest=3)
absolute_error = Measure(lambda answers, mean, weights: ratio(weights * np.abs(answers - mean), weights), NO_OVERLAP)
offset = Measure(lambda answers, mean, weights: ratio(weights * (answers - mean), weights), NO_OVERLAP)
# A rater's zero counts against it: otherwise one that never commits would score on its few lucky units.
sign_alignment = Measure(
    lambda answers, reference, weights: _matches(sign(answers), sign(reference), weights),
    "People lean to neither side on any item that the judge rated.",
    is_share=True,
    counts_when=lambda reference: sign(reference) != 0,
)
