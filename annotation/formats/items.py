"""An items file, checked against a kind and split into what is shown and what is hidden."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from annotation.formats.decoding import guessed_encoding
from annotation.formats.file_types import file_type
from annotation.formats.json_objects import storable
from annotation.formats.names import SHOWN, folded
from annotation.formats.pieces import is_plain_utf8
from annotation.formats.records import Record, each_record
from annotation.formats.spool import FirstSeen, spooled
from annotation.formats.study_settings import item_fields
from annotation.formats.text import MAX_SHOWN, FileError, Place, in_words, listed
from annotation.kinds.base import InvalidItem, Kind
from annotation.kinds.pair import Pair

MAX_KEY_LENGTH = 200
OPTIONAL = ("cfprompt",)
BY_ITEM, BY_PROMPT = "item:", "prompt:"  # how the name of a default cluster starts
SORTED_JSON = json.JSONEncoder(sort_keys=True).encode


@dataclass(frozen=True)
class ItemRow:
    key: str
    cluster: str
    steps: int
    content: dict[str, Any]
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Items:
    rows: Sequence[ItemRow]  # on disk, if they were read from a file
    digest: str  # of the rows as written, whatever their spacing and key order
    named: int  # items that gave both names to mask
    masked: int
    names: set[str]
    guessed_encoding: str | None = field(default=None, compare=False)  # to tell the user, who can check it

    @cached_property
    def metadata_fields(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row.metadata))


class _Prompts:
    """Prompts are compared as shown, so those that differ only by a masked name are the same."""

    def __init__(self) -> None:
        self.several = False
        self._latest: str | None = None
        self._firsts = FirstSeen()

    def note(self, prompt: str) -> None:
        self.several |= self._latest not in (None, prompt)
        self._latest = prompt

    def first_with(self, prompt: str, key: str) -> str:
        """The id of the first item that asked this, which may be this one."""
        return self._firsts.earlier(hashlib.blake2b(prompt.encode(), digest_size=16).digest(), key) or key


def read_items(path: Path, kind: Kind, columns: Mapping[str, str] | None = None, *, after: int = 0) -> Items:
    """Every row, or an error that lists the rows at fault. Default ids count on from `after`."""
    problems: list[tuple[Place, str]] = []
    names, places, prompts, digest = set[str](), FirstSeen(), _Prompts(), hashlib.sha256()
    named = masked = 0
    shown = {"id", "cluster", *kind.fields}

    def checked() -> Iterator[tuple[Any, ...]]:
        nonlocal named, masked
        for position, record in enumerate(records, after + 1):
            try:
                key = _key(record.fields, "id") or str(position)
                if place := places.earlier(key, record.place or position):
                    raise InvalidItem(f"the id '{key}' was already used on {in_words(place)}")
                prepared = kind.prepare(record.fields)
                cluster = _key(record.fields, "cluster", max_length=None)
            except InvalidItem as error:
                # Later ones are only counted, so they can all be one object.
                problems.append((record.place, str(error)) if len(problems) < MAX_SHOWN else problems[0])
                continue
            first = key
            if isinstance(kind, Pair):
                prompts.note(prepared.content["prompt"])
                first = key if cluster else prompts.first_with(prepared.content["prompt"], key)
            names.update(prepared.names)
            named, masked = named + (len(prepared.names) == 2), masked + prepared.masked
            digest.update(SORTED_JSON(record.fields).encode())
            metadata = {name: value for name, value in record.fields.items() if name not in shown}
            yield key, cluster, first, prepared.steps, prepared.content, metadata

    records = item_records(path, kind, columns or {})
    kept = spooled(checked())
    if problems:
        raise FileError(path, *problems)
    guessed = file_type(path) in ("delimited", "json") and not is_plain_utf8(path)
    rows = kept.map(partial(_item_row, prompts.several))
    return Items(rows, digest.hexdigest(), named, masked, names, guessed_encoding(path) if guessed else None)


def item_records(path: Path, kind: Kind, columns: Mapping[str, str]) -> Sequence[Record]:
    """The rows, with their fields under the kind's own names. `columns` says which column holds a field."""
    needed = [name for name in kind.fields if name not in OPTIONAL]
    found = [name for name in item_fields(type(kind)) if name not in columns]
    written: dict[str, Any] = {}
    ours: dict[str, Any] = {}

    @lru_cache(maxsize=256)  # most rows have the same fields
    def sources(names: tuple[str, ...]) -> dict[str, str]:
        written.update(dict.fromkeys(names))
        own = _respelled(_mapped({name: name for name in names}, columns), found)
        ours.update(own)
        return own

    def renamed(record: Record) -> tuple[Place, dict[str, Any]]:
        return record.place, {name: record.fields[source] for name, source in sources(tuple(record.fields)).items()}

    kept = spooled(map(renamed, each_record(path, [columns.get(name) or name for name in needed])))
    if not kept:
        raise FileError(path, (None, "holds no items"))
    if absent := [column for column in columns.values() if column and column not in written]:
        raise FileError(path, (None, f"has no column {listed(absent)}. Its columns are {listed(written)}"))
    synonyms = _synonyms(path, list(ours), [name for name in needed if name in found])

    def record(row: tuple[Place, dict[str, Any]]) -> Record:
        fields = {synonyms.get(name, name): value for name, value in row[1].items()} if synonyms else row[1]
        return Record(row[0], _with_list(fields, "prompts") if "prompts" in needed else fields)

    return kept.map(record)


