"""The column in which a split study's export gives each item's part."""

import polars as pl

from annotation.formats.ratings_columns import metadata_name
from annotation.formats.ratings_frame import PART, is_export
from annotation.formats.ratings_table import PARTS


def read_parts(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The frame, and a note if the column is only metadata. Rows that were added by hand take their item's part."""
    if PART not in frame.columns:
        return frame, []
    given = pl.col(PART).str.strip_chars().replace("", None)
    filled = frame.with_columns(given.fill_null(given.min().over("item")))
    parts = filled.select("item", PART).unique()
    if is_export(frame) and parts["item"].is_unique().all() and set(parts[PART]) <= set(PARTS):
        return filled, []
    why = f"does not give each item one of {', '.join(PARTS)}" if is_export(frame) else "is not from a study's export"
    note = f"The column “{PART}” {why}, so it is only metadata, and no figure is held out."
    return frame.rename({PART: metadata_name(PART, set(frame.columns))}), [note]
