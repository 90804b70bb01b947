"""Working on a judge's run, or waiting for a worker to, until it ends or Ctrl-C pauses it."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import typer

from annotation.cli.judge_display import showing_progress, stop_reason, summarise
from annotation.cli.terminal import say
from annotation.errors import UserError

if TYPE_CHECKING:
    from annotation.models import Judge

POLL_SECONDS = 0.3
INTERRUPTED = 130


def see_through(run: "Judge", worker: str) -> None:
    from annotation.services.database import riding_out_the_database

    with _interruptible(run.pk) as interrupt:
        work = _driver(run, worker, interrupt)
        with showing_progress(run, _setup_note(run)):
            while not interrupt.requested:
                with riding_out_the_database():
                    if not _is_running(run):
                        break
                    if not work():
                        time.sleep(POLL_SECONDS)
    if interrupt.requested:
        say("Paused. Run the same command to resume.")
        raise typer.Exit(INTERRUPTED)
    run.refresh_from_db()
    if run.state != run.State.FINISHED:
        raise UserError(stop_reason(run))
    summarise(run)
    if run.tuning_only:
        from annotation.cli.tuning import show_tuning

        show_tuning(run.rater.study, run.rater.name)


def _setup_note(run: "Judge") -> str:
    from django.conf import settings

    from judges.registry import provider_for

    return "" if settings.REDIS_URL else provider_for(run.model, run.base_url, run.setup).setup_note()


def _is_running(run: "Judge") -> bool:
    from annotation.models import Judge

    return Judge.objects.filter(pk=run.pk, state=Judge.State.RUNNING).exists()


@dataclass
class _Interrupt:
    requested: bool = False
    batch_stop: threading.Event = field(default_factory=threading.Event)


@contextmanager
def _interruptible(judge_id: int) -> Iterator[_Interrupt]:
    """A first Ctrl-C pauses the run but waits for the calls in flight, which are paid for. A second leaves."""
    from django.db import connection

    from annotation.services.judges import pause_judge

    def pause() -> None:
        pause_judge(judge_id, "It was stopped from the command line.")
        connection.close()

    # In a thread, as the signal may arrive in the middle of this one's transaction.
    interrupt, pausing = _Interrupt(), threading.Thread(target=pause)

    def on_interrupt(*_: object) -> None:
        if interrupt.requested:
            pausing.join(timeout=2)
            os._exit(INTERRUPTED)
        interrupt.batch_stop.set()
        pausing.start()
        interrupt.requested = True
        os.write(2, b"\nStopping after the work in flight. Press Ctrl-C again to leave at once.\n")

    previous = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield interrupt
        if interrupt.requested:
            pausing.join()
    finally:
        signal.signal(signal.SIGINT, previous)


def _driver(run: "Judge", worker: str, interrupt: _Interrupt) -> Callable[[], bool]:
    """What to do between looks at the progress. It gives False when there was nothing to do."""
    from django.conf import settings

    from annotation.services.judging import work_batch
    from annotation.services.leases import take_over

    def work_here() -> bool:
        take_over(run.pk, worker)
        interrupt.batch_stop = threading.Event()
        return not interrupt.requested and work_batch(run.pk, worker, stop=interrupt.batch_stop)

    if not settings.REDIS_URL:
        return work_here
    from annotation.tasks import wake

    woken = False

    def leave_to_celery() -> bool:
        nonlocal woken
        if not woken and (run.worker == worker or take_over(run.pk, worker)):
            wake(run.pk, worker)
            woken = True
        return False

    return leave_to_celery
