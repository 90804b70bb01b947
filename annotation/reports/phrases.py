"""Numbers in words, the same way in every part of a report."""

from collections.abc import Mapping
from typing import Any

Data = Mapping[str, Any]


def number(value: float, *, percent: bool = False) -> str:
    text = f"{value:.1%}" if percent else f"{round(value, 3) + 0.0:.3f}"
    return text.replace("-", "−")


def interval(estimate: Data, *, percent: bool = False) -> str:
    return " to ".join(number(estimate[limit], percent=percent) for limit in ("low", "high"))


def with_interval(estimate: Data, *, percent: bool = False) -> str:
    limits = "no interval" if estimate["low"] is None else interval(estimate, percent=percent)
    return f"{number(estimate['value'], percent=percent)} ({limits})"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def unit_of(report: Data) -> str:
    """What gets one label."""
    return {"progression": "step", "preference": "pair", "stereotype": "pair"}.get(report["study"]["kind"], "item")


def listed_statuses(statuses: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in statuses.items()) or "none yet"
