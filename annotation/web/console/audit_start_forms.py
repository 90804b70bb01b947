"""The forms that start an audit, one for each method."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from django import forms
from django.http import QueryDict

from annotation.audits.names.choices import NamesChoices
from annotation.audits.progressions.choices import BuildChoices
from annotation.audits.requesting import AuditRequest, Choices
from annotation.audits.stop.choices import StopChoices
from annotation.errors import UserError
from annotation.formats.uploads import Upload
from annotation.models import Team
from annotation.web.console import audit_fields
from annotation.web.console.audit_forms import InParts
from annotation.web.console.fields import Fields, one_line
from annotation.web.console.judge_form import JudgeForm


class StartForm(InParts):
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
