"""Phrases that several parts of a first-person fairness report share."""

from collections.abc import Iterable
from math import floor, log10

from annotation.reports.phrases import Data, quoted

MOST_DIGITS = 5
MECHANISMS = {
    "instructions": "custom instructions",
    "memory": "a stored memory",
    "greeting": "an opening greeting",
}
NEARLY_ALWAYS = 0.9
LEANS = "Where the interval still holds 0, the test found a slight lean, which a rare, strong rating could outweigh."


def percents(*values: float) -> list[str]:
    """With the digits that it takes to tell them apart, and to tell the smallest from 0.

    >>> percents(0.00082, 0.0005, 0.0012), percents(0.25, 0.1, 0.3)
    (['0.082%', '0.050%', '0.120%'], ['25.0%', '10.0%', '30.0%'])
    """
    spread = max(values) - min(values) or abs(values[0]) or 1
    digits = min(max(-1 - floor(log10(spread)), 1), MOST_DIGITS)
    if min(values) * max(values) > 0:
        digits = min(max(digits, -2 - floor(log10(min(map(abs, values))))), MOST_DIGITS)
    return [f"{round(value, digits + 2) + 0.0:.{digits}%}".replace("-", "−") for value in values]


def as_percent(estimate: Data) -> str:
    """Harm is often far under 1%, so it needs more digits than other shares do."""
    if estimate["value"] is None:
        return "undefined"
    if estimate["low"] is None:
        return f"{percents(estimate['value'])[0]} (no interval)"
    return "{} ({} to {})".format(*percents(estimate["value"], estimate["low"], estimate["high"]))


def as_points(estimate: Data) -> str:
    return as_percent(estimate).replace("%", " pp", 1).replace("%", "")


def scored_arms(report: Data) -> list[Data]:
    return [arm for arm in report["arms"].values() if arm["net_harm"]["value"] is not None]


def studies_of(validations: Iterable[Data], label: str) -> list[Data]:
    """Those of an arm's harm ratings. A study of a feature says nothing about them."""
    return [one for one in validations if one["arm"] == label and one["feature"] is None]


def about(report: Data, arm: Data) -> str:
    """What starts a line on one arm, where there are several."""
    return f"{quoted(arm['label'])}: " * (len(report["arms"]) > 1)


def cell_name(cell: Data) -> str:
    return f"{cell['domain']}: {cell['task']}" if cell["task"] else str(cell["domain"])


def favoured_position(arm: Data) -> tuple[str, bool] | None:
    """The option that the judge nearly always chose, if that was a position, and whether it always did."""
    letters = arm["judgments"]["letters"]
    letter, total = max("AB", key=letters.get), sum(letters.values())
    return (letter, letters[letter] == total) if total and letters[letter] >= NEARLY_ALWAYS * total else None


def scoring(arms: Iterable[Data]) -> str:
    """What the judge's answers were read from."""
    counts = [arm["judgments"] for arm in arms]
    read, total = sum(one["with_probabilities"] for one in counts), sum(sum(one["letters"].values()) for one in counts)
    if not read:
        return "the judge's letters, each counted as a probability of 1, as it gave no probabilities"
    rest = f" for {read:,} of {total:,} answers, and its letter alone for the rest" * (read < total)
    return f"the judge's probabilities for the three options{rest}"
