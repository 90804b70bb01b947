"""From a study file to an open study."""

import hashlib
import json
import secrets
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.errors import UserError
from annotation.formats.items import Items, read_items
from annotation.formats.study_file import StudySettings, items_path, read_study
from annotation.models import Item, Study
from annotation.services.bulk import insert_gently
from annotation.services.seating import lay_out_seats

ITEM_COLUMNS = ("study_id", "position", "key", "cluster", "steps", "metadata", "content")
CODE_ALPHABET = "ACDEFHJKLMNPRTUVWXY3479"  # nothing that is misread for something else
ABANDONED_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class Launch:
    study: Study
    items: Items
    created: bool


def launch_study(path: Path) -> Launch:
    """Open the study, or find that this very content is already open. All of it appears, or none."""
    settings = read_study(path)
    items = read_items(items_path(path, settings), settings.task())
    # Defaults are left out, so that a release which adds a key still knows the same file.
    chosen = settings.model_dump(exclude_defaults=True, exclude={"items"})
    fingerprint = hashlib.sha256(json.dumps([chosen, items.digest], sort_keys=True).encode()).hexdigest()

    created = not Study.objects.filter(slug=settings.slug).exists() and _import(settings, items, fingerprint)
    study = Study.objects.get(slug=settings.slug)
    if study.fingerprint != fingerprint:
        raise UserError(
            f"{path}: the slug '{study.slug}' belongs to a study with different settings or items. "
            "What raters see is frozen at launch, so give this study a new slug."
        )
    return Launch(study, items, created)


def find_study(slug: str) -> Study:
    slugs = [str(known) for known in open_studies().values_list("slug", flat=True)]
    if slug not in slugs:
        hint = f"The studies here are: {', '.join(slugs[:20])}." if slugs else "None has been launched yet."
        raise UserError(f"There is no study {slug!r}. {hint}")
    return Study.objects.get(slug=slug)


def open_studies() -> QuerySet[Study]:
    return Study.objects.exclude(slug=None).order_by("-created_at")


def _import(settings: StudySettings, items: Items, fingerprint: str) -> bool:
    """False if another launch took the slug meanwhile."""
    # What a killed launch left behind.
    Study.objects.filter(slug=None, created_at__lt=timezone.now() - ABANDONED_AFTER).delete()
    wording = settings.task().wording
    filled_in = {
        "question": wording.question,
        "instructions": wording.instructions,
        "completion_code": settings.completion_code or "".join(secrets.choice(CODE_ALPHABET) for _ in range(8)),
    }
    study = Study.objects.create(
        definition=settings.model_dump() | filled_in,
        fingerprint=fingerprint,
        item_count=len(items.rows),
        metadata_fields=items.metadata_fields,
    )
    try:
        rows = (
            (study.pk, position, row.key, row.cluster, row.steps, json.dumps(row.metadata), json.dumps(row.content))
            for position, row in enumerate(items.rows, 1)
        )
        insert_gently(Item, ITEM_COLUMNS, rows)
        lay_out_seats(study)
        try:
            with transaction.atomic():
                return bool(Study.objects.filter(pk=study.pk).update(slug=settings.slug))
        except IntegrityError:
            return False
    finally:
        Study.objects.filter(pk=study.pk, slug=None).delete()
