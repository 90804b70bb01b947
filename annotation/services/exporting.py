"""A study's ratings as the long table, and its items as they can be launched again."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from annotation.errors import UserError
from annotation.formats.checks import ANY
from annotation.formats.ratings_table import TUNING, RatingRow, RatingsTable
from annotation.formats.text import counted, listed
from annotation.models import Rater, Rating, Split, Study
from annotation.models.rater import group_of
from annotation.models.study import GROUP_POOL_PREFIX
from annotation.services.splitting import part_finder

FETCH_ROWS = 1000
# RatingRow's fields, and where each is stored. Neither content nor a platform id is among them.
SOURCES = {
    "item": "assignment__item__key",
    "rater": "assignment__rater__name",
    "kind": "assignment__rater__kind",
    "order": "assignment__order",
    "seat": "assignment__state",
    "steps": "assignment__item__steps",
    "cluster": "assignment__item__cluster",
    "rater_group": "assignment__pool",
    "excluded": "assignment__rater__excluded_at",
    **{name: name for name in ("label", "step", "choice", "status", "seconds", "answered_at", "probabilities")},
}


@dataclass(frozen=True)
class Selection:
    """Which ratings to export. By default, those that the report counts."""

    include_late: bool = False
    include_excluded: bool = False
    kind: str | None = None
    group: str | None = None
    rater: str | None = None


def ratings_table(study: Study, selection: Selection = Selection()) -> RatingsTable:
    ratings, settings = _ratings(study), study.settings
    for _, _, kept in _filters(study, selection):
        ratings = ratings.filter(kept)
    rows = _rows(study, ratings, SOURCES | {"metadata": "assignment__item__metadata", "reason": "reason"})
    wanted = {"rater_group": settings.quotas, "reason": settings.ask_reason, "excluded": selection.include_excluded}
    wanted["tuning_part"] = Split.objects.filter(study=study).exists()
    return RatingsTable(study.task.labels, study.metadata_fields, rows, [name for name in wanted if wanted[name]])


def left_out(study: Study, selection: Selection = Selection()) -> list[str]:
    """Sentences on what an export lacks, and why. Each rating is counted under its first cause."""
    ratings, notes = _ratings(study), []
    for noun, why, kept in _filters(study, selection):
        if count := ratings.filter(~kept).count():
            notes.append(f"Left out {counted(count, noun)}{why}")
        ratings = ratings.filter(kept)
    if not ratings.exists():
        notes.append("No rating is left to export." if notes else "Nobody has rated anything yet.")
    return notes


def rating_rows(study: Study) -> Iterator[RatingRow]:
    """Every rating, late and excluded ones too, without its item's metadata."""
    return _rows(study, _ratings(study), SOURCES)


def tuning_rows(study: Study) -> Iterator[RatingRow]:
    """The tuning items' ratings, less those by excluded people."""
    kept = Q(assignment__item__part__name=TUNING, assignment__rater__excluded_at=None)
    return _rows(study, _ratings(study).filter(kept), SOURCES)


def item_records(study: Study) -> Iterator[dict[str, Any]]:
    """With names masked, as raters saw them."""
    rows = study.items.order_by("position").values_list("key", "cluster", "content", "metadata")
    for key, cluster, content, metadata in rows.iterator(chunk_size=FETCH_ROWS // 5):
        yield {"id": key, "cluster": cluster, **content, **metadata}


def check_records(study: Study) -> Iterator[dict[str, Any]]:
    for check in study.check_items.order_by("position"):
        answers = [ANY if label is None else label for label in check.answers]
        yield {"check": check.kind, "answer": answers, "feedback": check.feedback, **check.content}


def _filters(study: Study, selection: Selection) -> Iterator[tuple[str, str, Q]]:
    """What is left out, why, and what is kept."""
    if kind := selection.kind:
        if kind not in Rater.Kind.values:
            raise UserError(f"A rater's kind is human or model, not {kind!r}.")
        yield "rating", f" by raters who are not of the kind {kind}.", Q(assignment__rater__kind=kind)
    if group := selection.group:
        groups = [quota.group for quota in study.settings.quotas]
        if group not in groups:
            hint = f"There are {listed(groups)}." if groups else "This study has no quotas, so ask for none."
            raise UserError(f"There is no group {group!r}. {hint}")
        yield "rating", f" from outside the group {group!r}.", Q(assignment__pool=GROUP_POOL_PREFIX + group)
    if name := selection.rater:
        if not name.isprintable() or not study.raters.filter(name=name).exists():
            raise UserError(f"There is no rater {name!r}. Give a pseudonym such as rater-1, or a judge's name.")
        yield "rating", f" by raters other than {name!r}.", Q(assignment__rater__name=name)
    if not selection.include_excluded:
        yield "rating", " by excluded raters.", Q(assignment__rater__excluded_at=None)
    if not selection.include_late:
        yield "late answer", ", given after a seat was reassigned.", ~Q(status=Rating.Status.LATE)


def _ratings(study: Study) -> QuerySet[Rating]:
    """By way of the raters: the study's own index would lead through every free seat too."""
    return Rating.objects.filter(assignment__rater__study=study)


def _rows(study: Study, ratings: QuerySet[Rating], sources: dict[str, str]) -> Iterator[RatingRow]:
    """One query, and so one consistent view of a study that is still being rated."""
    part_of = part_finder(study)
    ordered = ratings.order_by("assignment__item__position", "assignment__rater_id", "assignment__order", "step")
    for values in ordered.values_list(*sources.values()).iterator(chunk_size=FETCH_ROWS):
        fields = dict(zip(sources, values, strict=True))
        fields["order"], fields["reason"] = fields["order"] or None, fields.get("reason") or None
        fields["rater_group"], fields["excluded"] = group_of(fields["rater_group"]), fields["excluded"] is not None
        fields["tuning_part"] = part_of(fields["item"], fields["cluster"])
        yield RatingRow(**fields, counterfactual=fields["step"] > fields["steps"])
