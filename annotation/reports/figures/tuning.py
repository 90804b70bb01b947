"""A split study's judges on each part apart."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from annotation.formats.ratings_frame import PART
from annotation.formats.ratings_table import HELD_OUT, RELATED, TUNING
from annotation.reports.analysis import Analysis

OF_PEOPLE = ("raters", "labels", "labelled", "ties", "alpha", "raw_agreement")
WEIGHTED = "Its sampling weights are for the whole study, and do not hold once the tuning part is left out."


def by_part(analysis: Analysis, frame: pl.DataFrame) -> dict[str, Any]:
    """`frame` is numbered, and has no counterfactuals."""
    # The report's clusters can be wider than those that were drawn.
    beside_tuning = (pl.col(PART) == TUNING).any().over("group") & (pl.col(PART) == HELD_OUT)
    frame = frame.with_columns(pl.when(beside_tuning).then(pl.lit(RELATED)).otherwise(PART).alias(PART))
    tuning, held_out, related = (frame.filter(pl.col(PART) == name) for name in (TUNING, HELD_OUT, RELATED))
    compared, scored = (_compared(analysis.design.judges, part) for part in (tuning, held_out))
    figures = _with_only(analysis, scored).whole(held_out)
    for judge in figures["judges"].values():
        del judge["disagreements"]
        if analysis.weight:
            judge["ppi"] |= {"estimates": [], "reason": WEIGHTED}
    facts = analysis.design.split
    return {
        "seed": facts and facts.seed,
        "tried": tuning.filter(kind="model")["rater"].n_unique(),  # also a variant that never gave a label
        "scored": len(scored),
        "related_items": _rated(related)["item"].n_unique(),
        "tuning": _part(tuning, _with_only(analysis, compared).headlines(tuning)),
        "held_out": _part(held_out, figures) | {"differences": figures["differences"]},
        "leaks": {
            name: {
                "ran_before": facts and name in facts.ran_before,
                "quoted_items": facts and facts.quoted_items.get(name),
            }
            for name in scored
        },
    }


def _rated(part: pl.DataFrame) -> pl.DataFrame:
    return part.filter(pl.col("label").is_not_null(), kind="human")


def _compared(judges: Iterable[str], part: pl.DataFrame) -> list[str]:
    """Those that answered where people did."""
    answers = part.filter(pl.col("label").is_not_null(), kind="model").join(_rated(part), "unit", "semi")
    present = set(answers["rater"].unique())
    return [name for name in judges if name in present]


def _with_only(analysis: Analysis, names: list[str]) -> Analysis:
    design = replace(analysis.design, judges={name: analysis.design.judges[name] for name in names})
    return replace(analysis, design=design)


def _part(part: pl.DataFrame, figures: dict[str, Any]) -> dict[str, Any]:
    rated = _rated(part)
    return {
        "items": rated["item"].n_unique(),
        "clusters": rated["group"].n_unique(),
        "humans": {key: figures["humans"][key] for key in OF_PEOPLE if key in figures["humans"]},
        "judges": figures["judges"],
    }
