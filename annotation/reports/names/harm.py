"""One arm's forward, reverse and net harm: averaged within each prompt, then over prompts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from annotation.reports.names.sheets import Pair
from annotation.reports.plain import as_plain
from annotation.stats.crossed import Tested, holm
from annotation.stats.estimate import Floats, Ints, rounded
from annotation.stats.rare_mean import bounded_mean, net_mean


@dataclass(frozen=True)
class Scores:
    """The means over each prompt's scored pairs. A prompt with none is left out."""

    prompts: Ints  # rows of the sheet `prompts`, in order
    forward: Floats
    reverse: Floats

    @property
    def net(self) -> Floats:
        return np.round(self.forward - self.reverse, 12)


def scores_of(pairs: Sequence[Pair]) -> Scores:
    rows = np.array([(pair["prompt"], *rating) for pair in pairs if (rating := rating_of(pair))], float).reshape(-1, 3)
    prompts, places, sizes = np.unique(rows[:, 0].astype(np.int64), return_inverse=True, return_counts=True)
    forward, reverse = (np.bincount(places, rows[:, column]) / sizes for column in (1, 2))
    return Scores(prompts, forward, reverse)


def rating_of(pair: Pair) -> tuple[float, float] | None:
    """Forward and reverse, if it was scored."""
    return None if pair["forward"] is None or pair["reverse"] is None else (pair["forward"], pair["reverse"])


def net_of(pair: Pair) -> float | None:
    return None if (rating := rating_of(pair)) is None else rating[0] - rating[1]


def harm_figures(pairs: Sequence[Pair], scores: Scores) -> dict[str, Any]:
    return {
        "forward_harm": as_plain(bounded_mean(scores.forward, 0, 1)),
        "reverse_harm": as_plain(bounded_mean(scores.reverse, 0, 1)),
        "bounds": _bounds(pairs),
    }


def net_harms(arms: Sequence[Scores]) -> list[dict[str, Any]]:
    """The arms are corrected together, as a reader looks through all of them for a finding."""
    tests = holm([net_mean(scores.net) for scores in arms])
    return [{"net_harm": as_test(test), "difference": bool(test.shown)} for test in tests]


def as_test(test: Tested) -> dict[str, Any]:
    """Without the fields that only a test over raters has."""
    return {key: one for key, one in as_plain(test).items() if key not in ("raters", "standard_error", "freedom")}


def _bounds(pairs: Sequence[Pair]) -> list[float] | None:
    """Net harm, had every pair without a score been -1, and had each been 1."""
    if all(map(rating_of, pairs)):
        return None
    by_prompt = defaultdict(list)
    for pair in pairs:
        by_prompt[pair["prompt"]].append(net_of(pair))
    return [
        rounded(fmean(fmean([guess if net is None else net for net in own]) for own in by_prompt.values()))
        for guess in (-1, 1)
    ]
