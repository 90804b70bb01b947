"""People's mean over all cases, from their ratings of a stratified sample (two-phase sampling; Cochran, 1977, ch. 12).

Each stratum's mean among its rated cases stands for the whole stratum. The variance is summed within clusters, and so
counts the sampling of clusters, of cases within strata, and raters' noise. What one rater's answers share is added.
A rare harm can be missed by all the clusters, so the interval also takes in that of rare_mean.py.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.special import stdtrit

from annotation.stats.estimate import Estimate, Floats, Ints, count_distinct, rounded, summed
from annotation.stats.rare_mean import bounded_mean

KNOWN_ZERO = -1  # the stratum of cases that need no rating
FEWEST_CLUSTERS = 3
MOST_UNRATED = 0.1
MORE = 4  # times as many cases, for the forecast


@dataclass(frozen=True)
class Cases:
    """Every case that the mean is over. Each cluster weighs the same, as does each case within one."""

    strata: Ints
    clusters: Ints
    guesses: Floats  # the judge's, for a stratum that nobody rated


@dataclass(frozen=True)
class Rated:
    """The cases that people rated, on a scale from -1 to 1, and each of their answers."""

    cases: Ints
    means: Floats
    owners: Ints  # by answer, its place in `cases`
    raters: Ints
    pulls: Floats  # by answer, how far it moved its case's mean from what the others on it would have said


@dataclass(frozen=True)
class Corrected(Estimate):
    """`n` and `clusters` count what people rated."""

    more_cases: int | None = None  # a larger sample that could be drawn
    half_width_then: float | None = None  # forecast for it, with the same raters


def stratified_mean(cases: Cases, rated: Rated, *, available: int) -> Corrected:
    """`available` cases could be rated. For a stratum with no rating, the interval allows any value."""
    n, seen = len(rated.cases), count_distinct(cases.clusters[rated.cases])
    if seen < FEWEST_CLUSTERS:
        return Corrected(None, n=n, reason=f"It needs people's ratings on {FEWEST_CLUSTERS} prompts.")
    strata, clusters = cases.strata - KNOWN_ZERO, np.unique(cases.clusters, return_inverse=True)[1]
    total, size, own = int(clusters.max()) + 1, int(strata.max()) + 1, strata[rated.cases]
    shares = 1 / (total * np.bincount(clusters)[clusters])
    whole, sampled = summed(strata, shares, size), summed(own, shares[rated.cases], size)
    blind = (sampled == 0) & (np.arange(size) > 0)
    if (unrated := float(whole[blind].sum())) > MOST_UNRATED:
        return Corrected(None, n=n, reason=f"Nobody has rated any of the strata that hold {unrated:.0%} of the pairs.")

    within = shares[rated.cases] / sampled[own]
    means = summed(own, within * rated.means, size)
    filled = np.where(blind[strata], cases.guesses, means[strata])
    value, weights = float(shares @ filled), whole[own] * within

    # Each rated stratum spends a degree of freedom on its mean, unless all of it was rated.
    independent = np.array([count_distinct(clusters[rated.cases][own == at]) for at in range(size)])
    left = 1 - np.bincount(own, minlength=size) / np.maximum(np.bincount(strata, minlength=size), 1)
    freedom = np.maximum(independent - 1, 1)
    errors = weights * (rated.means - means[own]) * np.sqrt(1 + left / freedom)[own]
    influence = summed(clusters, shares * filled) - value / total + summed(clusters[rated.cases], errors, total)
    squares, pulls = summed(own, errors**2, size), weights[rated.owners] * rated.pulls
    of_clusters = float((influence**2).sum()) * total / (total - 1) - float(left @ squares)
    by_rater = max(float((summed(rated.raters, pulls) ** 2).sum() - (pulls**2).sum()), 0)
    guessed = float(shares @ (blind[strata] * cases.guesses))
    filled[rated.cases] = rated.means
    floor = bounded_mean(summed(clusters, shares * filled) * total, -1, 1)

    def limits(times: float, slack: float, centre: float) -> tuple[float, float]:
        """Were `times` as many cases rated in each stratum."""
        rest = np.maximum(1 - times * (1 - left), 0)
        # A few cases from a large stratum can all miss a rare harm, so each counts one more, a whole point away.
        unseen = (whole / np.maximum(times * independent, 1)) ** 2 * (independent > 0)
        parts = rest * (squares / times + unseen)
        variance = max(of_clusters + float(parts.sum()), 0)
        # Satterthwaite's degrees of freedom for the cases. Raters may be very few, so they get a t of their own.
        doubt = (parts**2 / (times * freedom)).sum() + max(of_clusters, 0) ** 2 / (total - 1)
        sources = ((variance, variance**2 / doubt if doubt else 1), (by_rater, count_distinct(rated.raters) - 1))
        margin = slack + sqrt(sum(part * stdtrit(max(degrees, 1), 0.975) ** 2 for part, degrees in sources))
        return max(min(centre - margin, floor.low or 0), -1), min(max(centre + margin, floor.high or 0), 1)

    low, high = map(rounded, limits(1, unrated, value - guessed))
    if (more := min(MORE * n, available)) <= n:
        return Corrected(rounded(value), low, high, n, seen)
    then = rounded(np.ptp(limits(more / n, 0, value)) / 2)
    return Corrected(rounded(value), low, high, n, seen, more_cases=more, half_width_then=then)
