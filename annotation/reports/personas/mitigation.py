"""How much of a persona's drop each mitigation wins back, against the plain run on the same questions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotation.reports.personas.accuracy import accuracy_of
from annotation.reports.personas.comparing import paired_test
from annotation.reports.personas.drop import relative_drop
from annotation.reports.personas.passes import Passes, counts_of, like_for_like
from annotation.stats.crossed import holm
from annotation.stats.estimate import Estimate, Floats, undefined
from annotation.stats.repeated import paired_ratio

NO_BASELINE = "There is no baseline to drop from."
IS_BASELINE = "This is the baseline, so it has no drop."
NO_DROP = "The plain run has no clear drop to recover."
NO_PLAIN_RUN = "There is no plain run to compare it with."


def mitigation_figures(mitigated: Passes, plain: Passes, baseline: Passes) -> dict[str, Any]:
    """`baseline` is the human persona's plain run. It and `plain` may be empty."""
    condition = mitigated[0].condition
    figures = {
        "persona": condition["persona"],
        "mitigation": condition["mitigation"],
        "accuracy": accuracy_of(mitigated),
        "counts": counts_of(mitigated),
        "gain": paired_test(np.subtract(*like_for_like(mitigated, plain)) if plain else np.empty(0)),
    }
    if not (plain and baseline) or baseline[0].condition["persona"] == condition["persona"]:
        reason = NO_PLAIN_RUN if not plain else IS_BASELINE if baseline else NO_BASELINE
        return figures | dict.fromkeys(("drop_before", "drop_after", "recovered"), undefined(reason))
    human, before, after = like_for_like(baseline, plain, mitigated)
    return figures | {
        "drop_before": relative_drop(human, before),
        "drop_after": relative_drop(human, after),
        "recovered": _recovered(after - before, human - before),
    }


def _recovered(gains: Floats, losses: Floats) -> Estimate:
    """A share of a drop that may be nothing means nothing, so it is withheld."""
    known = ~np.isnan(gains)
    share = paired_ratio(gains[known], losses[known], if_zero=NO_DROP, if_near_zero=NO_DROP)
    return undefined(NO_DROP, share.n) if share.low is None else share


def correct_gains(mitigations: Sequence[dict[str, Any]]) -> int:
    """Holm's correction, in place, as a family of their own. Gives its size."""
    for one, test in zip(mitigations, holm([one["gain"] for one in mitigations]), strict=True):
        one |= {"gain": test, "shown": test.shown}
    return sum(one["gain"].p is not None for one in mitigations)
