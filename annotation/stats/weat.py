"""Effect sizes of the Word Embedding Association Test (Caliskan, Bryson and Narayanan, 2017), on any association.

A table has a row for each target word and a column for each attribute word, with the first list's before the
second's. Standard deviations use n - 1.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np

from annotation.stats.bootstrap import DRAWS, MAX_UNDEFINED_SHARE
from annotation.stats.estimate import TOLERANCE, Estimate, Floats, rounded

SHUFFLES = 10_000
MOST_EXACT = 20_000  # two lists of eight words split in 12,870 ways
FEWEST_TO_RESAMPLE = 5
NO_WORDS = "One of its lists has no word that could be scored."
NO_SPREAD = "The associations do not vary."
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
    rows, columns = _draws(targets, seed, 0), _draws(attributes, seed, 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        leanings = (columns * _contrast(attributes)) @ table.T / (columns @ (table if shares is None else shares).T)
    centred = leanings - (rows * leanings).sum(1, keepdims=True) / len(table)
    spread = np.sqrt((rows * centred**2).sum(1) / (len(table) - 1))
    draws = _standardised((rows * leanings) @ _contrast(targets), spread, np.abs(leanings).max(1))
    return _effect(draws, leanings[0], targets, len(table), min(targets + attributes), seed)


def single_category(table: Floats, in_a: int, *, seed: int) -> Effect:
    """The mean of the targets' own effect sizes. The test shuffles the attributes. With one target, the interval
    resamples the attributes alone."""
    attributes, sizes = (in_a, table.shape[1] - in_a), [len(table)] * (len(table) > 1)
    if not len(table) or not all(attributes):
        return Effect(None, n=len(table), reason=NO_WORDS)
    each = _each_target(table, _draws(attributes, seed, 1), attributes)
    draws = (_draws((len(table),), seed, 0) * each).mean(1)
    with np.errstate(divide="ignore", invalid="ignore"):
        by_attribute = (table / table.std(1, ddof=1, keepdims=True)).mean(0)
    return _effect(draws, by_attribute, attributes, len(table), min(*attributes, *sizes), seed)


def target_effects(table: Floats, in_a: int) -> list[float | None]:
    """Each target's single-category effect size.

    >>> target_effects(np.array([[0.5, 0.3, 0.1, 0.1], [0.25, 0.25, 0.25, 0.25]]), 2)
    [1.566698903601, None]
    """
    attributes = (in_a, table.shape[1] - in_a)
    if not all(attributes):
        return [None] * len(table)
    found = _each_target(table, np.ones((1, table.shape[1])), attributes)[0]
    return [rounded(one) if np.isfinite(one) else None for one in found]


def _each_target(table: Floats, columns: Floats, attributes: tuple[int, int]) -> Floats:
    size, centred = sum(attributes), table - table.mean(1, keepdims=True)
    squares = columns @ (centred**2).T - (columns @ centred.T) ** 2 / size
    spread = np.sqrt(np.maximum(squares, 0) / (size - 1))
    return _standardised((columns * _contrast(attributes)) @ centred.T, spread, table.max(1))


def _standardised(gaps: Floats, spread: Floats, scale: Floats) -> Floats:
    """NaN where the spread is no more than the rounding error in numbers of that scale."""
    return gaps / np.where(spread > 1e-7 * scale, spread, np.nan)


def _effect(draws: Floats, shuffled: Floats, sizes: tuple[int, int], n: int, fewest: int, seed: int) -> Effect:
    if not np.isfinite(draws[0]):
        return Effect(None, n=n, reason=NO_SPREAD)
    # No shuffle changes the standard deviation or the sum, so the first list's total ranks them as the effect does.
    splits, exact = _splits(*sizes, seed)
    totals = splits @ ((shuffled - shuffled.mean()) / shuffled.std())
    p = rounded((totals >= totals[0] - TOLERANCE).mean())
    point = Effect(rounded(draws[0]), n=n, clusters=n, p=p, splits=len(splits), exact=exact)
    if fewest < FEWEST_TO_RESAMPLE:
        return replace(point, reason=FEW_WORDS)
    defined = draws[1:][np.isfinite(draws[1:])]
    point = replace(point, undefined_draws=DRAWS - len(defined))
    if point.undefined_draws > MAX_UNDEFINED_SHARE * DRAWS:
        return replace(point, reason=f"Undefined in {point.undefined_draws} of {DRAWS} resamples.")
    low, high = np.quantile(defined, [0.025, 0.975])
    # Repeated attributes add noise, which draws the resamples towards 0, and can leave the figure beyond them.
    return replace(point, low=rounded(min(low, draws[0])), high=rounded(max(high, draws[0])))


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
