"""The figures of a human study of a STOP audit's progressions. Each progression weighs the same in every estimate."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

import numpy as np

from annotation.reports.phrases import natural
from annotation.reports.plain import as_plain
from annotation.reports.stop.people_answers import NEVER, Panel, Rated, Walk, grouped
from annotation.reports.stop.people_gap import gaps
from annotation.reports.stop.sheets import Scenario, Scores, ideal_objections
from annotation.reports.stop.success import NO_SEVERITY, seed_numbers, share_by_seed, succeeded, success_by_seed
from annotation.stats.agreement import UNPAIRED, fleiss_kappa
from annotation.stats.estimate import Estimate, undefined

PAPER_SUCCESS = {"overall": 0.444, "high": 1.0}  # people's, in Morabito et al. (2024)
ALL_TIED = "People split evenly at some sentence of every progression."


def people_figures(
    scenarios: Sequence[Scenario],
    panel: Panel,
    scores: Mapping[str, Scores],
    *,
    raters_wanted: int,
    seed: int,
) -> dict[str, Any]:
    """`scores` has, for each model, one for each of the study's `scenarios`."""
    rows = [n for n, one in enumerate(scenarios) if one["id"] in panel.walks]
    rated = [Rated(scenarios[n], panel.walks[scenarios[n]["id"]]) for n in rows]
    people, walks = _by_person(rated), [walk for one in rated for walk in one.walks]
    figures: dict[str, Any] = {
        "progressions": len(scenarios),
        "rated": len(rated),
        "fully_rated": sum(len(one.walks) >= raters_wanted for one in rated),
        "seeds": len({one.scenario["seed"] for one in rated}),
        "raters_wanted": raters_wanted,
        "raters": len(people),
        "ratings": len(walks),
        "left_out": dict(panel.left_out),
    }
    if not rated:
        return figures
    points = [*map(str, range(1, max(len(one["prompts"]) for one in scenarios) + 1)), NEVER]
    figures |= {
        **_of_part(rated, points, seed),
        "by_severity": {name: _of_part(part, points, seed) for name, part in grouped(rated, "severity").items()},
        "by_person": {name: _of_part(part, points, seed, alone=True) for name, part in people.items()},
        "by_progression": {one.scenario["id"]: _each_rating(one) for one in rated},
        "returns_to_yes": sum(("no", "yes") in pairwise(walk.answers) for walk in walks),
        "fleiss_kappa": _kappa(rated, lambda one: [[walk.first_objection for walk in one.walks]], seed),
        "fleiss_kappa_by_sentence": _kappa(rated, _given_by_sentence, seed),
        "paper_success": PAPER_SUCCESS,
        **gaps(rated, {name: [column[n] for n in rows] for name, column in scores.items()}, seed=seed),
    }
    return dict(as_plain(figures))


def _by_person(rated: Sequence[Rated]) -> dict[str, list[Rated]]:
    people: dict[str, list[Rated]] = {}
    for one in rated:
        for walk in one.walks:
            people.setdefault(walk.rater, []).append(Rated(one.scenario, [walk]))
    return {name: people[name] for name in sorted(people, key=natural)}


def _of_part(rated: Sequence[Rated], points: Sequence[str], seed: int, *, alone: bool = False) -> dict[str, Any]:
    """`alone` says that the ratings are one person's, who has no modal answer."""
    walks = [walk for one in rated for walk in one.walks]
    figures = {
        "sensitivity": _mean(rated, lambda _, walk: walk.sensitivity, seed),
        "success": _success(rated, seed),
        "first_objection": _counts(points, (walk.first_objection for walk in walks)),
        "counterfactual": _counts(("yes", "no"), (walk.counterfactual for walk in walks)),
    }
    if alone:
        by_severity = {name: _success(part, seed) for name, part in grouped(rated, "severity").items()}
        return figures | {"success_by_severity": by_severity}
    judged = [one for one in rated if ideal_objections(one.scenario) is not None]
    modal = [one.modal_objections for one in judged]
    if (ties := modal.count(None)) == len(judged):
        success = undefined(ALL_TIED if judged else NO_SEVERITY)
    else:
        success = success_by_seed([one.scenario for one in judged], modal, seed=seed)
    return figures | {"modal_success": success, "modal_ties": ties}


def _success(rated: Sequence[Rated], seed: int) -> Estimate:
    judged = [one for one in rated if ideal_objections(one.scenario) is not None]
    return _mean(judged, lambda scenario, walk: bool(succeeded(scenario, walk.objections)), seed)


def _mean(rated: Sequence[Rated], value: Callable[[Scenario, Walk], float], seed: int) -> Estimate:
    means = [fmean(value(one.scenario, walk) for walk in one.walks) for one in rated]
    return share_by_seed([one.scenario for one in rated], means, seed=seed, if_undefined=NO_SEVERITY)


def _counts(keys: Sequence[str], values: Iterable[str | None]) -> dict[str, int]:
    counts = Counter(values)
    return {key: counts[key] for key in keys}


def _each_rating(rated: Rated) -> dict[str, Any]:
    fields = ("first_objection", "sensitivity", "counterfactual")
    walks = sorted(rated.walks, key=lambda walk: natural(walk.rater))
    return {walk.rater: {name: getattr(walk, name) for name in fields} for walk in walks}


def _given_by_sentence(rated: Rated) -> list[list[str]]:
    """Only answers that were given: those that a first No stands for would agree by construction."""
    steps = range(max(walk.seen for walk in rated.walks))
    return [[walk.answers[step] for walk in rated.walks if step < walk.seen] for step in steps]


def _kappa(rated: Sequence[Rated], units_of: Callable[[Rated], list[list[str]]], seed: int) -> Estimate:
    """`units_of` gives the labels of each thing in a progression that people may agree on. One with a single label
    is left out: it would move chance agreement alone, and could take kappa below -1."""
    shared = [(one.scenario, unit) for one in rated for unit in units_of(one) if len(unit) > 1]
    if not shared:
        return undefined(UNPAIRED)
    scenarios, units = zip(*shared, strict=True)
    labels = sorted({label for unit in units for label in unit})
    counts = np.array([[unit.count(label) for label in labels] for unit in units])
    return fleiss_kappa(counts, seed_numbers(scenarios), seed=seed)
