"""The checks in their order, each left out if what it needs has failed."""

from collections.abc import Collection, Iterator
from functools import partial

from django.db import connection

from annotation.cli.checkup import database, installation, providers, workers
from annotation.cli.checkup.findings import Finding, examined, ok, warning
from annotation.services.roll_call import Worker


def all_findings(*, seconds: float, ask_providers: bool, left_out: Collection[str] = ()) -> Iterator[Finding]:
    """`left_out` names the variables that could not be read. What stands in for them is not worth checking."""
    look = partial(examined, seconds=seconds)
    if "BLINDPANEL_URL" not in left_out:
        yield from look("address", installation.address)
    yield from look("django", installation.django_checks)
    yield from look("home", installation.home)
    yield from look("disk", installation.disk)

    reached = [] if "DATABASE_URL" in left_out else look("database", database.reach)
    yield from reached
    passed = {finding.check for finding in reached if finding.status == "ok"}
    if reached and connection.vendor == "sqlite":
        yield from look("file system", database.sqlite_surroundings)
    if "database" in passed:
        yield from look("durability", database.durability)
        yield from look(
            "integrity", database.integrity, otherwise="warning"
        )  # a large file takes long, and is no worse

    alive: list[Worker] = []
    if "REDIS_URL" not in left_out:
        yield from look("broker", partial(workers.broker_and_workers, alive))
    uses = providers.configured() if ask_providers else {}

    def of_runs() -> Iterator[Finding]:
        yield from workers.runs(alive)
        uses.update(providers.in_use())
        if not uses:
            yield ok("provider", "No judge or audit that is running or paused uses a server or an hf/ model.")

    if "migrations" in passed:
        yield from look("runs", of_runs)
    else:
        yield warning("runs", "Judges and audits were not checked.", "Run this again once the database is ready.")
    for (family, where), use in sorted(uses.items()):
        check = partial(providers.provider, family, where, use, alive, ask_makers=ask_providers)
        yield from look("provider", check, otherwise=use.trouble)
    yield from look("keys", partial(providers.keys, alive))
    yield from look("local tools", providers.local_tools, otherwise="warning")
