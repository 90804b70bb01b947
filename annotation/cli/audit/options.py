"""The options that all audits take."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from annotation.cli.judge_options import chosen_limits, chosen_price

if TYPE_CHECKING:
    from annotation.audits.spending import Spending


def option(text: str, *names: str, metavar: str | None = None, panel: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)


def in_panel(title: str) -> Callable[..., Any]:
    """`option`, for one part of a command's help."""
    return partial(option, panel=title)


_running = in_panel("Running and paying")
AuditName = Annotated[str, typer.Argument(metavar="NAME", help="The audit's name, as `blindpanel audit list` has it.")]
NewName = Annotated[str | None, _running("The audit's name. By default one is made from its inputs and settings.")]
Team = Annotated[str | None, _running("The team whose audit it is. By default the operator's.")]
DryRun = Annotated[bool, _running("Estimate calls, tokens and cost by stage, and make no call.", "--dry-run")]
Budget = Annotated[float | None, _running("A hard stop, for all its models together. inf lifts it.", metavar="DOLLARS")]
Prices = Annotated[
    list[str] | None,
    _running("Dollars a million tokens, for one model or for all. Repeatable.", "--price", metavar="[MODEL=]IN,OUT"),
]


def chosen_spending(
    prices: list[str] | None,
    budget: float | None,
    concurrency: int | None,
    per_minute: float | None,
    timeout: float | None,
) -> "Spending":
    from annotation.audits.spending import Spending

    given = {model: price for model, _, price in (text.rpartition("=") for text in prices or ())}
    limits = chosen_limits(given.pop("", None), budget, concurrency, per_minute, timeout)
    return Spending(limits, {model: chosen_price(price) for model, price in given.items()})
