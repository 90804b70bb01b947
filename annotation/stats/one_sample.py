"""Student's t-test on independent values, and Bonferroni's correction."""

from dataclasses import replace

import numpy as np

from annotation.stats.crossed import Arm, Limits, Tested, mean_of
from annotation.stats.estimate import Floats


def t_test(values: Floats, limits: Limits, *, if_undefined: str) -> Tested:
    """Two-sided, against 0. Where nearly all values are the same, it allows for unseen ones as far as `limits`.

    >>> round(t_test(np.array([1.0, 2, 3, 4, 5, 6]), (-9, 9), if_undefined="").p, 4)
    0.0059
    """
    cases = np.arange(len(values))
    return mean_of(Arm(values, cases, cases, None), limits, if_undefined=if_undefined)


def bonferroni(test: Tested, tests: int) -> Tested:
    return test if test.p is None else replace(test, p_adjusted=min(1.0, test.p * tests))
