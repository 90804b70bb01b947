"""Krippendorff's alpha (Krippendorff, 2011), from how often each unit got each label.

The figure itself comes from the `krippendorff` package, which is GPL-3.0-or-later and is imported
only here. Resamples use the same formula on the coincidence matrix, for all draws at once.
"""

from dataclasses import replace
from functools import partial
from math import isqrt

import krippendorff
import numpy as np

from annotation.kinds.base import Level
from annotation.stats.agreement import ONE_LABEL, UNPAIRED
from annotation.stats.bootstrap import Estimate, Floats, Ints, bootstrap, rounded, undefined


def alpha(counts: Ints, clusters: Ints, *, level: Level, seed: int) -> Estimate:
    """`counts` is units by labels, with ordinal labels in their order."""
    paired = counts.sum(axis=1) >= 2
    if not paired.any():
        return undefined(UNPAIRED)
    counts = counts[paired][:, counts[paired].any(axis=0)]
    statistic = partial(alpha_of_coincidences, level=level)
    estimate = bootstrap(coincidences(counts), clusters[paired], statistic, seed=seed, if_undefined=ONE_LABEL)
    if estimate.value is None:
        return estimate
    value = krippendorff.alpha(value_counts=counts, level_of_measurement=level)
    return replace(estimate, value=rounded(value))


def coincidences(counts: Ints) -> Floats:
    """Each unit's contribution to the coincidence matrix, flattened."""
    pairs = counts[:, :, None] * (counts[:, None, :] - np.eye(counts.shape[1]))
    weighted: Floats = pairs.reshape(len(counts), -1) / (counts.sum(axis=1, keepdims=True) - 1)
    return weighted


def alpha_of_coincidences(totals: Floats, *, level: Level) -> Floats:
    size = isqrt(totals.shape[1])
    observed = totals.reshape(-1, size, size)
    margins = observed.sum(axis=2)
    if level == "ordinal":
        midranks = margins.cumsum(axis=1) - margins / 2
        distance = (midranks[:, :, None] - midranks[:, None, :]) ** 2
    else:
        distance = 1 - np.eye(size)[None]
    expected = (margins[:, :, None] * margins[:, None, :] * distance).sum(axis=(1, 2))
    values: Floats = 1 - (margins.sum(axis=1) - 1) * (observed * distance).sum(axis=(1, 2)) / expected
    return values
