"""What monitors ask of the database. No query here reads more rows as a study gains items or answers."""

from dataclasses import dataclass
from functools import cache

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Count, QuerySet, Sum
from django.utils import timezone

from annotation.models import Assignment, Audit, Caller, Judge, Rater, Study
from annotation.models.rater import IMPORTED
from annotation.services.leases import WORKERS_PATIENCE, Runs, unattended

RUNS: dict[str, Runs] = {"judge": Judge, "audit": Audit}


@dataclass(frozen=True)
class Migrations:
    pending: int
    unknown: int  # made by a later release


@dataclass(frozen=True)
class VitalSigns:
    people: int
    answers: int
    seats_held: int
    studies: dict[str, int]  # by state
    runs: dict[tuple[str, str], int]  # by kind and state
    unattended: dict[str, int]  # by kind
    spent: float  # US dollars


def migrations() -> Migrations:
    """It raises Django's Error if the table that records them is missing."""
    applied = set(MigrationRecorder(connection).migration_qs.values_list("app", "name"))
    return Migrations(len(_written() - applied), sum(app == "annotation" for app, _ in applied - _written()))


def vital_signs() -> VitalSigns:
    people = Rater.objects.filter(kind=Rater.Kind.HUMAN, study__simulated=False).exclude(pool=IMPORTED)
    totals = people.aggregate(people=Count("pk"), answers=Sum("judgments", default=0))
    studies = Study.objects.filter(slug__isnull=False, simulated=False)
    by_state = dict(studies.values_list("state").annotate(Count("pk")))
    runs = {(kind, state): 0 for kind, of in RUNS.items() for state in of.State.values}
    for kind, of in RUNS.items():
        runs |= {(kind, state): number for state, number in of.objects.values_list("state").annotate(Count("pk"))}
    return VitalSigns(
        **totals,
        seats_held=held_seats().count(),
        studies={state: by_state.get(state, 0) for state in Study.State.values},
        runs=runs,
        unattended=left_waiting(),
        spent=sum(payer.objects.aggregate(spent=Sum("spent", default=0.0))["spent"] for payer in (Judge, Caller)),
    )


def held_seats() -> QuerySet[Assignment]:
    """Found by the index of `one_lease_a_person`, which holds nothing else."""
    return Assignment.objects.filter(state=Assignment.State.LEASED, expires_at__gt=timezone.now())


def left_waiting() -> dict[str, int]:
    """By kind, the runs that want a worker and have had none for longer than one takes to find them."""
    since = timezone.now() - WORKERS_PATIENCE
    return {
        kind: of.objects.filter(pk__in=unattended(of), heartbeat_at__lte=since).count() for kind, of in RUNS.items()
    }


@cache
def _written() -> frozenset[tuple[str, str]]:
    return frozenset(MigrationLoader(None).disk_migrations)
