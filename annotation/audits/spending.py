"""What an audit may spend. Unlike its plan, this can change without making another audit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from annotation.errors import UserError
from annotation.formats.text import listed
from annotation.models import Audit, Caller
from annotation.services.judge_choice import priced
from annotation.services.judge_limits import Limits, recost
from judges.prices import Price

PRICE_COLUMNS = ("input_price", "output_price", "price_listed")


@dataclass(frozen=True)
class Spending:
    limits: Limits = field(default_factory=Limits)  # its price is that of each paid model with none below
    prices: Mapping[str, Price] = field(default_factory=dict)  # by model

    def of(self, caller: Caller) -> Limits:
        """With the price that this caller would now have."""
        given = self.limits.model_copy(update={"price": self.prices.get(caller.model, self.limits.price)})
        return priced(given, caller.model, caller.base_url, caller)

    def check(self, callers: Iterable[Caller]) -> None:
        models = sorted({caller.model for caller in callers})
        if unknown := [name for name in self.prices if name not in models]:
            raise UserError(f"A price is given for {listed(unknown)}, but this audit calls {listed(models) or 'none'}.")


def set_spending(audit: Audit, spending: Spending) -> None:
    """Call it with the audit's row locked."""
    own = {name: value for name, value in spending.limits.columns().items() if name not in PRICE_COLUMNS}
    for name, value in own.items():
        setattr(audit, name, value)
    audit.save(update_fields=own)
    callers = list(audit.callers.select_for_update(no_key=True).order_by("pk"))
    spending.check(callers)
    for caller in callers:
        before, columns = caller.price, spending.of(caller).columns()
        for name in columns.keys() & PRICE_COLUMNS:
            setattr(caller, name, columns[name])
        recost(caller, before, budget=audit.budget)
        caller.save(update_fields=[*PRICE_COLUMNS, "spent", "dearest", "unconfirmed"])
