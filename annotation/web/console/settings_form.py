"""Between a draft's settings and a form. The rules are StudySettings's own: this only carries its errors back."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any

from django import forms
from django.forms import BoundField

from annotation.formats.study_settings import StudySettings
from annotation.formats.toml_file import InvalidSettings
from annotation.kinds import KINDS
from annotation.web.console import setting_fields as catalogue

TABLES = {"survey": 1, "quotas": 2, "comprehension": 1}  # with the fewest rows that each shows
SET_ELSEWHERE = ("kind", "items", "checks", "columns")
SUBJECT = re.compile(r"^(?:'[^']*'|entry \d+)(?: of (?:'[^']*'|entry \d+))*")


@dataclass(frozen=True)
class Part:
    """For the template. A part that is in use, or at fault, is unfolded."""

    fields: list[BoundField]
    rows: list[list[BoundField]]
    faults: list[str]
    unfolded: bool


class SettingsForm(forms.Form):
    def __init__(self, definition: Mapping[str, Any], kind: str, posted: Mapping[str, Any] | None = None) -> None:
        initial = dict(_flattened(definition))
        if "pay" in definition:
            initial.setdefault("pay.currency", "GBP")
        data = None if posted is None else _without_empty_rows(posted)
        super().__init__(data, initial=catalogue.WRITTEN_OUT | initial, label_suffix="")
        self.kind, self.adding = kind, (posted or {}).get("add")
        self.faults: dict[str, list[str]] = {}
        sections = {
            "basics": catalogue.basics(kind),
            "wording": catalogue.wording(KINDS[kind]),
            "quality": catalogue.quality(),
            "recruiting": catalogue.recruiting(),
            "parameters": catalogue.parameters(),
            "exits": catalogue.exits(),
            "advanced": catalogue.advanced(),
        }
        for table, fewest in TABLES.items():
            used = len(_row_numbers(initial if data is None else data, table))
            rows = max(used, fewest)
            if self.adding == table:
                rows = max(len(_row_numbers(posted or {}, table)), rows) + 1
            sections[table] = {
                f"{table}.{number}.{key}": field
                for number in range(rows)
                for key, field in catalogue.row(table).items()
            }
        self.sections = {name: list(fields) for name, fields in sections.items()}
        for fields in sections.values():
            self.fields.update(fields)

    def clean(self) -> None:
        given = self.cleaned_data
        if not given.get("pay.currency") and any(given.get(name) for name in given if name.startswith("pay.")):
            self.add_error("pay.currency", "Choose the currency, or empty the amounts and minutes.")
        survey = self._entered().get("survey", [])
        for name in self.sections["quotas"]:
            if name.endswith(".answers") and given.get(name):
                try:
                    given[name] = catalogue.answers_by_question(given[name], survey)
                except forms.ValidationError as error:
                    self.add_error(name, error)

    def changes(self) -> dict[str, Any]:
        """For change_draft. A key that was left empty goes back to its default."""
        entered = self._entered()
        if "quotas" in entered:
            entered.pop("raters_per_item", None)
        return {key: entered.get(key) for key in StudySettings.model_fields if key not in SET_ELSEWHERE} | {
            "kind": self.kind
        }

    def blame(self, error: InvalidSettings) -> None:
        """Puts each problem at its field or, if it is about several, at the head of their part."""
        for location, cause in error.problems:
            text = "Fill this in." if cause.startswith("the key") else SUBJECT.sub("This", cause).rstrip(".") + "."
            places = [".".join(map(str, location[:depth])) for depth in range(len(location), 0, -1)]
            if location[:1] == ("comprehension",) and len(location) == 2:
                places, text = [f"{places[0]}.answer"], "This is not one of the question's options."
            if field := next((place for place in places if place in self.fields), None):
                self.add_error(field, text)
            elif places and places[-1] in self.sections:
                self.faults.setdefault(places[-1], []).append(_about_a_part(places[-1], cause))
            else:
                self.faults.setdefault("basics", []).append(cause)

    def parts(self) -> dict[str, Part]:
        return {name: self._part(name, [self[field] for field in fields]) for name, fields in self.sections.items()}

    def _part(self, name: str, fields: list[BoundField]) -> Part:
        width, faults = len(catalogue.row(name)) if name in TABLES else len(fields), self.faults.get(name, [])
        rows = [fields[start : start + width] for start in range(0, len(fields), width)]
        used = any(
            one.errors or _plain(one.value()) not in ("", _plain(catalogue.WRITTEN_OUT.get(one.name))) for one in fields
        )
        return Part(fields, rows, faults, unfolded=bool(used or faults or self.adding == name))

    def _entered(self) -> dict[str, Any]:
        """What is filled in, nested as in a study file."""
        entered: dict[str, Any] = {}
        for name, value in self.cleaned_data.items():
            if isinstance(value, str):
                # A browser rewrites line ends, which is no change to the text.
                before = self.initial.get(name)
                value = before if isinstance(before, str) and _plain(before) == _plain(value) else _plain(value)
            if value is False or value in (None, "", [], catalogue.WRITTEN_OUT.get(name)):
                continue
            *outer, key = name.split(".")
            inner = entered
            for part in outer:
                inner = inner.setdefault(part, {})
            inner[key] = value
        return {key: list(value.values()) if key in TABLES else value for key, value in entered.items()}


def _about_a_part(part: str, cause: str) -> str:
    subject = "The groups" if cause.startswith("'quotas' add") else "The list of groups" if part == "quotas" else "This"
    return SUBJECT.sub(subject, cause).rstrip(".") + "."


def _plain(value: Any) -> str:
    return "" if value is None or value is False else re.sub(r"\r\n?", "\n", str(value)).strip()


def _flattened(value: Any, place: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and place[:1] == ("quotas",) and place[2:] == ("answers",):
        wanted = {name: given if isinstance(given, list) else [given] for name, given in value.items()}
        yield ".".join(place), "\n".join(f"{name}: {answer}" for name in wanted for answer in wanted[name])
    elif isinstance(value, dict) or (isinstance(value, list) and len(place) == 1 and place[0] in TABLES):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(inner, (*place, str(key)))
    else:
        yield ".".join(place), "\n".join(map(str, value)) if isinstance(value, list) else value


def _row_numbers(values: Mapping[str, Any], table: str) -> list[int]:
    keys = list(catalogue.row(table))
    return list(takewhile(lambda number: any(f"{table}.{number}.{key}" in values for key in keys), count()))


def _without_empty_rows(posted: Mapping[str, Any]) -> dict[str, Any]:
    """Emptying a row removes it. The rest close up, so that entry n of an error is row n of the page."""
    data = {name: posted[name] for name in posted if name.partition(".")[0] not in TABLES}
    for table in TABLES:
        keys = list(catalogue.row(table))
        rows = [{key: posted.get(f"{table}.{n}.{key}", "") for key in keys} for n in _row_numbers(posted, table)]
        for number, row in enumerate(row for row in rows if "".join(row.values()).strip()):
            data |= {f"{table}.{number}.{key}": value for key, value in row.items()}
    return data
