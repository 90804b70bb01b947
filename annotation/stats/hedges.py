"""The bias-corrected standardised difference between two means (Hedges, 1981)."""

import numpy as np
from numpy.typing import ArrayLike

from annotation.stats.bootstrap import Formula, bootstrap
from annotation.stats.estimate import TOLERANCE, Estimate, Floats, Ints, undefined


def hedges_g(first: ArrayLike, second: ArrayLike, clusters: Ints, *, seed: int) -> Estimate:
    """Positive when `first` is higher. The two hold scores of the same cases, and so are resampled together.

    The figure is that for two groups, over their pooled standard deviation, with J = 1 - 3 / (4 (n1 + n2) - 9).

    >>> round(hedges_g([2, 4, 6], [1, 3, 5], np.arange(3), seed=0).value, 3)
    0.4
    """
    if len(clusters) < 2:
        return undefined("Hedges' g needs at least two cases that both have scored.", len(clusters))
    x, y = (np.asarray(scores, dtype=np.float64) for scores in (first, second))
    formula = Formula([np.ones_like(x), x, y, x**2 + y**2], g_of_totals)
    return bootstrap(formula, clusters, seed=seed, if_undefined="Neither one's scores vary.")


def g_of_totals(n: Floats, first: Floats, second: Floats, squares: Floats) -> Floats:
    within = squares - (first**2 + second**2) / n
    pooled = np.sqrt(np.where(within > TOLERANCE, within, np.nan) / (2 * n - 2))
    g: Floats = (1 - 3 / (8 * n - 9)) * (first - second) / n / pooled
    return g
