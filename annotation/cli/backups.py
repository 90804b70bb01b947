"""The commands that back up and restore an installation, and move one study."""

import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from annotation.cli.startup import start_django
from annotation.cli.studies import give_links
from annotation.cli.terminal import Slug, printable, say
from annotation.errors import UserError
from annotation.formats.text import counted

if TYPE_CHECKING:
    from annotation.formats.snapshot_file import Kind, Snapshot, Total

Target = Annotated[Path, typer.Argument(metavar="FILE", help="The file to write, or - for standard output.")]
Source = Annotated[Path, typer.Argument(metavar="FILE", help="The file to read, or - for standard input.")]
Check = Annotated[bool, typer.Option("--check", help="Verify the file and say what it holds; change nothing.")]
Moved = Annotated[
    bool,
    typer.Option(
        "--moved", help="The original has been stopped since before the file was written, so no payment is in doubt."
    ),
]
COUNTED = {"study": "studies", "item": "items", "rater": "raters", "rating": "ratings", "audit": "audits"}
NOTHING_HERE = "there is no study or audit here. Are BLINDPANEL_HOME and DATABASE_URL those of the server?"


def backup(file: Target) -> None:
    """Write the whole installation to one file. Raters and judges can go on meanwhile."""
    start_django(migrate=False)  # a backup before an upgrade must be of the database as it was
    from django.db import connection

    from annotation.services.backups.installation import write_backup
    from annotation.services.database import prepare_database

    with _explained("No backup was written"):
        if not connection.introspection.table_names():
            prepare_database()
        with _writing(file, "backup") as stream:
            totals = write_backup(stream)
            if not _holds_work(totals):
                _spare_earlier_backup(file)
    say(f"Backed up {_contents(totals)}. Keep the file private: it holds the secret key and raters' platform ids.")
    if not _holds_work(totals):
        say(f"Warning: {NOTHING_HERE}")


def restore(
    file: Source,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the data that is here, after backing it up in BLINDPANEL_HOME.")
    ] = False,
    moved: Moved = False,
    check: Check = False,
    ignore_connections: Annotated[
        bool, typer.Option("--ignore-connections", help="Go on though other programs have the database open.")
    ] = False,
) -> None:
    """Restore a backup, onto SQLite or PostgreSQL. Stop the servers and workers first."""
    start_django(migrate=not check)
    from annotation.services.backups.installation import others_are_connected, restore_backup

    with _explained("Nothing was restored"), _reading(file, "backup") as snapshot:
        if check:
            print(f"A whole backup: {_described(snapshot)}.")
            return
        if not ignore_connections and others_are_connected():
            raise UserError(
                "Another program has the database open, so nothing was restored. Stop every server, worker and "
                "scheduler first. If it is only a pooler or a monitor, add --ignore-connections."
            )
        restored = restore_backup(snapshot, replace=replace, moved=moved)
    say(f"Restored {_described(snapshot)}.")
    if restored.replaced:
        say(f"What was here before is backed up in {restored.replaced}.")
    for note in restored.notes:
        say(note)


def archive(slug: Slug, file: Target) -> None:
    """Write one study, whole, to a file that another installation can take. The study goes on."""
    start_django()
    from annotation.services.backups.archiving import write_archive
    from annotation.services.launching import find_study

    study = find_study(slug)
    with _explained("No archive was written"), _writing(file, "archive") as stream:
        totals = write_archive(study, stream)
    say(f"Archived {_contents(totals)}. The file holds raters' platform ids and words: to publish, use `export`.")


def unarchive(
    file: Source,
    slug: Annotated[str | None, typer.Option(help="A new slug, and so a new link. By default its own.")] = None,
    team: Annotated[str | None, typer.Option(help="The team whose study it is. By default the operator's.")] = None,
    moved: Moved = False,
    check: Check = False,
    share_replies: Annotated[
        bool | None,
        typer.Option(
            help="Let other studies reuse all of its stored model replies, or none. "
            "By default only those that its own judges would otherwise ask for again.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Add an archived study beside those that are here, and print the raters' link. Servers can keep running."""
    start_django(migrate=not check)
    from annotation.services.backups.unarchiving import unarchive_study
    from annotation.services.launching import find_team

    with _explained("Nothing was added"), _reading(file, "archive") as snapshot:
        if check:
            print(printable(f"A whole archive of {snapshot.header.about.get('slug')}: {_described(snapshot)}."))
            return
        owner = None if team is None else find_team(team)
        added = unarchive_study(snapshot, slug=slug, team=owner, moved=moved, share_replies=share_replies)
    say(f"Unarchived {added.study.slug}: {_described(snapshot)}.")
    for note in added.notes:
        say(note)
    give_links(added.study)


def _holds_work(totals: Mapping[str, "Total"]) -> bool:
    return "annotation_study" in totals or "annotation_audit" in totals


def _spare_earlier_backup(file: Path) -> None:
    """On the night after a disk is lost, a scheduled backup would put nothing in place of the only copy."""
    from annotation.formats.snapshot_file import verified

    if str(file) != "-" and file.exists() and file.stat().st_size:
        earlier = verified(file, "backup")
        if _holds_work(earlier.totals):
            raise UserError(f"No backup was written, as {NOTHING_HERE} {file} still holds {_described(earlier)}.")


@contextmanager
def _writing(file: Path, kind: "Kind") -> Iterator[BinaryIO]:
    from annotation.services.backups.private_file import private_file

    if str(file) != "-":
        with private_file(file, kind) as stream:
            yield stream
    elif sys.stdout.isatty():
        raise UserError("A terminal cannot show this. Name a file, or redirect the output.")
    else:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()


@contextmanager
def _reading(file: Path, kind: "Kind") -> Iterator["Snapshot"]:
    from annotation.formats.snapshot_file import verified
    from annotation.services.backups.schemas import is_older, scratch_folder

    with scratch_folder() as folder:
        if str(file) == "-":  # it is read twice
            with (file := folder / "standard-input").open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        snapshot = verified(file, kind)
        if is_older(snapshot):
            say("It has an earlier release's tables, which are migrated as it is read.")
        yield snapshot


@contextmanager
def _explained(outcome: str) -> Iterator[None]:
    """A full disk or a lost connection is no fault of the program's."""
    from django.db import InterfaceError, OperationalError

    try:
        yield
    except (OperationalError, InterfaceError) as error:
        raise UserError(f"{outcome}, as the database failed: {error}") from error
    except OSError as error:
        raise UserError(f"{outcome}: {error}") from error


def _described(snapshot: "Snapshot") -> str:
    from annotation.services.backups.doubts import when

    header = snapshot.header
    origin = f"taken at {when(header.taken_at)} from Blindpanel {header.release} on {header.database}"
    return printable(f"{_contents(snapshot.totals)}, {origin}")


def _contents(totals: Mapping[str, "Total"]) -> str:
    found = ((totals.get(f"annotation_{noun}"), noun, plural) for noun, plural in COUNTED.items())
    return ", ".join(counted(total.rows, noun, plural) for total, noun, plural in found if total) or "no studies"
