"""Whether a judge that is 80% sure is right 80% of the time."""

from dataclasses import replace
from typing import Any

import numpy as np

from annotation.stats import BINS
from annotation.stats.bootstrap import Formula, Resampling, mean, one_hot, shares
from annotation.stats.estimate import Estimate, Floats, Ints, rounded, summed

NO_PROBABILITIES = "The judge gave no probabilities on the items that were compared."


def calibration(probabilities: Floats, given: Ints, due: Ints, clusters: Ints, *, seed: int) -> dict[str, Any]:
    """`probabilities` is units by labels; `given` is the judge's label and `due` the reference."""
    rows = np.arange(len(given))
    confidence, right = probabilities[rows, given], (given == due).astype(np.float64)
    bins = np.minimum((confidence * BINS).round(9).astype(np.int64), BINS - 1)
    how: dict[str, Any] = {"seed": seed, "if_undefined": NO_PROBABILITIES}
    accuracies = shares(right, np.ones(len(rows)), bins, BINS, clusters, seed=seed)
    by_bin = zip(summed(bins, confidence, BINS), accuracies, strict=True)
    return {
        "overconfidence": mean(confidence - right, clusters, **how),
        "expected_error": _expected_error(confidence - right, bins, clusters, seed),
        "brier": mean(squared_errors(probabilities, due), clusters, **how),
        "bins": [{"confidence": rounded(total / hits.n), "accuracy": hits} for total, hits in by_bin if hits.n],
    }


def squared_errors(probabilities: Floats, due: Ints) -> Floats:
    """Each unit's part of the Brier score."""
    errors: Floats = (probabilities**2).sum(axis=1) - 2 * probabilities[np.arange(len(due)), due] + 1
    return errors


def _expected_error(gaps: Floats, bins: Ints, clusters: Ints, seed: int) -> Estimate:
    """Noise only adds to this figure, so percentiles never reach a true 0. The lower limit takes away as much as
    noise may have added: the summed distance of a resample's bins from the data's."""
    resampling = Resampling(clusters, seed)
    by_bin = resampling.draws(Formula([one_hot(bins, gaps, BINS), np.ones(len(gaps))], lambda g, n: g / n[:, None]))
    estimate = resampling.estimate(np.abs(by_bin).sum(axis=1), NO_PROBABILITIES)
    if estimate.value is None or estimate.low is None:
        return estimate
    noise = np.quantile(np.abs(by_bin[1:] - by_bin[0]).sum(axis=1), 0.95)
    return replace(estimate, low=rounded(max(0, estimate.value - noise)))
