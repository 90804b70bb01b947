"""An audit's rows as a file. Each method lists its own in annotation/audits/METHOD/export.py."""

import codecs
import csv
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, BinaryIO

from annotation.errors import UserError
from annotation.formats.items_export import write_items
from annotation.formats.ratings_table import csv_cell
from annotation.models import Audit

Rows = Sequence[Mapping[str, Any]]


def _write_csv(rows: Rows, file: BinaryIO) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    writer.writerow(map(csv_cell, columns))
    writer.writerows([csv_cell(row.get(name)) for name in columns] for row in rows)


FORMATS: dict[str, Callable[[Rows, BinaryIO], None]] = {"csv": _write_csv, "jsonl": write_items}


def write_export(audit: Audit, format: str, file: BinaryIO) -> None:
    """Nothing has been written when it raises UserError."""
    if audit.private:
        raise UserError(f"{audit.name} is aggregate-only, so its texts are not exported. Its report has the figures.")
    if format not in FORMATS:
        raise UserError(f"Cannot write {format[:20]!r}. Choose one of {', '.join(FORMATS)}.")
    rows = list(import_module(f"annotation.audits.{audit.method}.export").export_rows(audit))
    if not rows:
        raise UserError(f"{audit.name} has no results to export yet. Resume it, or wait for it.")
    FORMATS[format](rows, file)
