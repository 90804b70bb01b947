"""Starting, pausing and cancelling a judge's run. The database has all of its state."""

import hashlib
import json
import re
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotation.errors import UserError
from annotation.models import Assignment, Judge, Rater, Rating, Split, Study
from annotation.models.judge import PANEL
from annotation.models.rater import JUDGE_POOL_PREFIX
from annotation.services.events import Actor, log
from annotation.services.judge_limits import Limits, set_limits
from annotation.services.leases import USERS_PATIENCE, take_lease
from annotation.services.people import PSEUDONYM_PREFIX
from annotation.services.seating import judge_seat_count, lay_out_seats
from judges.provider import Setup
from judges.registry import call_key, provider_for
from judges.settings import JudgeSettings

RETRIED = (Rating.Status.ERROR, Rating.Status.TOO_LONG)  # calls that brought no reply
FAILED_BEFORE = 2**31 - 1  # the block of seats that are retried, and so come last
MORE_ITEMS = "Items were added. Start it again to rate them."


def start_judge(
    study: Study,
    model: str,
    *,
    base_url: str = "",
    name: str | None = None,
    settings: JudgeSettings = JudgeSettings(),
    limits: Limits = Limits(),
    tuning_only: bool = False,
    worker: str = "",
    by: Actor = None,
) -> Judge:
    """Start or resume a run, asking again where calls failed.

    Unless someone is working on it, the run is leased to `worker`. That keeps it from a server whose
    own worker may lack the caller's API key.
    """
    chosen = {"model": model, "base_url": base_url, "definition": settings.stored()}
    chosen["fingerprint"] = fingerprint(study, model, base_url, settings)
    with transaction.atomic():
        judge = _register(study, model if name is None else name, chosen)
        _set_scope(judge, tuning_only=tuning_only)
        set_limits(judge, limits)
    rater = judge.rater
    if rater.assignments.count() < judge_seat_count(study, judge):
        lay_out_seats(study, judge=rater, tuning_only=judge.tuning_only)
    with transaction.atomic():
        Judge.objects.filter(pk=judge.pk).update(state=Judge.State.RUNNING, note="", at_budget=False)
        log(study, by, "started a judge", rater.name)
        take_lease(judge.pk, worker, patience=USERS_PATIENCE)
        failed = Rating.objects.filter(assignment__rater=rater, status__in=RETRIED)
        for step in sorted(set(failed.values_list("step", flat=True))):
            seats = Assignment.objects.filter(pk__in=failed.filter(step=step).values("assignment"))
            seats.update(block=FAILED_BEFORE)
            reopen(seats, step)
    judge.refresh_from_db()
    return judge


def resume_judge(judge: Judge, *, limits: Limits = Limits(), worker: str = "", by: Actor = None) -> Judge:
    """With the settings that it has."""
    name = judge.rater.name
    if judge.model == PANEL:
        raise UserError(f"{name!r} is a panel, and makes no calls. Resume its members.")
    if judge.state == Judge.State.CANCELLED:
        raise UserError(f"{name!r} was cancelled. To go on with it, start it again with the same name and settings.")
    return start_judge(
        judge.rater.study,
        judge.model,
        base_url=judge.base_url,
        name=name,
        settings=judge.settings,
        limits=limits,
        tuning_only=judge.tuning_only,
        worker=worker,
        by=by,
    )


def pause_judge(judge_id: int, note: str) -> None:
    """Its worker makes no further call, and stores the replies to those in flight."""
    Judge.objects.filter(pk=judge_id, state=Judge.State.RUNNING).update(state=Judge.State.PAUSED, note=note)


@transaction.atomic
def cancel_judge(judge: Judge, *, by: Actor = None) -> None:
    """As a pause, but nothing offers to resume it. Its ratings stay."""
    unfinished = Judge.objects.filter(pk=judge.pk, state__in=[Judge.State.RUNNING, Judge.State.PAUSED])
    if unfinished.update(state=Judge.State.CANCELLED, note=""):
        log(judge.rater.study, by, "cancelled a judge", judge.rater.name)
    judge.refresh_from_db()


def reopen(seats: QuerySet[Assignment], step: int) -> None:
    """Later steps may depend on this one. Their calls are stored, so redoing them is free."""
    seats.update(state=Assignment.State.FREE)
    Rating.objects.filter(assignment__in=seats, step__gte=step).delete()


def fingerprint(study: Study, model: str, base_url: str, settings: JudgeSettings) -> str:
    """Of the request for the first screen, which holds the model, the prompt's wording and every parameter."""
    provider = provider_for(model, base_url, Setup(settings))
    screen = study.task.screen(study.items.get(position=1).content, order=study.task.orders[0], answers={})
    key = call_key(provider.endpoint, provider.request(provider.adapt(screen)))
    own = settings.stored()
    return hashlib.sha256(json.dumps([key, own], sort_keys=True).encode()).hexdigest() if own else key


def judge_rater(study: Study, name: str) -> Rater:
    """A new one. Call it inside a transaction."""
    if not 0 < len(name) <= 200 or not name.isprintable() or name != name.strip():
        raise UserError("A judge's name must be 1 to 200 printable characters, with no space at either end.")
    if re.fullmatch(rf"{PSEUDONYM_PREFIX}\d+", name):
        raise UserError(f"Names like {name!r} are kept for people. Choose another with --name.")
    if study.raters.filter(name=name).exists():
        raise UserError(f"This study already has a rater named {name!r}. Choose another with --name.")
    identity = hashlib.sha256(f"judge/{name}".encode()).hexdigest()
    pool = JUDGE_POOL_PREFIX + identity[:32]
    return study.raters.create(kind=Rater.Kind.MODEL, name=name, identity=identity, pool=pool)


def check_split(study_id: int) -> None:
    if not Split.objects.filter(study=study_id).exists():
        raise UserError("This study has no tuning part yet. Split it first, with `blindpanel split`.")


def _register(study: Study, name: str, chosen: dict[str, Any]) -> Judge:
    study.lock()
    judges = Judge.objects.select_for_update(of=["self"]).filter(rater__study=study)
    judge = judges.filter(rater__name=name).first() if name.isprintable() else None
    if judge is None:
        return Judge.objects.create(rater=judge_rater(study, name), **chosen)
    if judge.fingerprint != chosen["fingerprint"]:
        # A first try with a mistyped address should not use up the name.
        replied = Rating.objects.filter(assignment__rater=judge.rater).exclude(status__in=RETRIED)
        in_use = judge.state == Judge.State.RUNNING or judge.calls or judge.flights.exists()
        if in_use or judge.model == PANEL or replied.exists():
            raise UserError(
                f"The judge {name!r} was started on this study with another model, server or prompt. "
                "Give these settings a name of their own with --name."
            )
        same_model = (judge.model, judge.base_url) == (chosen["model"], chosen["base_url"])
        price = {} if same_model else {"input_price": None, "output_price": None}
        Judge.objects.filter(pk=judge.pk).update(**chosen, **price, quirks=None, worker="")
        judge = Judge.objects.get(pk=judge.pk)
    return judge


def _set_scope(judge: Judge, *, tuning_only: bool) -> None:
    """A judge that has seats at every item keeps them."""
    if tuning_only:
        check_split(judge.rater.study_id)
        if not judge.tuning_only and judge.rater.assignments.exists():
            raise UserError(f"{judge.rater.name!r} was started on all items, so it cannot keep to the tuning part.")
    judge.tuning_only = tuning_only
    judge.save(update_fields=["tuning_only"])
