"""The sorts of field that the console's forms are made of."""

from typing import Any

from django import forms

Fields = dict[str, forms.Field]


class Lines(forms.CharField):
    """A list, with one entry on each line."""

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


def one_line(label: str, hint: str = "", example: str = "") -> forms.Field:
    widget = forms.TextInput({"placeholder": example, "dir": "auto"})
    return forms.CharField(label=label, help_text=hint, required=False, widget=widget)


def text(
    label: str, hint: str = "", example: str = "", rows: int = 2, sort: type[forms.Field] = forms.CharField
) -> forms.Field:
    widget = forms.Textarea({"placeholder": example, "rows": rows, "dir": "auto"})
    return sort(label=label, help_text=hint, required=False, widget=widget)


def whole(label: str, hint: str = "", example: str = "") -> forms.Field:
    widget = forms.NumberInput({"placeholder": example})
    return forms.IntegerField(label=label, help_text=hint, required=False, widget=widget)


def amount(label: str, hint: str = "", example: str = "") -> forms.Field:
    widget = forms.NumberInput({"placeholder": example})
    return forms.FloatField(label=label, help_text=hint, required=False, widget=widget)


def tick(label: str, hint: str = "") -> forms.Field:
    return forms.BooleanField(label=label, help_text=hint, required=False)


def one_of(label: str, choices: dict[str, str]) -> forms.Field:
    return forms.ChoiceField(label=label, required=False, choices=list(choices.items()))
