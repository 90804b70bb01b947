"""Reading a judge's stored replies again, as after a fix to the parser. It makes no call."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice

from django.db import transaction

from annotation.errors import UserError
from annotation.models import Assignment, Judge, ModelCall, Rating
from annotation.models.judge import PANEL
from annotation.services.asking import verdict_of
from annotation.services.events import Actor, log
from annotation.services.judge_panels import refresh_panels
from annotation.services.judges import reopen
from annotation.services.ratings import new_rating, question_after
from judges.provider import Provider
from judges.registry import call_key, provider_for

SEATS_A_COMMIT = 100
READ = ("status", "choice", "label", "probabilities")
OTHER_STEPS = "Some replies now read differently, and lead to other steps. Start it again to ask those."


def reread_judge(judge: Judge, *, by: Actor = None) -> int:
    """How many ratings changed."""
    study = judge.rater.study
    if judge.model == PANEL:
        raise UserError(f"{judge.rater.name!r} is a panel, and has no replies of its own. Reread its members.")
    provider, changed = provider_for(judge.model, judge.base_url, judge.setup), 0
    ids = iter(list(judge.rater.assignments.order_by("pk").values_list("pk", flat=True)))
    while some := list(islice(ids, SEATS_A_COMMIT)):
        seats = Assignment.objects.filter(pk__in=some).select_related("item").prefetch_related("ratings__call")
        changes = [change for seat in seats for change in _changes(judge, provider, seat)]
        _store(judge, changes)
        changed += len(changes)
    if changed:
        log(study, by, "reread a judge's replies", judge.rater.name)
        refresh_panels(study)
    judge.refresh_from_db()
    return changed


def _changes(judge: Judge, provider: Provider, seat: Assignment) -> Iterator[tuple[Rating, bool]]:
    """Each changed rating, and whether another step than before now follows it."""
    task, answers = judge.rater.study.task, dict[int, str | None]()
    for rating in sorted(seat.ratings.all(), key=lambda rating: rating.step):
        before, screen = {**answers, rating.step: rating.label}, question_after(task, seat, answers).screen
        if rating.call:
            replies = [provider.read(json.loads(reply)) for reply in _samples(judge, rating.call)]
            verdict = verdict_of(judge, replies, provider.adapt(screen))
            now = new_rating(task, seat, step=rating.step, **vars(verdict))
            if any(getattr(now, name) != getattr(rating, name) for name in READ):
                now.pk, after = rating.pk, {**answers, rating.step: now.label}
                turns = task.next_step(seat.item.content, after) != task.next_step(seat.item.content, before)
                yield now, turns
                if turns:
                    return
                before = after
        answers = before


def _samples(judge: Judge, first: ModelCall) -> list[str]:
    request = json.loads(first.request)
    keys = [call_key(first.endpoint, request, sample=n) for n in range(1, judge.settings.samples)]
    replies = dict(ModelCall.objects.filter(key__in=keys).values_list("key", "reply"))
    return [first.reply, *(replies[key] for key in keys)]


@transaction.atomic
def _store(judge: Judge, changes: Sequence[tuple[Rating, bool]]) -> None:
    run = Judge.objects.filter(pk=judge.pk)
    if run.select_for_update().get().state == Judge.State.RUNNING:
        raise UserError(f"{judge.rater.name!r} is running. Pause it, or let it finish, before reading it again.")
    Rating.objects.bulk_update([rating for rating, _ in changes], READ)
    for rating in (rating for rating, turns in changes if turns):
        seat, task = rating.assignment, judge.rater.study.task
        reopen(Assignment.objects.filter(pk=seat.pk), rating.step + 1)
        answers = dict(Rating.objects.filter(assignment=seat).values_list("step", "label"))
        if task.next_step(seat.item.content, answers) is None:
            Assignment.objects.filter(pk=seat.pk).update(state=Assignment.State.DONE)
        else:
            run.filter(state=Judge.State.FINISHED).update(state=Judge.State.PAUSED, note=OTHER_STEPS)
