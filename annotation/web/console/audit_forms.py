"""What an audit's forms share, and those on its own page: to resume it, and to launch its study."""

from collections.abc import Mapping
from typing import Any, TypeVar

from django.http import QueryDict
from pydantic import BaseModel

from annotation.audits.request_studies import people_choices
from annotation.audits.spending import Spending
from annotation.errors import UserError
from annotation.formats.toml_file import InvalidSettings, Location, checked
from annotation.models import Audit
from annotation.services.judge_choice import is_free
from annotation.web.console import audit_fields
from annotation.web.console.fields import Fields, amount
from annotation.web.console.judge_form import LIFTS, LimitsForm
from judges.price_list import Rates
from judges.prices import Price

Shape = TypeVar("Shape", bound=BaseModel)
LOAD = ("concurrency", "per_minute", "timeout")
KEYS_OF_FIELDS = {"targets": "target", "labels": "target.label"}


class InParts(LimitsForm):
    layout: dict[str, Fields]

    def own_parts(self) -> dict[str, Fields]:
        raise NotImplementedError

    def own_fields(self) -> Fields:
        self.layout = self.own_parts()
        return {name: field for part in self.layout.values() for name, field in part.items()}

    def parts(self) -> dict[str, dict[str, Any]]:
        """For console/fields.html. A part is open if any of it was changed."""
        changed = set(self.changed_data if self.is_bound else ())
        return {
            name: {"rows": [list(self._bound(list(part)))], "open": bool(changed & part.keys())}
            for name, part in self.layout.items()
        }

    def _values(self, *parts: str) -> dict[str, Any]:
        return self._given([name for part in parts for name in self.layout[part]])

    def _checked(self, shape: type[Shape], given: Mapping[str, Any], within: Location = ()) -> Shape:
        try:
            return checked(shape, given)
        except InvalidSettings as error:
            raise UserError("\n".join(self._labelled((*within, *at), why) for at, why in error.problems)) from error

    def _labelled(self, at: Location, cause: str) -> str:
        keys = [key for key in at if isinstance(key, str)]
        name = ".".join(keys)
        if (field := self.fields.get(KEYS_OF_FIELDS.get(name, name))) is None:
            return f"{cause}."
        return f"{field.label}{cause.partition(repr(keys[-1]))[2].removeprefix(f' of {keys[0]!r}')}."

    def _money(self) -> dict[str, Fields]:
        usual = LimitsForm.own_fields(self)
        budget = amount("Budget in dollars", "A hard stop, for all of the audit's models over its whole life.")
        return {"budget": {"budget": budget}, "load": {name: usual[name] for name in LOAD}}

    def _spending(self, models: Mapping[str, str]) -> Spending:
        """`models` are by the role in their fields' names."""
        prices: dict[str, Price] = {}
        for role, name in models.items():
            typed = self._given([f"{role}.input", f"{role}.output"])
            if len(typed) == 1:
                raise UserError(f"Give both the input price and the output price of {name}, or neither.")
            if typed:
                price = self._checked(Rates, {key.rpartition(".")[2]: n for key, n in typed.items()}, (role,)).price
                if prices.setdefault(name, price) != price:
                    raise UserError(f"{name} is given two different prices. Keep one.")
        return Spending(self.limits(), prices)


class ResumeForm(InParts):
    """Its empty fields show what they leave in force."""

    def __init__(self, audit: Audit, data: QueryDict | None = None) -> None:
        paid = {caller.model: caller for caller in audit.callers.order_by("pk") if not is_free(caller.model)}
        self.audit, self.paid = audit, {f"model{place}": caller for place, caller in enumerate(paid.values(), 1)}
        super().__init__(data)
        present = {name: getattr(audit, name) for name in ("budget", *LOAD)}
        for role, caller in self.paid.items():
            present |= {f"{role}.input": caller.input_price, f"{role}.output": caller.output_price}
        for name, value in present.items():
            if value is not None:
                self.fields[name].widget.attrs["placeholder"] = f"{value:.10g}"

    def own_parts(self) -> dict[str, Fields]:
        parts, usual = self._money(), LimitsForm.own_fields(self)
        for name, part in zip(LIFTS, parts.values(), strict=True):
            if getattr(self.audit, name) is not None:
                part[f"no_{name}"] = usual[f"no_{name}"]
        each = (audit_fields.prices(role, f" of {caller.model}") for role, caller in self.paid.items())
        return parts | {"prices": {name: field for fields in each for name, field in fields.items()}}

    def spending(self) -> Spending:
        return self._spending({role: caller.model for role, caller in self.paid.items()})


class PeopleForm(InParts):
    def __init__(self, audit: Audit, data: QueryDict | None = None) -> None:
        self.shape, self.audit = people_choices(audit), audit
        super().__init__(data)

    def own_parts(self) -> dict[str, Fields]:
        return audit_fields.people_parts(self.shape, self.audit)

    def choices(self) -> BaseModel:
        return self._checked(self.shape, self._values("basics", "more") if self.is_bound else {})
