"""Who holds a judge's run, or an audit. One worker does at a time, and loses it by dying or falling silent."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import Error, connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.models import Audit, Judge
from annotation.services.presence import has_died, new_worker_id

HEARTBEAT = timedelta(seconds=1)
# How long a holder on another machine may be silent before it is taken over: by a background worker, and by a
# user who runs the command again, most likely because they killed the holder.
WORKERS_PATIENCE = timedelta(seconds=30)
USERS_PATIENCE = timedelta(seconds=4)
Runs = type[Judge] | type[Audit]
logger = logging.getLogger(__name__)


def held_by(run_id: int, worker: str, of: Runs = Judge) -> QuerySet[Any]:
    """The run, if this worker still has it."""
    return of.objects.filter(pk=run_id, worker=worker)


def unattended(of: Runs) -> list[int]:
    """Runs that were left for any worker, whose worker died, or whose message was lost. The longest waiting first."""
    return list(_open_to("", WORKERS_PATIENCE, of).order_by("heartbeat_at").values_list("pk", flat=True))


def take_lease(
    run_id: int, worker: str, of: Runs = Judge, *, patience: timedelta = WORKERS_PATIENCE, new_id: str = ""
) -> bool:
    run = _open_to(worker, patience, of).filter(pk=run_id)
    return bool(run.update(worker=new_id or worker, heartbeat_at=timezone.now()))


def redeem_message(run_id: int, worker: str, of: Runs = Judge) -> str | None:
    """Take the run under a new id, so that a second copy of a wake-up message finds it held."""
    fresh = new_worker_id()
    return fresh if take_lease(run_id, worker, of, new_id=fresh) else None


def take_over(run_id: int, worker: str, of: Runs = Judge) -> bool:
    """For a waiting command: take the run from another holder that has died or gone quiet."""
    open_to_it = _open_to(worker, USERS_PATIENCE, of).filter(pk=run_id).exclude(worker=worker)
    return open_to_it.exists() and take_lease(run_id, worker, of, patience=USERS_PATIENCE)


def deserted(of: Runs, patience: timedelta = WORKERS_PATIENCE) -> Q:
    """Of runs whose holder is gone."""
    died = {worker: has_died(worker) for worker in of.objects.exclude(worker="").values_list("worker", flat=True)}
    dead, unknown = ([worker for worker in died if died[worker] is fate] for fate in (True, None))
    now = timezone.now()
    # One that is known to live is most likely waiting for the database, with paid replies in hand.
    silent = Q(heartbeat_at__lte=now - WORKERS_PATIENCE) | Q(worker__in=unknown, heartbeat_at__lte=now - patience)
    return Q(worker__in=["", *dead]) | silent


def _open_to(worker: str, patience: timedelta, of: Runs) -> QuerySet[Any]:
    return of.objects.filter(deserted(of, patience) | Q(worker=worker), state=of.State.RUNNING)


@contextmanager
def keeping_lease(run_id: int, worker: str, of: Runs = Judge) -> Iterator[None]:
    """Show that the worker is alive."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT.total_seconds()):
            try:
                held_by(run_id, worker, of).update(heartbeat_at=timezone.now())
            except Error as error:
                logger.warning("Could not renew a run's lease: %s", error)
                connection.close()
        connection.close()

    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield
    finally:
        done.set()
        heart.join()
