"""A yes-or-no judge against people who checked a random part of its Yeses and of its Noes (Begg and Greenes, 1983).

Each figure is a function of three shares: how often the judge says Yes, and how often people do after its Yes and
after its No. Their Clopper-Pearson limits are melded (Fay, Proschan and Brittain, 2015), as resampling would be too
sure of a sample in which the judge happened to make no mistake.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from annotation.stats.estimate import Bools, Estimate, Floats, Ints, count_distinct, rounded, summed, undefined
from annotation.stats.repeated import effective_size

DRAWS = 20_000
FIGURES: dict[str, Callable[[Any, Any, Any], Any]] = {
    "agreement": lambda yes, kept, missed: yes * kept + (1 - yes) * (1 - missed),
    "sensitivity": lambda yes, kept, missed: yes * kept / (yes * kept + (1 - yes) * missed),
    "specificity": lambda yes, kept, missed: (1 - yes) * (1 - missed) / (1 - yes * kept - (1 - yes) * missed),
    "corrected_share": lambda yes, kept, missed: yes * kept + (1 - yes) * missed,
}
UNDEFINED = {"sensitivity": "People never said Yes.", "specificity": "People never said No."}


@dataclass(frozen=True)
class Share:
    hits: float
    misses: float

    @classmethod
    def of(cls, said: Bools, clusters: Ints) -> "Share":
        return cls.of_totals(summed(clusters, said), summed(clusters, np.ones(len(said)))) if len(said) else cls(0, 0)

    @classmethod
    def of_totals(cls, hits: Floats, trials: Floats) -> "Share":
        """By cluster. They are scaled down to as many independent cases as they are worth."""
        worth = effective_size(hits, trials) / trials.sum()
        return cls(float(worth * hits.sum()), float(worth * (trials - hits).sum()))

    @property
    def value(self) -> float:
        return self.hits and self.hits / (self.hits + self.misses)

    def limits(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draws of its lower and upper confidence distributions, which have one more miss and one more hit."""
        hits, misses, extra = (rng.gamma(shape, size=DRAWS) for shape in (self.hits, self.misses, 1))
        return hits / (hits + misses + extra), (hits + extra) / (hits + misses + extra)


def verified(judged: Share, judge: Bools, people: Bools, clusters: Ints, *, seed: int) -> dict[str, Estimate]:
    """`judged` is the judge's Yeses among all cases. The arrays are by checked case."""
    n, rng = len(judge), np.random.default_rng(seed)
    if (judged.hits and not judge.any()) or (judged.misses and judge.all()):
        return dict.fromkeys(FIGURES, undefined("People have yet to check both of the judge's answers.", n))
    shares = [judged, *(Share.of(people[own], clusters[own]) for own in (judge, ~judge))]
    corners = list(product(*(share.limits(rng) for share in shares)))

    def estimate(name: str) -> Estimate:
        if (name == "sensitivity" and not people.any()) or (name == "specificity" and people.all()):
            return undefined(UNDEFINED[name], n)
        with np.errstate(divide="ignore", invalid="ignore"):
            draws = np.clip([FIGURES[name](*corner) for corner in corners], 0, 1)
        low, high = np.quantile(np.nanmin(draws, axis=0), 0.025), np.quantile(np.nanmax(draws, axis=0), 0.975)
        value = FIGURES[name](*(share.value for share in shares))
        return Estimate(rounded(value), rounded(low), rounded(high), n, count_distinct(clusters))

    return {name: estimate(name) for name in FIGURES}
