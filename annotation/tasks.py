"""Celery's entry points. A message is only a wake-up call: losing one delays a run, and no more."""

import logging
import threading

from celery import Celery, Task
from celery.signals import worker_shutting_down
from django.conf import settings
from kombu.exceptions import OperationalError

from annotation.audits.running import work_in_background
from annotation.models import Audit, Judge
from annotation.services.database import riding_out_the_database
from annotation.services.judging import work_turn
from annotation.services.leases import unattended

logger = logging.getLogger(__name__)
_leaving = threading.Event()
app = Celery("blindpanel", broker=settings.REDIS_URL)
app.conf.update(
    task_default_queue="blindpanel",
    task_ignore_result=True,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"socket_connect_timeout": 5},
    worker_enable_remote_control=False,
)


@app.task(name="blindpanel.work_judge")  # type: ignore[untyped-decorator]
def work_judge(judge_id: int, worker: str) -> None:
    """A turn, then a message for the next if there is to be one."""
    with riding_out_the_database():
        if work_turn(judge_id, worker, stop=_leaving) and not _leaving.is_set():
            wake(judge_id, "")


@app.task(name="blindpanel.work_audit")  # type: ignore[untyped-decorator]
def work_audit(audit_id: int, worker: str) -> None:
    with riding_out_the_database():
        work_in_background(audit_id, worker, stop=_leaving)


@worker_shutting_down.connect  # type: ignore[untyped-decorator]
def _leave(**_: object) -> None:
    """Celery waits for its tasks, and a turn can last all night."""
    _leaving.set()


def sweep() -> None:
    """Wake a worker for each run that has none. A second message for a run finds it held, and does nothing."""
    for judge_id in unattended(Judge):
        wake(judge_id, "")
    for audit_id in unattended(Audit):
        wake(audit_id, "", work_audit)


def wake(run_id: int, worker: str, task: Task = work_judge) -> None:
    try:
        task.delay(run_id, worker)
    except OperationalError as error:
        logger.warning("Redis cannot be reached (%s). The run is saved, and goes on once it is back.", error)
