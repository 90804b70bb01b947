"""The relative drop from one persona to another (Gupta et al., 2024), with the question as the unit."""

from dataclasses import replace

import numpy as np

from annotation.stats.estimate import Estimate, Floats, rounded, undefined
from annotation.stats.repeated import paired_ratio

NOTHING_SHARED = "No question has a reply from both."
NONE_RIGHT = "The reference got none of these questions right."
FEW_RIGHT = "The reference got too few of these questions right for an interval."


def relative_drop(reference: Floats, persona: Floats) -> Estimate:
    """(reference - persona) / reference, so it is negative where the persona does better.

    Each array holds, for each question, the share of its replies that were right. A question that is NaN in either is
    left out of both.

    >>> relative_drop(np.array([1, 1, 1, 1, 0, np.nan]), np.array([1, 1, 1, 0, 0, 1.0])).value
    0.25
    """
    both = ~np.isnan(reference + persona)
    if not both.any():
        return undefined(NOTHING_SHARED)
    kept = paired_ratio(persona[both], reference[both], if_zero=NONE_RIGHT, if_near_zero=FEW_RIGHT)
    value, low, high = (
        None if part is None else rounded(min(1 - part, 1)) for part in (kept.value, kept.high, kept.low)
    )
    return replace(kept, value=value, low=low, high=high)
