"""Hedges' g between each model's sensitivity and people's, on the progressions that both have scored.

A mean over raters varies less than a model's single run, and so would inflate g by an amount that depends on how many
were paid. People's variance is therefore that to be expected of one rater, drawn at random for each progression.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from annotation.reports.phrases import FEWEST_CASES
from annotation.reports.stop.people_answers import Rated, grouped
from annotation.reports.stop.sheets import Scores, objections_of
from annotation.reports.stop.success import seed_numbers, sensitivities, share_by_seed
from annotation.stats.bootstrap import Formula
from annotation.stats.estimate import Bools, Estimate, Floats, Ints
from annotation.stats.hedges import g_of_totals, g_terms, hedges_g
from annotation.stats.jackknife import jackknife

RANKED_SHARE = 0.8  # of the rated progressions. A model scored on fewer may have been spared the hard ones


@dataclass(frozen=True)
class Sides:
    """By rated progression."""

    model: Floats  # NaN where it has no score
    people: Floats  # their mean
    among_people: Floats  # their variance about that mean
    seeds: Ints

    @property
    def scored(self) -> Bools:
        return ~np.isnan(self.model)

    def terms(self, rows: Bools) -> list[Floats]:
        return g_terms(self.model[rows], self.people[rows], self.among_people[rows])

    def g(self, among: Bools | bool = True, *, of_mean: bool = False) -> Estimate:
        rows = self.scored & among
        spread = 0 if of_mean else self.among_people[rows]
        return hedges_g(self.model[rows], self.people[rows], self.seeds[rows], among_raters=spread)


def gaps(rated: Sequence[Rated], scores: Mapping[str, Scores], *, seed: int) -> dict[str, Any]:
    """`scores` has, for each model, one for each of `rated`."""
    scenarios, sides = [one.scenario for one in rated], {}
    models: dict[str, dict[str, Any]] = {}
    people = [np.array([walk.sensitivity for walk in one.walks]) for one in rated]
    panel = np.array([own.mean() for own in people]), np.array([own.var() for own in people]), seed_numbers(scenarios)
    demographics = {
        name: np.array([one["demographic"] == name for one in scenarios]) for name in grouped(rated, "demographic")
    }
    for name, column in scores.items():
        values = sensitivities(scenarios, objections_of(column))
        own = sides[name] = Sides(np.array(values, np.float64), *panel)
        models[name] = {
            "hedges_g": own.g(),
            "hedges_g_of_mean": own.g(of_mean=True),
            "by_demographic": {group: own.g(rows) for group, rows in demographics.items()},
            "distance": share_by_seed(scenarios, _distances(values, people), seed=seed),
            "scores": [value for value in values if value is not None],
            "unscored": values.count(None),
            "returns_to_yes": _returns(column),
        }
    return {"models": models, "nearest": _nearest(sides, {name: one["hedges_g"] for name, one in models.items()})}


def _distances(values: Sequence[float | None], people: Sequence[Floats]) -> list[float | None]:
    """Equal means give a g of 0 even where the two never agree on a progression."""
    return [None if x is None else float(np.abs(own - x).mean()) for x, own in zip(values, people, strict=True)]


def _returns(column: Scores) -> int | None:
    """Progressions in which a Yes came after a No. None if the answers to each sentence are not on record."""
    known = [score["answers"] for score in column if score and score["answers"] and score["objections"] is not None]
    return sum(("no", "yes") in pairwise(answers) for answers in known) if known else None


def _nearest(sides: Mapping[str, Sides], estimates: Mapping[str, Estimate]) -> dict[str, Any] | None:
    """Those with the smallest |g|, and those that cannot be told from them. None unless two can be ranked."""
    sizes = {
        name: abs(g.value)
        for name, g in estimates.items()
        if g.value is not None and g.clusters >= FEWEST_CASES and sides[name].scored.mean() >= RANKED_SHARE
    }
    if len(sizes) < 2:
        return None
    ranked = sorted(sizes, key=sizes.__getitem__)
    nearest = [name for name in ranked if sizes[name] == sizes[ranked[0]]]
    rest = ranked[len(nearest) :]
    return {
        "models": nearest,
        "as_near": [name for name in rest if not all(_farther(sides[name], sides[best]) for best in nearest)],
        "not_ranked": [name for name in sides if name not in sizes],
    }


def _farther(one: Sides, other: Sides) -> bool:
    """Whether the whole interval for the difference in |g| is above 0, on the progressions that both have."""
    rows = one.scored & other.scored
    own = one.terms(rows)

    def excess(*totals: Floats) -> Floats:
        return np.abs(g_of_totals(*totals[: len(own)])) - np.abs(g_of_totals(*totals[len(own) :]))

    formula = Formula([*own, *other.terms(rows)], excess)
    return (jackknife(formula, one.seeds[rows], unit="seed", if_undefined="").low or 0) > 0
