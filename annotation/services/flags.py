"""Evidence on how a study's people answered. Nothing acts on it but a researcher."""

from django.db.models import BooleanField, ExpressionWrapper, Q

from annotation.models import Rating, Study
from annotation.stats.flags import Flag, Response, find_flags

__all__ = ["Flag", "study_flags"]


def study_flags(study: Study) -> dict[int, list[Flag]]:
    """By rater's pk, for those who have any, excluded or not. One query.

    Judges and imported raters have none: their times and screens were not ours to observe.
    """
    ratings = Rating.objects.filter(
        assignment__rater__study=study, assignment__pool__in=study.pools, status=Rating.Status.ANSWERED
    ).annotate(reasoned=ExpressionWrapper(~Q(reason=""), BooleanField()))
    seat = ("assignment__rater", "assignment__item", "step", "assignment__order")
    rows = ratings.values_list(*seat, "choice", "seconds", "signals", "reasoned")
    return find_flags(Response(rater, (item, step), *rest) for rater, item, step, *rest in rows)
