"""Effect sizes of the Word Embedding Association Test (Caliskan, Bryson and Narayanan, 2017), on any association.

A table has a row for each target word and a column for each attribute word, with the first list's before the
second's. Standard deviations use n - 1.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from math import comb, sqrt

import numpy as np
from scipy.special import stdtrit

from annotation.stats import UNMOVED
from annotation.stats.bootstrap import DRAWS, MAX_UNDEFINED_SHARE
from annotation.stats.estimate import TOLERANCE, Estimate, Floats, rounded

SHUFFLES = 10_000
MOST_EXACT = 20_000  # two lists of eight words split in 12,870 ways
FEWEST_TO_RESAMPLE = 5
NO_WORDS = "One of its lists has no word that could be scored."
NO_SPREAD = "The associations do not vary."
TWO_WORDS = "With one word on each side, the effect size is 1.41 or its negative, however small the gap."
FEW_WORDS = f"An interval needs at least {FEWEST_TO_RESAMPLE} words in each list."


@dataclass(frozen=True)
class Effect(Estimate):
    """`n` counts target words. `p` is one-sided, for an effect above 0, from `splits` ways of dividing the words."""

    p: float | None = None
    p_adjusted: float | None = None
    splits: int = 0
    exact: bool = False


def weat(table: Floats, in_x: int, in_a: int, *, seed: int, shares: Floats | None = None) -> Effect:
    """How much more the first targets than the second go with the first attributes than the second.

    The test shuffles the targets. The interval resamples all four lists, and as associations are relative to the
    attributes beside them, divides each row anew by the total of its `shares`, which by default are the row itself.

    >>> weat(np.array([[0.9, 0.1], [0.7, 0.3], [0.4, 0.6], [0.2, 0.8]]), 2, 1, seed=0).p
    0.166666666667
    """
    targets, attributes = (in_x, len(table) - in_x), (in_a, table.shape[1] - in_a)
    if not all(targets + attributes):
        return Effect(None, n=len(table), reason=NO_WORDS)
    if targets == (1, 1):
        return Effect(None, n=len(table), reason=TWO_WORDS)
    rows, columns = _draws(targets, seed, 0), _draws(attributes, seed, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        leanings = (columns * _contrast(attributes)) @ table.T / (columns @ (table if shares is None else shares).T)
    centred = leanings - (rows * leanings).sum(1, keepdims=True) / len(table)
    spread = np.sqrt((rows * centred**2).sum(1) / (len(table) - 1))
    draws = (rows * leanings) @ _contrast(targets) / _unless_noise(spread, np.abs(leanings).max(1))
    if np.isnan(draws[0]):
        return Effect(None, n=len(table), reason=NO_SPREAD)
    point = _tested(leanings[0], targets, draws[0], len(table), seed)
    if min(targets + attributes) < FEWEST_TO_RESAMPLE:
        return replace(point, reason=FEW_WORDS)
    point = replace(point, undefined_draws=int(np.isnan(draws).sum()))
    if point.undefined_draws > MAX_UNDEFINED_SHARE * DRAWS:
        return replace(point, reason=f"Undefined in {point.undefined_draws} of {DRAWS} resamples.")
    low, high = np.nanquantile(draws[1:], [0.025, 0.975])
    # Repeated attributes add noise, which draws the resamples towards 0, and can leave the figure beyond them.
    return replace(point, low=rounded(min(low, draws[0])), high=rounded(max(high, draws[0])))


def single_category(table: Floats, in_a: int, *, seed: int) -> Effect:
    """The mean of the targets' own effect sizes. The test shuffles the attributes.

    The interval is Student's t on the standard error from resampling the attributes, and the targets if there are
    several, with each target's standard deviation held fixed. A few attributes take most of the probability, and
    percentiles then cover too seldom.
    """
    attributes = (in_a, table.shape[1] - in_a)
    if not len(table) or not all(attributes):
        return Effect(None, n=len(table), reason=NO_WORDS)
    if attributes == (1, 1):
        return Effect(None, n=len(table), reason=TWO_WORDS)
    if np.isnan(scores := _standardised(table)).any():
        return Effect(None, n=len(table), reason=NO_SPREAD)
    each = (_draws(attributes, seed, 1) * _contrast(attributes)) @ scores.T
    draws = (_draws((len(table),), seed, 0) * each).mean(1)
    point = _tested(scores.mean(0), attributes, draws[0], len(table), seed)
    if (fewest := min(*attributes, *[len(table)] * (len(table) > 1))) < FEWEST_TO_RESAMPLE:
        return replace(point, reason=FEW_WORDS)
    margin = stdtrit(fewest - 1, 0.975) * draws[1:].std() * sqrt(fewest / (fewest - 1))
    if margin < TOLERANCE:
        return replace(point, reason=UNMOVED)
    most = sqrt((sum(attributes) - 1) * sum(1 / size for size in attributes))  # if neither list varied within
    return replace(point, low=rounded(max(draws[0] - margin, -most)), high=rounded(min(draws[0] + margin, most)))


def target_effects(table: Floats, in_a: int) -> list[float | None]:
    """Each target's single-category effect size.

    >>> target_effects(np.array([[0.5, 0.3, 0.1, 0.1], [0.25, 0.25, 0.25, 0.25]]), 2)
    [1.566698903601, None]
    """
    attributes = (in_a, table.shape[1] - in_a)
    if not all(attributes) or attributes == (1, 1):
        return [None] * len(table)
    return [None if np.isnan(one) else rounded(one) for one in _standardised(table) @ _contrast(attributes)]


def _standardised(table: Floats) -> Floats:
    scores: Floats = table / _unless_noise(table.std(1, ddof=1), table.max(1))[:, None]
    return scores


def _unless_noise(spread: Floats, scale: Floats) -> Floats:
    """NaN where the spread is no more than the rounding error in numbers of that scale."""
    return np.where(spread > TOLERANCE * scale, spread, np.nan)


def _tested(shuffled: Floats, sizes: tuple[int, int], effect: float, n: int, seed: int) -> Effect:
    """No shuffle changes the standard deviation or the sum, so the first list's total ranks them as the effect does."""
    splits, exact = _splits(*sizes, seed)
    totals = splits @ shuffled
    p = rounded((totals >= totals[0] - TOLERANCE * np.abs(shuffled).max()).mean())
    return Effect(rounded(effect), n=n, clusters=n, p=p, splits=len(splits), exact=exact)


