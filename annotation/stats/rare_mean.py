"""Intervals for a mean that a few rare, large values may carry, where resampling and Student's t are too sure.

Each limit is a percentile of the mean under flat Dirichlet weights, once one more value has been added at the extreme
on that limit's side (Gaffke, 2005; Learned-Miller and Thomas, 2019). For values of 0 and 1 this is the Clopper-Pearson
interval. Percentiles come from a saddlepoint approximation, so nothing is drawn and small p-values keep their digits.
"""

from dataclasses import replace
from math import exp, log, sqrt

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from annotation.stats import SIGNIFICANCE
from annotation.stats.crossed import Tested
from annotation.stats.estimate import TOLERANCE, Estimate, Floats, Z, rounded, undefined

NO_VALUES = "No prompt has a score."
NO_RATIO = "The figure that it would be divided by is not shown to differ from 0."
ANY_RATIO = "Any ratio is possible, as the figure that it is divided by is near 0."
LARGEST_RATIO = 1e6


class _UpperTail:
    """The weighted mean's upper tail, traced by a pole that lies exp(place) above the highest value."""

    def __init__(self, values: Floats, extreme: float) -> None:
        self._top = max(float(values.max()), extreme)
        self._depths = self._top - np.append(values, extreme)
        self._spread = float(self._depths.std()) * sqrt(len(self._depths))

    def limit(self) -> float:
        if self._spread < TOLERANCE:
            return self._top
        return self._mean(brentq(lambda place: self._deviate(place) - Z, *self._places()))

    def above_zero(self) -> float:
        """Its probability. Where that is near a half or more, a half."""
        far, near = self._places()
        if self._mean(near) >= 0:
            return 0.5
        return float(ndtr(-self._deviate(brentq(self._mean, far, near))))

    def _places(self) -> tuple[float, float]:
        return log(self._spread) - 40, log(10 * self._spread)

    def _mean(self, place: float) -> float:
        weights = 1 / (self._depths + exp(place))
        # Not a dot product, which would start BLAS's threads for each of many small steps.
        return self._top - float((weights * self._depths).sum() / weights.sum())

    def _deviate(self, place: float) -> float:
        """Barndorff-Nielsen's r*, for a weighted sum of exponentials."""
        weights = 1 / (self._depths + exp(place))
        weights *= len(weights) / weights.sum()
        root = sqrt(-2 * np.log(weights).sum())
        return root + log(sqrt(((weights - 1) ** 2).sum()) / root) / root


def bounded_mean(values: Floats, lowest: float, highest: float) -> Estimate:
    """Of independent values, where any that were not seen lie from `lowest` to `highest`.

    >>> round(bounded_mean(np.zeros(30), 0, 1).high, 2)
    0.12
    """
    if not len(values):
        return undefined(NO_VALUES)
    low, high = -_UpperTail(-values, -lowest).limit(), _UpperTail(values, highest).limit()
    return Estimate(rounded(values.mean()), rounded(low), rounded(high), len(values), len(values))


def net_mean(values: Floats, reach: float = 1) -> Tested:
    """Of values that are as likely to be negative as positive when nothing is going on.

    The interval allows for an unseen value as large as `reach`, either way. The test asks only whether nothing is going
    on, and then the largest value seen shows how far chance goes. So it rejects whenever the interval leaves out 0, and
    can also find a slight, steady lean that the interval cannot vouch for.
    """
    if not len(values):
        return Tested(None, reason=NO_VALUES)
    seen = float(np.abs(values).max())
    p, reach = _p_value(values, seen), max(reach, seen)
    return Tested(**vars(bounded_mean(values, -reach, reach)), p=p, p_adjusted=p)


def ratio_of_means(top: Floats, bottom: Floats) -> Estimate:
    """Of paired values from -1 to 1. As in Fieller's method, the interval holds each ratio at which the interval of
    `top - ratio * bottom` holds 0. So it holds 1 exactly when that of their difference holds 0."""
    if not len(top) or _p_value(bottom, float(np.abs(bottom).max())) >= SIGNIFICANCE:
        return undefined(NO_RATIO, len(top))
    point = Estimate(rounded(value := float(top.mean() / bottom.mean())), n=len(top), clusters=len(top))
    if _p_value(bottom, 1) >= SIGNIFICANCE:
        return replace(point, reason=ANY_RATIO)

    def margin(ratio: float) -> float:
        rest = top - ratio * bottom
        return _p_value(rest, max(1, abs(ratio), float(np.abs(rest).max()))) - SIGNIFICANCE

    limits = []
    for step in (-1.0, 1.0):
        while margin(value + step) > 0:
            if abs(step := 4 * step) > LARGEST_RATIO:
                return replace(point, reason=ANY_RATIO)
        limits.append(rounded(brentq(margin, value, value + step, xtol=1e-7)))
    return replace(point, low=limits[0], high=limits[1])


def _p_value(values: Floats, extreme: float) -> float:
    """Two-sided, against a mean of 0."""
    if extreme < TOLERANCE:
        return 1.0
    tail = _UpperTail(-values if values.mean() > 0 else values, extreme).above_zero()
    return float(f"{min(1, 2 * tail):.9g}")
