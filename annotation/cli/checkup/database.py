"""Whether the database answers, is up to date, would keep an answer through a power cut, and is whole."""

import os
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.db import Error, connection

from annotation.cli.checkup.findings import Finding, failure, ok, warning
from annotation.log_words import describe
from annotation.services.vital_signs import migrations

MOUNTS = Path("/proc/self/mounts")
NETWORK_DISKS = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afs", "ceph", "lustre", "gpfs", "beegfs", "glusterfs"}
NETWORK_DISKS |= {"fuse.sshfs", "fuse.glusterfs", "fuse.s3fs", "fuse.gcsfuse", "fuse.rclone", "fuse.ceph-fuse"}
HOSTS_DISKS = {"9p", "virtiofs", "vboxsf", "drvfs", "fakeowner", "fuse.grpcfuse"}  # lent to a virtual machine
MEMORY_DISKS = {"tmpfs", "ramfs"}
WAL_FIXED, WAL_FIXED_EARLIER = (3, 51, 3), {(3, 50): 7, (3, 44): 6}
SYNCHRONOUS_FULL = 2
BUSY_SHARE = 0.8  # of PostgreSQL's connections
MIGRATE = "Any other command, such as `blindpanel serve`, does it."


def reach() -> Iterator[Finding]:
    """The other checks need the first finding to be ok, and those that read our tables need both."""
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite" and not Path(name).exists():  # connecting would make it
        yield warning("database", f"{name} has not been made yet.", f"{MIGRATE} Else check BLINDPANEL_HOME.")
        return
    try:
        tables = connection.introspection.table_names()
    except Error as error:
        advice = "Check DATABASE_URL, and that the server is up."
        if connection.vendor == "sqlite":
            advice = "Check the file's owner and the disk. If it is damaged, restore a backup."
        yield failure("database", f"It cannot be opened. {describe(error)}", advice)
        return
    version = ".".join(map(str, connection.get_database_version()))
    yield ok("database", f"{connection.display_name} {version} answers, for {name}.")
    state = migrations() if "django_migrations" in tables else None
    if state is None:
        yield warning("migrations", "The database has no tables yet.", MIGRATE)
    elif state.unknown:
        yield failure("migrations", "A newer Blindpanel wrote this database.", "Upgrade this installation.")
    elif state.pending:
        yield warning("migrations", f"Not yet applied: {state.pending}.", f"Take a backup first. {MIGRATE}")
    else:
        yield ok("migrations", "Up to date.")


def sqlite_surroundings() -> Iterator[Finding]:
    """These hold for a file that is yet to be made, too."""
    version = sqlite3.sqlite_version
    if has_wal_bug(sqlite3.sqlite_version_info):
        found = f"In SQLite {version}, a rare race between connections is reported to corrupt the file."
        advice = "For a paid study, use PostgreSQL, or a Python with SQLite 3.51.3 or later (or 3.50.7, or 3.44.6)."
        yield warning("sqlite version", found, advice)
    else:
        yield ok("sqlite version", f"{version} has the fix for the write-ahead log's race.")
    kind = file_system(Path(connection.settings_dict["NAME"]))
    advice = "Move the database to a local disk, or use PostgreSQL."
    if kind in NETWORK_DISKS:
        yield failure("file system", f"The database is on {kind}, where SQLite's write-ahead log is unsafe.", advice)
    elif kind in HOSTS_DISKS:
        yield warning("file system", f"The database is on {kind}, whose locks SQLite may not be able to trust.", advice)
    elif kind in MEMORY_DISKS:
        yield warning("file system", f"The database is on {kind}, and goes when the machine restarts.", advice)
    elif kind is None:
        yield warning("file system", "Its kind cannot be told here.", "See that the database is on a local disk.")
    else:
        yield ok("file system", f"The database is on {kind}.")


def durability() -> Iterator[Finding]:
    yield from _sqlite_durability() if connection.vendor == "sqlite" else _postgres_durability()


def integrity() -> Iterator[Finding]:
    if connection.vendor == "sqlite":
        try:
            whole = _one("PRAGMA quick_check(1)") == "ok"
        except Error as error:
            if getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_CORRUPT:
                raise
            whole = False
        advice = "Stop the server, copy the home aside, and restore a backup."
        yield ok("integrity", "SQLite's quick check passes.") if whole else failure("integrity", "Damaged.", advice)
    elif _one("SELECT checksum_failures FROM pg_stat_database WHERE datname = current_database()"):
        yield failure("integrity", "PostgreSQL has met pages with a wrong checksum.", "Restore a backup.")
    elif invalid := _one("SELECT string_agg(indexrelid::regclass::text, ', ') FROM pg_index WHERE NOT indisvalid"):
        yield failure("integrity", f"These indexes are invalid: {invalid}.", "Run REINDEX on them.")
    else:
        yield ok("integrity", "PostgreSQL knows of no invalid index and no wrong checksum.")


def has_wal_bug(version: tuple[int, int, int]) -> bool:
    return version < WAL_FIXED and version[2] < WAL_FIXED_EARLIER.get(version[:2], version[2] + 1)


def file_system(path: Path) -> str | None:
    if not MOUNTS.exists():
        return None
    real, kinds = Path(os.path.realpath(path)), {}
    for _, place, kind, *_ in map(str.split, MOUNTS.read_text(errors="replace").splitlines()):
        kinds[Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place))] = kind  # the last is on top
    return next((kinds[place] for place in (real, *real.parents) if place in kinds), None)


def _sqlite_durability() -> Iterator[Finding]:
    path = Path(connection.settings_dict["NAME"])
    if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        yield failure("durability", f"This user cannot write to {path}.", "Run as the user who owns it.")
    elif _one("PRAGMA synchronous") < SYNCHRONOUS_FULL:
        advice = "Use Blindpanel's own settings, which ask for synchronous=FULL."
        yield failure("durability", "Commits are not synced, so a power cut can lose answers.", advice)
    elif _one("PRAGMA journal_mode") != "wal":
        yield warning("durability", "The write-ahead log is not turned on, so readers hold up raters.", MIGRATE)
    else:
        yield ok("durability", "The write-ahead log is on, and each commit is synced.")


def _postgres_durability() -> Iterator[Finding]:
    if _one("SHOW transaction_read_only") == "on":
        yield failure("durability", "It takes no writes.", "Point DATABASE_URL at the primary server.")
    elif off := [name for name in ("fsync", "synchronous_commit", "full_page_writes") if _one(f"SHOW {name}") == "off"]:
        # Some file systems never tear a page, and there the last may rightly be off.
        judged = warning if off == ["full_page_writes"] else failure
        advice = "Turn it on in PostgreSQL's settings, and those of this database and role."
        yield judged("durability", f"A power cut can lose answers, as this is off: {', '.join(off)}.", advice)
    else:
        yield ok("durability", "fsync, synchronous_commit and full_page_writes are on.")
    used, most = _one("SELECT sum(numbackends) FROM pg_stat_database"), int(_one("SHOW max_connections"))
    found, advice = f"{used} of PostgreSQL's {most} are in use.", "Raise max_connections, or run fewer processes."
    yield warning("connections", found, advice) if used > BUSY_SHARE * most else ok("connections", found)


def _one(query: str) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchone()[0]
