"""Putting an audit's judge among its study's raters. Its verdicts are copied, so no call is made."""

from collections.abc import Callable, Mapping
from typing import Any

from django.db import transaction

from annotation.audits.plan import Model
from annotation.models import Assignment, AuditStudy, Judge, Rating, Study
from annotation.services.judges import judge_rater
from annotation.services.seating import lay_out_seats

SUFFIX = " (audit)"  # leaves the model's own name free for `blindpanel judge`


@transaction.atomic
def copy_judge(link: AuditStudy, model: Model, verdict_on: Callable[[str, str], Mapping[str, Any] | None]) -> None:
    """`verdict_on` takes an item's id and an order, and gives a `label` and `probabilities`.

    The judge's fingerprint is the audit's, so nothing can resume it and spend money.
    """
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
    for seat, key, content, order in rater.assignments.values_list("pk", "item__key", "item__content", "order"):
        said, options = verdict_on(key, order), study.task.screen(content, order=order, answers={}).options
        assert said is not None, "only items that were judged in every order are drawn"
        choice = next(one.value for one in options if study.task.decode(one.value, order=order) == said["label"])
        verdict = {"choice": choice, "label": said["label"], "probabilities": said["probabilities"]}
        ratings.append(Rating(assignment_id=seat, step=1, status=Rating.Status.ANSWERED, **verdict))
    Rating.objects.bulk_create(ratings)
    rater.assignments.update(state=Assignment.State.DONE)
