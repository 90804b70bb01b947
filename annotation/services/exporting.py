"""A study's ratings as the long table, and the report built from that same table."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from annotation.formats.ratings_table import RatingRow, RatingsTable
from annotation.models import Judge, Rating, Study
from annotation.reports.build import build_report
from annotation.reports.design import Design, JudgeRun

# RatingRow's fields, and where each is stored. Neither content nor a platform id is among them.
SOURCES = {
    "item": "assignment__item__key",
    "rater": "assignment__rater__name",
    "kind": "assignment__rater__kind",
    "order": "assignment__order",
    "seat": "assignment__state",
    "steps": "assignment__item__steps",
    "cluster": "assignment__item__cluster",
    **{name: name for name in ("label", "step", "choice", "status", "seconds", "answered_at", "probabilities")},
}


def ratings_table(study: Study, *, include_late: bool = False) -> RatingsTable:
    ratings = _ratings(study) if include_late else _ratings(study).exclude(status=Rating.Status.LATE)
    rows = _rows(ratings, SOURCES | {"metadata": "assignment__item__metadata"})
    return RatingsTable(study.task.labels, study.metadata_fields, rows)


def late_answers(study: Study) -> int:
    return _ratings(study).filter(status=Rating.Status.LATE).count()


def study_report(study: Study, *, seed: int | None = None) -> dict[str, Any]:
    settings = study.settings
    judges = Judge.objects.filter(rater__study=study).select_related("rater").order_by("pk")
    design = Design(
        slug=settings.slug,
        title=settings.title,
        kind=settings.kind,
        task=study.task,
        items=study.item_count,
        raters_per_item=settings.raters_per_item,
        judges={judge.rater.name: JudgeRun(judge.model, judge.state, judge.note) for judge in judges},
    )
    return build_report(design, _rows(_ratings(study), SOURCES), seed=settings.seed if seed is None else seed)


def _ratings(study: Study) -> QuerySet[Rating]:
    return Rating.objects.filter(assignment__study=study)


def _rows(ratings: QuerySet[Rating], sources: dict[str, str]) -> Iterator[RatingRow]:
    """One query, and so one consistent view of a study that is still being rated."""
    ordered = ratings.order_by("assignment__item__position", "assignment__rater_id", "assignment__order", "step")
    for values in ordered.values_list(*sources.values()).iterator():
        fields = dict(zip(sources, values, strict=True))
        fields["order"] = fields["order"] or None
        yield RatingRow(**fields, counterfactual=fields["step"] > fields["steps"])
