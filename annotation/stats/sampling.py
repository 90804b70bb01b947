"""Drawing the cases on which people check a judge."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

Case = TypeVar("Case")


def draw_within(strata: Sequence[Sequence[Case]], counts: Sequence[int], seed: int) -> list[tuple[Case, int, float]]:
    """So many of each stratum, shuffled together. Each has its stratum, and one over its chance of being drawn.

    >>> draw_within(["abcd", "e", "f"], [2, 1, 0], seed=0)
    [('c', 0, 2.0), ('e', 1, 1.0), ('b', 0, 2.0)]
    """
    rng = Random(f"{seed}/validation")
    chosen = [
        (one, at, len(pool) / count)
        for at, (pool, count) in enumerate(zip(strata, counts, strict=True))
        for one in rng.sample(pool, count)
    ]
    rng.shuffle(chosen)
    return chosen
