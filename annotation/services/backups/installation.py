"""Backing up a whole installation, and restoring it."""

import secrets
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import OperationalError, connection, transaction
from django.db.models import Q
from django.utils import timezone

from annotation import conf
from annotation.errors import UserError
from annotation.formats.snapshot_file import Piece, Snapshot, Total, Writer
from annotation.formats.text import counted
from annotation.models import ApiToken, Audit, Draft, Judge, ModelCall, SignInLink, Study, Team
from annotation.services.access import OPERATOR
from annotation.services.backups.doubts import doubt_payments, pause_note, when
from annotation.services.backups.home_files import KEY, Staged, write_files
from annotation.services.backups.numbering import count_on
from annotation.services.backups.private_file import private_file
from annotation.services.backups.rows import insert, is_numbered, one_moment, read_rows, refusing_misfits, write_rows
from annotation.services.backups.schemas import new_header, scratch_folder, tables_after, up_to_date
from annotation.services.bulk import SQLITE_CACHE_KIB
from annotation.services.database import close_connections
from annotation.services.events import log
from annotation.services.launching import open_studies
from annotation.services.ledger import write_off_lost_calls

PAID_MODELS = r"^(openai|anthropic)/"
OTHER_CLIENTS = (
    "SELECT COUNT(*) FROM pg_stat_activity "
    "WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
)


@dataclass(frozen=True)
class Restored:
    replaced: Path | None  # a backup of what was here before
    notes: list[str]


def write_backup(file: BinaryIO) -> dict[str, Total]:
    """Of the database as it stands, even if it has not yet had this release's migrations."""
    with one_moment():
        return _write(file)


def restore_backup(snapshot: Snapshot, *, replace: bool = False, moved: bool = False) -> Restored:
    """All of it or none. `moved` is the user's word that nothing happened after the backup was taken."""
    _refuse_overwriting(replace)  # before the wait for an old file's migrations
    with up_to_date(snapshot) as current, scratch_folder() as folder:
        files, tables = Staged(snapshot.path, folder), tables_after()
        with refusing_misfits(snapshot.path), connection.constraint_checks_disabled(), transaction.atomic(durable=True):
            if connection.vendor == "postgresql":  # SQLite's transaction has its one lock already
                _run([f"LOCK TABLE {', '.join(map(connection.ops.quote_name, tables))}"])
            else:
                _run([f"PRAGMA cache_size=-{SQLITE_CACHE_KIB}"])
            replaced = _keep_what_is_here() if _refuse_overwriting(replace) else None
            _run(connection.ops.sql_flush(no_style(), list(tables)))
            for record in current.records():
                if isinstance(record, Piece):
                    files.add(record)
                else:
                    insert(*read_rows(snapshot.path, tables, record))
            connection.check_constraints()
            for model in filter(is_numbered, tables.values()):
                count_on(model)
            _run(["ANALYZE"] * (connection.vendor == "postgresql"))
            _free_the_runs()
            notes = [] if moved else _allow_for_lost_time(snapshot.header.taken_at)
            key = files.prepare()
        files.put_in_place()
    if conf.secret_key() != key:
        notes.append(
            "BLINDPANEL_SECRET_KEY is not the backup's key, without which teams' Prolific tokens cannot be read. "
            f"Set it to the key in {Path(settings.HOME, KEY)}, or unset it."
        )
    return Restored(replaced, notes)


def others_are_connected() -> bool:
    """A server or worker that went on through a restore would keep the old secret key, and the old runs."""
    close_connections()
    try:
        return _other_clients() if connection.vendor == "postgresql" else _other_readers()
    finally:
        connection.close()


def _other_clients() -> bool:
    with closing(connection.Database.connect(**connection.get_connection_params())) as direct:  # type: ignore[attr-defined]
        direct.autocommit = True
        for _ in range(20):  # our own take a moment to go
            if not direct.execute(OTHER_CLIENTS).fetchone()[0]:
                return False
            time.sleep(0.1)
    return True


def _other_readers() -> bool:
    """With a write-ahead log, each open connection holds a shared lock on the file."""
    with suppress(OperationalError):
        _run(["PRAGMA busy_timeout=1000", "PRAGMA locking_mode=EXCLUSIVE", "BEGIN EXCLUSIVE", "ROLLBACK"])
        return False
    return True


def _write(file: BinaryIO) -> dict[str, Total]:
    header = new_header("backup")
    writer = Writer(file, header)
    write_files(writer)
    for model in tables_after(header.migrations).values():
        write_rows(writer, model._base_manager.all())
    writer.close()
    return writer.totals


def _run(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def _refuse_overwriting(replace: bool) -> bool:
    """Whether there is anything here. The operator's bare account, which a first start makes, is nothing."""
    accounts = User.objects.exclude(username=OPERATOR, password__startswith="!")
    used = accounts.exists() or any(
        model.objects.exists() for model in (Study, Audit, Draft, Team, ModelCall, ApiToken)
    )
    if used and not replace:
        raise UserError(
            "This installation already holds data, so nothing was restored. Restore into a new BLINDPANEL_HOME "
            "and an empty database, or add --replace, which first backs up what is here."
        )
    return used


def _keep_what_is_here() -> Path:
    """Under the restore's own lock, so that no answer falls between the two."""
    path = Path(settings.HOME, f"before-restore-{timezone.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.backup")
    with private_file(path, "backup") as file:
        _write(file)
    return path


def _free_the_runs() -> None:
    """No worker of the old installation is here. Their calls in flight may have been billed."""
    for runs in (Judge.objects, Audit.objects):
        runs.exclude(worker="").update(worker="", pace=None)
    write_off_lost_calls()


def _allow_for_lost_time(taken_at: datetime) -> list[str]:
    running, paused = Q(state=Judge.State.RUNNING), {"state": Judge.State.PAUSED, "note": pause_note(taken_at)}
    count = Judge.objects.filter(running, model__regex=PAID_MODELS).update(**paused)
    count += Audit.objects.filter(running, callers__model__regex=PAID_MODELS).update(**paused)
    notes = [f"Paused {counted(count, 'run')} of judges or audits. Check each one's budget, then resume it."] * bool(
        count
    )
    # Some have been used or signed out of since.
    SignInLink.objects.all().delete()
    Session.objects.all().delete()
    for study in open_studies():
        log(study, None, "restored", f"from a backup of {when(taken_at)}")
        notes += doubt_payments(study, taken_at)
    return [
        *notes,
        f"Whatever happened after {when(taken_at)} is not here. Repeat any erasure, change of password or role, "
        "or revoking of a token since then, and lower budgets by what was spent.",
    ]
