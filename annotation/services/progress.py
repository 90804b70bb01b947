"""How far studies have come. Counts only: no item's content is loaded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef
from django.utils import timezone

from annotation.models import Assignment, ItemPart, Judge, Rater, Rating, Study
from annotation.models.judge import PANEL
from annotation.models.rater import IMPORTED, group_of
from annotation.services.judge_choice import is_free
from annotation.services.judges import RETRIED
from annotation.services.leases import WORKERS_PATIENCE

State = Assignment.State
TAKEN = [state for state in State if state != State.FREE]


@dataclass(frozen=True)
class JudgeProgress:
    id: int
    name: str
    model: str
    state: str
    note: str
    tuning_only: bool
    done: int
    total: int
    statuses: dict[str, int]  # ratings, commonest first
    rate: float | None  # seats a second, while it runs
    seconds_left: float | None
    free: bool
    spent: float | None  # US dollars; None without a price
    unconfirmed: float | None
    budget: float | None
    at_budget: bool  # that is why it is paused
    calls: int
    input_tokens: int
    output_tokens: int

    @property
    def is_panel(self) -> bool:
        return self.model == PANEL

    @property
    def failed(self) -> int:
        """Ratings that a retry would ask for again."""
        return sum(self.statuses.get(status, 0) for status in RETRIED)


@dataclass(frozen=True)
class GroupProgress:
    name: str
    raters_per_item: int
    people: int
    seats: int
    seats_done: int


@dataclass(frozen=True)
class Overview:
    people: int
    seats: int
    seats_done: int
    seats_held: int
    groups: list[GroupProgress]
    judges: list[JudgeProgress]


@dataclass(frozen=True)
class Progress(Overview):
    items_done: int
    answers: int
    excluded_people: int
    imported_people: int
    imported_ratings: int


def overviews(studies: Sequence[Study]) -> list[Overview]:
    """In five queries at most, however many studies and judges there are."""
    judges = list(Judge.objects.filter(rater__study__in=studies).select_related("rater").order_by("pk"))
    # With the pools and states named, the index leads past the free seats, which may be millions.
    pools = {pool for study in studies for pool in study.pools} | {judge.rater.pool for judge in judges}
    taken = Assignment.objects.filter(study__in=studies, pool__in=pools).values_list("study", "pool", "state")
    done = taken.filter(state=State.DONE).annotate(n=Count("pk"))
    held = taken.filter(state=State.LEASED, expires_at__gt=timezone.now()).annotate(n=Count("pk"))
    seats = Counter({(study, pool, state): n for study, pool, state, n in done.union(held, all=True)})
    raters = Rater.objects.filter(study__in=studies, kind=Rater.Kind.HUMAN).exclude(pool=IMPORTED)
    people = Counter({(study, pool): n for study, pool, n in raters.values_list("study", "pool").annotate(Count("pk"))})
    statuses, tuning = _statuses(judges), _tuning_items(judges)

    def of_judge(study: Study, judge: Judge) -> JudgeProgress:
        done = seats[study.pk, judge.rater.pool, State.DONE]
        return _of_judge(study, judge, done, statuses[judge.rater_id], tuning[study.pk])

    def overview(study: Study) -> Overview:
        pk, size = study.pk, study.item_count
        return Overview(
            people=sum(n for (owner, _), n in people.items() if owner == pk),
            seats=study.seat_count,
            seats_done=sum(seats[pk, pool, State.DONE] for pool in study.pools),
            seats_held=sum(seats[pk, pool, State.LEASED] for pool in study.pools),
            groups=[
                GroupProgress(name, each, people[pk, pool], size * each, seats[pk, pool, State.DONE])
                for pool, each in study.pools.items()
                if (name := group_of(pool))
            ],
            judges=[of_judge(study, judge) for judge in judges if judge.rater.study_id == pk],
        )

    return [overview(study) for study in studies]


def study_progress(study: Study) -> Progress:
    done = study.assignments.filter(pool__in=study.pools, state=State.DONE)
    counted = Rating.objects.filter(status=Rating.Status.ANSWERED, assignment__rater__excluded_at=None)
    given = Rating.objects.filter(assignment__rater=OuterRef("pk"))
    return Progress(
        **vars(overviews([study])[0]),
        items_done=done.values("item").annotate(n=Count("pk")).filter(n=study.settings.raters_per_item).count(),
        answers=counted.filter(
            assignment__study=study, assignment__pool__in=study.pools, assignment__state__in=TAKEN
        ).count(),
        excluded_people=study.raters.exclude(excluded_at=None).count(),
        # Until an import ends, its seats have no ratings.
        imported_people=study.raters.filter(Exists(given), pool=IMPORTED).count(),
        imported_ratings=imported_ratings(study),
    )


def imported_ratings(study: Study) -> int:
    return Rating.objects.filter(assignment__study=study, assignment__pool=IMPORTED).count()


def judge_progress(judge_id: int) -> JudgeProgress:
    judge = Judge.objects.select_related("rater__study").get(pk=judge_id)
    study = judge.rater.study
    done = study.assignments.filter(pool=judge.rater.pool, state=State.DONE).count()
    return _of_judge(study, judge, done, _statuses([judge])[judge.rater_id], _tuning_items([judge])[study.pk])


def _statuses(judges: Sequence[Judge]) -> dict[int, dict[str, int]]:
    """By the judge's rater."""
    found: dict[int, dict[str, int]] = {judge.rater_id: {} for judge in judges}
    ratings = Rating.objects.filter(assignment__rater__in=list(found)).values_list("assignment__rater", "status")
    for rater, status, count in ratings.annotate(n=Count("pk")).order_by("-n", "status"):
        found[rater][status] = count
    return found


