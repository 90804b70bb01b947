"""The worker, embedded or on Celery."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import connection

from annotation import logs
from annotation.audits.running import AUDITS_AT_ONCE, work_in_background
from annotation.models import Audit, Judge
from annotation.services.database import riding_out_the_database
from annotation.services.housekeeping import TIDY_SECONDS, tidy_up
from annotation.services.judging import work_turn
from annotation.services.leases import unattended
from annotation.services.roll_call import REPORT_SECONDS, BrokerAway, report_in, sign_off

PARENT_VARIABLE = "BLINDPANEL_PARENT"  # set for a worker that must not outlive its web server
IDLE_SECONDS = 0.5
SWEEP_SECONDS = 5
GRACE_SECONDS = 10  # for the calls in flight, once the server has gone
RUNS_AT_ONCE = 4
logger = logging.getLogger(__name__)


def run_worker() -> None:
    logs.start_service()
    if parent := os.environ.get(PARENT_VARIABLE):
        os.nice(10)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=_exit_with, args=[int(parent)], daemon=True).start()
    logger.info("The worker has started.")
    with _on_the_roll():
        if settings.REDIS_URL:
            _run_celery()
        else:
            _run_embedded(has_parent=bool(parent))


def _run_embedded(*, has_parent: bool) -> None:
    leaving = threading.Event()

    def leave(*_: object) -> None:
        """Once the calls in flight are stored, or at once if asked twice."""
        if leaving.is_set() and not has_parent:  # with one, its end brings a second signal
            os._exit(1)
        leaving.set()

    for ending in (signal.SIGTERM,) if has_parent else (signal.SIGTERM, signal.SIGINT):
        signal.signal(ending, leave)
    judging, auditing = list[threading.Thread](), list[threading.Thread]()

    def start(turns: list[threading.Thread], work: Callable[..., object], waiting: list[int], most: int) -> None:
        turns[:] = [turn for turn in turns if turn.is_alive()]
        for run_id in waiting[: most - len(turns)]:
            turns.append(threading.Thread(target=_take_turn, args=[work, run_id, leaving]))
            turns[-1].start()

    def start_turns() -> None:
        start(judging, work_turn, unattended(Judge), RUNS_AT_ONCE)
        start(auditing, work_in_background, unattended(Audit), AUDITS_AT_ONCE)

    threading.Thread(target=_repeat, args=[_tidy, TIDY_SECONDS], daemon=True).start()  # there may be no scheduler
    _repeat(start_turns, IDLE_SECONDS, until=leaving)
    for turn in (*judging, *auditing):
        turn.join()


def _take_turn(work: Callable[..., object], run_id: int, leaving: threading.Event) -> None:
    with riding_out_the_database():
        work(run_id, "", stop=leaving)
    connection.close()


def _tidy() -> None:
    tidy_up()
    connection.close()


def _run_celery() -> None:
    from celery.signals import setup_logging

    from annotation.tasks import app, sweep

    setup_logging.connect(lambda **_: None, weak=False)  # with any receiver, Celery leaves the log as it is
    threading.Thread(target=_repeat, args=[sweep, SWEEP_SECONDS], daemon=True).start()
    # Threads, as the work is waiting on a network or inside onnxruntime, and they share one loaded model.
    options = ["--pool=threads", f"--concurrency={RUNS_AT_ONCE + AUDITS_AT_ONCE}"]
    app.worker_main(["--quiet", "worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"])


@contextmanager
def _on_the_roll() -> Iterator[None]:
    """For `doctor` and the metrics. It has a thread of its own, so a worker that waits for the database still shows."""
    gone, reporting = threading.Event(), threading.Lock()

    def keep_reporting() -> None:
        while True:
            with reporting, suppress(BrokerAway, OSError):  # Celery logs the one, and the database the other
                if gone.is_set():
                    return
                report_in()
            time.sleep(REPORT_SECONDS)

    threading.Thread(target=keep_reporting, daemon=True).start()
    try:
        yield
    finally:
        with reporting, suppress(BrokerAway):
            gone.set()
            sign_off()


def _repeat(work: Callable[[], None], every: float, *, until: threading.Event | None = None) -> None:
    while not (until and until.is_set()):
        with riding_out_the_database():
            work()
        time.sleep(every)


def _exit_with(parent: int) -> None:
    """However the server ends, even by SIGKILL. The database holds all that a worker knows."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(0)
