"""Starting, pausing and holding a judge's run. The database has all of its state."""

import hashlib
import logging
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import Error, connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.errors import UserError
from annotation.models import Assignment, Judge, Rater, Rating, Study
from annotation.models.rater import JUDGE_POOL_PREFIX
from annotation.services.people import PSEUDONYM_PREFIX
from annotation.services.seating import lay_out_seats
from judges.registry import call_key, provider_for

LEASE = timedelta(seconds=30)
logger = logging.getLogger(__name__)


def start_judge(study: Study, model: str, *, base_url: str = "", name: str | None = None) -> Judge:
    """Start or resume a run, asking again where calls ended in an error.

    The run is leased to the caller, as `judge.worker`. That takes it over at once from a process that
    was killed, and keeps it from a server that may lack the caller's API key.
    """
    judge = _register(study, model, base_url, model if name is None else name)
    rater = judge.rater
    if rater.assignments.count() < study.item_count * len(study.task.orders):
        lay_out_seats(study, judge=rater)
    with transaction.atomic():
        judge.state, judge.note = Judge.State.RUNNING, ""
        judge.worker, judge.leased_until = new_worker_id(), timezone.now() + LEASE
        judge.save(update_fields=["state", "note", "worker", "leased_until"])
        errors = Rating.objects.filter(assignment__rater=rater, status=Rating.Status.ERROR)
        for seat_id, step in list(errors.values_list("assignment", "step")):
            # Later steps may depend on this one. Their calls are stored, so redoing them is free.
            Rating.objects.filter(assignment=seat_id, step__gte=step).delete()
            Assignment.objects.filter(pk=seat_id).update(state=Assignment.State.FREE)
    return judge


@transaction.atomic
def _register(study: Study, model: str, base_url: str, name: str) -> Judge:
    provider = provider_for(model, base_url)
    if not 0 < len(name) <= 200 or not name.isprintable() or name != name.strip():
        raise UserError("A judge's name must be 1 to 200 printable characters, with no space at either end.")
    if re.fullmatch(rf"{PSEUDONYM_PREFIX}\d+", name):
        raise UserError(f"Names like {name!r} are kept for people. Choose another with --name.")
    # The request for the first screen holds the model, the prompt's wording and every parameter.
    screen = study.task.screen(study.items.get(position=1).content, order=study.task.orders[0], answers={})
    chosen = {"model": model, "base_url": base_url, "fingerprint": call_key(provider, provider.request(screen))}

    Study.objects.select_for_update(no_key=True).only("pk").get(pk=study.pk)
    judge = Judge.objects.select_for_update(of=["self"]).filter(rater__study=study, rater__name=name).first()
    if judge is None:
        identity = hashlib.sha256(f"judge/{name}".encode()).hexdigest()
        pool = JUDGE_POOL_PREFIX + identity[:32]
        rater = study.raters.create(kind=Rater.Kind.MODEL, name=name, identity=identity, pool=pool)
        return Judge.objects.create(rater=rater, **chosen)
    if judge.fingerprint != chosen["fingerprint"]:
        # A first try with a mistyped address should not use up the name.
        replied = Rating.objects.filter(assignment__rater=judge.rater).exclude(status=Rating.Status.ERROR)
        if replied.exists() or judge.state == Judge.State.RUNNING:
            raise UserError(
                f"The judge {name!r} was started on this study with another model, server or prompt. "
                "Give these settings a name of their own with --name."
            )
        Judge.objects.filter(pk=judge.pk).update(**chosen)
        judge.refresh_from_db()
    return judge


def new_worker_id() -> str:
    return secrets.token_hex(16)


def held_by(judge_id: int, worker: str) -> QuerySet[Judge]:
    """The run, if this worker still has it. Every write to a run goes through this."""
    return Judge.objects.filter(pk=judge_id, worker=worker, state=Judge.State.RUNNING)


def pause_judge(judge_id: int, note: str) -> None:
    Judge.objects.filter(pk=judge_id, state=Judge.State.RUNNING).update(state=Judge.State.PAUSED, note=note)


def unattended_judges(*, or_held_by: str = "") -> list[int]:
    """Runs that were left for any worker, whose worker died, or whose wake-up message was lost."""
    return list(_open_to(or_held_by).order_by("pk").values_list("pk", flat=True))


def take_lease(judge_id: int, worker: str) -> bool:
    return bool(_open_to(worker).filter(pk=judge_id).update(worker=worker, leased_until=timezone.now() + LEASE))


def release_lease(judge: Judge) -> None:
    held_by(judge.pk, judge.worker).update(leased_until=timezone.now())


def _open_to(worker: str) -> QuerySet[Judge]:
    return Judge.objects.filter(Q(worker=worker) | Q(leased_until__lte=timezone.now()), state=Judge.State.RUNNING)


@contextmanager
def keeping_lease(judge_id: int, worker: str) -> Iterator[None]:
    """Renew the lease while a download or a slow call outlasts it."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 3):
            try:
                held_by(judge_id, worker).update(leased_until=timezone.now() + LEASE)
            except Error as error:
                logger.warning("Could not renew a judge's lease: %s", error)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()
