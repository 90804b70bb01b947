"""Launching an ordinary study of an audit's material."""

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.audits.history import record
from annotation.errors import UserError
from annotation.formats.materials import read_materials
from annotation.formats.study_file import checked_settings
from annotation.formats.text import listed
from annotation.formats.uploads import Upload
from annotation.models import Audit, AuditStudy
from annotation.services.events import Actor
from annotation.services.launching import SlugTaken, open_study

# With any of these changed, people would no longer be asked what the model was.
FIXED = ("kind", "items", "columns", "groups", "options", "question", "stop_at_first_no")


@dataclass(frozen=True)
class Extras:
    """The user's own keys for the study file, such as `slug`, `pay` and `recruiting`. They go before the audit's."""

    values: Mapping[str, Any] = field(default_factory=dict)
    checks: Path | None = None


def launch_for(
    audit: Audit,
    purpose: str,
    *,
    settings: Mapping[str, Any],
    items: Sequence[Mapping[str, Any]],
    design: Mapping[str, Any],
    extras: Extras,
    by: Actor,
) -> AuditStudy:
    """Raters see the slug, so by default it says nothing. The title in `settings` must name no model either."""
    if fixed := [key for key in FIXED if key in extras.values]:
        raise UserError(f"The audit sets {listed(fixed)} for its study. Leave that out of the study's settings.")
    if extras.values.get("checks") and not extras.checks:
        raise UserError("The study's settings name a file of checks, but none was given.")
    own = {"slug": f"study-{secrets.token_hex(4)}", "items": "items.jsonl", **settings}
    if {"quotas", "raters_per_item"} & extras.values.keys():
        own = {key: value for key, value in own.items() if key not in ("quotas", "raters_per_item", "survey")}
    chosen = checked_settings({**own, **extras.values})
    with Upload("items.jsonl", "".join(json.dumps(item) + "\n" for item in items).encode()).on_disk() as path:
        materials = read_materials(chosen, path, extras.checks)
    with transaction.atomic():
        study = open_study(materials, team=audit.team, by=by)
        if study is None:
            raise SlugTaken(f"The slug '{chosen.slug}' belongs to another study. Choose a new one.")
        record(audit, by, f"launched the study {study.slug}")
        return AuditStudy.objects.create(audit=audit, study=study, purpose=purpose, design=design)


def studies_from(audit: Audit) -> QuerySet[AuditStudy]:
    return audit.studies.select_related("study").order_by("pk")
