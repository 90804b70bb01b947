"""A person's way through a study: consenting, starting, stopping, and being erased."""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from annotation.models import Assignment, Rater, Rating, Study
from annotation.services import plain_sql
from annotation.services.assigning import has_worked, lock_rater, release_seats
from annotation.services.group_commit import sharing_a_commit

State = Assignment.State
PSEUDONYM_PREFIX = "rater-"
MAX_FEEDBACK = 50_000
SHORTEST_MASKED_ID = 8  # a shorter one could be part of an ordinary word
RESUMABLE = ("complete", "busy", "stopped", "paused", "closed")


@dataclass(frozen=True)
class Visitor:
    """Known by a platform's id if the link has one, else by a secret in their browser's cookie."""

    platform_id: str = ""
    secret: str = ""
    submission_id: str = ""

    def identity(self, study: Study) -> str:
        source = f"platform/{self.platform_id}" if self.platform_id else f"cookie/{self.secret}"
        return hashlib.sha256(f"{study.slug}/{source}".encode()).hexdigest()


def find_study(slug: str) -> Study | None:
    """For reading only: its settings are then parsed once, not for every page."""
    return plain_sql.find(Study, "slug = %s", slug, shared=True)


def find_person(study: Study, visitor: Visitor) -> Rater | None:
    if rater := plain_sql.find(Rater, "study_id = %s AND identity = %s", study.pk, visitor.identity(study)):
        rater.study = study
    return rater


@sharing_a_commit
def consent(study: Study, visitor: Visitor, pool: str) -> Rater:
    """Nothing about a person is stored before this. Safe to repeat."""
    study.lock()  # one number each
    return find_person(study, visitor) or study.raters.create(
        kind=Rater.Kind.HUMAN,
        name=next(new_pseudonyms(study)),
        identity=visitor.identity(study),
        platform_id=visitor.platform_id,
        submission_id=visitor.submission_id,
        pool=pool,
    )


def new_pseudonyms(study: Study) -> Iterator[str]:
    """They stay unused only while the caller holds the study's lock."""
    taken = study.raters.filter(kind=Rater.Kind.HUMAN).count()
    return (f"{PSEUDONYM_PREFIX}{number}" for number in itertools.count(taken + 1))


def without_ids(rater: Rater, text: str) -> str:
    """People often sign a comment with their platform id, which no page or export may show."""
    return without((rater.platform_id, rater.submission_id), text)


def without(ids: Iterable[str], text: str) -> str:
    for known in ids:
        if len(known) >= SHORTEST_MASKED_ID and known.lower() in text.lower():
            text = re.sub(re.escape(known), "[id]", text, flags=re.IGNORECASE)
    return text


@sharing_a_commit
def start(rater: Rater) -> None:
    Rater.objects.filter(pk=rater.pk, started_at=None).update(started_at=timezone.now())


def resume(rater: Rater) -> None:
    Rater.objects.filter(pk=rater.pk, ending__in=RESUMABLE).update(ending="")


@transaction.atomic
def leave_feedback(rater: Rater, text: str) -> None:
    """A further comment is added to the first, and the same one sent twice is stored once."""
    lock_rater(rater)
    text = without_ids(rater, text)
    if rater.ending != Rater.Ending.ERASED and text not in rater.feedback and len(rater.feedback) < MAX_FEEDBACK:
        rater.feedback = f"{rater.feedback}\n\n{text}".strip()
        rater.save(update_fields=["feedback"])


@transaction.atomic
def stop(rater: Rater) -> None:
    """Leave, keeping the answers given. The seat in hand is open to others, but theirs again if nobody takes it."""
    lock_rater(rater)
    rater.assignments.filter(state=State.LEASED).update(expires_at=timezone.now())
    if not rater.ending:
        rater.ending = Rater.Ending.STOPPED
        rater.save(update_fields=["ending"])


@transaction.atomic
def erase(rater: Rater) -> None:
    """Delete the person's answers, ids and all else that they told us, and offer their seats again.

    The hashed identity stays, so that they cannot meet the same items twice, and so does the fact
    that they worked and how much, which is their claim to be paid.
    """
    lock_rater(rater)
    rater.items_done = max(rater.items_done, int(has_worked(rater)))
    release_seats(rater, finished_as=State.WITHDRAWN, unfinished_as=State.WITHDRAWN)
    rater.assignments.filter(state__in=[State.DONE, State.EXCLUDED]).update(state=State.WITHDRAWN)  # imported ones too
    Rating.objects.filter(assignment__rater=rater).delete()
    rater.trials.all().delete()
    rater.platform_id = rater.submission_id = rater.feedback = ""
    rater.survey = rater.demographics = None
    rater.ending = Rater.Ending.ERASED
    rater.save()