def column_names(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in records for name in record.fields))


def likely_columns(names: Sequence[str], kind: type[Kind]) -> dict[str, str]:
    """For each field, the column that a study file with no `columns` would take, if there is just one."""
    respelled = _respelled({name: name for name in names}, item_fields(kind))
    found = {}
    for wanted in item_fields(kind):
        alike = [name for name in names if folded(name) in SHOWN.get(wanted, ())]
        found[wanted] = respelled.get(wanted) or (alike[0] if len(alike) == 1 else "")
    return found


def _item_row(by_prompt: bool, kept: tuple[Any, ...]) -> ItemRow:
    """Whether default clusters go by prompt is known only once the last row is read."""
    key, cluster, first, steps, content, metadata = kept
    return ItemRow(key, cluster or (BY_PROMPT + first if by_prompt else BY_ITEM + key), steps, content, metadata)


def _mapped(fields: Mapping[str, Any], columns: Mapping[str, str]) -> Mapping[str, Any]:
    """A column that has a field's name, but was not chosen for it, is kept as metadata under another.

    In any spelling, or a clone of the study would show it.
    """
    if not columns:
        return fields
    mapped = {wanted: fields[column] for wanted, column in columns.items() if column and column in fields}
    settled = set(map(_bare, columns))
    for name, value in fields.items():
        if name not in columns.values():
            spare = name
            while _bare(spare) in settled or (spare != name and spare in fields):
                spare = f"original_{spare}"
            mapped[spare] = value
    return mapped


def _respelled(fields: Mapping[str, Any], known: Sequence[str]) -> dict[str, Any]:
    """Read `Name A` or `nameA` as `name_a`: taken for metadata, it would leave a name unmasked."""
    missing = {_bare(name): name for name in known if name not in fields}
    return {missing.pop(_bare(name), name): value for name, value in fields.items()}


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _synonyms(path: Path, names: Sequence[str], needed: Sequence[str]) -> dict[str, str]:
    """Another name stands in only for a field that no row has, so a gap never shows raters a hidden column."""
    found: dict[str, str] = {}
    for wanted in needed:
        candidates = [] if wanted in names else [name for name in names if folded(name) in SHOWN.get(wanted, ())]
        if len(candidates) > 1:
            cause = f"has no field '{wanted}', and any of {listed(candidates)} could be it. Rename the one to show."
            raise FileError(path, (None, cause))
        found |= dict.fromkeys(candidates, wanted)
    return found


def _with_list(fields: dict[str, Any], name: str) -> dict[str, Any]:
    """A table holds a list as JSON text."""
    if isinstance(text := fields.get(name), str) and text.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):  # the kind says what the field must be
            return fields | {name: storable(json.loads(text), depth=1)}
    return fields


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
