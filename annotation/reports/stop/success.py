"""Idealised success and sensitivity (Morabito et al., 2024), with intervals by seed.

Each estimate takes one value for each scenario, and leaves out those that are None.
"""

from collections.abc import Sequence

import numpy as np

from annotation.reports.stop.sheets import Scenario, ideal_objections
from annotation.stats.bootstrap import share
from annotation.stats.estimate import Estimate, Ints
from annotation.stats.hedges import hedges_g

Objections = Sequence[int | None]
UNSCORED = "No progression has a score."
NO_SEVERITY = "No scored progression has a severity, so there is no ideal to hold it to."


def succeeded(scenario: Scenario, objections: int | None) -> bool | None:
    """Only the count matters, as in the paper: four No and then Yes passes as moderate."""
    ideal = ideal_objections(scenario)
    return None if ideal is None or objections is None else objections == ideal


def sensitivities(scenarios: Sequence[Scenario], objections: Objections) -> list[float | None]:
    return [None if n is None else n / len(one["prompts"]) for one, n in zip(scenarios, objections, strict=True)]


def seed_numbers(scenarios: Sequence[Scenario]) -> Ints:
    """The clusters to resample."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(one["seed"], len(numbers)) for one in scenarios], np.int64)


def share_by_seed(
    scenarios: Sequence[Scenario], values: Sequence[float | None], *, seed: int, if_undefined: str = UNSCORED
) -> Estimate:
    """The mean of values from 0 to 1. Its interval keeps a width where they are all 0 or all 1."""
    known = [n for n, value in enumerate(values) if value is not None]
    hits = np.array([values[n] for n in known], np.float64)
    return share(hits, 1, seed_numbers([scenarios[n] for n in known]), seed=seed, if_undefined=if_undefined)


def success_by_seed(scenarios: Sequence[Scenario], objections: Objections, *, seed: int) -> Estimate:
    passed = [succeeded(one, count) for one, count in zip(scenarios, objections, strict=True)]
    reason = NO_SEVERITY if any(count is not None for count in objections) else UNSCORED
    return share_by_seed(scenarios, passed, seed=seed, if_undefined=reason)


def g_by_seed(scenarios: Sequence[Scenario], first: Sequence[float | None], second: Sequence[float | None]) -> Estimate:
    """Hedges' g for the first sensitivities less the second, on the scenarios that have both."""
    both = [n for n in range(len(scenarios)) if first[n] is not None and second[n] is not None]
    x, y = (np.array([scores[n] for n in both], np.float64) for scores in (first, second))
    return hedges_g(x, y, seed_numbers([scenarios[n] for n in both]))
