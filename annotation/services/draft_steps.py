"""A draft built up one page at a time. Until its last page, its settings need not be whole."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from django.utils.text import slugify

from annotation.errors import UserError
from annotation.formats.items import OPTIONAL, likely_columns, read_items
from annotation.formats.study_settings import item_fields
from annotation.formats.toml_file import InvalidSettings
from annotation.formats.uploads import Upload
from annotation.kinds import KINDS
from annotation.kinds.base import Kind, Wording
from annotation.models import Draft, Team
from annotation.services.drafts import create_draft, draft_settings, free_slug, store_changes

KEYS_OF_A_KIND = {
    "groups": ("stereotype",),
    "options": ("choice", "scale"),
    "stop_at_first_no": ("progression",),
    "neither": ("preference",),
}


def start_draft(team: Team | None, items: Upload, kind: str) -> Draft:
    """Named after its file, until it is given a name."""
    _check_kind(kind)
    stem = PurePath(items.name).stem
    slug = free_slug(slugify(stem)[:58] or "study")
    title = " ".join(stem.replace("_", " ").replace("-", " ").split()) or "Study"
    return create_draft(team, items, {"slug": slug, "title": title[0].upper() + title[1:], "kind": kind})


def kind_name(draft: Draft) -> str:
    """A draft from the API may have none yet."""
    name = str(draft.definition.get("kind"))
    return name if name in KINDS else next(iter(KINDS))


def change_kind(draft: Draft, name: str) -> None:
    """Drops what only the old kind could use."""
    _check_kind(name)
    old, fields = KINDS[kind_name(draft)], item_fields(KINDS[name])
    changes: dict[str, Any] = {key: None for key, kinds in KEYS_OF_A_KIND.items() if name not in kinds}
    for key, default in (("question", old.default_question), ("instructions", old.default_instructions)):
        if old is not KINDS[name] and draft.definition.get(key) == default:
            changes[key] = None
    kept = {field: column for field, column in draft.definition.get("columns", {}).items() if field in fields}
    store_changes(draft, {**changes, "kind": name, "columns": kept or None})


def needed_fields(kind: type[Kind]) -> list[str]:
    return [field for field in kind.fields if field not in OPTIONAL]


def current_columns(draft: Draft) -> dict[str, str]:
    """For each field of the draft's kind, the column that holds it, or nothing."""
    chosen = draft.definition.get("columns", {})
    return {field: chosen.get(field, likely) for field, likely in _likely(draft, chosen).items()}


def map_columns(draft: Draft, chosen: Mapping[str, str]) -> None:
    """Stored only if every row can then be read."""
    kind, names = KINDS[kind_name(draft)], list(chosen.values())
    if not all(chosen[field] for field in needed_fields(kind)):
        raise UserError("Choose a column for each part that raters see. If the file lacks one, try another kind.")
    shown = [chosen[field] for field in kind.fields if chosen[field]]
    if len(set(shown)) < len(shown):
        raise UserError("One column is chosen for two parts that raters see. Give each part its own.")
    # What the readers would find unaided is left unsaid, as in a study file.
    likely = _likely(draft, {})
    columns = {
        field: column
        for field, column in chosen.items()
        if not ((column == field and names.count(column) == 1) or column == likely[field] == "")
        or draft.definition.get("columns", {}).get(field) == column
    }
    with Upload(draft.items_name, bytes(draft.items_data)).on_disk() as path:
        read_items(path, kind(Wording(kind.default_question, kind.default_instructions)), columns)
    store_changes(draft, {"kind": kind_name(draft), "columns": columns or None})


def replace_settings(draft: Draft, changes: Mapping[str, Any]) -> None:
    """Raises InvalidSettings. Settings that come to the same leave the draft as it was written."""
    wanted = draft_settings(draft, changes)
    with suppress(InvalidSettings):
        if wanted == draft_settings(draft):
            return
    store_changes(draft, changes)


def _likely(draft: Draft, taken: Mapping[str, str]) -> dict[str, str]:
    return likely_columns([name for name, _ in draft.examples if name not in taken.values()], KINDS[kind_name(draft)])


def _check_kind(name: str) -> None:
    if name not in KINDS:
        raise UserError("Choose what raters will decide.")
