"""A judge against people, beside a left-out person against the same people, and judges against each other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from annotation.reports.figures.calibrated import on_probabilities
from annotation.reports.figures.people import CONTINUOUS, by_label, statuses
from annotation.reports.labels import Labels
from annotation.reports.units import NEUTRAL, Judged, Units
from annotation.stats import comparison, votes
from annotation.stats.bootstrap import shares
from annotation.stats.comparison import Measure, Paired
from annotation.stats.estimate import Bools, Estimate, Floats, Ints, undefined

MAX_ROUND_ROBIN = 8  # with more judges, each is compared with the best alone
NO_REST = "It needs an item with the judge's label and two people's."


@dataclass(frozen=True)
class Figure:
    """`against` is "label" (people's, by number), "grade" (that label's value) or "mean" (of their values)."""

    measure: Measure
    against: str


def figures_for(labels: Labels, *judges: Judged) -> dict[str, Figure]:
    found, graded = {"accuracy": Figure(comparison.accuracy, "label")}, not any(one.continuous for one in judges)
    if graded:
        found |= {"kappa": Figure(comparison.cohen_kappa, "label"), "macro_f1": Figure(comparison.macro_f1, "label")}
    if labels.ordered and graded:
        found["linear_kappa"] = Figure(comparison.linear_kappa, "grade")
        found["quadratic_kappa"] = Figure(comparison.quadratic_kappa, "grade")
    if labels.values is not None:
        found |= {"pearson_r": Figure(comparison.pearson, "mean"), "spearman_rho": Figure(comparison.spearman, "mean")}
        if labels.values.min(initial=0) < 0 < labels.values.max(initial=0):
            found["sign_alignment"] = Figure(comparison.sign_alignment, "mean")
    if labels.ordered:
        found |= {"mae": Figure(comparison.absolute_error, "mean"), "offset": Figure(comparison.offset, "mean")}
    return found


def against_people(units: Units, judged: Judged, *, seed: int) -> dict[str, Any]:
    shared = judged.labelled & units.rated
    compared = shared & (units.winners != votes.TIED)
    found: dict[str, Any] = {
        "labelled": int(judged.labelled.sum()),
        "compared": int(compared.sum()),
        "ties_left_out": int((shared & ~compared).sum()),
        "continuous": judged.continuous,
        "kappa": undefined(CONTINUOUS),
    }
    for key, figure in figures_for(units.labels, judged).items():
        reference, usable = _reference(units, figure)
        kept = usable & judged.labelled
        found[key] = figure.measure(
            _said(units, judged, figure)[kept], reference[kept], units.clusters[kept], seed=seed
        )
    return found


def details(units: Units, name: str, judged: Judged, *, seed: int) -> dict[str, Any]:
    decided = units.winners != votes.TIED
    compared = decided & judged.labelled
    people, judge, clusters = units.winners[compared], judged.labels[compared], units.clusters[compared]
    commonest = np.full_like(people, np.bincount(people, minlength=1).argmax())
    found: dict[str, Any] = {
        "statuses": statuses(units.frame, (pl.col("kind") == "model") & (pl.col("rater") == name)),
        "without_probabilities": judged.answers_without_probabilities,
        "unlabelled": int((units.rated & ~judged.labelled).sum()),
        "commonest_label_accuracy": comparison.accuracy(commonest, people, clusters, seed=seed),
        "label_counts": {},
        "confusion": {},
        "by_label": {},
        "leave_one_out": leave_one_out(units, judged, seed=seed),
    }
    if not judged.continuous:
        found["label_counts"] = by_label(units, judged.labels[judged.labelled])
        found["confusion"] = _confusion(units, people, judge)
        found["by_label"] = _by_label(units, judge, people, np.ones(len(judge)), clusters, seed)
    found |= on_probabilities(units, judged, seed=seed)
    if units.labels.paired and (decided & ~judged.labelled).any():
        filled = (np.where(judged.labelled, judged.labels, NEUTRAL)[decided], units.winners[decided])
        found["missing_as_tie"] = {
            key: measure(*filled, units.clusters[decided], seed=seed)
            for key, measure in {"accuracy": comparison.accuracy, "macro_f1": comparison.macro_f1}.items()
        }
    return found


def leave_one_out(units: Units, judged: Judged, *, seed: int) -> dict[str, Any]:
    """Each person's label is set aside in turn, and they and the judge are both scored against the rest.

    Scoring the judge against everyone but people against each other would flatter the judge.
    """
    counts, owners = units.counts, votes.cell_units(units.counts)
    usable, rest = (judged.labelled & (units.sizes >= 2))[owners], votes.plurality_of_the_rest(counts)
    # Not rescaled where a tie drops a case: that would leave a lone dissenter with the whole unit's weight.
    weights = counts.data / units.sizes[owners]
    found: dict[str, Any] = {}
    for key, figure in figures_for(units.labels, judged).items():
        kept = usable if figure.against == "mean" else usable & (rest != votes.TIED)
        own = _as(units, counts.indices[kept], figure)
        reference = units.means_of_the_rest[kept] if figure.against == "mean" else _as(units, rest[kept], figure)
        cases: dict[str, Any] = {"units": owners[kept], "weights": weights[kept], "clusters": units.clusters}
        paired = figure.measure.paired(_said(units, judged, figure)[owners[kept]], own, reference, **cases, seed=seed)
        found[key] = beside_people(paired if usable.any() else None)
    kept = usable & (rest != votes.TIED)
    found["by_label"] = {
        who: _by_label(units, labels[kept], rest[kept], weights[kept], units.clusters[owners[kept]], seed)
        for who, labels in (("judge", judged.labels[owners]), ("people", np.asarray(counts.indices)))
        if not judged.continuous
    }
    return found


def beside_people(paired: Paired | None) -> dict[str, Estimate]:
    """None where nobody could be left out."""
    paired = paired or Paired(*[undefined(NO_REST)] * 3)
    return {"judge": paired.first, "people": paired.second, "gap": paired.difference}


def differences(
    units: Units, judges: Mapping[str, Judged], ranked: list[str], *, seed: int
) -> Iterator[dict[str, Any]]:
    """For two judges at a time, the first's figure less the second's, on the units that both labelled."""
    everyone = len(ranked) <= MAX_ROUND_ROBIN
    for first, second in combinations(ranked, 2) if everyone else ((ranked[0], other) for other in ranked[1:]):
        found: dict[str, Any] = {"judges": [first, second]}
        for key, figure in figures_for(units.labels, judges[first], judges[second]).items():
            if key in ("accuracy", "kappa", "pearson_r", "spearman_rho", "mae"):
                reference, usable = _reference(units, figure)
                kept = np.flatnonzero(usable & judges[first].labelled & judges[second].labelled)
                one, other = (_said(units, judges[name], figure)[kept] for name in (first, second))
                cases: dict[str, Any] = {"units": kept, "weights": np.ones(len(kept)), "clusters": units.clusters}
                found[key] = figure.measure.paired(one, other, reference[kept], **cases, seed=seed).difference
        yield found


def _reference(units: Units, figure: Figure) -> tuple[Any, Bools]:
    if figure.against == "mean":
        return units.means, units.rated
    return _as(units, units.winners, figure), units.winners != votes.TIED


def _said(units: Units, judged: Judged, figure: Figure) -> Any:
    return (
        judged.scores if figure.against == "mean" and judged.scores is not None else _as(units, judged.labels, figure)
    )


def _as(units: Units, labels: Ints, figure: Figure) -> Any:
    return units.values[labels] if figure.against != "label" and units.labels.size else labels


def _confusion(units: Units, people: Ints, judge: Ints) -> dict[str, dict[str, int]]:
    """By people's label, then the judge's. With many labels, zeros are left out."""
    names = units.labels.names
    table = np.bincount(people * len(names) + judge, minlength=len(names) ** 2).reshape(len(names), -1)
    shown = table > (-1 if len(names) <= votes.MAX_GRADES else 0)
    return {
        name: {names[n]: int(table[row, n]) for n in np.flatnonzero(shown[row]).tolist()}
        for row, name in enumerate(names)
    }


def _by_label(
    units: Units, said: Ints, due: Ints, weights: Floats, clusters: Ints, seed: int
) -> dict[str, dict[str, Estimate]]:
    names, hits = units.labels.names, weights * (said == due)
    if not names:
        return {}
    precision, recall = (shares(hits, weights, classes, len(names), clusters, seed=seed) for classes in (said, due))
    return {name: {"precision": p, "recall": r} for name, p, r in zip(names, precision, recall, strict=True)}
