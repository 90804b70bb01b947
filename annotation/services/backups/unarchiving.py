"""Adding an archived study to this installation."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db import OperationalError, transaction
from pydantic import ValidationError

from annotation.errors import UserError
from annotation.formats.snapshot_file import Damaged, Snapshot
from annotation.formats.study_settings import StudySettings
from annotation.formats.text import counted
from annotation.models import Audit, AuditStudy, BonusBatch, Judge, ModelCall, Rater, Study, Team
from annotation.models.rater import IMPORTED
from annotation.services.backups import replies
from annotation.services.backups.archiving import About, AuditTie
from annotation.services.backups.arriving import Arrival
from annotation.services.backups.doubts import doubt_payments, when
from annotation.services.backups.rows import refusing_misfits
from annotation.services.backups.schemas import up_to_date
from annotation.services.events import log
from annotation.services.launching import SlugTaken
from annotation.services.people import Visitor


@dataclass(frozen=True)
class Unarchived:
    study: Study
    notes: list[str]


def unarchive_study(
    snapshot: Snapshot,
    *,
    slug: str | None = None,
    team: Team | None = None,
    moved: bool = False,
    share_replies: bool | None = None,
) -> Unarchived:
    """All of it appears, or none. `moved` is the user's word that the original has stood still since, and will.

    By default, only the replies that its unfinished judges are waiting for join those that all studies share.
    """
    about = _about(snapshot)
    slug = about.slug if slug is None else slug
    _check_slug(slug)
    with up_to_date(snapshot) as current, refusing_misfits(snapshot.path):
        arrival = Arrival(current, about)
        with arrival.all_or_nothing():
            study = arrival.load()
            awaited = _checked(snapshot, study, arrival)
            notes = _rename(study, about.slug, slug) if slug != about.slug else []
            with transaction.atomic():
                _check_slug(slug)
                study.slug, study.team = slug, team
                study.created_at = datetime.fromisoformat(arrival.created_at).replace(tzinfo=UTC)
                study.save()
                log(study, None, "unarchived", _origin(snapshot, about, arrival))
                notes += _tie_to_audit(study, about.audit) if about.audit else []
                notes += [] if moved else doubt_payments(study, snapshot.header.taken_at)
    if about.team and not team:
        notes.append(f"It belonged to the team {about.team!r}, and is now the operator's alone. --team names a team.")
    notes += _paused_judges(study, arrival.paused)
    if share_replies is not False:
        notes += _share(arrival, None if share_replies else awaited)
    return Unarchived(Study.objects.get(pk=study.pk), notes)


def _about(snapshot: Snapshot) -> About:
    try:
        return About.model_validate(snapshot.header.about)
    except ValidationError as error:
        raise Damaged(snapshot.path, "its header does not describe a study") from error


def _check_slug(slug: str) -> None:
    try:
        StudySettings._check_slug(slug)
    except ValueError as error:
        raise UserError(f"The slug {slug[:80]!r} will not do: {error}.") from error
    if Study.objects.filter(slug=slug).exists():
        raise SlugTaken(f"There is already a study {slug!r} here, so nothing was added. Name another with --slug.")


def _checked(snapshot: Snapshot, study: Study, arrival: Arrival) -> list[int]:
    """That the study can be used. Gives the replies that its judges are waiting for."""
    if study.items.count() < study.item_count:
        raise Damaged(snapshot.path, "some of its items are missing")
    try:
        if study.settings.slug != arrival.about.slug:
            raise Damaged(snapshot.path, "its header names another study")
        return list(replies.awaited_calls(study, arrival.mark))
    except (ValueError, LookupError, TypeError, AssertionError) as error:
        raise Damaged(snapshot.path, "its settings, items or judges cannot be read") from error


def _rename(study: Study, old: str, new: str) -> list[str]:
    """A person is known by a hash of the slug and their id, which can be made again only from a stored id."""
    strangers = 0
    for person in study.raters.filter(kind=Rater.Kind.HUMAN).exclude(pool=IMPORTED).only("platform_id", "study"):
        if person.platform_id:
            person.identity = Visitor(platform_id=person.platform_id).identity(Study(slug=new))
            person.save(update_fields=["identity"])
        else:
            strangers += 1
    study.redefine(slug=new)
    notes = [f"Its link has changed with its slug. Links that were given out lead to {old!r}, not here."]
    if strangers:
        study.state = Study.State.CLOSED
        lost = (
            f"{counted(strangers, 'rater')} came with no platform id, or withdrew, and cannot be recognised under "
            "a new slug. If it is reopened they would start again, meet the same items, and not find their code"
        )
        log(study, None, "closed", lost)
        notes.append(f"The study is closed: {lost}. To avoid that, unarchive it as {old!r} on another installation.")
    return notes


def _paused_judges(study: Study, were_running: list[int]) -> list[str]:
    """Whoever resumes one is not asked where it leads, so this is their warning."""
    notes = []
    for judge in Judge.objects.filter(rater__study=study, state=Judge.State.PAUSED).select_related("rater"):
        before = " was running, and" if judge.pk in were_running else ""
        server = f" That sends your API key to {judge.base_url}." if judge.base_url else ""
        notes.append(f"The judge {judge.rater.name!r}{before} is paused until you resume it.{server}")
    return notes


def _origin(snapshot: Snapshot, about: About, arrival: Arrival) -> str:
    shift = arrival.shift.get(BonusBatch)
    batches = f"; the numbers of its batches of payments have changed by {shift:+}" if shift else ""
    return f"from an archive of {about.slug}, taken at {when(snapshot.header.taken_at)}{batches}"


def _tie_to_audit(study: Study, tie: AuditTie) -> list[str]:
    """Only to the very audit, and not beside the original, whose ratings it would count twice."""
    audit = Audit.objects.filter(name=tie.name, fingerprint=tie.fingerprint, created_at=tie.created_at).first()
    own: dict[str, Any] = {"study__created_at": study.created_at, "study__fingerprint": study.fingerprint}
    if audit and not audit.studies.filter(**own).exists():
        AuditStudy.objects.create(audit=audit, study=study, purpose=tie.purpose, design=tie.design)
        return [f"It is tied again to the audit {tie.name!r}."]
    why = "which already has the original" if audit else "which is not here, as only a backup moves an audit"
    return [f"It was launched from the audit {tie.name!r}, {why}. It is whole, but no audit's report includes it."]


def _share(arrival: Arrival, only: list[int] | None) -> list[str]:
    ids = arrival.ids(ModelCall)
    calls = ModelCall.objects.filter(pk__gte=ids.start, pk__lt=ids.stop)
    wanted = calls.values_list("pk", flat=True) if only is None else only
    try:
        added = replies.share(list(wanted))
    except OperationalError as error:  # the study is in, and that stands
        return [f"Its stored replies could not all be shared, so its judges may ask for some again: {error}"]
    if not added:
        return []
    which = "" if only is None else ", which its judges would otherwise ask for again,"
    return [f"Added {counted(added, 'stored reply', 'stored replies')}{which} to those that all studies here share."]