def _contrast(sizes: tuple[int, int]) -> Floats:
    """The weights that give the first list's mean less the second's."""
    return np.repeat([1 / sizes[0], -1 / sizes[1]], sizes)


@lru_cache(maxsize=16)
def _draws(sizes: tuple[int, ...], seed: int, stream: int) -> Floats:
    """How often each resample takes each word, list by list, after a first row that takes each once."""
    rng = np.random.default_rng([seed, stream])
    counts = np.hstack([rng.multinomial(size, np.full(size, 1 / size), DRAWS) for size in sizes])
    return np.vstack([np.ones(sum(sizes)), counts])


@lru_cache(maxsize=4)
def _splits(first: int, second: int, seed: int) -> tuple[Floats, bool]:
    """Which words each split puts in the first list, and whether these are all the splits. The real one is first, so
    that a p-value is never 0 (Phipson and Smyth, 2010)."""
    size = first + second
    if comb(size, first) <= MOST_EXACT:
        chosen = np.array(list(combinations(range(size), first)))
        splits = np.zeros((len(chosen), size))
        np.put_along_axis(splits, chosen, 1, axis=1)
        return splits, True
    real = np.repeat([1.0, 0.0], (first, second))
    shuffles = np.random.default_rng([seed, 2]).permuted(np.tile(real, (SHUFFLES - 1, 1)), axis=1)
    return np.vstack([real, shuffles]), False
