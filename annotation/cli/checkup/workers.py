"""The broker, the workers, and runs that wait for one."""

from collections.abc import Iterator

from django.conf import settings

from annotation.cli.checkup.findings import Finding, failure, ok, warning
from annotation.services.roll_call import BrokerAway, Worker, live_workers
from annotation.services.vital_signs import left_waiting


def broker_and_workers(alive: list[Worker]) -> Iterator[Finding]:
    """It fills `alive`, for the checks that follow."""
    try:
        alive += live_workers()
    except BrokerAway as error:
        advice = "Check REDIS_URL, and that Redis is up. Raters can go on meanwhile, but no run starts."
        yield failure("broker", f"Redis does not answer. {error}", advice)
        return
    yield ok("broker", "Redis answers." if settings.REDIS_URL else "None is needed, as REDIS_URL is unset.")
    if alive:
        yield ok("workers", f"{len(alive)} alive, on {', '.join(sorted({worker.host for worker in alive}))}.")
    else:
        yield warning("workers", "None is alive, so nothing runs in the background.", _how_to_start())


def runs(alive: list[Worker]) -> Iterator[Finding]:
    waiting = ", ".join(f"{n} {kind}{'s' * (n > 1)}" for kind, n in left_waiting().items() if n)
    if not waiting:
        yield ok("runs", "No judge or audit is waiting for a worker.")
    elif alive:
        advice = "The workers may be full. If this lasts, read their logs, or start another."
        yield warning("runs", f"Waiting for a worker: {waiting}.", advice)
    else:
        yield failure("runs", f"Waiting for a worker: {waiting}.", _how_to_start())


def _how_to_start() -> str:
    if settings.REDIS_URL:
        return "Start `blindpanel worker`, with the same REDIS_URL."
    return "Start `blindpanel serve`, which keeps one running, or `blindpanel worker`."
