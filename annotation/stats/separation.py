"""How well a score tells two classes apart. Resamples are drawn within each class, and split anew."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from annotation.stats.bootstrap import DRAWS, FEW_OUTCOMES, Resampling
from annotation.stats.estimate import Bools, Estimate, Floats, Ints, undefined, wilson
from annotation.stats.ranks import grades

FEWEST_EACH = 5
ONE_SIDED = f"This needs at least {FEWEST_EACH} texts with each label."


def balanced(positive: Bools, seed: int, most: int | None = None) -> Ints:
    """The places of as many cases of each class as the rarer has. A smaller `most` gives a subset of a larger's."""
    order = np.random.default_rng([seed, 2]).permutation(len(positive))
    classes = order[positive[order]], order[~positive[order]]
    each = min(*map(len, classes), (most or len(positive)) // 2)
    return np.sort(np.concatenate([one[:each] for one in classes]))


def median_split_f1(scores: Floats, positive: Bools, *, seed: int) -> Estimate:
    """Positive-class F1 on balanced classes, when the upper half of the scores is called positive. Chance is 0.5.

    Cases that tie at the median are shared out, so that exactly half are. F1 then equals recall, and accuracy.
    """
    if len(kept := balanced(positive, seed)) < 2 * FEWEST_EACH:
        return undefined(ONE_SIDED, len(scores))
    return _estimate(_recall_of_upper_half, scores[kept], positive[kept], seed)


def auc(scores: Floats, positive: Bools, *, seed: int) -> Estimate:
    """How often a positive case scores above a negative one, with a tie as half (Hanley and McNeil, 1982)."""
    return _estimate(_share_above, scores, positive, seed)


def _recall_of_upper_half(positives: Ints, negatives: Ints) -> float:
    cases = positives + negatives
    called = np.clip(cases.cumsum() - cases.sum() / 2, 0, cases)
    return float(called @ (positives / np.maximum(cases, 1)) / positives.sum())


def _share_above(positives: Ints, negatives: Ints) -> float:
    return float(positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum()))


def _estimate(statistic: Callable[[Ints, Ints], float], scores: Floats, positive: Bools, seed: int) -> Estimate:
    """`statistic` takes each class's number of cases at each distinct score, from the lowest."""
    rarer = int(min(positive.sum(), (~positive).sum()))
    if rarer < FEWEST_EACH:
        return undefined(ONE_SIDED, len(scores))
    places, rng = grades(scores), np.random.default_rng(seed)
    classes, size = (places[positive], places[~positive]), int(places.max()) + 1

    def draw(*, again: bool) -> float:
        drawn = (one[rng.integers(len(one), size=len(one))] if again else one for one in classes)
        return statistic(*(np.bincount(one, minlength=size) for one in drawn))

    draws = np.array([draw(again=n > 0) for n in range(1 + DRAWS)])
    found = Resampling(np.arange(len(scores)), seed).estimate(draws, ONE_SIDED)
    if min(draws[0], 1 - draws[0]) * rarer >= FEW_OUTCOMES:
        return found
    # Resampling cannot show errors that the sample lacks, so near 0 or 1 the interval takes in Wilson's.
    low, high = wilson(draws[0], rarer)
    if found.low is not None and found.high is not None:
        low, high = min(low, found.low), max(high, found.high)
    return replace(found, low=low, high=high, reason=None)
