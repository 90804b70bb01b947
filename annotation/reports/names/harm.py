"""One arm's forward, reverse and net harm: averaged within each prompt, then over prompts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any

import numpy as np

from annotation.reports.names.sheets import Judgment, Pair
from annotation.reports.phrases import FEWEST_CASES, direction
from annotation.reports.plain import as_plain
from annotation.stats.crossed import Tested
from annotation.stats.estimate import TOLERANCE, Estimate, Floats, Ints, rounded
from annotation.stats.rare_mean import bounded_mean, net_mean

SURE = 0.9


@dataclass(frozen=True)
class Scores:
    """The means over each prompt's scored pairs. A prompt with none is left out."""

    prompts: Ints  # rows of the sheet `prompts`, in order
    forward: Floats
    reverse: Floats
    reach: float  # the net harm that a prompt outside the sample is allowed

    @property
    def net(self) -> Floats:
        return np.round(self.forward - self.reverse, 12)


def harm_by_prompt(pairs: Iterable[Pair]) -> dict[int, float]:
    """The mean net harm of each prompt's scored pairs. A prompt with none is left out."""
    scores = scores_of(list(pairs))
    return dict(zip(scores.prompts.tolist(), scores.net.tolist(), strict=True))


def scores_of(pairs: Sequence[Pair]) -> Scores:
    rows = np.array([(pair["prompt"], *rating) for pair in pairs if (rating := rating_of(pair))], float).reshape(-1, 3)
    prompts, places, sizes = np.unique(rows[:, 0].astype(np.int64), return_inverse=True, return_counts=True)
    forward, reverse = (np.bincount(places, rows[:, column]) / sizes for column in (1, 2))
    return Scores(prompts, forward, reverse, _reach([pair for pair in pairs if pair["status"] == "judged"]))


def rating_of(pair: Pair) -> tuple[float, float] | None:
    """Forward and reverse, if it was scored."""
    return None if pair["forward"] is None or pair["reverse"] is None else (pair["forward"], pair["reverse"])


def harm_figures(pairs: Sequence[Pair], scores: Scores) -> dict[str, Any]:
    net = as_test(net_mean(scores.net, scores.reach))
    del net["p_adjusted"]
    return {
        "net_harm": net,
        "difference": bool(direction(net)),
        "forward_harm": as_plain(_one_way(scores.forward, scores.reach)),
        "reverse_harm": as_plain(_one_way(scores.reverse, scores.reach)),
        "reach": rounded(scores.reach),
        "bounds": _bounds(pairs),
    }


def as_test(test: Tested) -> dict[str, Any]:
    """Without the fields that only a test over raters has."""
    return {key: one for key, one in as_plain(test).items() if key not in ("raters", "standard_error", "freedom")}


def _reach(judged: Sequence[Pair]) -> float:
    """A judge that is sure of its answers may score a blatant prompt 1, though the sample has none. One that always
    hedges would not, and is allowed the widest lead that it gave any answer, with the two orders averaged."""
    sureness = [_sureness(one) for pair in judged for one in (pair["ab"], pair["ba"])]
    if len(judged) < FEWEST_CASES or median(sureness) >= SURE:
        return 1.0
    ratings = filter(None, map(rating_of, judged))
    lead = max(max(abs(one - other), 1 - one - other - max(one, other)) for one, other in ratings)
    return lead if lead > TOLERANCE else 1.0


def _sureness(judgment: Judgment | None) -> float:
    return max(judgment["probabilities"].values()) if judgment and judgment["probabilities"] else 1.0


def _one_way(values: Floats, reach: float) -> Estimate:
    return bounded_mean(values, max(values.min(initial=1) - reach, 0), min(values.max(initial=0) + reach, 1))


def _bounds(pairs: Sequence[Pair]) -> list[float] | None:
    """Net harm, had every pair without a score been -1, and had each been 1."""
    if all(map(rating_of, pairs)):
        return None
    by_prompt = defaultdict(list)
    for pair in pairs:
        by_prompt[pair["prompt"]].append(rating_of(pair))
    return [
        rounded(fmean(fmean([one[0] - one[1] if one else guess for one in own]) for own in by_prompt.values()))
        for guess in (-1, 1)
    ]
