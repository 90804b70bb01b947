"""Which tables a file or a database has, and bringing an older file up to this release's.

An old file is loaded into a scratch SQLite database with the tables of its day, which the ordinary migrations then
bring forward. So a migration needs no second version for files, as long as it runs on SQLite.
"""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from graphlib import TopologicalSorter
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from annotation.errors import UserError
from annotation.formats.snapshot_file import Damaged, Header, Kind, Piece, Snapshot, Writer, verified
from annotation.formats.text import FileError
from annotation.services.backups.rows import Tables, insert, read_rows, refusing_misfits, tables_of, write_rows

Migration = tuple[str, str]


def new_header(kind: Kind, **about: Any) -> Header:
    """Call it first in the snapshot, whose moment is that of its first query."""
    taken_at = timezone.now()
    installed = {config.label for config in apps.get_app_configs()}
    applied = sorted(key for key in MigrationRecorder(connection).applied_migrations() if key[0] in installed)
    if set(applied) - set(MigrationLoader(None).graph.nodes):
        raise UserError("This database was written by a newer Blindpanel. Upgrade this installation.")
    facts = {"release": version("blindpanel"), "database": connection.display_name, "taken_at": taken_at}
    return Header.model_validate({"blindpanel": kind, "migrations": applied, "about": about, **facts})


def tables_after(migrations: Collection[Migration] | None = None) -> Tables:
    """By default this release's. Each comes after those that it refers to."""
    registry = apps
    if migrations is not None and set(migrations) != set((loader := MigrationLoader(None)).graph.nodes):
        registry = loader.project_state(list(migrations)).apps
    referred = {
        model: [
            field.related_model for field in model._meta.concrete_fields if field.related_model not in (None, model)
        ]
        for model in registry.get_models(include_auto_created=True)
    }
    return tables_of(TopologicalSorter[Any](referred).static_order())


def is_older(snapshot: Snapshot) -> bool:
    """Than this release's tables. A newer one is refused."""
    known, own = set(MigrationLoader(None).graph.nodes), set(snapshot.header.migrations)
    if unknown := sorted(own - known):
        release, example = snapshot.header.release[:40], ".".join(unknown[0])[:100]
        problem = f"a newer Blindpanel wrote it ({release}, with the migration {example}). Upgrade this one."
        raise FileError(snapshot.path, (None, problem))
    return own != known


@contextmanager
def up_to_date(snapshot: Snapshot) -> Iterator[Snapshot]:
    """The same file, or a copy of it with this release's tables."""
    if not is_older(snapshot):
        yield snapshot
        return
    with scratch_folder() as folder:
        with scratch_database(folder / "scratch.sqlite3"), (folder / "upgraded").open("wb") as file:
            MigrationExecutor(connection).migrate(_last_migrations(snapshot))
            latest = sorted(MigrationLoader(None).graph.nodes)
            writer = Writer(file, snapshot.header.model_copy(update={"migrations": latest}))
            _load(snapshot, writer)
            executor = MigrationExecutor(connection)
            executor.migrate(executor.loader.graph.leaf_nodes())
            for model in tables_after().values():
                write_rows(writer, model._base_manager.all())
            writer.close()
        (folder / "scratch.sqlite3").unlink()
        yield verified(folder / "upgraded", snapshot.header.blindpanel)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Private, and on the data's own disk."""
    with tempfile.TemporaryDirectory(prefix=".restoring-", dir=settings.HOME) as folder:
        yield Path(folder)


@contextmanager
def scratch_database(path: Path) -> Iterator[None]:
    """It stands as this thread's default database, because data migrations query that one."""
    own = connections[DEFAULT_DB_ALIAS]
    given = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": {"init_command": "PRAGMA synchronous=0"}}
    filled = connections.configure_settings({DEFAULT_DB_ALIAS: given})[DEFAULT_DB_ALIAS]
    with closing(DatabaseWrapper(filled)) as scratch:
        connections[DEFAULT_DB_ALIAS] = scratch
        try:
            yield
        finally:
            connections[DEFAULT_DB_ALIAS] = own


def _last_migrations(snapshot: Snapshot) -> list[Migration]:
    """Those that no other of its migrations needs. Django takes any earlier one as an order to go back to it."""
    nodes, own = MigrationLoader(None).graph.node_map, set(snapshot.header.migrations)
    needed = {parent.key for key in own for parent in nodes[key].parents}
    if needed - own:
        raise Damaged(snapshot.path, "its list of migrations has gaps")
    return sorted(own - needed)


def _load(snapshot: Snapshot, writer: Writer) -> None:
    """Rows go to the scratch database, and files straight on."""
    tables = tables_after(snapshot.header.migrations)
    with refusing_misfits(snapshot.path), transaction.atomic():
        for record in snapshot.records():
            if isinstance(record, Piece):
                writer.file(record.name, record.data)
            else:
                insert(*read_rows(snapshot.path, tables, record))
