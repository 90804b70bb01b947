"""A simulated judge, so that the report has its sections on judges. It makes no call."""

from random import Random

from django.db import transaction

from annotation.models import Assignment, Judge, Rater, Study
from annotation.models.judge import SIMULATED
from annotation.models.rater import JUDGE_POOL_PREFIX
from annotation.rehearsal.behaviour import Asked, Temperament, drawn_answer
from annotation.rehearsal.throwaway import giving_way
from annotation.services.ratings import store_rating
from annotation.services.seating import lay_out_seats

NAME = "simulated-judge"
BATCH_SEATS = 25


def add_judge(copy: Study, seed: int) -> None:
    """It answers like a careful person. Its run is never marked as running, so no worker takes it up."""
    rater = copy.raters.create(kind=Rater.Kind.MODEL, name=NAME, identity=NAME, pool=JUDGE_POOL_PREFIX + NAME)
    Judge.objects.create(rater=rater, model=SIMULATED, state=Judge.State.FINISHED)
    lay_out_seats(copy, judge=rater)
    ways = Temperament("careful", copy.task, Random(f"{seed}/judge"))
    free = rater.assignments.filter(state=Assignment.State.FREE).select_related("item").order_by("pk")
    while seats := list(free[:BATCH_SEATS]):
        with giving_way(), transaction.atomic():
            for seat in seats:
                _rate(seat, ways, seed)
            Assignment.objects.filter(pk__in=[seat.pk for seat in seats]).update(state=Assignment.State.DONE)


def _rate(seat: Assignment, ways: Temperament, seed: int) -> None:
    task, item, labels = ways.task, seat.item, dict[int, str | None]()
    while (step := task.next_step(item.content, labels)) is not None:
        options = [option.value for option in task.screen(item.content, order=seat.order, answers=labels).options]
        label, clarity = drawn_answer(task, seed=seed, item=item.key, step=step, steps=item.steps)
        choice = ways.choose(Asked(seat.order, options, label, clarity))
        chances = {option: (1 - clarity) / len(options) + clarity * (option == choice) for option in options}
        labels[step] = store_rating(
            task, seat, step=step, status="answered", choice=choice, probabilities=chances
        ).label
