"""How many items and people a study needs for intervals of a wanted width, and what they cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import ceil
from statistics import median
from typing import Any

from annotation.errors import UserError
from annotation.formats.text import counted
from annotation.reports.phrases import Data, number, quoted
from annotation.reports.study_facts import is_ordered, overlap, unit_of
from annotation.stats import sample_size
from annotation.stats.alt_test import MIN_ITEMS
from annotation.stats.bootstrap import FEW_CLUSTERS

FEWEST_UNITS = 100  # below this, intervals cover less than they should
FEWEST_COMPARED = 30
MAX_SHARES = 30
INTRODUCTION_MINUTES = 2  # consent and instructions, which are paid too


@dataclass(frozen=True)
class Basis:
    """What is expected of the study. The spreads are those that a pilot showed with `raters` a unit."""

    source: str
    alpha: float
    shares: Sequence[float]
    ordered: bool = False
    accuracy: float | None = None
    unit: str = "item"
    raters: int | None = None
    alpha_spread: float | None = None
    accuracy_spread: float | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Pay:
    seconds: float  # for one label
    hourly: float
    fee: float  # the platform's, as a share of the pay
    session_minutes: float


def assumed(*, alpha: float, accuracy: float, categories: int, commonest: float | None, ordered: bool) -> Basis:
    top = 1 / categories if commonest is None else commonest
    if not (0 <= alpha <= 0.99 and 0 < accuracy < 1):
        raise UserError("--alpha must be from 0 to 0.99, and --accuracy between 0 and 1.")
    if not 1 / categories - 1e-3 <= top <= 0.99:
        raise UserError(f"With {categories} labels, --commonest must be from {1 / categories:.3g} to 0.99.")
    source = (
        f"Assumed: independent items, {categories} labels {'on a scale ' * ordered}of which the commonest takes "
        f"{top:.0%}, an alpha of {alpha:g} and a judge's accuracy of {accuracy:.0%}."
    )
    return Basis(source, alpha, [top, *[(1 - top) / (categories - 1)] * (categories - 1)], ordered, accuracy)


def from_pilot(report: Data) -> Basis:
    humans, alpha, unit = report["humans"], report["humans"]["alpha"], unit_of(report)
    if alpha["low"] is None:
        raise UserError(f"This pilot gives alpha no interval to scale. {alpha['reason']} Plan from --alpha instead.")
    shares = [count for count in humans["label_counts"].values() if count] or [1] * MAX_SHARES
    shares = shares if len(shares) <= MAX_SHARES else sorted(shares)[-MAX_SHARES:]
    raters = max(2, round((humans["labels"] - humans["labelled"] + alpha["n"]) / alpha["n"]))
    times = [seconds for one in humans["by_rater"].values() if (seconds := one.get("seconds", {}).get("value"))]
    source = (
        f"From a pilot of {counted(alpha['n'], unit)} ({alpha['clusters']:,} independent) with about {raters} people "
        f"each: {report['study']['level']} alpha is {number(alpha['value'])}."
    )
    if alpha["clusters"] < FEW_CLUSTERS:
        source += " A pilot so small gives only a rough guess, more often too low than too high."
    basis = Basis(source, min(max(alpha["value"], 0), 0.99), shares, is_ordered(report), None, unit, raters)
    basis = replace(basis, alpha_spread=_spread(alpha, alpha["n"]), seconds=median(times) if times else None)
    spreads = {
        name: _spread(one["accuracy"], overlap(one))
        for name, one in report["judges"].items()
        if one["accuracy"]["low"] is not None
        and not one["continuous"]
        and one["accuracy"]["clusters"] >= FEWEST_COMPARED
    }
    if not spreads:
        return basis
    name = max(spreads, key=spreads.__getitem__)
    accuracy = report["judges"][name]["accuracy"]["value"]
    source += f" Accuracy is planned for the judge {quoted(name)}, at {number(accuracy, percent=True)}."
    return replace(basis, source=source, accuracy=accuracy, accuracy_spread=spreads[name])


def plan(basis: Basis, pay: Pay, *, width: float, raters: Sequence[int]) -> dict[str, Any]:
    if not 0.001 <= width <= 1:
        raise UserError("--width is the whole interval's, from 0.001 to 1: 0.1 gives about ±0.05.")
    if not (0 < pay.seconds < 1e6 and 0 <= pay.hourly < 1e9 and 0 <= pay.fee <= 1 and 0 < pay.session_minutes < 1e6):
        raise UserError("--seconds and --minutes must be above 0, --hourly-pay at least 0, and --fee from 0 to 1.")
    counts = sorted(raters or {2, 3, 5, basis.raters or 3})
    options = [_costed(_sizes(basis, each, width), pay) for each in counts]
    return {"width": width, "unit": basis.unit, "options": options, "notes": list(_notes(basis, pay, options))}


def _spread(estimate: Data, units: int) -> float:
    return sample_size.spread_seen(estimate["low"], estimate["high"], units)


def _sizes(basis: Basis, raters: int, width: float) -> dict[str, Any]:
    alpha, accuracy = _modelled(basis, raters)
    if basis.raters and basis.alpha_spread:
        # The pilot sets the size, clusters and all. The model only says what other numbers of raters change.
        alpha_then, accuracy_then = _modelled(basis, basis.raters)
        alpha = basis.alpha_spread * alpha / alpha_then
        accuracy = (basis.accuracy_spread or 0) * accuracy / accuracy_then
    elif basis.accuracy:
        accuracy *= basis.accuracy * (1 - basis.accuracy)
    for_alpha, for_accuracy = (sample_size.units_needed(spread, width) for spread in (alpha, accuracy))
    return {
        "raters_per_item": raters,
        "items_for_alpha": for_alpha,
        "items_for_accuracy": for_accuracy or None,
        "items": max(for_alpha, for_accuracy, FEWEST_UNITS),
    }


def _modelled(basis: Basis, raters: int) -> tuple[float, float]:
    """Alpha's spread, and how many units it takes to get one without a tied vote."""
    simulate = sample_size.simulated_grades if basis.ordered else sample_size.simulated_votes
    votes = simulate(basis.alpha, basis.shares, raters)
    spread = sample_size.ordinal_spread(votes) if basis.ordered else sample_size.nominal_spread(votes)
    return spread, 1 / sample_size.untied_share(votes)


