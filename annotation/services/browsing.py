"""Lists of a study's items, ratings and people. Each is a fixed number of queries, and none loads an item's body."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, IntegerField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotation.formats.text import unstorable
from annotation.models import Assignment, CheckItem, Item, Rater, Rating, Study, Trial
from annotation.services.permissions import NotFound

COUNTED = (Assignment.State.DONE, Assignment.State.SURPLUS)


@dataclass(frozen=True)
class ItemPages:
    """`item_list` for a paginator. Positions have no gaps, so the last page of a million costs what the first does."""

    study: Study

    def __len__(self) -> int:
        return self.study.item_count

    def __getitem__(self, page: slice) -> QuerySet[Item]:
        return item_list(self.study).filter(position__gt=page.start, position__lte=page.stop)


def item_list(study: Study) -> QuerySet[Item]:
    """Each has `rated`: by how many people whose ratings count."""
    seats = Assignment.objects.filter(state__in=COUNTED, rater__kind=Rater.Kind.HUMAN, rater__excluded_at=None)
    answered = Exists(Rating.objects.filter(assignment=OuterRef("pk")))  # not yet so while an import is written
    items = study.items.only("study", "position", "key", "cluster", "steps").order_by("position")
    return items.annotate(rated=_count(seats.filter(answered), "item"))


def item_at(study: Study, position: int) -> Item:
    item = study.items.filter(position=position).first()
    if item is None:
        raise NotFound(f"This study has items 1 to {study.item_count:,}.")
    return item


def rating_list(study: Study) -> QuerySet[Rating]:
    """With each one's `assignment.rater` and `assignment.item`. Filter it by either."""
    ratings = Rating.objects.filter(assignment__rater__study=study).select_related(
        "assignment__rater", "assignment__item"
    )
    return ratings.defer("assignment__item__content", "assignment__item__metadata").order_by("pk")


def people_list(study: Study) -> QuerySet[Rater]:
    """Each has `attention_passed`, `attention_failed`, `gold_passed`, `gold_failed` and `checks_skipped`."""
    hidden = (CheckItem.Kind.ATTENTION, CheckItem.Kind.GOLD)
    results = {
        f"{kind}_{result}": _count(Trial.objects.filter(item__kind=kind, result=result), "rater")
        for kind in hidden
        for result in (Trial.Result.PASSED, Trial.Result.FAILED)
    }
    skipped = _count(Trial.objects.filter(item__kind__in=hidden, result=Trial.Result.SKIPPED), "rater")
    return study.raters.filter(kind=Rater.Kind.HUMAN).annotate(**results, checks_skipped=skipped).order_by("pk")


def person_named(study: Study, name: str) -> Rater:
    person = None if unstorable(name) else people_list(study).filter(name=name).first()
    if person is None:
        raise NotFound("This study has nobody of that name. People are called rater-1, rater-2 and so on.")
    return person


def trial_list(rater: Rater) -> QuerySet[Trial]:
    return rater.trials.select_related("item").defer("item__content").order_by("pk")


def _count(rows: QuerySet[Any], of: str) -> Coalesce:
    counts = rows.filter(**{of: OuterRef("pk")}).values(of).annotate(n=Count("pk")).values("n")
    return Coalesce(Subquery(counts, output_field=IntegerField()), 0)
