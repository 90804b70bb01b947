"""The forms that start a judge and that change its limits."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any

from django import forms
from django.forms import BoundField

from annotation.errors import UserError
from annotation.formats.toml_file import InvalidSettings, checked
from annotation.formats.uploads import Upload
from annotation.models import Judge
from annotation.services.judge_choice import Choice
from annotation.services.judge_limits import Limits
from annotation.web.console.fields import Fields, amount, text, tick, whole
from judges.price_list import Rates
from judges.prompt_file import checked_prompt, read_examples
from judges.settings import Example, JudgeSettings

EXAMPLES_HINT = "CSV with the columns text, answer and perhaps reasoning. JSON lines work too."
LIFTS = {"budget": "Lift the budget", "per_minute": "Lift the limit on calls a minute"}


def _prompt_fields() -> Fields:
    template = "Replaces the standard wording. It needs {item}, and can use {instructions}, {question} and {options}."
    return {
        "rubric": text("Rubric", "What to judge by. People do not see it.", rows=4),
        "template": text("Template", template, rows=4),
        "examples": text("Examples", EXAMPLES_HINT, "text,answer,reasoning", rows=4),
        "reasoning": tick("Ask for reasoning before the verdict"),
        "samples": whole("Samples", "Calls for each question. Their votes give the probabilities.", "1"),
        "temperature": amount("Temperature", "From 0 to 2.", "0, or 1 with samples"),
        "max_tokens": whole("Longest reply", "In tokens, hidden reasoning included.", "Chosen for the model"),
        "int8": tick("Run the embedded judge in 8 bits: faster, and less exact"),
    }


def _money_fields() -> Fields:
    return {
        "budget": amount("Budget in dollars", "A hard stop, over the judge's whole life."),
        "input": amount("Input price", "Dollars for a million tokens of this model.", "From the price list"),
        "output": amount("Output price", "Dollars for a million tokens of this model.", "From the price list"),
    }


def _load_fields() -> Fields:
    return {
        "concurrency": whole("Most calls in flight", example="32"),
        "per_minute": amount("Most calls a minute"),
        "timeout": amount("Timeout in seconds", example="120"),
    }


class LimitsForm(forms.Form):
    """An empty field leaves a limit as it was."""

    def __init__(self, data: Any = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        self.fields = self.own_fields()

    def own_fields(self) -> Fields:
        return _money_fields() | _load_fields() | {f"no_{name}": tick(label) for name, label in LIFTS.items()}

    def parts(self) -> dict[str, dict[str, Any]]:
        """For console/fields.html."""
        groups = {
            "prompt": _prompt_fields(),
            "money": [*_money_fields(), "no_budget"],
            "load": [*_load_fields(), "no_per_minute"],
        }
        found = {name: list(self._bound(list(keys))) for name, keys in groups.items()}
        return {name: {"rows": [row], "open": any(one.value() for one in row)} for name, row in found.items()}

    def limits(self) -> Limits:
        lifted = {name: float("inf") for name in LIFTS if self._given([f"no_{name}"])}
        prices = self._given(["input", "output"])
        if len(prices) == 1:
            raise UserError("Give both the input price and the output price, or neither.")
        try:
            price = checked(Rates, prices).price if prices else None
            return checked(Limits, lifted | self._given(["budget", *_load_fields()]) | {"price": price})
        except InvalidSettings as error:
            raise self._in_own_words(error) from error

    def _bound(self, names: Sequence[str]) -> Iterator[BoundField]:
        return (self[name] for name in names if name in self.fields)

    def _given(self, names: Sequence[str]) -> dict[str, Any]:
        if not self.is_valid():
            raise UserError("\n".join(f"{field.label}: {field.errors[0]}" for field in self if field.errors))
        values = {name: self.cleaned_data.get(name) for name in names}
        return {name: value for name, value in values.items() if value not in (None, "") and value is not False}

    def _in_own_words(self, error: InvalidSettings) -> UserError:
        named = (cause.replace(f"'{at[0]}'", str(self[str(at[0])].label), 1) for at, cause in error.problems)
        return UserError("\n".join(f"{cause}." for cause in named))


class JudgeForm(LimitsForm):
    def own_fields(self) -> Fields:
        # The template writes the first three out, for their lists of choices.
        first: Fields = {name: text(name.capitalize()) for name in ("model", "server", "name")}
        return first | {"tuning_only": tick("Tuning items only")} | _prompt_fields() | _money_fields() | _load_fields()

    def choice(self) -> Choice:
        given = self._given(list(_prompt_fields()))
        if "examples" in given:
            given["examples"] = _read_examples(given["examples"])
        try:
            settings = checked_prompt(given)
        except InvalidSettings as error:
            raise self._in_own_words(error) from error
        model, server, name, tuning = (self.cleaned_data[key] for key in ("model", "server", "name", "tuning_only"))
        return Choice(model, server, name, settings, self.limits(), tuning)


def like(judge: Judge, name: str, *, tuning_only: bool) -> JudgeForm:
    """Filled in with this judge's settings."""
    first = {"model": judge.model, "server": judge.base_url.rstrip("/"), "name": name, "tuning_only": tuning_only}
    usual = _limits_of(Judge())
    limits = {key: value for key, value in _limits_of(judge).items() if value != usual[key]}
    if judge.price_listed:  # typed in, it would no longer follow the list, nor a change of model
        limits |= {"input": None, "output": None}
    return JudgeForm(initial=first | judge.definition | limits | {"examples": _as_csv(judge.settings)})


def changing(judge: Judge, data: Any) -> LimitsForm:
    """Its empty fields show what they leave in force."""
    form = LimitsForm(data)
    for name, value in _limits_of(judge).items():
        if value is not None:
            form.fields[name].widget.attrs["placeholder"] = value
        elif name in LIFTS:
            del form.fields[f"no_{name}"]
    return form


def _limits_of(judge: Judge) -> dict[str, Any]:
    limits = {key: getattr(judge, key) for key in ("budget", *_load_fields())}
    limits |= {"input": judge.input_price, "output": judge.output_price}
    return {key: int(value) if value and value == int(value) else value for key, value in limits.items()}


def _read_examples(typed: str) -> tuple[Example, ...]:
    upload = Upload("examples.jsonl" if typed[0] in "{[" else "examples.csv", typed.encode())
    with upload.on_disk() as path:
        return read_examples(path)


def _as_csv(settings: JudgeSettings) -> str:
    if not settings.examples:
        return ""
    table = io.StringIO()
    writer = csv.DictWriter(table, list(Example.model_fields), lineterminator="\n")
    writer.writeheader()
    writer.writerows(example.model_dump() for example in settings.examples)
    return table.getvalue()
