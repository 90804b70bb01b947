"""A straight line through points that were measured with noise. Intervals are from a jackknife over the points."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import chdtri

from annotation.stats import SIGNIFICANCE, UNMOVED
from annotation.stats.estimate import TOLERANCE, Estimate, Floats, rounded, undefined
from annotation.stats.jackknife import jackknifed

FEWEST_POINTS = 5
TOO_FEW = f"This needs at least {FEWEST_POINTS} points."
FLAT = "One of the two figures is the same at every point."
ONE_POINT = "It rests on one point."
ALL_NOISE = "The points differ too little on the horizontal axis to be told from noise."
ALMOST_ONE = 1 - 1e-12

_jackknifed = partial(jackknifed, if_fragile=ONE_POINT, if_unmoved=UNMOVED)


@dataclass(frozen=True)
class Line:
    slope: Estimate
    intercept: float | None
    r: Estimate


def fitted_line(x: Floats, y: Floats) -> Line:
    """Least squares, and Pearson's r.

    >>> line = fitted_line(np.array([0.0, 1, 2, 3, 4]), np.array([1.0, 2, 5, 8, 9]))
    >>> line.slope.value, line.intercept
    (2.2, 0.6)
    """
    if len(x) < FEWEST_POINTS or np.ptp(x) < TOLERANCE:
        lacking = undefined(TOO_FEW if len(x) < FEWEST_POINTS else FLAT, len(x))
        return Line(lacking, None, lacking)
    xx, yy, xy = _covariances(x, x), _covariances(y, y), _covariances(x, y)
    slopes = xy / _positive(xx)
    r = np.arctanh(np.clip(xy / np.sqrt(_positive(xx) * _positive(yy)), -ALMOST_ONE, ALMOST_ONE))
    correlation = _jackknifed(r, np.tanh) if np.ptp(y) > TOLERANCE else undefined(FLAT, len(x))
    return Line(_jackknifed(slopes), rounded(y.mean() - slopes[0] * x.mean()), correlation)


def corrected_slope(x: Floats, y: Floats, x_noise: Floats, shared_noise: Floats) -> Estimate:
    """Noise in x flattens a fitted slope, and noise that x shares with y tilts it. This takes both out, by the method
    of moments, given each point's sampling variance in x and its sampling covariance."""
    if len(x) < FEWEST_POINTS:
        return undefined(TOO_FEW, len(x))
    xx, freedom = _covariances(x, x), len(x) - 1
    if np.ptp(x) < TOLERANCE or xx[0] * freedom <= x_noise.mean() * chdtri(freedom, SIGNIFICANCE):
        return undefined(ALL_NOISE, len(x))
    return _jackknifed((_covariances(x, y) - _means(shared_noise)) / _positive(xx - _means(x_noise)))


def _means(values: Floats) -> Floats:
    """Of all, and then of all but each in turn."""
    return np.append(values.mean(), (values.sum() - values) / (len(values) - 1))


def _covariances(x: Floats, y: Floats) -> Floats:
    """Likewise."""
    n, products = len(x), (x - x.mean()) * (y - y.mean())
    return np.append(products.sum() / (n - 1), (products.sum() - products * n / (n - 1)) / (n - 2))


def _positive(variances: Floats) -> Floats:
    return np.where(variances > TOLERANCE * abs(variances[0]), variances, np.nan)
