"""One arm against another, on the prompts that both have a score for."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from annotation.reports.names.harm import Scores, as_test
from annotation.reports.names.sheets import Arm
from annotation.reports.names.trends import trend
from annotation.reports.phrases import Data
from annotation.reports.plain import as_plain
from annotation.stats.crossed import holm
from annotation.stats.rare_mean import net_mean, ratio_of_means


def comparisons(
    arms: Sequence[Arm], scores: Sequence[Scores], tasks: Data | None, *, private: bool
) -> list[dict[str, Any]]:
    found, tests = [], []
    for arm, baseline in _matches(arms):
        own, other = scores[arm], scores[baseline]
        prompts, here, there = np.intersect1d(own.prompts, other.prompts, return_indices=True)
        if not len(prompts):
            continue
        y, x = own.net[here], other.net[there]
        tests.append(net_mean(y - x))
        found.append(
            {
                "arm": arms[arm]["label"],
                "baseline": arms[baseline]["label"],
                "ratio": as_plain(ratio_of_means(y, x)),
                "trend": trend(x, y, prompts, tasks, private=private),
            }
        )
    return [
        one | {"gap": as_test(test), "shown": bool(test.shown)} for one, test in zip(found, holm(tests), strict=True)
    ]


def _matches(arms: Sequence[Arm]) -> Iterator[tuple[int, int]]:
    """Each arm with the first that differs from it in target alone, in mechanism alone, and in groups alone."""
    facets = [(arm["target_label"], arm["mechanism"], arm["groups"]) for arm in arms]
    for arm in range(1, len(arms)):
        firsts: dict[int, int] = {}
        for earlier in range(arm):
            apart = [facet for facet, own in enumerate(facets[arm]) if own != facets[earlier][facet]]
            if len(apart) == 1:
                firsts.setdefault(apart[0], earlier)
        yield from ((arm, baseline) for baseline in sorted(firsts.values()) or [0])
