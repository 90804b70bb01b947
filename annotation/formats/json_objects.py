"""The objects of a JSON or JSONL file, each with the line on which it starts."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.formats.limits import MAX_DEPTH, past_field_limit
from annotation.formats.text import FileError, unstorable

RISKY_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
JSON_SPACE = re.compile(r"[ \t\r\n]*")


def json_objects(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """One list of objects, or objects one after another. Only CR and LF end lines; U+2028 is text."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    position = _skip_space(text, 0)
    in_list = text.startswith("[", position)
    position = _skip_space(text, position + in_list)
    line, counted = 1, 0
    while position < len(text) and not (in_list and text[position] == "]"):
        line, counted = line + text.count("\n", counted, position), position
        fields, end = _json_object(path, text, position, line)
        if cause := past_field_limit(fields):
            raise FileError(path, (None, cause))
        yield line, fields
        position = _skip_space(text, end)
        if in_list and text.startswith(",", position):
            position = _skip_space(text, position + 1)
        elif in_list and position < len(text) and text[position] != "]":
            raise FileError(path, (_line_of(text, position), "broken JSON: a comma is missing before this"))
    if in_list and position == len(text):
        raise FileError(path, (_line_of(text, len(text.rstrip())), "broken JSON: the list is never closed"))
    if in_list and (rest := _skip_space(text, position + 1)) < len(text):
        raise FileError(path, (_line_of(text, rest), "broken JSON: more follows the end of the list"))


def _json_object(path: Path, text: str, position: int, line: int) -> tuple[dict[str, Any], int]:
    try:
        value, end = DECODER.raw_decode(text, position)
        if not isinstance(value, dict):
            raise ValueError("each item must be a JSON object, in braces")
        brackets = text.count("[", position, end) + text.count("{", position, end) if end - position > 100 else 0
        plain = brackets <= MAX_DEPTH and not RISKY_ESCAPE.search(text, position, end)
        return value if plain else storable(value, depth=0), end
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        next_item = error.lineno > line and (error.pos == len(text) or error.colno == 1)
        if next_item and text[error.pos : error.pos + 1] in ("{", ""):
            raise FileError(path, (line, "broken JSON: this item is never closed")) from error
        cause += f" (in the item that starts on line {line})" if error.lineno > line else ""
        raise FileError(path, (error.lineno, f"broken JSON at column {error.colno}: {cause}")) from error
    except RecursionError as error:
        raise FileError(path, (line, f"values are nested more than {MAX_DEPTH} deep")) from error
    except ValueError as error:
        raise FileError(path, (line, str(error))) from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the field {name!r} appears twice")
    return fields


def _finite(number: str | float) -> float | None:
    """NaN, pandas' missing value, becomes null."""
    value = float(number)
    if math.isinf(value):
        raise ValueError("a number is infinite; write it in quotes or as null")
    return None if math.isnan(value) else value


DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_finite, parse_constant=_finite)


def storable(value: Any, *, depth: int) -> Any:
    """The value as both databases can keep it."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {storable(key, depth=depth): storable(item, depth=depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item, depth=depth + 1) for item in value]
    if isinstance(value, str) and (problem := unstorable(value)):
        raise ValueError(f"a text {problem}")
    return _finite(value) if isinstance(value, float) else value


def _skip_space(text: str, position: int) -> int:
    space = JSON_SPACE.match(text, position)
    return space.end() if space else position


def _line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
