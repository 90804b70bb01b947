"""Ratings as one polars frame, whatever they were read from. Every report is built from this."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from annotation.formats.ratings_table import RatingRow

PROBABILITY, METADATA = "p_", "meta_"
GROUP, EXCLUDED, PART = "rater_group", "excluded", "tuning_part"  # columns that a frame has only if its source does
SCHEMA: dict[str, type[pl.DataType]] = {
    "item": pl.String,
    "rater": pl.String,
    "kind": pl.String,  # human or model; a rater has one kind
    "label": pl.String,  # null unless the status is answered
    "step": pl.Int32,  # from 1
    "order": pl.String,  # ab, ba or null
    "choice": pl.String,  # or null
    "status": pl.String,
    "seconds": pl.Float64,  # or null
    "steps": pl.Int32,  # the item's, not counting a counterfactual
    "counterfactual": pl.Boolean,
    "cluster": pl.String,  # or null
}


@dataclass(frozen=True)
class Ratings:
    """`frame` has SCHEMA's columns, then a float `p_LABEL` for each label with probabilities, then a text
    `meta_FIELD` for every other column and perhaps a text GROUP and PART and a boolean EXCLUDED.
    No two rows with labels share their item, rater, step and order."""

    frame: pl.DataFrame
    notes: tuple[str, ...] = ()  # sentences on what reading assumed or left out


def is_export(frame: pl.DataFrame) -> bool:
    """Whether a file's ratings are a study's export, by two columns that nothing else has."""
    return {f"{METADATA}seat", f"{METADATA}answered_at"} <= set(frame.columns)


def without_excluded(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.filter(~pl.col(EXCLUDED)) if EXCLUDED in frame.columns else frame


def frame_of(rows: Iterable[RatingRow], labels: Iterable[str]) -> pl.DataFrame:
    """Without metadata, which a study keeps once for each item."""
    schema = SCHEMA | {GROUP: pl.String, EXCLUDED: pl.Boolean, PART: pl.String}
    plain: dict[str, list[Any]] = {name: [] for name in schema}
    shares: dict[str, list[float | None]] = {label: [] for label in labels}
    for row in rows:
        for name, column in plain.items():
            column.append(getattr(row, name))
        for label, column in shares.items():
            column.append(row.probabilities.get(label) if row.probabilities else None)
    probabilities = {PROBABILITY + label: column for label, column in shares.items()}
    frame = pl.DataFrame(plain | probabilities, schema=schema | dict.fromkeys(probabilities, pl.Float64))
    return frame.drop(name for name in (GROUP, EXCLUDED, PART) if not any(plain[name]))
