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
from annotation.services.events import Actor, log
from annotation.services.judge_limits import Limits
from annotation.services.people import PSEUDONYM_PREFIX
from annotation.services.seating import lay_out_seats
from judges.registry import call_key, provider_for
from judges.settings import JudgeSettings

HEARTBEAT = timedelta(seconds=1)
# How long a run's holder may be silent before it is taken over: by a background worker, and by a user
# who runs the command again, most likely because they killed the holder.
WORKERS_PATIENCE = timedelta(seconds=30)
USERS_PATIENCE = timedelta(seconds=4)
RETRIED = (Rating.Status.ERROR, Rating.Status.TOO_LONG)  # failed calls, which cost nothing
MORE_ITEMS = "Items were added. Start it again to rate them."
logger = logging.getLogger(__name__)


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
    judge = _register(study, model, base_url, model if name is None else name)
    rater = judge.rater
    if rater.assignments.count() < study.item_count * len(study.task.orders):
        lay_out_seats(study, judge=rater)
    with transaction.atomic():
        Judge.objects.filter(pk=judge.pk).update(state=Judge.State.RUNNING, note="")
        log(study, by, "started a judge", rater.name)
        take_lease(judge.pk, worker, patience=USERS_PATIENCE)
        failed = Rating.objects.filter(assignment__rater=rater, status__in=RETRIED)
        for seat_id, step in list(failed.values_list("assignment", "step")):
            # Later steps may depend on this one. Their calls are stored, so redoing them is free.
            Rating.objects.filter(assignment=seat_id, step__gte=step).delete()
            Assignment.objects.filter(pk=seat_id).update(state=Assignment.State.FREE)
    judge.refresh_from_db()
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
    request = provider.request(provider.adapt(screen))
    chosen = {"model": model, "base_url": base_url, "fingerprint": call_key(provider, request)}

    Study.objects.select_for_update(no_key=True).only("pk").get(pk=study.pk)
    judge = Judge.objects.select_for_update(of=["self"]).filter(rater__study=study, rater__name=name).first()
    if judge is None:
        identity = hashlib.sha256(f"judge/{name}".encode()).hexdigest()
        pool = JUDGE_POOL_PREFIX + identity[:32]
        rater = study.raters.create(kind=Rater.Kind.MODEL, name=name, identity=identity, pool=pool)
        return Judge.objects.create(rater=rater, **chosen)
    if judge.fingerprint != chosen["fingerprint"]:
        # A first try with a mistyped address should not use up the name.
        replied = Rating.objects.filter(assignment__rater=judge.rater).exclude(status__in=RETRIED)
        if replied.exists() or judge.state == Judge.State.RUNNING:
            raise UserError(
                f"The judge {name!r} was started on this study with another model, server or prompt. "
                "Give these settings a name of their own with --name."
            )
        Judge.objects.filter(pk=judge.pk).update(**chosen, worker="")
        judge.refresh_from_db()
    return judge


def new_worker_id() -> str:
    return secrets.token_hex(16)


def held_by(judge_id: int, worker: str) -> QuerySet[Judge]:
    """The run, if this worker still has it. Every write by a worker goes through this."""
    return Judge.objects.filter(pk=judge_id, worker=worker)


def pause_judge(judge_id: int, note: str) -> None:
    """Its worker makes no further call, and stores the replies to those in flight."""
    Judge.objects.filter(pk=judge_id, state=Judge.State.RUNNING).update(state=Judge.State.PAUSED, note=note)


def unattended_judges(*, or_held_by: str = "") -> list[int]:
    """Runs that were left for any worker, whose worker died, or whose wake-up message was lost."""
    return list(_open_to(or_held_by, WORKERS_PATIENCE).order_by("pk").values_list("pk", flat=True))


def take_lease(judge_id: int, worker: str, *, patience: timedelta = WORKERS_PATIENCE, new_id: str = "") -> bool:
    run = _open_to(worker, patience).filter(pk=judge_id)
    return bool(run.update(worker=new_id or worker, heartbeat_at=timezone.now()))


def redeem_message(judge_id: int, worker: str) -> str | None:
    """Take the run under a new id, so that a second copy of a wake-up message finds it held."""
    fresh = new_worker_id()
    return fresh if take_lease(judge_id, worker, new_id=fresh) else None


def take_over(judge_id: int, worker: str) -> bool:
    """For a waiting command: take the run from another holder that has gone quiet."""
    return not held_by(judge_id, worker).exists() and take_lease(judge_id, worker, patience=USERS_PATIENCE)


def _open_to(worker: str, patience: timedelta) -> QuerySet[Judge]:
    open_to_worker = Q(worker__in=["", worker]) | Q(heartbeat_at__lte=timezone.now() - patience)
    return Judge.objects.filter(open_to_worker, state=Judge.State.RUNNING)


@contextmanager
def keeping_lease(judge_id: int, worker: str, *, stop: threading.Event) -> Iterator[None]:
    """Show that the worker is alive, and set `stop` when the run is paused or no longer its own."""
    done = threading.Event()

    def beat() -> None:
        run = held_by(judge_id, worker)
        while not done.wait(HEARTBEAT.total_seconds()):
            try:
                run.update(heartbeat_at=timezone.now())
                if not run.filter(state=Judge.State.RUNNING).exists():
                    stop.set()
            except Error as error:
                logger.warning("Could not renew a judge's lease: %s", error)
                connection.close()
        connection.close()

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        done.set()
        heart.join()
