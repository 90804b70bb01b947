"""Checking settings, from a TOML file or a form, with errors that say where the fault is."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from annotation.errors import UserError
from annotation.formats.limits import MAX_DEPTH
from annotation.formats.text import FileError, read_text, suggestion

Location = tuple[str | int, ...]
Shape = TypeVar("Shape", bound=BaseModel)
MAX_PROBLEMS = 200  # each is worded, and looked for in the file
KEY_PART = r"""(?:[A-Za-z0-9_-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
# tomllib's time and memory grow with the square of a dotted key's parts.
DEEP_KEY = re.compile(rf"(?:^|[{{,\[])[ \t]*+(?:{KEY_PART}[ \t]*+\.[ \t]*+){{{MAX_DEPTH + 1}}}", re.MULTILINE)


class InvalidSettings(UserError):
    def __init__(self, *problems: tuple[Location, str]) -> None:
        super().__init__("\n".join(cause for _, cause in problems))
        self.problems = problems


def checked(shape: type[Shape], given: Mapping[str, Any]) -> Shape:
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        problems = error.errors()[:MAX_PROBLEMS]
        raise InvalidSettings(*((found["loc"], _cause(shape, found)) for found in problems)) from error


def read_toml(shape: type[Shape], path: Path) -> Shape:
    text = read_text(path)
    if deep := DEEP_KEY.search(text):
        raise FileError(path, (text.count("\n", 0, deep.end()) + 1, f"a key is nested more than {MAX_DEPTH} deep"))
    try:
        return checked(shape, tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        named = re.match(r"line (\d+)", place)
        line = int(named[1]) if named else text.rstrip().count("\n") + 1
        raise FileError(path, (line, f"broken TOML: {cause}")) from error
    except RecursionError as error:
        raise FileError(path, (None, "broken TOML: values are nested too deeply")) from error
    except InvalidSettings as error:
        problems = [(line_of(text, location), cause) for location, cause in error.problems]
        raise FileError(path, *sorted(problems, key=lambda problem: problem[0] or len(text))) from error
    except ValueError as error:
        raise FileError(path, (None, "broken TOML: a number has too many digits")) from error


def _cause(shape: type[BaseModel], problem: Mapping[str, Any]) -> str:
    location = tuple(part for part in problem["loc"] if part != "[key]")
    *around, key = location or ("settings",)
    inside = f" in {_subject(tuple(around))}" if around else ""
    if problem["type"] == "extra_forbidden":
        known = _keys_at(shape, tuple(around))
        hint = suggestion(key[:60], known) or f" The keys are {', '.join(known)}."
        if around and key in shape.model_fields:
            hint = " It is a top-level key, which in a file goes above the first [table]."
        return f"unknown key '{key}'{inside}.{hint}"
    if problem["type"] == "missing":
        return f"the key '{key}' is missing{inside}"
    subject = _subject((*around, key))
    if problem["type"] == "value_error":
        return f"{subject} {problem['ctx']['error']}"
    wanted = re.sub(r"a valid dictionary.*", "a table", re.sub(r"^(Input|String) ", "", problem["msg"]))
    return f"{subject} {wanted}, not {repr(problem['input'])[:40]}"


def _subject(location: Location) -> str:
    return " of ".join(f"entry {part + 1}" if isinstance(part, int) else f"'{part}'" for part in reversed(location))


def _keys_at(table: type[BaseModel], location: Location) -> list[str]:
    for part in location:
        if isinstance(part, str) and part in table.model_fields:
            table = next(_tables_in(table.model_fields[part].annotation), table)
    return list(table.model_fields)


def _tables_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _tables_in(argument)


def line_of(text: str, location: Location) -> int | None:
    """The line of the key, or of the [[entry]] that holds it."""
    found = list(re.finditer(rf"""^[ \t\[]*["']?{re.escape(str(location[0]))}["']?[ \t]*[=.\]]""", text, re.MULTILINE))
    entry = location[1] if len(location) > 1 and isinstance(location[1], int) else 0
    entries = [match for match in found if "[[" in match[0]]
    chosen = entries[entry] if entry < len(entries) else next(iter(found), None)
    return text.count("\n", 0, chosen.start()) + 1 if chosen else None
