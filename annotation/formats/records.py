"""Rows from a JSONL, JSON, CSV or TSV file, each with the line on which it starts."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotation.formats.text import FileError, read_text, unstorable

MAX_DEPTH = 50
JSON_SPACE = re.compile(r"[ \t\r\n]*")


@dataclass(frozen=True)
class Record:
    line: int
    fields: dict[str, Any]


def read_records(path: Path) -> list[Record]:
    suffix = path.suffix.lower()
    if suffix not in (".jsonl", ".ndjson", ".json", ".csv", ".tsv"):
        raise FileError(path, (None, "items must be in a .jsonl, .json, .csv or .tsv file"))
    read = _table_records if suffix in (".csv", ".tsv") else _json_records
    return list(read(path, read_text(path)))


def _json_records(path: Path, text: str) -> Iterator[Record]:
    """One list of objects, or objects one after another. Only CR and LF end lines; U+2028 is text."""
    text = re.sub(r"\r\n?", "\n", text)
    position = _skip_space(text, 0)
    in_list = text.startswith("[", position)
    position = _skip_space(text, position + in_list)
    line, counted = 1, 0
    while position < len(text) and not (in_list and text[position] == "]"):
        line, counted = line + text.count("\n", counted, position), position
        fields, end = _json_object(path, text, position, line)
        yield Record(line, fields)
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
        return _storable(value, depth=0), end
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


DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _storable(value: Any, *, depth: int) -> Any:
    """The value as both databases can keep it. NaN, pandas' missing value, becomes null."""
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {_storable(key, depth=depth): _storable(item, depth=depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item, depth=depth + 1) for item in value]
    if isinstance(value, str) and (problem := unstorable(value)):
        raise ValueError(f"a text {problem}")
    if isinstance(value, float) and math.isinf(value):
        raise ValueError("a number is infinite; write it in quotes or as null")
    return None if isinstance(value, float) and math.isnan(value) else value


def _skip_space(text: str, position: int) -> int:
    space = JSON_SPACE.match(text, position)
    return space.end() if space else position


def _line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def _table_records(path: Path, text: str) -> Iterator[Record]:
    """The first row that is not blank is the header, and its commonest separator is the file's."""
    first = next(iter(re.findall(r"(?m)^.*[^\s,;].*$", text[:100_000].replace("\r", "\n"))), "").strip()
    separator = max("\t,;" if path.suffix.lower() == ".tsv" else ",;\t", key=first.count)
    rows = _rows(path, text, separator, spaced=first.count(f"{separator} ") == first.count(separator) > 0)
    header_line, header = next(rows, (1, []))
    names = [name.strip() for name in header]
    try:
        _without_repeats([(name, None) for name in names if name])
    except ValueError as error:
        raise FileError(path, (header_line, str(error))) from error
    width = max((column for column, name in enumerate(names, 1) if name), default=0)
    for line, cells in rows:
        if len(cells) < width or any(cell.strip() for cell in cells[width:]):
            cause = (
                f"this row has {len(cells)} cells, but the header on line {header_line} has {width}. The "
                f"header must come first, and a text that holds {separator!r} or a line break needs quotes."
            )
            raise FileError(path, (line, cause))
        columns = enumerate(zip(names, cells, strict=False), 1)
        yield Record(line, {name or f"column_{n}": cell for n, (name, cell) in columns if name or cell})


def _swallows_rows(cells: list[str]) -> bool:
    """Tab-separated files are often written without quoting, so a text that opens with a quotation mark
    can run on into later rows, and show their hidden columns to raters."""
    lines = [line for line in re.split(r"[\r\n]+", "\t".join(cells)) if line]
    return len(cells) > 1 and len(lines) > 1 and all(line.count("\t") == len(cells) - 1 for line in lines)


def _rows(path: Path, text: str, separator: str, *, spaced: bool) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            if separator == "\t" and _swallows_rows(cells):
                raise csv.Error("it would join several rows into one")
            if cells == [""] or any(cell.strip() for cell in cells):  # a lone "" is an empty text
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise FileError(path, (line, f"a quotation mark is out of place or never closed ({error})")) from error
