"""All that a study is launched from, read and checked."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from annotation.errors import UserError
from annotation.formats.checks import OWN_COLUMNS, CheckRow, checks_digest, read_checks
from annotation.formats.items import Items, column_names, likely_columns, read_items
from annotation.formats.names import folded
from annotation.formats.records import each_record
from annotation.formats.study_file import named_file, read_study
from annotation.formats.study_settings import StudySettings
from annotation.formats.text import FileError, counted
from annotation.kinds import KINDS


@dataclass(frozen=True)
class Materials:
    settings: StudySettings
    items: Items
    checks: list[CheckRow]

    @property
    def fingerprint(self) -> str:
        # Defaults are left out, so that a release which adds a key still knows the same file.
        parts = [self.settings.model_dump(exclude_defaults=True, exclude={"items", "checks"}), self.items.digest]
        parts += [checks_digest(self.checks)] if self.checks else []
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def read_study_folder(path: Path) -> Materials:
    settings = read_study(path)
    checks = named_file(path, "checks", settings.checks) if settings.checks else None
    return read_materials(settings, named_file(path, "items", settings.items), checks)


def read_materials(settings: StudySettings, items: Path, checks: Path | None) -> Materials:
    rows = read_checks(checks, settings.task(), columns_found_in(checks, settings, but=OWN_COLUMNS)) if checks else []
    attention = sum(row.kind == "attention" for row in rows)
    if settings.max_failed_checks and settings.max_failed_checks > attention:
        has = counted(attention, "attention check")
        raise UserError(f"'max_failed_checks' is {settings.max_failed_checks}, but the study has {has}.")
    return Materials(settings, read_items(items, settings.task(), settings.columns), rows)


def columns_found_in(
    path: Path, settings: StudySettings, *, but: Collection[str] = (), hidden: Collection[str] = ()
) -> dict[str, str]:
    """A further file may use the first one's column names, or the fields' own. A field left empty stays so.

    `hidden` is the study's metadata so far. A column among it is never taken for a field by its name.
    """
    columns = {field: column for field, column in settings.columns.items() if column.strip().lower() not in but}
    kind = KINDS[settings.kind]
    names = column_names(each_record(path, [columns.get(field) or field for field in kind.fields]))
    spelled = {folded(name): name for name in names} | {name: name for name in names} | {"": ""}
    matched = {field: spelled.get(column, spelled.get(folded(column))) for field, column in columns.items()}
    found = {field: column for field, column in matched.items() if column is not None}
    # A file of exported items has both `prompt` and `original_prompt`, so there the first is no hidden column.
    risky = {folded(name.removeprefix("original_")) for name in hidden if name not in names}
    risky |= {folded(name) for name in hidden}
    for field, column in likely_columns(names, kind).items():
        if field in kind.fields and field not in found and column and folded(column) in risky:
            cause = f"the column {column!r} is hidden in this study, and would now be shown as '{field}'."
            advice = f"Rename it 'original_{column}', and name the one to show {columns.get(field, field)!r}"
            raise FileError(path, (None, f"{cause} {advice}"))
    return found
