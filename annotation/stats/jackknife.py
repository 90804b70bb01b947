"""95% intervals from leaving out one cluster at a time, with Student's t (Tukey, 1958).

Among a handful of clusters these keep their coverage, where a percentile bootstrap's are too narrow.
"""

from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from annotation.stats.bootstrap import Formula
from annotation.stats.estimate import TOLERANCE, Estimate, Ints, rounded, summed, undefined

FEWEST_CLUSTERS = 3


def jackknife(formula: Formula, clusters: Ints, *, unit: str, if_undefined: str) -> Estimate:
    """The formula's terms each have one number for each case. `unit` is what a cluster is called."""
    numbers = np.unique(clusters, return_inverse=True)[1]
    totals = [summed(numbers, terms) for terms in formula.terms]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = formula.statistic(*(own.sum() - np.append(0, own) for own in totals))
    value, partial = values[0], values[1:]
    if not np.isfinite(value):
        return undefined(if_undefined, len(clusters))
    point = Estimate(rounded(value), n=len(clusters), clusters=len(partial))
    if point.clusters < FEWEST_CLUSTERS:
        return replace(point, reason=f"An interval needs at least {FEWEST_CLUSTERS} {unit}s.")
    if not np.isfinite(partial).all():
        return replace(point, reason=f"It has no interval, as it rests on a single {unit}.")
    reach = stdtrit(point.clusters - 1, 0.975) * np.sqrt((point.clusters - 1) * partial.var())
    if reach < TOLERANCE:
        return replace(point, reason=f"It has no interval, as it is the same whichever {unit} is left out.")
    return replace(point, low=rounded(value - reach), high=rounded(value + reach))
