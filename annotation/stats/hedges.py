"""The bias-corrected standardised difference between two means (Hedges, 1981)."""

import numpy as np
from numpy.typing import ArrayLike

from annotation.stats.bootstrap import Formula
from annotation.stats.estimate import TOLERANCE, Estimate, Floats, Ints, undefined
from annotation.stats.jackknife import jackknife


def hedges_g(first: ArrayLike, second: ArrayLike, seeds: Ints, *, among_raters: ArrayLike = 0) -> Estimate:
    """Positive when `first` is higher. The two hold scores of the same progressions, and so are left out together.

    The figure is that for two groups, over their pooled standard deviation, with J = 1 - 3 / (4 (n1 + n2) - 9).
    Where a score is a mean over raters, `among_raters` is their variance about it, and the spread is one rater's.

    >>> round(hedges_g([2, 4, 6], [1, 3, 5], np.arange(3)).value, 3)
    0.4
    """
    if len(seeds) < 2:
        return undefined("Hedges' g needs at least two progressions that both have scored.", len(seeds))
    formula = Formula(g_terms(first, second, among_raters), g_of_totals)
    return jackknife(formula, seeds, unit="seed", if_undefined="Neither one's scores vary.")


def g_terms(first: ArrayLike, second: ArrayLike, among_raters: ArrayLike) -> list[Floats]:
    x, y, spread = (np.asarray(scores, dtype=np.float64) for scores in (first, second, among_raters))
    return [np.ones_like(x), x, y, x**2 + y**2, spread + np.zeros_like(x)]


def g_of_totals(n: Floats, first: Floats, second: Floats, squares: Floats, among_raters: Floats) -> Floats:
    within = squares - (first**2 + second**2) / n + among_raters * (n - 1) / n
    pooled = np.sqrt(np.where(within > TOLERANCE, within, np.nan) / (2 * n - 2))
    g: Floats = (1 - 3 / (8 * n - 9)) * (first - second) / n / pooled
    return g
