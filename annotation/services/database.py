"""Making the database ready, on any command's first use of it, and outlasting the times when it is not."""

import errno
import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from django.conf import settings
from django.core.management import call_command
from django.db import Error, InterfaceError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from annotation.errors import UserError

MIGRATION_LOCK = int.from_bytes(b"blindpnl")
RECOVERY_SECONDS = 3
RETRY_SECONDS = 3  # what a client is told to wait
OUTAGE = "The database cannot be reached, is busy, or has no room on its disk."
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Both drivers also call these "operational", though it is the statement that is wrong and no wait will mend it.
SQLITE_BAD_STATEMENT = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_TOOBIG)
POSTGRES_LIMIT_EXCEEDED = "54"
POSTGRES_READ_ONLY = "25006"  # a standby that has yet to take over, or a hosted database whose disk is full
logger = logging.getLogger(__name__)


def prepare_database() -> None:
    try:
        with _only_one_process():
            executor = MigrationExecutor(connection)
            known = executor.loader.disk_migrations
            if any(key[0] == "annotation" and key not in known for key in executor.loader.applied_migrations):
                raise UserError("This database was written by a newer Blindpanel. Upgrade this installation.")
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False)
    except Error as error:
        raise UserError(f"Cannot open the database {connection.settings_dict['NAME']}: {error}") from error


@contextmanager
def _only_one_process() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migrate.lock"), connection.cursor() as cursor:
            cursor.execute("PRAGMA journal_mode=WAL")  # stored in the file; readers then never wait
            cursor.fetchall()
            yield
        return
    # Outside the pool, which would turn a wrong password into a long wait and a bare timeout.
    with connection.wrap_database_errors:
        direct = connection.Database.connect(**{"connect_timeout": 10, **connection.get_connection_params()})  # type: ignore[attr-defined]
        with closing(direct):
            direct.autocommit = True
            direct.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            yield


def close_connections() -> None:
    """Before a fork or an exit: neither a connection nor a pool can cross processes."""
    connection.close()
    if close_pool := getattr(connection, "close_pool", None):
        close_pool()


def is_outage(error: BaseException | None) -> bool:
    """Whether the same request may well succeed later. A failed rollback can hide the error that called for it."""
    while error is not None:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            return True
        if isinstance(error, Error):
            state = getattr(error.__cause__, "sqlstate", None) or ""
            code = getattr(error.__cause__, "sqlite_errorcode", None)
            our_fault = code in SQLITE_BAD_STATEMENT or state.startswith(POSTGRES_LIMIT_EXCEEDED)
            if state == POSTGRES_READ_ONLY or (isinstance(error, OperationalError | InterfaceError) and not our_fault):
                return True
        error = error.__context__
    return False


def start_afresh() -> None:
    """After an outage. A restart kills every pooled connection, and the pool would pause longer after each it tried."""
    with suppress(Error):
        connection.close()
    if pool := getattr(connection, "pool", None):
        pool.check()


@contextmanager
def riding_out_the_database() -> Iterator[None]:
    """For one round of a loop that must outlast a restart. The wait lets live workers renew their leases first."""
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        logger.warning("The database cannot be reached; trying again. %s", error)
        start_afresh()
        time.sleep(RECOVERY_SECONDS)


def database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM annotation_study LIMIT 1")
    except Error:
        return False
    return True