def _tuning_items(judges: Sequence[Judge]) -> Counter[int]:
    """By study."""
    studies = {judge.rater.study_id for judge in judges if judge.tuning_only}
    parts = ItemPart.objects.filter(item__study__in=studies, name=ItemPart.Name.TUNING)
    return Counter(dict(parts.values_list("item__study").annotate(Count("pk"))))


def _of_judge(study: Study, judge: Judge, done: int, statuses: dict[str, int], tuning_items: int) -> JudgeProgress:
    total = (tuning_items if judge.tuning_only else study.item_count) * len(study.task.orders)
    # The last pace of a worker that has died says nothing of the time left.
    attended = judge.heartbeat_at > timezone.now() - WORKERS_PATIENCE
    rate = (judge.pace or None) if judge.state == Judge.State.RUNNING and attended else None
    free = is_free(judge.model)
    known = free or judge.price is not None
    return JudgeProgress(
        id=judge.pk,
        name=judge.rater.name,
        model=judge.model,
        state=judge.state,
        note=judge.note,
        tuning_only=judge.tuning_only,
        done=done,
        total=total,
        statuses=statuses,
        rate=rate,
        seconds_left=max(total - done, 0) / rate if rate else None,
        free=free,
        spent=judge.spent if known else None,
        unconfirmed=judge.unconfirmed if known else None,
        budget=judge.budget,
        at_budget=judge.at_budget and judge.state == Judge.State.PAUSED,
        calls=judge.calls,
        input_tokens=judge.input_tokens,
        output_tokens=judge.output_tokens,
    )


def reused_replies(judge: Judge) -> int:
    """Ratings that came from calls made before this judge existed."""
    return Rating.objects.filter(assignment__rater=judge.rater, call__created_at__lt=judge.rater.created_at).count()


def judge_outcomes(judge: Judge) -> list[tuple[str, str, int]]:
    """Status, cause of failure and count, commonest first."""
    ratings = Rating.objects.filter(assignment__rater=judge.rater)
    return list(ratings.values_list("status", "detail").annotate(n=Count("pk")).order_by("-n"))
