"""The scheduler. It does its jobs itself. Celery beat would only queue them, to wait behind runs that last all night
and to pile up while no worker is there."""

import logging
import signal
import threading
import time
from contextlib import suppress

from annotation import conf, logs
from annotation.cli.startup import start_django

ROUND_SECONDS = 5
logger = logging.getLogger(__name__)


def scheduler() -> None:
    """Wake Celery's workers for runs that have none, and delete expired sessions, links and lockouts."""
    start_django()
    leaving = threading.Event()
    for ending in (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, lambda *_: leaving.set())
    logs.start_service()
    logger.info("The scheduler has started.")
    keep_schedule(leaving)


def keep_schedule(leaving: threading.Event) -> None:
    from django.conf import settings

    from annotation.services.database import riding_out_the_database
    from annotation.services.housekeeping import TIDY_SECONDS, tidy_up
    from annotation.tasks import sweep

    next_tidy = time.monotonic()
    while not leaving.is_set():
        with riding_out_the_database():
            if settings.REDIS_URL:  # the embedded worker needs no waking
                sweep()
            if time.monotonic() >= next_tidy:
                if deleted := tidy_up():
                    logger.info("Expired records deleted: %d.", deleted)
                next_tidy = time.monotonic() + TIDY_SECONDS
            with suppress(OSError):  # a full disk must not stop the sweep
                conf.scheduler_mark().touch()
        leaving.wait(ROUND_SECONDS)