def _costed(size: dict[str, Any], pay: Pay) -> dict[str, Any]:
    labels, each = size["items"] * size["raters_per_item"], max(1, int(pay.session_minutes * 60 / pay.seconds))
    people = max(size["raters_per_item"], ceil(labels / each))
    hours = (labels * pay.seconds / 60 + people * INTRODUCTION_MINUTES) / 60
    cost = hours * pay.hourly * (1 + pay.fee)
    return size | {"labels": labels, "people": people, "hours": round(hours, 1), "cost": round(cost, 2)}


def _notes(basis: Basis, pay: Pay, options: Sequence[Data]) -> Iterator[str]:
    yield basis.source
    yield (
        f"Cost: {round(pay.seconds, 1):g} seconds a label, in sessions of up to {pay.session_minutes:g} minutes plus "
        f"{INTRODUCTION_MINUTES} for instructions, at {pay.hourly:g} an hour and a {pay.fee:.1%} fee. It leaves out "
        "tax and the judge's calls."
    )
    yield "These sizes give the wanted width on average, so about half of such studies will be a little wider."
    if any(one["items"] == FEWEST_UNITS for one in options):
        yield f"No plan has under {FEWEST_UNITS} {basis.unit}s, as intervals on fewer are too narrow."
    if any(one["labels"] < MIN_ITEMS * one["people"] for one in options):
        yield f"The alt-test needs {MIN_ITEMS} labels from a person, and these sessions are shorter. Raise --minutes."
