"""95% intervals from leaving out one cluster at a time, with Student's t (Tukey, 1958).

Among a handful of clusters these keep their coverage, where a percentile bootstrap's are too narrow.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from annotation.stats.bootstrap import Formula
from annotation.stats.estimate import TOLERANCE, Estimate, Floats, Ints, rounded, summed, undefined

FEWEST_CLUSTERS = 3


def jackknife(formula: Formula, clusters: Ints, *, unit: str, if_undefined: str) -> Estimate:
    """The formula's terms each have one number for each case. `unit` is what a cluster is called."""
    numbers = np.unique(clusters, return_inverse=True)[1]
    totals = [summed(numbers, terms) for terms in formula.terms]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = formula.statistic(*(own.sum() - np.append(0, own) for own in totals))
    if not np.isfinite(values[0]):
        return undefined(if_undefined, len(clusters))
    if (count := len(values) - 1) < FEWEST_CLUSTERS:
        reason = f"An interval needs at least {FEWEST_CLUSTERS} {unit}s."
        return Estimate(rounded(values[0]), n=len(clusters), clusters=count, reason=reason)
    found = jackknifed(
        values,
        if_fragile=f"It has no interval, as it rests on a single {unit}.",
        if_unmoved=f"It has no interval, as it is the same whichever {unit} is left out.",
    )
    return replace(found, n=len(clusters))


def jackknifed(
    figures: Floats, restore: Callable[[float], float] = float, *, if_fragile: str, if_unmoved: str
) -> Estimate:
    """From a figure on all clusters, and then on all but each in turn. `restore` undoes a change of its scale."""
    whole, rest = figures[0], figures[1:]
    point = Estimate(rounded(restore(whole)), n=len(rest), clusters=len(rest))
    if not np.isfinite(rest).all():
        return replace(point, reason=if_fragile)
    margin = stdtrit(len(rest) - 1, 0.975) * np.sqrt((len(rest) - 1) * rest.var())
    low, high = rounded(restore(whole - margin)), rounded(restore(whole + margin))
    return replace(point, reason=if_unmoved) if high - low < TOLERANCE else replace(point, low=low, high=high)
