"""A judge's settings from the user's files, or from a form."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from annotation.formats.records import read_records
from annotation.formats.text import FileError, Place, read_text, unstorable
from annotation.formats.toml_file import InvalidSettings, checked, read_toml
from judges.settings import MAX_TEXT, Example, JudgeSettings


def checked_prompt(given: Mapping[str, Any]) -> JudgeSettings:
    """Tidied, so that the same words are the same judge wherever they were written."""
    values = checked(JudgeSettings, given).stored()
    return checked(JudgeSettings, {key: _storable(key, value) for key, value in values.items()})


def _storable(key: str, value: Any) -> Any:
    match value:
        case str() if fault := unstorable(value):
            raise InvalidSettings(((key,), f"'{key}' {fault}"))
        case str():
            return _tidied(value)
        case list():
            return [{name: _storable(key, text) for name, text in example.items()} for example in value]
    return value


def read_prompt(path: Path) -> JudgeSettings:
    return read_toml(JudgeSettings, path)


def _tidied(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def read_wording(path: Path) -> str:
    """A template or a rubric."""
    text = _tidied(read_text(path))
    if not text:
        raise FileError(path, (None, "is empty"))
    if len(text) > MAX_TEXT:
        raise FileError(path, (None, f"holds {len(text):,} characters, and the limit is {MAX_TEXT:,}"))
    return text


def read_examples(path: Path) -> tuple[Example, ...]:
    """Columns other than an example's own are left out, as they are from items."""
    examples: list[Example] = []
    problems: list[tuple[Place, str]] = []
    for record in read_records(path, ["text", "answer"]):
        fields = {name.strip().lower(): value for name, value in record.fields.items() if value is not None}
        if type(answer := fields.get("answer")) in (int, float):  # a point on a scale
            fields["answer"] = str(answer).removesuffix(".0")
        try:
            examples.append(checked(Example, {name: fields[name] for name in Example.model_fields if name in fields}))
        except InvalidSettings as error:
            problems += [(record.place, cause) for _, cause in error.problems]
    if problems:
        raise FileError(path, *problems)
    if not examples:
        raise FileError(path, (None, "holds no examples. Each needs a 'text' and an 'answer'."))
    return tuple(examples)
