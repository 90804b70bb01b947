"""Shares and ratios where each unit, such as a question, was tried one or more times. Only units are independent."""

from dataclasses import replace
from math import sqrt

import numpy as np
from scipy.special import stdtrit

from annotation.stats.estimate import ONE_CLUSTER, TOLERANCE, Estimate, Floats, rounded, undefined, wilson


def effective_size(hits: Floats, trials: Floats) -> float:
    """The trials over their design effect (Kish, 1965): the number of units where each has one trial, or where a
    unit's trials always agree, and never more than the number of trials.

    A few scattered hits cannot show that trials are independent. So one more unit is imagined, whose trials all agree.

    >>> round(effective_size(np.array([3.0, 0, 0, 3]), np.full(4, 3.0)), 6)
    4.0
    """
    total = trials.sum()
    rate, most = hits.sum() / total, (trials**2).sum() / total
    effect = (((hits - rate * trials) ** 2).sum() + most**2) / (total * rate * (1 - rate) + most)
    return float(total / np.clip(effect, 1, most))


def repeated_share(hits: Floats, trials: Floats, *, if_undefined: str) -> Estimate:
    """Total hits over total trials, with Wilson's interval at the effective size."""
    if not (total := trials.sum()):
        return undefined(if_undefined)
    rate = float(hits.sum() / total)
    low, high = wilson(rate, effective_size(hits, trials))
    return Estimate(rounded(rate), low, high, int(total), int(np.count_nonzero(trials)))


def paired_ratio(top: Floats, bottom: Floats, *, if_zero: str, if_near_zero: str) -> Estimate:
    """The ratio of two totals over the same units, whose values are at most 1 in size. The interval is Fieller's
    (1954): each ratio at which `top - ratio * bottom` is not shown to differ from 0.

    Units that hardly ever differed still might, so the variance has two more: one with only a top of 1, and one with
    only a bottom of 1.
    """
    n, above, below = len(top), float(top.sum()), float(bottom.sum())
    if below < TOLERANCE:
        return undefined(if_zero, n)
    point = Estimate(rounded(above / below), n=n, clusters=n)
    if n < 2:
        return replace(point, reason=ONE_CLUSTER)
    (tops, both), (_, bottoms) = stdtrit(n - 1, 0.975) ** 2 * (n * np.cov(top, bottom) + np.eye(2))
    a, b, c = below**2 - bottoms, above * below - both, above**2 - tops
    if a <= 0:
        return replace(point, reason=if_near_zero)
    reach = sqrt(b**2 - a * c)
    return replace(point, low=rounded((b - reach) / a), high=rounded((b + reach) / a))
