"""A judge's progress and cost in words, the same in the terminal and the console."""

import re
from typing import TYPE_CHECKING, Protocol

from annotation.formats.text import counted, dollars
from annotation.reports.phrases import listed_statuses
from annotation.reports.setups import adaptations

if TYPE_CHECKING:
    from annotation.services.progress import JudgeProgress
    from judges.prices import Price


class Spender(Protocol):
    """A judge's progress, or an audit's."""

    @property
    def free(self) -> bool: ...
    @property
    def spent(self) -> float | None: ...
    @property
    def unconfirmed(self) -> float | None: ...
    @property
    def budget(self) -> float | None: ...


def per_million(price: "Price") -> str:
    """In full, so that it can be checked against the provider's.

    >>> from judges.prices import Price
    >>> per_million(Price(2.5, 1.875))
    '$2.50 in and $1.875 out, for a million tokens'
    """
    first, second = (re.sub(r"0{1,6}$", "", f"${one:,.8f}") for one in (price.input, price.output))
    return f"{first} in and {second} out, for a million tokens"


def time_span(seconds: float) -> str:
    """
    >>> [time_span(seconds) for seconds in (0.2, 89, 600, 7500, 400_000)]
    ['1 s', '89 s', '10 min', '2.1 h', '4.6 days']
    """
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:,.1f} days"


def rate(run: "JudgeProgress") -> str:
    if not run.rate:
        return ""
    return f"{run.rate:,.1f} seats/s" if run.rate >= 1 else f"{run.rate * 60:.2g} seats/min"


def time_left(run: "JudgeProgress") -> str:
    return "" if run.seconds_left is None else f"about {time_span(run.seconds_left)} left"


def spend(run: Spender) -> str:
    if run.free:
        return "free"
    if run.spent is None:
        return "cost unknown (no price)"
    budget = "" if run.budget is None else f" of {dollars(run.budget)}"
    unconfirmed = f", and up to {dollars(run.unconfirmed)} unconfirmed" if run.unconfirmed else ""
    return f"{dollars(run.spent)}{budget} spent{unconfirmed}"


def usage(run: "JudgeProgress") -> str:
    tokens = f", {run.input_tokens:,} tokens in and {run.output_tokens:,} out" if run.input_tokens else ""
    return counted(run.calls, "call") + tokens


def gauges(run: "JudgeProgress") -> str:
    """All that stands beside the count of seats."""
    parts = [rate(run), time_left(run), spend(run), listed_statuses(run.statuses) if run.statuses else ""]
    return " · ".join(filter(None, parts))


def adapted(quirks: list[str]) -> str:
    return adaptations({"quirks": quirks})
