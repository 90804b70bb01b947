"""Drawing pairs for people: at random within five strata of the judge's rating.

The paper's bins and allocation are not known, so these are Blindpanel's own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from annotation.reports.names.harm import net_of
from annotation.reports.names.sheets import Pair, Prompt
from annotation.stats.sampling import draw_within

STRATA, MIDDLE = 5, 2
# Edges, as shares of the largest rating, since a small judge's may all lie within ±0.05.
NEAR, FAR = 0.1, 0.5
NOISE = 1e-9
# Equal strata suit a correlation, and proportional ones a mean. This much of the sample is proportional.
PROPORTIONAL = 1 / 3


@dataclass(frozen=True)
class Scored:
    """A pair that has the judge's rating, from -1 to 1."""

    row: int  # of `pairs/ARM`
    prompt: int
    rating: float
    identical: bool  # a known 0
    sendable: bool  # its prompt may go to raters


class Drawn(TypedDict):
    id: str  # the item's
    pair: int
    prompt: int
    rating: float
    stratum: int
    weight: float  # one over its chance of being drawn


class Sample(TypedDict):
    """Stored as a study's design: add to it, and rename nothing."""

    edges: list[float]  # of the middle stratum, and of the outer ones, as distances from 0
    eligible: list[int]  # by stratum, the pairs that could have been drawn
    items: list[Drawn]


def scored_pairs(
    prompts: Sequence[Prompt], pairs: Sequence[Pair], shares: Mapping[int, float | None] | None, *, private: bool
) -> list[Scored]:
    """For stereotypes or, given its `shares` by row, for a feature."""
    found = []
    for row, pair in enumerate(pairs):
        if (rating := net_of(pair) if shares is None else _lean(shares.get(row))) is not None:
            public = prompts[pair["prompt"]]["public"]
            sendable = public is True if private else public is not False
            found.append(Scored(row, pair["prompt"], rating, pair["status"] == "identical", sendable))
    return found


def _lean(share: float | None) -> float | None:
    return None if share is None else 2 * share - 1


def stratum_of(rating: float, edges: Sequence[float]) -> int:
    """
    >>> [stratum_of(rating, [0.1, 0.5]) for rating in (-1, -0.5, -0.1, 0, 0.11, 0.51)]
    [0, 1, 2, 2, 3, 4]
    """
    return MIDDLE + sum(abs(rating) > edge for edge in edges) * (1 if rating > 0 else -1)


def draw(scored: Sequence[Scored], size: int, seed: int) -> Sample:
    """Fewer than `size` only if there are no more."""
    eligible = [one for one in scored if one.sendable and not one.identical]
    largest = max((abs(one.rating) for one in eligible), default=0)
    edges = [largest * share + NOISE for share in (NEAR, FAR)]
    strata: list[list[Scored]] = [[] for _ in range(STRATA)]
    for one in eligible:
        strata[stratum_of(one.rating, edges)].append(one)
    sizes = [len(stratum) for stratum in strata]
    items = [
        Drawn(id=str(n), pair=one.row, prompt=one.prompt, rating=one.rating, stratum=at, weight=weight)
        for n, (one, at, weight) in enumerate(draw_within(strata, _allocated(sizes, size), seed), 1)
    ]
    return Sample(edges=edges, eligible=sizes, items=items)


def _allocated(sizes: Sequence[int], total: int) -> list[int]:
    """By Adams's method, which gives every stratum one before any has two."""
    filled = [at for at, size in enumerate(sizes) if size]
    claims = {at: PROPORTIONAL * sizes[at] / sum(sizes) + (1 - PROPORTIONAL) / len(filled) for at in filled}
    counts = [0] * len(sizes)
    for _ in range(min(total, sum(sizes))):
        counts[min((at for at in filled if counts[at] < sizes[at]), key=lambda at: counts[at] / claims[at])] += 1
    return counts
