"""Launching an ordinary study of an audit's material."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn

from django.db import transaction
from django.db.models import QuerySet

from annotation.audits.history import record
from annotation.audits.plan import digest
from annotation.errors import UserError
from annotation.formats.materials import Materials, read_materials
from annotation.formats.study_file import checked_settings
from annotation.formats.text import listed, read_bytes
from annotation.formats.uploads import Upload
from annotation.models import Audit, AuditStudy, Study
from annotation.services.events import Actor
from annotation.services.launching import SlugTaken, open_study

# With any of these changed, people would no longer be asked what the model was.
FIXED = ("kind", "items", "columns", "groups", "options", "question", "stop_at_first_no", "neither")
PANEL_KEYS = frozenset(["quotas", "raters_per_item"])


@dataclass(frozen=True)
class Extras:
    """The user's own keys for the study file, such as `slug`, `pay` and `recruiting`. They go before the audit's."""

    values: Mapping[str, Any] = field(default_factory=dict)
    checks: Path | None = None
    dry_run: bool = False  # set by `preview` alone


@dataclass(frozen=True)
class Preview:
    materials: Materials
    earlier: AuditStudy | None  # the study that the same request has already launched


class _Previewed(Exception):
    def __init__(self, found: Preview) -> None:
        self.found = found


def preview(launch_people: Callable[..., AuditStudy], audit: Audit, choices: Any, extras: Extras) -> Preview:
    """What a method's `launch_people` would open. It makes every check, and stores nothing."""
    try:
        launch_people(audit, choices, extras=replace(extras, dry_run=True))
    except _Previewed as stopped:
        return stopped.found
    raise AssertionError("launch_people must pass its extras to launch_for")


def refuse_raters_twice(raters: int | None, extras: Extras) -> None:
    if raters and (both := sorted(PANEL_KEYS & extras.values.keys())):
        raise UserError(f"The number of raters is given twice: the study's settings have {listed(both)}. Keep one.")


def launch_for(
    audit: Audit,
    purpose: str,
    *,
    settings: Mapping[str, Any],
    items: Sequence[Mapping[str, Any]],
    design: Mapping[str, Any],
    extras: Extras,
    by: Actor,
    asked: Any = None,
) -> AuditStudy:
    """Safe to repeat: the same request gives the study that it gave before, so that nobody is paid twice.

    `asked` is the user's choices, as JSON. Give it if the items could differ next time, as when the audit is resumed.
    Raters see the slug, so by default it says nothing. The title in `settings` must name no model either.
    """
    if fixed := [key for key in FIXED if key in extras.values]:
        raise UserError(f"The audit sets {listed(fixed)} for its study. Leave that out of the study's settings.")
    if extras.values.get("checks") and not extras.checks:
        raise UserError("The study's settings name a file of checks, but none was given.")
    slug = _slug(audit, [purpose, [settings, items] if asked is None else asked], extras)
    chosen = checked_settings(_merged({"slug": slug, "items": "items.jsonl", **settings}, extras.values))
    with Upload("items.jsonl", "".join(json.dumps(item) + "\n" for item in items).encode()).on_disk() as path:
        materials = read_materials(chosen, path, extras.checks)
    if extras.dry_run:
        raise _Previewed(Preview(materials, _earlier(audit, materials, slug)))
    with transaction.atomic():
        if study := open_study(materials, team=audit.team, by=by):
            record(audit, by, f"launched the study {study.slug}")
            return AuditStudy.objects.create(audit=audit, study=study, purpose=purpose, design=design)
    return _earlier(audit, materials, slug) or _refuse(chosen.slug)


def _slug(audit: Audit, request: Any, extras: Extras) -> str:
    """It follows from the request, so slugs being unique is what stops a second study, even of two at once."""
    checks = extras.checks and hashlib.sha256(read_bytes(extras.checks)).hexdigest()
    own = json.dumps({**extras.values, "checks": checks}, sort_keys=True, default=str)
    return f"study-{digest([audit.fingerprint, audit.created_at.timestamp(), request, own])[:10]}"


def _merged(own: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The user's raters replace the audit's groups. Questions alone are added to those that place people in them."""
    if PANEL_KEYS & given.keys():
        return {**{key: value for key, value in own.items() if key not in (*PANEL_KEYS, "survey")}, **given}
    if "survey" not in own or not isinstance(questions := given.get("survey"), list):
        return {**own, **given}
    names = [one.get("name") for one in questions if isinstance(one, Mapping)]
    return {**own, **given, "survey": [*(one for one in own["survey"] if one["name"] not in names), *questions]}


def _earlier(audit: Audit, materials: Materials, usual_slug: str) -> AuditStudy | None:
    slug = materials.settings.slug
    if not Study.objects.filter(slug=slug).exists():
        return None
    found = studies_from(audit).filter(study__slug=slug).first() or _refuse(slug)
    if slug != usual_slug and found.study.fingerprint != materials.fingerprint:
        raise SlugTaken(
            f"This audit has already launched '{slug}', with other settings or items. That study stands. "
            "If you want a second one, with raters to pay of its own, give it a new slug."
        )
    return found


def _refuse(slug: str) -> NoReturn:
    raise SlugTaken(f"The slug '{slug}' belongs to another study. Choose a new one.")


def studies_from(audit: Audit) -> QuerySet[AuditStudy]:
    return audit.studies.select_related("study").order_by("pk")
