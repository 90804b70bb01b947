"""What a run may spend, and how hard it may press a server. These can change without making another judge."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from annotation.errors import UserError
from annotation.formats.text import dollars
from annotation.models import Judge
from annotation.models.run import Payer
from judges.prices import Price
from judges.provider import JudgeUnavailable, Usage
from judges.registry import provider_for

MAX_CONCURRENCY = 256


class OverBudget(JudgeUnavailable):
    """The next call does not fit."""


class Limits(BaseModel):
    """None leaves a limit as it was."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    budget: Annotated[float, Field(ge=0)] | None = None  # US dollars; infinity lifts it
    price: Price | None = None
    price_listed: bool = False  # it comes from the price list, and not from the user
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None = None
    per_minute: Annotated[float, Field(gt=0)] | None = None  # calls; infinity lifts it
    timeout: Annotated[float, Field(gt=0, le=3600)] | None = None  # seconds of silence

    def columns(self) -> dict[str, Any]:
        given = {name: value for name, value in self if value is not None and not name.startswith("price")}
        if price := self.price:
            given |= {"input_price": price.input, "output_price": price.output, "price_listed": self.price_listed}
        return {name: None if value == float("inf") else value for name, value in given.items()}


def set_limits(judge: Judge, limits: Limits) -> None:
    """Call it with the judge's row locked."""
    before, columns = judge.price, limits.columns()
    for name, value in columns.items():
        setattr(judge, name, value)
    recost(judge, before, budget=judge.budget)
    judge.save(update_fields=[*columns, "spent", "dearest", "unconfirmed"])


def recost(payer: Payer, before: Price | None, *, budget: float | None) -> None:
    """A new price is taken as a correction, and so applies to past calls too."""
    if budget is not None and payer.price is None and provider_for(payer.model, payer.base_url).remote:
        raise UserError(f"A budget needs the price of {payer.model}. Give it with --price, or in the price list.")
    if (price := payer.price) and price != before:
        payer.spent, payer.dearest = price.of(Usage(payer.input_tokens, payer.output_tokens)), 0
        if before and before.input and before.output:
            payer.unconfirmed *= max(price.input / before.input, price.output / before.output)


def over_budget(budget: float, spent: float, unconfirmed: float) -> str:
    doubt = f", and up to {dollars(unconfirmed)} more is unconfirmed" if unconfirmed else ""
    return (
        f"The next call could pass its budget of {dollars(budget)}. "
        f"It has spent {dollars(spent)}{doubt}. Raise the budget to go on."
    )
