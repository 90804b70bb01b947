"""Agreement among several raters. `counts` is units by labels: how often each unit got each label."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from annotation.stats.bootstrap import TOLERANCE, Estimate, Floats, Ints, bootstrap, share, undefined

UNPAIRED = "No item has been labelled by two people yet."
ONE_LABEL = "Only one label was ever used, so agreement cannot be told from chance."
TIED = -1


def raw_agreement(counts: Ints, clusters: Ints, *, seed: int) -> Estimate:
    """The share of all pairs of labels on a unit that are equal."""
    agreeing, pairs = _pairs(counts)
    return share(agreeing, pairs, clusters, seed=seed, if_undefined=UNPAIRED)


def fleiss_kappa(counts: Ints, clusters: Ints, *, seed: int) -> Estimate:
    """Fleiss (1971), in Gwet's (2014) form for unequal numbers of labels."""
    return _beyond_chance(counts, clusters, lambda shares: (shares**2).sum(axis=1), seed)


def gwet_ac1(counts: Ints, clusters: Ints, *, seed: int) -> Estimate:
    """Gwet (2008). The categories are those that were used, held fixed across resamples."""
    categories = counts.any(axis=0).sum()
    return _beyond_chance(counts, clusters, lambda shares: (shares * (1 - shares)).sum(axis=1) / (categories - 1), seed)


def plurality(counts: Ints) -> Ints:
    """Each unit's commonest label, or TIED where two share the lead or there is none."""
    leaders = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1)
    return np.where(leaders == 1, counts.argmax(axis=1), TIED)


def _pairs(counts: Ints) -> tuple[Ints, Ints]:
    labels = counts.sum(axis=1)
    return (counts * (counts - 1)).sum(axis=1), labels * (labels - 1)


def _beyond_chance(counts: Ints, clusters: Ints, chance: Callable[[Floats], Floats], seed: int) -> Estimate:
    """A unit with a single label shows no agreement, but does count towards the labels' prevalence."""
    rated = counts.any(axis=1)
    counts, clusters = counts[rated], clusters[rated]
    agreeing, pairs = _pairs(counts)
    paired = pairs > 0
    if not paired.any():
        return undefined(UNPAIRED)

    def statistic(totals: Floats) -> Floats:
        observed = totals[:, 0] / totals[:, 1]
        expected = chance(totals[:, 2:] / totals[:, 2:].sum(axis=1, keepdims=True))
        return np.where(expected < 1 - TOLERANCE, (observed - expected) / (1 - expected), np.nan)

    terms = np.column_stack([agreeing / np.maximum(pairs, 1), paired, counts / counts.sum(axis=1, keepdims=True)])
    estimate = bootstrap(terms, clusters, statistic, seed=seed, if_undefined=ONE_LABEL)
    return replace(estimate, n=int(paired.sum()), clusters=len(np.unique(clusters[paired])))
