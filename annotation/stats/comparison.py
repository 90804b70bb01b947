"""One rater against another, such as a judge against people's plurality or mean."""

import numpy as np

from annotation.stats.agreement import ONE_LABEL
from annotation.stats.bootstrap import TOLERANCE, Estimate, Floats, Ints, bootstrap, share, undefined

NO_OVERLAP = "No item has both a label from the judge and a clear one from people."


def accuracy(first: Ints, second: Ints, clusters: Ints, *, seed: int) -> Estimate:
    return share(first == second, 1, clusters, seed=seed, if_undefined=NO_OVERLAP)


def cohen_kappa(first: Ints, second: Ints, clusters: Ints, *, seed: int) -> Estimate:
    """Cohen (1960), unweighted. Labels are numbered from 0."""
    if not len(first):
        return undefined(NO_OVERLAP)
    one_hot = np.eye(max(first.max(), second.max()) + 1)

    def statistic(totals: Floats) -> Floats:
        rows, columns = np.hsplit(totals[:, 1:], 2)
        units = rows.sum(axis=1)
        expected = (rows * columns).sum(axis=1) / units**2
        return np.where(expected < 1 - TOLERANCE, (totals[:, 0] / units - expected) / (1 - expected), np.nan)

    terms = np.column_stack([first == second, one_hot[first], one_hot[second]])
    return bootstrap(terms, clusters, statistic, seed=seed, if_undefined=ONE_LABEL)


def confusion(first: Ints, second: Ints, *, labels: int) -> Ints:
    """Rows are `first`'s labels; columns are `second`'s."""
    return np.bincount(first * labels + second, minlength=labels**2).reshape(labels, labels)


def pearson(first: Floats, second: Floats, clusters: Ints, *, seed: int) -> Estimate:
    constant = "The judge's or the people's rating is the same on every item."
    if len(first) < 3:
        return undefined("A correlation needs at least three items rated by both.", len(first))
    if min(np.ptp(first), np.ptp(second)) < TOLERANCE:
        return undefined(constant, len(first))
    # Standardised, so that a judge whose ratings vary only slightly keeps its precision.
    x, y = ((values - values.mean()) / values.std() for values in (first, second))

    def statistic(totals: Floats) -> Floats:
        mean_x, mean_y, mean_xx, mean_yy, mean_xy = (totals[:, 1:] / totals[:, :1]).T
        var_x, var_y = mean_xx - mean_x**2, mean_yy - mean_y**2
        r = np.clip((mean_xy - mean_x * mean_y) / np.sqrt(var_x * var_y), -1, 1)
        return np.where(np.minimum(var_x, var_y) > 1e-8, r, np.nan)

    terms = np.column_stack([np.ones_like(x), x, y, x * x, y * y, x * y])
    return bootstrap(terms, clusters, statistic, seed=seed, if_undefined=constant)


def sign_alignment(judge: Floats, people: Floats, clusters: Ints, *, seed: int) -> Estimate:
    """Among units on which people lean one way, the share on which the judge leans that way too.

    A judge's zero counts against it: otherwise one that never commits would score on nothing but
    its few lucky units.
    """
    judge_sign, people_sign = (np.sign(values) * (np.abs(values) > TOLERANCE) for values in (judge, people))
    reason = "People lean to neither side on any item that the judge rated."
    return share(judge_sign == people_sign, people_sign != 0, clusters, seed=seed, if_undefined=reason)
