"""Two-sided tests of whether independent values have a mean of 0, and Bonferroni's correction."""

from dataclasses import replace

import numpy as np

from annotation.stats.crossed import Arm, Limits, Tested, mean_of
from annotation.stats.estimate import TOLERANCE, Floats

MAX_EXACT = 100  # values other than 0
STEPS = 200  # values are rounded to this many parts of the largest


def t_test(values: Floats, limits: Limits, *, if_undefined: str) -> Tested:
    """Where nearly all values are the same, it allows for unseen ones as far as `limits`.

    >>> round(t_test(np.array([1.0, 2, 3, 4, 5, 6]), (-9, 9), if_undefined="").p, 4)
    0.0059
    """
    cases = np.arange(len(values))
    return mean_of(Arm(values, cases, cases, None), limits, if_undefined=if_undefined)


def sign_flip_test(values: Floats, limits: Limits, *, if_undefined: str) -> Tested:
    """Of values that are as likely to have either sign when nothing is going on. The interval is Student's.

    On a few values near the two limits, Student's small p-values are too small. So p is the share of all ways of
    flipping signs that give a total as far from 0. Beyond MAX_EXACT values they are close, and p is Student's.

    >>> sign_flip_test(np.array([0.5, 0.5, 0.25, 0]), (-1, 1), if_undefined="").p
    0.25
    """
    test, leaning = t_test(values, limits, if_undefined=if_undefined), values[np.abs(values) > TOLERANCE]
    if test.p is None or not 0 < len(leaning) <= MAX_EXACT:
        return test
    steps = np.rint(leaning * STEPS / np.abs(leaning).max()).astype(int)
    chances = np.zeros(np.abs(steps).sum() + 1)  # of each total of the positive ones
    chances[0] = 1
    for size in np.abs(steps):
        chances = (chances + np.roll(chances, size)) / 2
    lesser = min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    p = min(1.0, 2 * float(chances[: lesser + 1].sum()))
    return replace(test, p=p, p_adjusted=p)


def bonferroni(test: Tested, tests: int) -> Tested:
    return test if test.p is None else replace(test, p_adjusted=min(1.0, test.p * tests))
