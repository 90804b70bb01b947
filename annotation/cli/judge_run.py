"""Working on a judge's run, or waiting for a worker to, until it ends or Ctrl-C pauses it."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from annotation.cli.interrupting import Interrupt, interruptible
from annotation.cli.judge_display import show, stop_reason, summarise
from annotation.cli.watching import watching
from annotation.errors import UserError

if TYPE_CHECKING:
    from annotation.models import Judge

POLL_SECONDS = 0.3


def see_through(run: "Judge", worker: str) -> None:
    from annotation.services.database import riding_out_the_database
    from annotation.services.judges import pause_judge

    with interruptible(partial(pause_judge, run.pk, "It was stopped from the command line.")) as interrupt:
        work = _driver(run, worker, interrupt)
        with watching(partial(show, run.pk), _setup_note(run)):
            while not interrupt.requested:
                with riding_out_the_database():
                    if not _is_running(run):
                        break
                    if not work():
                        time.sleep(POLL_SECONDS)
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


def _driver(run: "Judge", worker: str, interrupt: Interrupt) -> Callable[[], bool]:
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
