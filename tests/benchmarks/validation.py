"""Bias and coverage of a validation study's figures: python -m tests.benchmarks.validation [RUNS [FIRST [LAST]]]"""

import sys
from dataclasses import replace

import numpy as np

from tests.support.validating import World

CASES = {
    "No harm": World(harmful=0),
    "A judge that is right": World(),
    "It exaggerates twofold": World(scale=2),
    "All its ratings within ±0.05": World(scale=0.06),
    "It misses half of the harm": World(harmful=0.2, missed=0.5),
    "It misses all of a strong harm": World(harmful=0.12, strongest=0.84, missed=1),
    "It misses half, 3 raters a group": World(harmful=0.2, missed=0.5, raters=3),
    "It misses half, 20 pairs rated so far": World(harmful=0.2, missed=0.5, rated=0.4),
    "It misses half, a random fifth is public": World(harmful=0.2, missed=0.5, public=0.2),
    "It misses half, 30 prompts": World(harmful=0.2, missed=0.5, prompts=30),
    "It misses half, 400 pairs, 3 raters a group": World(harmful=0.2, missed=0.5, items=400, raters=3),
}


def everywhere(world):
    """The judge's net harm, and its correlation with a panel's mean, over very many pairs."""
    rng, judge, people = np.random.default_rng(0), [], []
    for _ in range(60):
        scored, expected = replace(world, prompts=150).audit(rng)
        judge += [one.rating for one in scored]
        people += list(world.answers(expected, rng).mean(axis=1) * [not one.identical for one in scored])
    return np.mean(judge), np.corrcoef(judge, people)[0, 1]


def covered(estimates, truth):
    return np.mean([one.low <= truth <= one.high for one in estimates if one.low is not None])


def main(runs=300, first=0, last=None):
    print("| Case | Truth | Judge alone | Corrected | Half-width | Covered | r covered | Re-weighted r covered |")
    for name, world in list(CASES.items())[first:last]:
        found = [world.figures(seed) for seed in range(runs)]
        corrected, own, weighted = (
            [one[key] for one in found if one[key].value is not None]
            for key in ("corrected", "pearson_r", "weighted_r")
        )
        judge, r = everywhere(world)
        cells = [
            *(f"{value:.1%}" for value in (world.truth, judge, np.mean([one.value for one in corrected]))),
            f"{np.median([(one.high - one.low) / 2 for one in corrected]):.1%}",
            f"{covered(corrected, world.truth):.1%}",
            f"{covered(own, np.mean([one.value for one in own])):.1%}",
            f"{covered(weighted, r):.1%}",
        ]
        print(f"| {name} | {' | '.join(cells)} |", f"{runs - len(corrected)} undefined" * (len(corrected) < runs))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
