"""A judge before and after its probabilities are fitted to people's labels, beside rules that read nothing."""

from typing import Any

import numpy as np

from annotation.reports.units import Judged, Units
from annotation.stats import comparison, platt, votes
from annotation.stats.bootstrap import mean, share
from annotation.stats.calibration import NO_PROBABILITIES, calibration, squared_errors
from annotation.stats.estimate import TOLERANCE, Bools, Floats, Ints, count_distinct, rounded

FEWEST_CLUSTERS = 2 * platt.FOLDS
# A pair's sides share an offset. With one each, the fit would learn which side usually wins, which is blinded.
PAIRED_OFFSETS = np.array([0, 0, 1])


def on_probabilities(units: Units, judged: Judged, *, seed: int) -> dict[str, Any]:
    """Nothing for a judge that gave none."""
    used = (units.winners != votes.TIED) & judged.labelled & judged.with_probabilities
    if judged.probabilities is None or not used.any():
        return {}
    due, clusters = units.winners[used], units.clusters[used]
    raw = calibration(judged.probabilities[used], judged.labels[used], due, clusters, seed=seed)
    if reason := _obstacle(units, due, clusters):
        return {"calibration": raw, "calibrated": {"reason": reason}}
    return {"calibration": raw, "calibrated": _calibrated(units, judged, judged.probabilities, used, raw, seed)}


def _obstacle(units: Units, due: Ints, clusters: Ints) -> str | None:
    if units.labels.size > votes.MAX_GRADES:
        return f"It takes at most {votes.MAX_GRADES} labels, not {units.labels.size:,}."
    if (count := count_distinct(clusters)) < FEWEST_CLUSTERS:
        needed = "independent items with the judge's probabilities and people's label"
        return f"It needs {FEWEST_CLUSTERS} {needed}, and has {count}."
    return "People's label is always the same, so there is nothing to fit." if count_distinct(due) < 2 else None


def _calibrated(
    units: Units, judged: Judged, probabilities: Floats, used: Bools, raw: dict[str, Any], seed: int
) -> dict[str, Any]:
    names, given, due, clusters = units.labels.names, judged.labels[used], units.winners[used], units.clusters[used]
    floor, rows = platt.floor_of(probabilities[judged.with_probabilities]), np.arange(len(due))
    logs, folds = np.log(np.maximum(probabilities[used], floor)), platt.folds_of(clusters, seed)
    fit: dict[str, Any] = {"offset_of": PAIRED_OFFSETS if units.labels.paired else np.arange(len(names)), "seed": seed}
    after = platt.cross_fitted(logs, due, folds, **fit)
    said = np.where(_leaders(after).sum(axis=1) > 1, given, after.argmax(axis=1))
    errors = squared_errors(after, due)

    how: dict[str, Any] = {"clusters": clusters, "seed": seed, "if_undefined": NO_PROBABILITIES}
    found: dict[str, Any] = {
        "folds": platt.FOLDS,
        "raw": {key: figure for key, figure in raw.items() if key != "bins"},
        "fitted": calibration(after, said, due, clusters, seed=seed),
        "change": {"brier": mean(errors - squared_errors(probabilities[used], due), **how)},
        "baselines": {},
    }
    for key, measure in {"accuracy": comparison.accuracy, "kappa": comparison.cohen_kappa}.items():
        paired = measure.paired(said, given, due, units=rows, weights=np.ones(len(rows)), clusters=clusters, seed=seed)
        found["fitted"][key], found["raw"][key], found["change"][key] = paired.first, paired.second, paired.difference
    for name, strata in _strata(units, used).items():
        usual = platt.usual_shares(due, len(names), folds, strata)
        hits, missed = _hits(usual, due), squared_errors(usual, due)
        # Where labels are about equally common, the commonest in the other folds is the rarer in a unit's own.
        at_best = _hits(votes.tally(strata, due, (strata.max() + 1, len(names))).toarray()[strata], due)
        found["baselines"][name] = {
            "accuracy": share(hits, 1, **how),
            "brier": mean(missed, **how),
            "lead": {"accuracy": mean((said == due) - hits, **how), "brier": mean(errors - missed, **how)},
            "hindsight": {"accuracy": share(at_best, 1, **how), "lead": mean((said == due) - at_best, **how)},
        }
    whole = platt.fitted(logs, due, rows, **fit)
    offsets = dict(zip(names, map(rounded, whole.offsets - whole.offsets.mean()), strict=True))
    return found | {"scaling": {"slope": rounded(whole.slope), "offsets": offsets, "floor": floor}}


def _hits(weights: Floats, due: Ints) -> Floats:
    """Labels that lead together share the hit, so that none wins a tie by its name."""
    leaders = _leaders(weights)
    hits: Floats = leaders[np.arange(len(due)), due] / leaders.sum(axis=1)
    return hits


def _leaders(probabilities: Floats) -> Bools:
    leaders: Bools = probabilities > probabilities.max(axis=1, keepdims=True) - TOLERANCE
    return leaders


def _strata(units: Units, used: Bools) -> dict[str, Ints]:
    """Later steps of a progression are likelier to get a No, so the step's number is the stronger rule to beat."""
    steps = units.column("step").to_numpy()[used]
    by_step = {"commonest_by_step": np.unique(steps, return_inverse=True)[1]} if np.ptp(steps) else {}
    return {"commonest": np.zeros(len(steps), np.int64), **by_step}
