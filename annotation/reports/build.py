"""From ratings to the report, as plain data. Every rendering is made from what this returns."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any, cast

import polars as pl

from annotation.errors import UserError
from annotation.formats.ratings_frame import PART, frame_of, without_excluded
from annotation.formats.ratings_table import RatingRow
from annotation.formats.text import counted
from annotation.kinds.base import Level
from annotation.kinds.pair import Pair
from annotation.reports.analysis import Analysis
from annotation.reports.background import QUESTION_FIELD, VAGUE_WEIGHT, WEIGHT_FIELDS, Background, Fields
from annotation.reports.cautions import cautions
from annotation.reports.design import Design
from annotation.reports.exclusions import exclusions
from annotation.reports.figures.people import statuses
from annotation.reports.figures.quality import quality
from annotation.reports.figures.tuning import by_part
from annotation.reports.findings import summary
from annotation.reports.labels import Labels, coded
from annotation.reports.methods import methods
from annotation.reports.options import DEFAULT_EPSILON, Options
from annotation.reports.plain import as_plain
from annotation.reports.position import on_blinding
from annotation.reports.pseudonyms import small_slices, without_platform_ids
from annotation.reports.simulated import TITLE_MARK, in_voice
from annotation.reports.units import numbered
from annotation.stats.bootstrap import DRAWS

FORMAT_VERSION = 1
MAX_QUESTIONS = 20
MIN_ITEMS_A_QUESTION = 10


def build_report(
    design: Design,
    ratings: pl.DataFrame | Iterable[RatingRow],
    *,
    seed: int,
    options: Options = Options(),
    background: Background = Background(),
) -> dict[str, Any]:
    if seed < 0:
        raise UserError("The seed cannot be negative.")
    everything = ratings if isinstance(ratings, pl.DataFrame) else frame_of(ratings, design.task.labels)
    notes, kept = list(design.notes), without_excluded(everything)
    analysis, frame, slices, cluster = _prepared(design, kept, seed, options, background, notes)
    apart = frame["counterfactual"]
    main = frame.filter(~apart) if apart.any() else frame
    report: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "study": _study(design, analysis.labels, frame),
        "settings": {
            "epsilon": analysis.epsilon,
            "consensus": options.consensus,
            "cluster": cluster if options.cluster else None,
            "weight": analysis.weight,
            "defaults": [name for name in ("level", "epsilon") if getattr(options, name) is None],
        },
        "notes": notes,
        "bootstrap": _resampled(design, frame, seed),
        **analysis.whole(main),
        "slices": {values.name: analysis.sliced(main, values.filter(~apart)) for values in slices},
    }
    if apart.any():
        report["counterfactual"] = analysis.whole(frame.filter(apart), counterfactual=True)
        # The top-level counts cover every rating, so that no failure hides among the counterfactuals.
        report["humans"]["statuses"] = statuses(frame, pl.col("kind") == "human")
        for name, judge in report["judges"].items():
            judge["statuses"] = statuses(frame, (pl.col("kind") == "model") & (pl.col("rater") == name))
    for name, run in design.judges.items():
        report["judges"][name] = {"model": run.model, "state": run.state, "note": run.note} | report["judges"][name]
        if run.setup:
            report.setdefault("setups", {})[name] = asdict(run.setup)
    if PART in main.columns:
        report["tuning"] = by_part(analysis, main)
    if design.quality:
        report["quality"] = quality(design.quality, seed=seed)
    plain: dict[str, Any] = as_plain(report)
    if design.exclusion_reasons or len(kept) < len(everything):
        again, frame, _, _ = _prepared(design, everything, seed, replace(options, by=()), background, [])
        with_everyone = as_plain(again.headlines(frame.filter(~pl.col("counterfactual"))))
        plain["exclusions"] = exclusions(everything, design.exclusion_reasons, plain, with_everyone)
    if "blinding" in plain:
        plain["blinding"]["verdict"] = in_voice(plain, " ".join(on_blinding(plain)))
    return {"summary": summary(plain), "warnings": cautions(plain), **plain, "methods": methods(plain)}


def _prepared(
    design: Design, frame: pl.DataFrame, seed: int, options: Options, background: Background, notes: list[str]
) -> tuple[Analysis, pl.DataFrame, list[pl.Series], str]:
    """Also gives the numbered frame, the fields to slice it by, and the name of the clusters' field."""
    fields = Fields(frame, background)
    level = cast(Level, options.level or design.task.level)
    labels, codes = coded(frame, design.task.labels, level, paired=isinstance(design.task, Pair))
    clusters = _clusters(frame, fields, options, notes)
    weight = _weight_field(fields, options)
    slices = [fields.to_slice_by(name) for name in options.by] + _questions(frame, fields)

    notes += small_slices(frame, [values for values in slices if fields.describes_people(values)])

    frame = numbered(frame, codes, clusters)
    if weight:
        frame = frame.with_columns(weight=fields.of_items(weight, "sampling weight"))
    if background.lengths is not None:
        frame = frame.join(background.lengths, "item", "left", maintain_order="left")
    if not options.real_names:
        frame, slices = without_platform_ids(frame, slices, notes)

    epsilon = DEFAULT_EPSILON if options.epsilon is None else options.epsilon
    unclear = None if weight or options.weight else fields.known(VAGUE_WEIGHT)
    analysis = Analysis(design, labels, background, options, epsilon, weight, unclear, seed)
    return analysis, frame, slices, clusters.name


