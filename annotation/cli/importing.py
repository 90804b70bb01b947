"""The command that adds earlier human ratings to a study."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from annotation.cli.reading import with_columns
from annotation.cli.startup import start_django
from annotation.cli.terminal import Slug, say, writing
from annotation.formats.columns import Columns
from annotation.formats.ratings_table import csv_cell
from annotation.formats.text import counted

if TYPE_CHECKING:
    from annotation.services.importing import Imported


@with_columns
def import_files(
    slug: Slug,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Ratings, in any form that agree reads.")],
    maps: Annotated[
        list[str] | None, typer.Option("--map", metavar="OLD=NEW", help="Read a label as the study's. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and count, but store nothing.")] = False,
    key_file: Annotated[
        Path | None, typer.Option("--pseudonyms", metavar="FILE", help="Write imported raters' pseudonyms as CSV.")
    ] = None,
    *,
    columns: Columns,
) -> None:
    """Add ratings that people gave elsewhere to a study, so that judges can be compared with them."""
    start_django()
    from annotation.formats.earlier_ratings import label_map
    from annotation.services import importing
    from annotation.services.imported_pool import pseudonyms
    from annotation.services.launching import find_study

    study = find_study(slug)
    mapping = label_map(maps or (), study.task.labels)
    imported = importing.import_files(study, files, columns, mapping=mapping, dry_run=dry_run, tell=say)
    _describe(imported, "Would import" if dry_run else "Imported")
    if key_file and not dry_run:
        _write_pseudonyms(pseudonyms(study), key_file)


def _describe(imported: "Imported", verb: str) -> None:
    if not imported.count:
        say("The study already has all of these ratings. Nothing changed.")
    else:
        people, items = counted(len(imported.raters), "person", "people"), counted(imported.items, "item")
        labels = ", ".join(f"{count:,} {label!r}" for label, count in imported.labels.most_common())
        say(f"{verb} {counted(imported.count, 'rating')} of {items} by {people}: {labels}.")
        if imported.known:
            say(f"Passed over {counted(imported.known, 'rating')} that the study already has.")
    for note in imported.notes:
        say(note)


def _write_pseudonyms(by_name: Mapping[str, str], path: Path) -> None:
    with writing(path) as file:
        csv.writer(file).writerows([("name", "rater"), *(map(csv_cell, pair) for pair in by_name.items())])
