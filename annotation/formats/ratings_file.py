"""Ratings from files and data frames, checked and in one shape."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from annotation.errors import UserError
from annotation.formats import peers, private
from annotation.formats.columns import Columns
from annotation.formats.peers.potato import potato_files
from annotation.formats.ratings_columns import has_column, known_names, long_table
from annotation.formats.ratings_design import read_clusters, read_order, read_seconds, read_steps
from annotation.formats.ratings_frame import EXCLUDED, GROUP, METADATA, PART, PROBABILITY, SCHEMA, Ratings
from annotation.formats.ratings_kinds import one_kind_each, read_kinds
from annotation.formats.ratings_labels import label_notes, read_labels
from annotation.formats.ratings_panel import read_panel
from annotation.formats.ratings_parts import read_parts
from annotation.formats.table import ROW, Table, short_names, stacked
from annotation.formats.table_file import read_table
from annotation.formats.table_frame import frame_table
from annotation.formats.text import FileError, in_words, quoted
from annotation.formats.values import tidy_ids, without_formula_guards

UNSAID = Columns()
PLACEHOLDER = re.compile(r"[-–—:=]+|\(\D*\)|\[\D*\]")  # in a row of units or a rule under the header
DEFAULTS = {"step": 1, "steps": 1, "counterfactual": False}


def read_ratings(paths: Sequence[Path], columns: Columns = UNSAID) -> Ratings:
    """The files' ratings, stacked. A folder is Potato's output."""
    files = [file for path in map(Path, paths) for file in (potato_files(path) if path.is_dir() else [path])]
    if not files:
        raise UserError("Name at least one file of ratings.")
    known = known_names(columns) | peers.KNOWN_NAMES
    return ratings_of_tables([read_table(file, known, columns, peers.flatten) for file in files], columns)


def ratings_from_frame(frame: Any, columns: Columns = UNSAID) -> Ratings:
    """From a pandas or polars DataFrame, long or wide."""
    return ratings_of_tables([frame_table(frame)], columns)


def ratings_of_tables(tables: list[Table], columns: Columns) -> Ratings:
    _check_flags(columns)
    found = [peers.recognise(table) for table in tables]
    if not any(found):
        _check_named_columns(tables, columns)
    exports = peers.long_tables(found, columns)
    names = short_names([Path(table.source) for table in tables]) if len(tables) > 1 else [None]
    parts = [
        _checked(export or long_table(table, columns, file_rater=name), columns)
        for table, export, name in zip(tables, exports, names, strict=True)
    ]
    table = read_clusters(read_steps(one_kind_each(stacked(parts), columns.judges)))
    if table.frame.is_empty():
        table.refuse("holds no ratings")
    _refuse_repeats(table)
    frame = table.frame.select(
        *(
            pl.col(name) if name in table.frame else pl.lit(DEFAULTS.get(name), dtype).alias(name)
            for name, dtype in SCHEMA.items()
        ),
        *(name for prefix in (PROBABILITY, METADATA) for name in table.names if name.startswith(prefix)),
        *(name for name in (GROUP, EXCLUDED, PART) if name in table.frame),
    )
    frame, on_panel = read_panel(frame)
    frame, on_parts = read_parts(frame)
    notes = (*table.notes, *label_notes(frame, columns.missing), *on_panel, *on_parts)
    return Ratings(frame, tuple(private.IN_TEXT.sub("…", note) for note in notes))


def _check_flags(columns: Columns) -> None:
    if columns.decimal not in (None, ".", ","):
        raise UserError(f"--decimal takes '.' or ',', not {columns.decimal!r}.")
    if any(isinstance(several, str) for several in (columns.wide, columns.judges, columns.missing)):
        raise UserError("wide, judges and missing each take a list, not one text.")


def _check_named_columns(tables: Sequence[Table], columns: Columns) -> None:
    """A flag need not fit each of several files, but one that fits none is a slip."""
    for name in filter(None, (columns.item, columns.rater, columns.label, columns.kind, *columns.wide)):
        if not any(has_column(table, name) for table in tables):
            tables[0].named(name)


def _checked(table: Table, columns: Columns) -> Table:
    """What can be settled within one file."""
    table = without_formula_guards(table, table.names)
    table = table.replacing(tidy_ids(table.frame["item"]), tidy_ids(table.frame["rater"]))
    table.refuse_rows(pl.col("item").is_null(), lambda _: "the item is empty. Fill it in, or delete the row.")
    table.refuse_rows(pl.col("rater").is_null(), lambda _: "the rater is empty. Fill it in, or delete the row.")
    if PLACEHOLDER.fullmatch(first := table.frame["item"][0] if table.frame.height else ""):
        cause = f"{quoted(first)} looks like part of the header, not an item. Delete the row, or rename the item."
        raise FileError(table.source, (table.place(table.frame[ROW][0]), cause))
    table = read_kinds(table, named=bool(columns.kind))
    return read_labels(read_seconds(read_order(table), columns.decimal), columns)


def _refuse_repeats(table: Table) -> None:
    """Rows without a label may repeat: a rater can skip an item, or answer late, and get it again."""
    key = [name for name in ("item", "rater", "step", "order") if name in table.frame]
    rated = table.frame.select(*key, "label", ROW).drop_nulls("label")
    hashes = rated.select(key).hash_rows().sort()
    if not (hashes[1:] == hashes[:-1]).any():
        return
    again = rated.filter(~pl.struct(key).is_first_distinct())
    if again.is_empty():
        return
    row = again.row(0, named=True)
    earlier = rated.filter(pl.col(name).eq_missing(row[name]) for name in key)[ROW][0]
    (source, place), (first_source, first_place) = table.origin(row[ROW]), table.origin(earlier)
    where = in_words(first_place) + (f" of {first_source}" if row[ROW] >> 32 != earlier >> 32 else "")
    more = f" {again.height:,} ratings are repeats." if again.height > 1 else ""
    cause = (
        f"{quoted(row['rater'])} already rated the item {quoted(row['item'])} on {where}.{more} Keep one, "
        "or give each question or run its own item id or rater name."
    )
    raise FileError(source, (place, cause))
