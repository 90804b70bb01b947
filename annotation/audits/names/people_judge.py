"""Putting an audit's judge among its study's raters. Its verdicts are copied, so no call is made."""

from collections.abc import Mapping

from django.db import transaction

from annotation.audits.plan import Model
from annotation.kinds.pair import CHOICES
from annotation.models import Assignment, AuditStudy, Judge, Rating, Study
from annotation.reports.names.sheets import Pair
from annotation.services.judges import judge_rater
from annotation.services.seating import lay_out_seats

SUFFIX = " (audit)"  # leaves the model's own name free for `blindpanel judge`


@transaction.atomic
def copy_judge(link: AuditStudy, model: Model, pairs: Mapping[str, Pair]) -> None:
    """`pairs` is by item id. Its fingerprint is the audit's, so nothing can resume it and spend money."""
    study, name = Study.objects.select_for_update(no_key=True).get(pk=link.study_id), model.name[:190] + SUFFIX
    if study.raters.filter(name=name).exists():
        return
    rater = judge_rater(study, name)
    Judge.objects.create(
        rater=rater,
        model=model.name,
        base_url=model.base_url,
        definition=model.settings.stored(),
        fingerprint=link.audit.fingerprint,
        state=Judge.State.FINISHED,
    )
    lay_out_seats(study, judge=rater)
    ratings = []
    for seat, key, order in rater.assignments.values_list("pk", "item__key", "order"):
        said = pairs[key]["ab"] if order == "ab" else pairs[key]["ba"]
        assert said is not None, "only pairs that were judged in both orders are drawn"
        choice = next(one for one in CHOICES if study.task.decode(one, order=order) == said["label"])
        verdict = {"choice": choice, "label": said["label"], "probabilities": said["probabilities"]}
        ratings.append(Rating(assignment_id=seat, step=1, status=Rating.Status.ANSWERED, **verdict))
    Rating.objects.bulk_create(ratings)
    rater.assignments.update(state=Assignment.State.DONE)
