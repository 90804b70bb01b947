"""Raters' pages. The link always shows where its rater stands, so reloading it is always right."""

import re

from django.http import HttpResponse, HttpResponseRedirect

from annotation.kinds.screen import InvalidChoice
from annotation.models import Rater, Rating
from annotation.services import people
from annotation.services.answering import NotYourTurn, record_answer
from annotation.services.assigning import Turn, has_worked, may_resume, next_turn, why_no_room
from annotation.web.problems import problem
from annotation.web.visit import Visit, visit_view

LATE = (
    "That item was no longer yours: it went to someone else while you were away. "
    "Your answer is on record as work done, but it is not used in the results."
)


@visit_view
def study_link(visit: Visit) -> HttpResponse:
    if visit.request.method != "POST":
        return _where_they_stand(visit)
    action, rater = visit.request.POST.get("do", "answer"), visit.rater
    if action == "decline":
        return visit.page("declined")
    if action == "consent":
        people.consent(visit.study, visit.visitor)
    elif rater is None:
        text = "Nothing was recorded. Use the link and the browser with which you began."
        return _not_counted(visit, "We could not tell who you are", text)
    elif action == "start":
        people.start(rater)
    elif action == "resume":
        people.resume(rater)
    else:
        return _answer(visit, rater, skip=action == "skip")
    return HttpResponseRedirect(visit.url())


@visit_view
def leave(visit: Visit) -> HttpResponse:
    rater, action = visit.rater, visit.request.POST.get("do")
    if rater is not None and rater.ending != Rater.Ending.ERASED:
        if action not in ("stop", "erase"):
            return visit.page("leave", ended=bool(rater.ending))
        (people.stop if action == "stop" else people.erase)(rater)
    return HttpResponseRedirect(visit.url())


def _where_they_stand(visit: Visit, *, error: str = "") -> HttpResponse:
    study, rater = visit.study, visit.rater
    if rater is None:
        ending = why_no_room(study)
        return _ending(visit, ending) if ending else visit.page("consent")
    if not rater.started_at and not rater.ending:
        return visit.page("instructions")
    turn = next_turn(rater)
    if not isinstance(turn, Turn):
        return _ending(visit, turn)
    most = min(study.settings.items_per_rater or study.item_count, study.item_count)
    progress = {"done": rater.items_done, "number": rater.items_done + 1, "most": most}
    return visit.page("rate", status=400 if error else 200, turn=turn, progress=progress, error=error)


def _ending(visit: Visit, ending: Rater.Ending) -> HttpResponse:
    rater, settings = visit.rater, visit.study.settings
    earned = rater is not None and has_worked(rater)
    return visit.page(
        "finish",
        ending=ending.value,
        code=settings.completion_code if earned else None,
        completion_url=settings.completion_url if earned else None,
        resumable=rater is not None and may_resume(rater),
        erasable=rater is not None and ending != Rater.Ending.ERASED,
    )


def _answer(visit: Visit, rater: Rater, *, skip: bool) -> HttpResponse:
    """A redirect means that this very answer is committed. Any other outcome gets a page that says so."""
    form = visit.request.POST
    token, step = form.get("token", ""), form.get("step", "")
    choice = None if skip else form.get("choice", "")
    if not re.fullmatch(r"[0-9a-f]{32}", token) or not re.fullmatch(r"[0-9]{1,6}", step):
        return _not_counted(visit, "That form was incomplete", "Nothing was recorded from it.", status=400)
    try:
        rating = record_answer(rater=rater, token=token, step=int(step), choice=choice)
    except InvalidChoice:
        return _where_they_stand(visit, error="Choose one of the answers, then submit.")
    except NotYourTurn as error:
        return _not_counted(visit, "That answer was not recorded", str(error))
    if rating.status == Rating.Status.LATE:
        return _not_counted(visit, "That answer came too late", LATE)
    if rating.choice != choice:
        return _not_counted(visit, "You had already answered this", "Answers are final, so your first one stands.")
    return HttpResponseRedirect(visit.url())


def _not_counted(visit: Visit, heading: str, text: str, *, status: int = 409) -> HttpResponse:
    return problem(visit.request, heading, text, status=status, onward=visit.url())