def _study(design: Design, labels: Labels, frame: pl.DataFrame) -> dict[str, Any]:
    wording, values = design.task.wording, labels.values
    return {
        "slug": design.slug,
        "title": TITLE_MARK * design.simulated + design.title,
        "simulated": design.simulated,
        "kind": design.kind,
        "question": wording.question,
        "labels": list(labels.names),
        "groups": list(wording.groups),
        "level": labels.level,
        "range": [float(values.min()), float(values.max())] if values is not None and len(values) else None,
        "labels_are_numbers": labels.are_numbers,
        "continuous": labels.continuous,
        "stepwise": design.kind == "progression" or bool((frame["step"] > 1).any()),
        "stop_at_first_no": wording.stop_at_first_no,
        "items": design.items,
        "raters_per_item": design.raters_per_item,
    }


def _resampled(design: Design, frame: pl.DataFrame, seed: int) -> dict[str, int]:
    by_people = (frame["kind"] == "human") & frame["label"].is_not_null()
    return {
        "seed": seed,
        "draws": DRAWS,
        "items": design.items if design.slug is None else frame["item"].n_unique(),
        "clusters": frame["group"].n_unique(),
        "rated_clusters": frame["group"].filter(by_people).n_unique(),
    }


def _clusters(frame: pl.DataFrame, fields: Fields, options: Options, notes: list[str]) -> pl.Series:
    clusters = fields.of_items(options.cluster or "cluster", "cluster")
    if options.cluster and (alone := frame["item"].filter(clusters.is_null()).n_unique()):
        if clusters.null_count() == len(clusters):
            raise UserError(f"No rated item has a value in the field {clusters.name!r}, so it cannot be the cluster.")
        notes.append(f"With no “{clusters.name}”, and so each taken as its own cluster: {counted(alone, 'item')}.")
    return clusters


def _weight_field(fields: Fields, options: Options) -> str | None:
    if options.weight is None:
        return next((field for name in WEIGHT_FIELDS if (field := fields.known(name))), None)
    return None if options.weight == "none" else fields.of_ratings(options.weight).name


def _questions(frame: pl.DataFrame, fields: Fields) -> list[pl.Series]:
    """Agreement pooled over questions is inflated, so a field that names a few is always sliced by."""
    if not fields.known(QUESTION_FIELD):
        return []
    values = fields.to_slice_by(QUESTION_FIELD)
    most = min(MAX_QUESTIONS, frame["item"].n_unique() // MIN_ITEMS_A_QUESTION)
    return [values] if 1 < values.drop_nulls().n_unique() <= most else []
