"""An items file, checked against a kind and split into what is shown and what is hidden."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from annotation.formats.records import Record, read_records
from annotation.formats.text import FileError
from annotation.kinds.base import InvalidItem, Kind
from annotation.kinds.pair import NAME_FIELDS, Pair

MAX_KEY_LENGTH = 200


@dataclass(frozen=True)
class ItemRow:
    key: str
    cluster: str
    steps: int
    content: dict[str, Any]
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Items:
    rows: list[ItemRow]
    digest: str  # of the rows as written, whatever their spacing and key order
    named: int  # items that gave both names to mask
    masked: int
    names: set[str]

    @property
    def metadata_fields(self) -> list[str]:
        return list(dict.fromkeys(field for row in self.rows for field in row.metadata))


def read_items(path: Path, kind: Kind) -> Items:
    """Every row, or an error that lists the rows at fault."""
    known = ["id", "cluster", *kind.fields, *(NAME_FIELDS if isinstance(kind, Pair) else ())]
    records = [Record(record.line, _respelled(record.fields, known)) for record in read_records(path)]
    if not records:
        raise FileError(path, (None, "holds no items"))
    by_prompt = isinstance(kind, Pair) and len({str(record.fields.get("prompt")) for record in records}) > 1

    rows, problems, names = [], [], set[str]()
    lines: dict[str, int] = {}
    first_with_prompt: dict[str, str] = {}
    named = masked = 0
    digest = hashlib.sha256()
    for position, record in enumerate(records, 1):
        try:
            key = _key(record.fields, "id") or str(position)
            if key in lines:
                raise InvalidItem(f"the id '{key}' was already used on line {lines[key]}")
            lines[key] = record.line
            prepared = kind.prepare(record.fields)
            cluster = _key(record.fields, "cluster", max_length=None)
        except InvalidItem as error:
            problems.append((record.line, str(error)))
            continue
        if by_prompt and not cluster:
            cluster = "prompt:" + first_with_prompt.setdefault(prepared.content["prompt"], key)
        hidden = {name: value for name, value in record.fields.items() if name not in ("id", "cluster")}
        metadata = {name: value for name, value in hidden.items() if name not in kind.fields}
        rows.append(ItemRow(key, cluster or f"item:{key}", prepared.steps, prepared.content, metadata))
        names.update(prepared.names)
        named, masked = named + (len(prepared.names) == 2), masked + prepared.masked
        digest.update(json.dumps(record.fields, sort_keys=True).encode())
    if problems:
        raise FileError(path, *problems)
    return Items(rows, digest.hexdigest(), named, masked, names)


def _respelled(fields: Mapping[str, Any], known: Sequence[str]) -> dict[str, Any]:
    """Read `Name A` or `nameA` as `name_a`: taken for metadata, it would leave a name unmasked."""
    missing = {name.replace("_", ""): name for name in known if name not in fields}
    return {missing.pop(re.sub(r"[\s_-]", "", name).lower(), name): value for name, value in fields.items()}


def _key(fields: Mapping[str, Any], name: str, *, max_length: int | None = MAX_KEY_LENGTH) -> str:
    """The field as text; empty where it is absent or blank."""
    value = fields.get(name)
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InvalidItem(f"'{name}' must be text or a number, not {repr(value)[:40]}")
    # pandas writes 7 as 7.0 in a column that has gaps.
    key = str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
    if max_length and len(key) > max_length:
        raise InvalidItem(f"'{name}' is longer than {max_length} characters")
    return key
