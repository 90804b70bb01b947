"""How long people take, and what that makes their hourly pay."""

from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby, pairwise
from statistics import median

from django.db.models import QuerySet

from annotation.formats.recruiting_settings import LEAST_HOURLY_CENTS
from annotation.models import Rating, Study

# Endings after which a person has done all that was asked of them.
FINISHED = ("cap", "complete", "busy", "closed", "paused")
# A longer silence, if it is longer than the lease too, is a break: many come back days later for added items.
BREAK = timedelta(minutes=30)


@dataclass(frozen=True)
class Pace:
    """Without excluded people, whose speed could hide low pay. None until there is something to measure."""

    answer_seconds: float | None  # median
    finished_people: int
    person_minutes: float | None  # median, from consent to the last answer, without breaks
    hourly_cents: float | None  # median of each finished person's base and bonus, over their time
    underpaid: bool  # by Prolific's minimum


def study_pace(study: Study) -> Pace:
    ratings = Rating.objects.filter(
        assignment__rater__study=study, assignment__pool__in=study.pools, assignment__rater__excluded_at=None
    )
    seconds = ratings.filter(status=Rating.Status.ANSWERED, seconds__isnull=False).order_by("seconds")
    count = seconds.count()
    middle = [
        value or 0.0 for value in seconds.values_list("seconds", flat=True)[max(count - 1, 0) // 2 : count // 2 + 1]
    ]
    work, pay, hourly = _work(ratings, max(BREAK, study.lease)), study.settings.pay, None
    if pay and work and (pay.base or pay.per_judgment):
        hourly = median((pay.base_cents + pay.bonus_cents(done)) * 60 / minutes for minutes, done in work)
    return Pace(
        answer_seconds=median(middle) if middle else None,
        finished_people=len(work),
        person_minutes=median(minutes for minutes, _ in work) if work else None,
        hourly_cents=hourly,
        underpaid=bool(pay and hourly is not None and hourly < LEAST_HOURLY_CENTS[pay.currency]),
    )


def _work(ratings: QuerySet[Rating], longest: timedelta) -> list[tuple[float, int]]:
    """Each finished person's minutes and judgments. An answer after a break takes as long as their others."""
    finished = ratings.filter(assignment__rater__ending__in=FINISHED, assignment__rater__judgments__gt=0)
    rows = finished.order_by("assignment__rater", "answered_at").values_list(
        "assignment__rater", "assignment__rater__created_at", "assignment__rater__judgments", "answered_at"
    )
    work = []
    for (_, began, judgments), own in groupby(rows.iterator(), key=lambda row: row[:3]):
        gaps = [after - before for before, after in pairwise([began, *(row[3] for row in own)])]
        working = [gap.total_seconds() / 60 for gap in gaps if gap <= longest]
        if sum(working) > 0:
            work.append((sum(working) + median(working) * (len(gaps) - len(working)), judgments))
    return work
