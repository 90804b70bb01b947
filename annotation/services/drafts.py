"""From an upload to a launched study. Nothing of a draft reaches a rater."""

import itertools
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from annotation.errors import UserError
from annotation.formats.items_export import write_items
from annotation.formats.materials import Materials, read_materials
from annotation.formats.ratings_table import as_text
from annotation.formats.records import each_record
from annotation.formats.study_file import checked_settings
from annotation.formats.study_settings import StudySettings
from annotation.formats.text import FileError
from annotation.formats.toml_file import InvalidSettings
from annotation.formats.uploads import Upload
from annotation.kinds import KINDS
from annotation.kinds.screen import Screen
from annotation.models import Draft, Study, Team
from annotation.services.events import Actor, log
from annotation.services.exporting import check_records, item_records
from annotation.services.launching import open_study
from judges.prompts import brief_prompt, chat_prompt

EXAMPLE_CHARACTERS = 120
NOT_CLONED: dict[str, Any] = {
    **dict.fromkeys(("items", "checks", "columns", "completion_code", "completion_url"), True),
    "recruiting": {"exits"},
}


@dataclass(frozen=True)
class Preview:
    """One step of one item, as a person and each kind of judge get it."""

    screen: Screen
    step: int
    steps: int  # with any counterfactual
    chat_prompt: str
    embedded_prompt: str


def create_draft(team: Team | None, items: Upload, definition: Mapping[str, Any] | None = None) -> Draft:
    kind = KINDS.get(str((definition or {}).get("kind")))
    examples: dict[str, str] = {}  # each column's first value
    rows = 0
    with items.on_disk() as path:
        for record in each_record(path, kind.fields if kind else ()):
            rows += 1
            for name, value in record.fields.items():
                if not examples.get(name):
                    examples[name] = "" if value is None else as_text(value)[:EXAMPLE_CHARACTERS]
        if not rows:
            raise FileError(path, (None, "holds no items"))
    return Draft.objects.create(
        team=team,
        definition=dict(definition or {}),
        items_name=items.name,
        items_data=items.data,
        row_count=rows,
        examples=[list(example) for example in examples.items()],
    )


def draft_settings(draft: Draft, changes: Mapping[str, Any] | None = None) -> StudySettings:
    """Raises InvalidSettings. A change to None takes a key back to its default."""
    files = {"items": draft.items_name, "checks": draft.checks_name or None}
    settings = checked_settings(_changed(draft, changes or {}) | files)
    if Study.objects.filter(slug=settings.slug).exists():
        raise _slug_taken()
    return settings


def change_draft(draft: Draft, changes: Mapping[str, Any]) -> None:
    """Stored only if the settings are then valid."""
    draft_settings(draft, changes)
    store_changes(draft, changes)


def store_changes(draft: Draft, changes: Mapping[str, Any]) -> None:
    draft.definition = _changed(draft, changes)
    Draft.objects.filter(pk=draft.pk).update(definition=draft.definition)


def set_checks(draft: Draft, checks: Upload | None) -> None:
    draft.checks_name, draft.checks_data = (checks.name, checks.data) if checks else ("", b"")
    Draft.objects.filter(pk=draft.pk).update(checks_name=draft.checks_name, checks_data=draft.checks_data)


def draft_materials(draft: Draft) -> Materials:
    """Exactly what launching would store. Raises what launching would raise."""
    settings = draft_settings(draft)
    with ExitStack() as files:
        items = files.enter_context(Upload(draft.items_name, bytes(draft.items_data)).on_disk())
        checks = Upload(draft.checks_name, bytes(draft.checks_data))
        return read_materials(settings, items, files.enter_context(checks.on_disk()) if checks.name else None)


def preview(materials: Materials, *, position: int = 1, order: str | None = None, step: int = 1) -> Preview:
    task, rows = materials.settings.task(), materials.items.rows
    if not 1 <= position <= len(rows):
        raise UserError(f"Choose an item from 1 to {len(rows):,}.")
    if order and order not in task.orders:
        raise UserError("Only pairs have an order, which is ab or ba.")
    row = rows[position - 1]
    steps = row.steps + ("cfprompt" in row.content)
    if not 1 <= step <= steps:
        raise UserError(f"This item has steps 1 to {steps}.")
    earlier = dict.fromkeys(range(1, step), task.labels[0])
    screen = task.screen(row.content, order=order or task.orders[0], answers=earlier)
    return Preview(screen, step, steps, chat_prompt(screen), brief_prompt(screen))


def launch_draft(draft: Draft, *, by: Actor) -> Study:
    study = open_study(draft_materials(draft), team=draft.team, by=by)
    if study is None:
        raise _slug_taken()
    draft.delete()
    return study


def clone_study(study: Study, *, by: Actor) -> Draft:
    """A draft with the same items, checks and settings, but no ratings and no codes: each study has its own."""
    definition = study.settings.model_dump(exclude_defaults=True, exclude=NOT_CLONED)
    if definition.get("quotas"):
        definition.pop("raters_per_item", None)
    definition["slug"] = free_slug(study.settings.slug)
    draft = create_draft(study.team, _as_file(f"{study.slug}-items.jsonl", item_records(study)), definition)
    if study.check_count:
        set_checks(draft, _as_file(f"{study.slug}-checks.jsonl", check_records(study)))
    log(study, by, "cloned", f"as the draft {definition['slug']}")
    return draft


def free_slug(wanted: str) -> str:
    """As wanted or, if a study has it, with the first number from 2 that none has."""
    slugs = itertools.chain([wanted], (f"{wanted[:58]}-{number}" for number in itertools.count(2)))
    return next(slug for slug in slugs if not Study.objects.filter(slug=slug).exists())


def _as_file(name: str, records: Iterable[Mapping[str, Any]]) -> Upload:
    written = BytesIO()
    write_items(records, written)
    return Upload(name, written.getvalue())


def _changed(draft: Draft, changes: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in {**draft.definition, **changes}.items() if value is not None}


def _slug_taken() -> InvalidSettings:
    return InvalidSettings((("slug",), "'slug' is taken by another study. Choose a different one"))
