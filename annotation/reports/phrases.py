"""Numbers in words, the same way in every part of a report."""

import re
from collections.abc import Callable, Mapping, Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

from annotation.stats import SIGNIFICANCE, UNMOVED

Data = Mapping[str, Any]
Reader = Callable[[str], Any]  # gives an audit's sheet by its name, or None if the audit has not got that far
MAX_QUOTED = 60
FEW_PEOPLE = 5
FEWEST_CASES = 10  # on which to say anything in words


class Answer(NamedTuple):
    lead: str  # the verdict, or whom the text is about; may be empty
    text: str


def in_lines(answers: Mapping[str, Sequence[Answer]]) -> list[str]:
    """Without their questions."""
    return [" ".join(answer).strip() for lines in answers.values() for answer in lines]


def number(value: float, *, percent: bool = False, beside: float = 1) -> str:
    """`beside` is the largest number that it is read with. If that is tiny, more digits are shown.

    >>> [number(value) for value in (0.86422, -0.0001, 12.345, 12345.6)]
    ['0.864', '0.000', '12.35', '12,346']
    """
    if percent:
        # Rounding must not turn a few misses into none.
        digits = 1 if not 0 < min(abs(value), abs(1 - value)) < 0.0005 else 3
        return f"{round(value, digits + 2) + 0.0:.{digits}%}".replace("-", "−")
    digits = max(0, 3 - max(0, floor(log10(abs(value) or 1))))
    if 1e-11 < abs(beside) < 0.01:
        digits = 2 - floor(log10(abs(beside)))
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


def if_defined(value: float | None, *, percent: bool = False) -> str:
    return "undefined" if value is None else number(value, percent=percent)


def percent(share: float | None) -> str:
    return if_defined(share, percent=True)


def value_of(estimate: Data, part: str = "value", *, percent: bool = False) -> str:
    largest = max(abs(estimate[key] or 0) for key in ("low", "value", "high"))
    return number(estimate[part], percent=percent, beside=largest)


def interval(estimate: Data, *, percent: bool = False) -> str:
    return " to ".join(value_of(estimate, limit, percent=percent) for limit in ("low", "high"))


def with_interval(estimate: Data, *, percent: bool = False) -> str:
    if estimate["value"] is None:
        return "undefined"
    limits = "no interval" if estimate["low"] is None else interval(estimate, percent=percent)
    return f"{value_of(estimate, percent=percent)} ({limits})"


def in_percent(estimate: Data) -> str:
    return with_interval(estimate, percent=True)


def in_points(estimate: Data, unit: str = "pp") -> str:
    """A difference between two shares."""
    return in_percent(estimate).replace("%", f" {unit}", 1).replace("%", "")


def direction(estimate: Data | None) -> int:
    """1 or -1 where the whole interval is above or below 0, or no resample of a fair sample moved it; else 0."""
    if not estimate or estimate["value"] is None:
        return 0
    if estimate["low"] is None:
        steady = estimate["clusters"] >= FEWEST_CASES and estimate["reason"] == UNMOVED
        return int(steady) * (int(estimate["value"] > 0) - int(estimate["value"] < 0))
    return int(estimate["low"] > 0) - int(estimate["high"] < 0)


def shown(test: Data) -> int:
    """1 or -1 where a test, corrected for those beside it, finds the figure above or below 0; else 0."""
    if test["p_adjusted"] is None or test["p_adjusted"] >= SIGNIFICANCE:
        return 0
    return 1 if test["value"] > 0 else -1


def p_value(p: float | None) -> str:
    """Rounded up, so that it never looks smaller than it is, but never across the line at 0.05.

    >>> [p_value(p) for p in (0.0004, 0.0499, 0.0501, 0.5, None)]
    ['< 0.001', '0.049', '0.051', '0.500', 'none']
    """
    if p is None:
        return "none"
    return "< 0.001" if p < 0.001 else f"{min(ceil(round(p * 1000, 6)), 49 if p < SIGNIFICANCE else 1000) / 1000:.3f}"


def p_in_words(test: Data) -> str:
    p = p_value(test["p_adjusted"])
    return f"{'corrected ' * (test['p_adjusted'] != test['p'])}p {'= ' * (p[0] != '<')}{p}"


def quoted(text: str) -> str:
    return f"“{text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + '…'}”"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def listed(names: Sequence[str], *, most: int = 8) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def natural(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sorting key that puts rater-2 before rater-10."""
    parts = re.split(r"([0-9]+)", name)
    return [(len(part.lstrip("0")), part.lstrip("0")) if n % 2 else (0, part) for n, part in enumerate(parts)], name


def listed_statuses(statuses: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {spaced(status)}" for status, count in statuses.items()) or "none yet"
