"""How often the intervals of calibrated figures hold the true value, and how often noise seems to beat the baseline.

    OPENBLAS_NUM_THREADS=1 python -m tests.benchmarks.calibration_coverage [RUNS]

Ratings are simulated. The true value is what the scaling fitted on all of a run's items scores on 20,000 new ones.
"""

import sys

import numpy as np
from scipy.special import softmax

from annotation.api import agree
from annotation.reports.phrases import direction
from annotation.stats.calibration import squared_errors
from tests.support.reports import with_probabilities

# Labels, clusters, and items in each.
CASES = [(2, 20, 5), (2, 50, 5), (2, 100, 1), (2, 400, 1), (4, 100, 1), (4, 150, 5)]


def draw(rng, labels, clusters, size):
    """Items of a cluster share half of their scores. The judge is too sure, and too fond of the first label."""
    cluster = np.arange(clusters).repeat(size)
    scores = (rng.normal(size=(clusters, labels))[cluster] + rng.normal(size=(len(cluster), labels))) / 2**0.5
    due = (1.5 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    return softmax(3 * scores + 3 * (np.arange(labels) == 0), axis=1), due, cluster


def calibrated(seed, *ratings):
    return agree(with_probabilities(*ratings), seed=seed, examples=0)["judges"]["j"]["calibrated"]


def one_run(case, seed, new, new_due):
    rng = np.random.default_rng([seed, *case])
    probabilities, due, cluster = draw(rng, *case)
    found, noise = (calibrated(seed, one, due, cluster) for one in (probabilities, draw(rng, *case)[0]))
    scaling = found["scaling"]
    after = softmax(scaling["slope"] * np.log(new) + list(scaling["offsets"].values()), axis=1)
    raw, accuracy = (np.mean(one.argmax(axis=1) == new_due) for one in (new, after))
    truths = [
        (found["fitted"]["accuracy"], accuracy),
        (found["fitted"]["brier"], squared_errors(after, new_due).mean()),
        (found["change"]["accuracy"], accuracy - raw),
    ]
    lead = noise["baselines"]["commonest"]["lead"]
    held = [one["low"] is not None and one["low"] <= truth <= one["high"] for one, truth in truths]
    return [*held, direction(lead["accuracy"]) > 0, direction(lead["brier"]) < 0]


if __name__ == "__main__":
    print("| Case | Accuracy | Brier score | Change in accuracy | Noise leads, accuracy | Noise leads, Brier |")
    for case in CASES:
        new, new_due, _ = draw(np.random.default_rng(0), case[0], 20_000, 1)
        runs = [one_run(case, seed, new, new_due) for seed in range(int(sys.argv[1]) if sys.argv[1:] else 200)]
        rates = " | ".join(f"{rate:.1%}" for rate in np.mean(runs, axis=0))
        print(f"| {case[0]} labels, {case[1]} clusters of {case[2]} | {rates} |", flush=True)
