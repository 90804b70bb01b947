"""From a study's materials to an open study."""

import json
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.errors import UserError
from annotation.formats.items import ItemRow
from annotation.formats.materials import Materials, read_study_folder
from annotation.formats.recruiting_settings import OUTCOMES
from annotation.formats.study_settings import StudySettings
from annotation.formats.text import counted, listed
from annotation.models import Assignment, CheckItem, Item, Study, Team
from annotation.services.bulk import BATCH_ROWS, Row, delete_gently, insert_gently, update_statistics
from annotation.services.events import Actor, log
from annotation.services.seating import lay_out_seats

ITEM_COLUMNS = ("study_id", "position", "key", "cluster", "steps", "metadata", "content")
CODE_ALPHABET = "ACDEFHJKLMNPRTUVWXY3479"  # nothing that is misread for something else
ABANDONED_AFTER = timedelta(days=1)


class SlugTaken(UserError):
    pass


@dataclass(frozen=True)
class Launch:
    study: Study
    materials: Materials
    created: bool


def launch_study(path: Path, *, team: Team | None = None) -> Launch:
    """Open the study, or find that this very content is already open."""
    materials = read_study_folder(path)
    created = open_study(materials, team=team, by=None) is not None
    study = Study.objects.get(slug=materials.settings.slug)
    if study.fingerprint != materials.fingerprint:
        raise SlugTaken(
            f"{path}: the slug '{study.slug}' belongs to a study with different settings or items. "
            "What raters see is frozen at launch, so give this study a new slug."
        )
    return Launch(study, materials, created)


def open_study(materials: Materials, *, team: Team | None, by: Actor, simulated: bool = False) -> Study | None:
    """All of it appears, or none. None if the slug is taken."""
    settings, items = materials.settings, materials.items
    if Study.objects.filter(slug=settings.slug).exists():
        return None
    # What a killed launch or rehearsal left behind.
    _discard(Study.objects.filter(Q(slug=None) | Q(simulated=True), created_at__lt=timezone.now() - ABANDONED_AFTER))
    study = Study.objects.create(
        definition=_filled_in(settings),
        fingerprint=materials.fingerprint,
        item_count=len(items.rows),
        metadata_fields=items.metadata_fields,
        team=team,
        check_count=len(materials.checks),
        link_key=secrets.token_hex(16),
        simulated=simulated,
    )
    try:
        insert_gently(Item, ITEM_COLUMNS, item_rows(study, items.rows))
        checks = enumerate(materials.checks, 1)
        CheckItem.objects.bulk_create(CheckItem(study=study, position=n, **asdict(row)) for n, row in checks)
        lay_out_seats(study)
        if study.item_count >= BATCH_ROWS:
            update_statistics(Item, Assignment)
        with transaction.atomic():
            Study.objects.filter(pk=study.pk).update(slug=settings.slug)
            size = f"{counted(study.item_count, 'item')}, {counted(settings.raters_per_item, 'rater')} each"
            log(study, by, "launched", size)
    except IntegrityError:
        if not Study.objects.filter(slug=settings.slug).exists():
            raise
        return None
    finally:
        _discard(Study.objects.filter(pk=study.pk, slug=None))
    return Study.objects.get(pk=study.pk)


def item_rows(study: Study, rows: Iterable[ItemRow], *, after: int = 0) -> Iterator[Row]:
    for position, row in enumerate(rows, after + 1):
        yield study.pk, position, row.key, row.cluster, row.steps, json.dumps(row.metadata), json.dumps(row.content)


def find_study(slug: str) -> Study:
    slugs = [str(known) for known in open_studies().values_list("slug", flat=True)]
    if slug not in slugs:
        hint = f"The studies here are: {', '.join(slugs[:20])}." if slugs else "None has been launched yet."
        raise UserError(f"There is no study {slug!r}. {hint}")
    return Study.objects.get(slug=slug)


def find_team(name: str) -> Team:
    teams = {team.name: team for team in Team.objects.order_by("name")}
    if name not in teams:
        hint = f"The teams here are {listed(teams)}." if teams else "Make one with `blindpanel adduser`."
        raise UserError(f"There is no team {name!r}. {hint}")
    return teams[name]


def open_studies() -> QuerySet[Study]:
    return Study.objects.exclude(slug=None).filter(simulated=False).order_by("-created_at", "-pk")


def _discard(studies: QuerySet[Study]) -> None:
    """Django's own cascade would load every item and seat, and hold the write lock while it deleted them."""
    for study in studies:
        if not study.raters.exists():
            delete_gently(study.assignments.all())
            delete_gently(study.items.all())
        study.delete()


def _filled_in(settings: StudySettings) -> dict[str, Any]:
    wording = settings.task().wording
    definition = settings.model_dump()
    definition.update(question=wording.question, instructions=wording.instructions)
    definition["completion_code"] = settings.exit_for("done").code or _new_code()
    if settings.recruiting and settings.recruiting.platform == "prolific":
        # Prolific tells outcomes apart by their codes alone.
        for outcome in set(OUTCOMES) - {"done"}:
            way_out = definition["recruiting"]["exits"].setdefault(outcome, {})
            way_out["code"] = way_out.get("code") or _new_code()
    return definition


def _new_code() -> str:
    return "".join(secrets.choice(CODE_ALPHABET) for _ in range(8))
