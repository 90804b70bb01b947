"""95% intervals from a percentile bootstrap over clusters (Field and Welsh, 2007).

Each statistic here is a function of column totals, over a table with one row of terms for each unit.
A resample is then a weighted sum of cluster totals, and everything, chance agreement included, is
recomputed on each draw.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# Takes one row of totals for each draw; gives one value for each, NaN where it is undefined.
Statistic = Callable[[Floats], Floats]

DRAWS = 2000
MAX_UNDEFINED_SHARE = 0.05
FEW_OUTCOMES = 5
CHUNK_CELLS = 4_000_000
TOLERANCE = 1e-9
Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    """`reason` says why the value, or only its interval, is missing."""

    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    clusters: int = 0
    undefined_draws: int = 0
    reason: str | None = None


def rounded(value: float) -> float:
    """Without floating-point noise in the last digits, and never -0.0."""
    return round(float(value), 12) + 0.0


def undefined(reason: str, n: int = 0) -> Estimate:
    return Estimate(None, n=n, reason=reason)


def bootstrap(terms: Floats, clusters: Ints, statistic: Statistic, *, seed: int, if_undefined: str) -> Estimate:
    """`clusters` gives each row of `terms` the number of its cluster."""
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(terms.sum(axis=0, keepdims=True))[0]) if len(terms) else np.nan
        if not np.isfinite(value):
            return undefined(if_undefined, len(terms))
        names, index = np.unique(clusters, return_inverse=True)
        point = Estimate(rounded(value), n=len(terms), clusters=len(names))
        if len(names) < 2:
            return replace(point, reason="An interval needs at least two independent items.")
        totals = np.zeros((len(names), terms.shape[1]))
        np.add.at(totals, index, terms)
        draws = _draws(totals, statistic, np.random.default_rng(seed))
    defined = draws[np.isfinite(draws)]
    point = replace(point, undefined_draws=DRAWS - len(defined))
    if point.undefined_draws > MAX_UNDEFINED_SHARE * DRAWS:
        return replace(point, reason=f"Undefined in {point.undefined_draws} of {DRAWS} resamples.")
    low, high = map(rounded, np.percentile(defined, [2.5, 97.5]))
    if high - low < TOLERANCE:
        return replace(point, reason="Resampling does not move this figure, so it cannot say how sure it is.")
    return replace(point, low=low, high=high)


def _draws(totals: Floats, statistic: Statistic, rng: np.random.Generator) -> Floats:
    # Clusters with equal totals are interchangeable, so it is enough to draw how many of each there
    # are. That is faster, and makes the interval independent of the order and names of the items.
    patterns, counts = np.unique(totals.round(10) + 0.0, axis=0, return_counts=True)
    step = max(1, CHUNK_CELLS // len(patterns))
    sizes = (min(step, DRAWS - start) for start in range(0, DRAWS, step))
    weights = (rng.multinomial(len(totals), counts / len(totals), size=size) for size in sizes)
    return np.concatenate([statistic(chunk.astype(np.float64) @ patterns) for chunk in weights])


def mean(values: ArrayLike, clusters: Ints, *, seed: int, if_undefined: str) -> Estimate:
    column = np.asarray(values, dtype=np.float64)
    terms = np.column_stack([column, np.ones_like(column)])
    return bootstrap(terms, clusters, _ratio, seed=seed, if_undefined=if_undefined)


def share(hits: ArrayLike, trials: ArrayLike, clusters: Ints, *, seed: int, if_undefined: str) -> Estimate:
    """Total hits over total trials. Units without a trial are left out.

    Near 0 or 1, or where resampling cannot move the share, the bootstrap is too sure. The interval is
    then widened to take in Wilson's (1927), with each cluster counted as one trial.
    """
    terms = np.column_stack(np.broadcast_arrays(hits, trials)).astype(np.float64)
    tried = terms[:, 1] > 0
    estimate = bootstrap(terms[tried], clusters[tried], _ratio, seed=seed, if_undefined=if_undefined)
    if estimate.value is None:
        return estimate
    low, high = wilson(estimate.value, estimate.clusters)
    if estimate.low is not None and estimate.high is not None:
        if min(estimate.value, 1 - estimate.value) * estimate.clusters >= FEW_OUTCOMES:
            return estimate
        low, high = min(low, estimate.low), max(high, estimate.high)
    return replace(estimate, low=low, high=high, reason=None)


def wilson(rate: float, trials: int) -> tuple[float, float]:
    """
    >>> [round(limit, 4) for limit in wilson(12 / 99, 99)]
    [0.0707, 0.2]
    """
    centre = rate + Z**2 / (2 * trials)
    spread = Z * sqrt(rate * (1 - rate) / trials + Z**2 / (4 * trials**2))
    low, high = ((centre + sign * spread) / (1 + Z**2 / trials) for sign in (-1, 1))
    return rounded(low), rounded(high)


def _ratio(totals: Floats) -> Floats:
    return totals[:, 0] / totals[:, 1]
