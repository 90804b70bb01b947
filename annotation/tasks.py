"""Celery's entry points. A message is only a wake-up call: losing one delays a run, and no more."""

import logging

from celery import Celery
from django.conf import settings
from kombu.exceptions import OperationalError

from annotation.services.judges import redeem_message
from annotation.services.judging import work_batch

logger = logging.getLogger(__name__)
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
    """One batch, then a message for the next. The lease travels with it, so a run has one such chain."""
    holder = redeem_message(judge_id, worker)
    if holder and work_batch(judge_id, holder):
        wake(judge_id, holder)


def wake(judge_id: int, worker: str) -> None:
    try:
        work_judge.delay(judge_id, worker)
    except OperationalError as error:
        logger.warning("Redis cannot be reached (%s). The run is saved, and goes on once it is back.", error)
