"""A study's report, built from the same table that its export holds."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl

from annotation.formats.ratings_frame import frame_of, without_excluded
from annotation.formats.text import counted
from annotation.kinds.pair import Pair
from annotation.kinds.scale import Scale
from annotation.models import Assignment, Rater, Study
from annotation.models.rater import IMPORTED
from annotation.reports.background import QUESTION_FIELD, VAGUE_WEIGHT, WEIGHT_FIELDS, Background, Texts, unmatched
from annotation.reports.build import build_report
from annotation.reports.design import Design
from annotation.reports.options import Options
from annotation.services.exporting import rating_rows
from annotation.services.judge_setups import judge_runs
from annotation.services.report_facts import exclusion_reasons, quality_of, with_own_fields
from annotation.services.tuning_leaks import split_facts


def study_report(
    study: Study,
    *,
    seed: int | None = None,
    options: Options = Options(),
    raters: pl.DataFrame | None = None,
    with_text: bool = True,
) -> dict[str, Any]:
    """`raters` describes people by pseudonym or platform id. Without text no item's body is loaded, so
    there is no length bias, and disagreements are listed by id alone."""
    settings, frame = study.settings, frame_of(rating_rows(study), study.task.labels)
    imported = set(study.raters.filter(pool=IMPORTED).values_list("name", flat=True))
    raters = None if raters is None else _by_pseudonym(study, raters)
    kept = without_excluded(frame)
    design = Design(
        slug=settings.slug,
        title=settings.title,
        kind=settings.kind,
        task=study.task,
        items=study.item_count,
        raters_per_item=settings.raters_per_item,
        judges=judge_runs(study, frame),
        notes=[*unmatched(kept, raters, "rater"), *_imported(kept, imported), *_surplus(study)],
        quotas={quota.group: quota.raters_per_item for quota in settings.quotas},
        imported=imported,
        exclusion_reasons=exclusion_reasons(study),
        quality=quality_of(study),
        simulated=study.simulated,
        split=split_facts(study, with_text=with_text),
    )
    raters = with_own_fields(study, raters) if options.by else raters
    items = _metadata(study, options)
    background = (
        Background(items, raters, _lengths(study), partial(_texts, study)) if with_text else Background(items, raters)
    )
    return build_report(
        design, frame, seed=settings.seed if seed is None else seed, options=options, background=background
    )


def _imported(frame: pl.DataFrame, names: set[str]) -> list[str]:
    count = len(frame.filter(pl.col("rater").is_in(names), kind="human"))
    return [f"Imported, and so not blinded or ordered by this study: {counted(count, 'human rating')}."] * bool(count)


def _surplus(study: Study) -> list[str]:
    count = (
        Assignment.objects.filter(rater__study=study, state=Assignment.State.SURPLUS).values("item").distinct().count()
    )
    why = "because someone was let back in after their seat had been refilled. Every rating counts"
    return [f"Rated by more people than were wanted: {counted(count, 'item')}, {why}."] * bool(count)


def _metadata(study: Study, options: Options) -> pl.DataFrame | None:
    asked = options.by or options.cluster or options.weight
    automatic = (QUESTION_FIELD, VAGUE_WEIGHT, *WEIGHT_FIELDS)
    names = [name for name in study.metadata_fields if asked or name.casefold() in automatic]
    if not names:
        return None
    rows = study.items.values_list("key", "metadata").iterator()
    table = [(key, *(_as_text(metadata.get(name)) for name in names)) for key, metadata in rows]
    # The first column is the key, whatever a field is called.
    header = ["item", *(f"meta_{name}" if name == "item" else name for name in names)]
    return pl.DataFrame(table, schema=dict.fromkeys(header, pl.String), orient="row")


def _as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _by_pseudonym(study: Study, raters: pl.DataFrame) -> pl.DataFrame:
    people = study.raters.filter(kind=Rater.Kind.HUMAN).exclude(platform_id="")
    renamed = raters.with_columns(pl.col("rater").replace(dict(people.values_list("platform_id", "name"))))
    return renamed.unique("rater", keep="first", maintain_order=True)


def _lengths(study: Study) -> pl.DataFrame | None:
    if not isinstance(study.task, Pair | Scale):
        return None
    lengths = [
        (key, len(content["text"]) if "text" in content else len(content["response_a"]) - len(content["response_b"]))
        for key, content in study.items.values_list("key", "content").iterator(chunk_size=500)
    ]
    return pl.DataFrame(lengths, schema={"item": pl.String, "length": pl.Int64}, orient="row")


def _texts(study: Study, keys: Sequence[str]) -> Texts:
    """As raters saw them, so with names masked."""
    found = study.items.filter(key__in=keys).values_list("key", "content")
    return {
        key: {name: _as_text(content[name]) or "" for name in study.task.fields if name in content}
        for key, content in found
    }
