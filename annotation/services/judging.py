"""Working on a judge's run. Celery, the embedded worker and the command line all call `work_batch`."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, transaction

from annotation.errors import UserError
from annotation.models import Judge, Study
from annotation.services.asking import Questions, free_seats
from annotation.services.dispatching import Dispatcher
from annotation.services.judge_limits import OverBudget
from annotation.services.judge_panels import refresh_panels
from annotation.services.judges import MORE_ITEMS, fingerprint
from annotation.services.leases import held_by, keeping_lease, redeem_message, take_lease, unattended
from annotation.services.passes import make_pass
from annotation.services.seating import judge_seat_count
from judges.registry import provider_for

TURN_SECONDS = 30.0  # after which a worker gives way to a run that has none
logger = logging.getLogger(__name__)


def work_turn(judge_id: int, worker: str, *, stop: threading.Event) -> bool:
    """For a background worker. True if the run has been left for another turn, by any worker."""
    holder, due = redeem_message(judge_id, worker), time.monotonic() + TURN_SECONDS

    def others_wait() -> bool:
        return time.monotonic() > due and any(other != judge_id for other in unattended(Judge))

    if holder is None or not work_batch(judge_id, holder, stop=stop, give_way=others_wait):
        return False
    return bool(held_by(judge_id, holder).update(worker=""))


def work_batch(
    judge_id: int, worker: str, *, stop: threading.Event | None = None, give_way: Callable[[], bool] = bool
) -> bool:
    """Judge until the run ends or pauses, `stop` is set, or `give_way` says so. True if there is more to do.

    It returns once the calls in flight are stored. Ending sooner would leave a line idle behind one slow call.
    """
    if not take_lease(judge_id, worker):
        return False
    run, stop = held_by(judge_id, worker), stop or threading.Event()
    try:
        with keeping_lease(judge_id, worker):
            while True:
                judge = Judge.objects.select_related("rater__study").get(pk=judge_id)
                _judge_free_seats(judge, worker, stop, give_way)
                if _finish(judge, worker):
                    break
                if stop.is_set() or give_way():
                    return True
        refresh_panels(Study.objects.get(pk=judge.rater.study_id))
        return False
    except UserError as error:
        logger.info("A judge has paused. %s", error)
        note = str(error)
        run.filter(state=Judge.State.RUNNING).update(at_budget=isinstance(error, OverBudget))
    except (OperationalError, InterfaceError):
        raise  # the database is away; the lease will lapse and the run be picked up again
    except Exception as error:
        # Left running, a fault that repeats would be met again by every sweep, for ever.
        logger.exception("A judge's batch failed.")
        note = f"The worker met {type(error).__name__}; see its log."
    run.filter(state=Judge.State.RUNNING).update(state=Judge.State.PAUSED, note=note, worker="", pace=None)
    run.exclude(state=Judge.State.RUNNING).update(worker="", pace=None)
    for study in Study.objects.filter(raters__judge=judge_id):  # none, if it was deleted meanwhile
        refresh_panels(study)
    return False


@transaction.atomic
def _finish(judge: Judge, worker: str) -> bool:
    """False if this worker should go on. Under the run's lock, so that seats just reopened are not missed."""
    run = held_by(judge.pk, worker)
    now = run.select_for_update().first()
    if now is None:
        return True
    ending = {"state": now.state, "note": now.note}
    if now.state == Judge.State.RUNNING:
        if free_seats(judge).exists():
            return False
        whole = judge.rater.assignments.count() >= judge_seat_count(Study.objects.get(pk=judge.rater.study_id), now)
        ending = {"state": Judge.State.FINISHED if whole else Judge.State.PAUSED, "note": "" if whole else MORE_ITEMS}
    run.update(**ending, worker="", pace=None)
    return True


def _judge_free_seats(judge: Judge, worker: str, stop: threading.Event, give_way: Callable[[], bool]) -> None:
    if fingerprint(judge.rater.study, judge.model, judge.base_url, judge.settings) != judge.fingerprint:
        raise UserError("Its model's files are not those that it was started with. Judge under another name.")
    provider, run = provider_for(judge.model, judge.base_url, judge.setup), held_by(judge.pk, worker)
    dispatcher = Dispatcher(judge, worker, provider)
    questions = Questions(judge, worker, dispatcher)
    if setup_note := provider.setup_note():
        logger.info(setup_note)

    def review(pace: float) -> bool:
        note = dispatcher.note or ("" if questions.done else setup_note)
        unchanged = run.filter(state=Judge.State.RUNNING, timeout=judge.timeout)
        return bool(unchanged.update(note=note, pace=pace)) and not give_way()

    make_pass(questions, dispatcher, payer=run, stop=stop, review=review)
