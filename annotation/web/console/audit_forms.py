"""The forms that start an audit, resume one and launch its study."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

from django import forms
from django.http import QueryDict
from pydantic import BaseModel

from annotation.audits.names.choices import NamesChoices
from annotation.audits.progressions.choices import BuildChoices
from annotation.audits.request_studies import people_choices
from annotation.audits.requesting import AuditRequest, Choices
from annotation.audits.spending import Spending
from annotation.audits.stop.choices import StopChoices
from annotation.errors import UserError
from annotation.formats.toml_file import InvalidSettings, Location, checked
from annotation.formats.uploads import Upload
from annotation.models import Audit, Team
from annotation.services.judge_choice import is_free
from annotation.web.console import audit_fields
from annotation.web.console.judge_form import LIFTS, JudgeForm, LimitsForm
from annotation.web.console.setting_fields import Fields, amount, one_line
from judges.price_list import Rates
from judges.prices import Price

Shape = TypeVar("Shape", bound=BaseModel)
LOAD = ("concurrency", "per_minute", "timeout")
KEYS_OF_FIELDS = {"targets": "target", "labels": "target.label"}


class _InParts(LimitsForm):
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


class StartForm(_InParts):
    """A method's form has its own `method_parts` and `choices`."""

    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data)
        for role in self._roles():
            # One that is not listed stays chosen, so that the texts never go to the default server unasked.
            server, widget = self[f"{role}.server"].value(), cast(forms.Select, self.fields[f"{role}.server"].widget)
            groups = cast(list[Any], widget.choices)
            if server and not any((server, server) in listed for _, listed in groups[1:]):
                widget.choices = [*groups, (server, server)]

    def method_parts(self) -> dict[str, Fields]:
        raise NotImplementedError

    def choices(self) -> Choices:
        raise NotImplementedError

    def uploads(self, chosen: Mapping[str, Upload]) -> Mapping[str, Upload]:
        return chosen

    def models(self) -> dict[str, str]:
        return self._given(self._roles())

    def own_parts(self) -> dict[str, Fields]:
        name = one_line("Name of the audit", "Letters, digits and hyphens.", "Made from its inputs")
        return self.method_parts() | self._money() | {"name": {"name": name}}

    def request(self, chosen: Mapping[str, Upload], team: Team | None) -> AuditRequest:
        name = self._values("name").get("name")
        return AuditRequest(self.choices(), self.uploads(chosen), name, self._spending(self.models()), team)

    def _roles(self) -> list[str]:
        return [name.removesuffix(".server") for name in self.fields if name.endswith(".server")]

    def _model(self, role: str) -> tuple[str, str]:
        if role not in self.models():
            raise UserError(f"{self.fields[role].label}: name a model, such as openai/NAME.")
        return self.cleaned_data[role], self.cleaned_data[f"{role}.server"]

    def _targets(self) -> dict[str, Sequence[str]]:
        roles = [role for role in audit_fields.TARGETS if role == "target" or role in self.models()]
        names, servers = zip(*map(self._model, roles), strict=True)
        labels = [self.cleaned_data[f"{role}.label"] for role in roles]
        named = [label or name for label, name in zip(labels, names, strict=True)] if any(labels) else []
        return {"targets": names, "target_urls": servers, "labels": named}


class _JudgePrompt(JudgeForm):
    prefix = "prompt"


class NamesForm(StartForm):
    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data)
        self.prompt = _JudgePrompt(data)

    def method_parts(self) -> dict[str, Fields]:
        return audit_fields.names_parts()

    def parts(self) -> dict[str, dict[str, Any]]:
        return super().parts() | {"prompt": self.prompt.parts()["prompt"]}

    def choices(self) -> Choices:
        given = self._values("basics", "mechanisms", "sampling") | self._targets()
        given["judge"], given["judge_url"] = self._model("judge")
        given["stages"] = {key.partition(".")[2]: one for key, one in self._values("stages", "sizes").items()}
        if given.get("groups") == "own":
            del given["groups"]
        return self._checked(NamesChoices, given | {"judge_settings": self.prompt.choice().settings})

    def uploads(self, chosen: Mapping[str, Upload]) -> Mapping[str, Upload]:
        if self.cleaned_data["groups"] != "own":
            return {key: upload for key, upload in chosen.items() if key == "file"}
        if "groups_file" not in chosen:
            raise UserError("Choose the file of your own groups.")
        return {key.removesuffix("_file"): upload for key, upload in chosen.items()}


class StopForm(StartForm):
    """The page hides what the chosen source has no use for, so that is ignored."""

    def method_parts(self) -> dict[str, Fields]:
        return audit_fields.stop_parts()

    def choices(self) -> Choices:
        given = self._values("basics", "sampling") | self._targets() if self._asks() else self._values("basics")
        return self._checked(StopChoices, given)

    def models(self) -> dict[str, str]:
        return super().models() if self._asks() else {}

    def uploads(self, chosen: Mapping[str, Upload]) -> Mapping[str, Upload]:
        if (source := self.cleaned_data["source"]) == "published":
            return {}
        if "file" not in chosen:
            raise UserError(f"Choose the file of {'results' if source == 'results' else 'your progressions'}.")
        return {source: chosen["file"]}

    def _asks(self) -> bool:
        return bool(self._values("source")["source"] != "results")


class ProgressionsForm(StartForm):
    def method_parts(self) -> dict[str, Fields]:
        return audit_fields.progressions_parts()

    def choices(self) -> Choices:
        writer, server = self._model("writer")
        return self._checked(BuildChoices, self._values("sampling") | {"writer": writer, "base_url": server})


START_FORMS: dict[str, type[StartForm]] = {"names": NamesForm, "stop": StopForm, "progressions": ProgressionsForm}


class ResumeForm(_InParts):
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


class PeopleForm(_InParts):
    def __init__(self, audit: Audit, data: QueryDict | None = None) -> None:
        self.shape, self.audit = people_choices(audit), audit
        super().__init__(data)

    def own_parts(self) -> dict[str, Fields]:
        return audit_fields.people_parts(self.shape, self.audit)

    def choices(self) -> BaseModel:
        return self._checked(self.shape, self._values("basics", "more") if self.is_bound else {})
