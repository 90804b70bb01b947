"""Starting, estimating, watching and controlling a study's judges."""

from itertools import count
from typing import Any

from django.http import HttpResponse

from annotation.errors import UserError
from annotation.models import Judge, Role, Split, Study
from annotation.models.judge import PANEL
from annotation.services import estimate_words, remote_judging
from annotation.services.judge_choice import find_judge, judge_named, judge_numbered
from annotation.services.judge_control import request_cancel, request_pause
from annotation.services.judge_limits import Limits
from annotation.services.judge_prompt import first_prompt
from annotation.services.progress import judge_outcomes, judge_progress, overviews
from annotation.web.console.guards import for_study
from annotation.web.console.judge_form import JudgeForm, LimitsForm, changing, like
from annotation.web.console.pages import SignedIn, confirmed, done, study_page

MOST_OUTCOMES = 50


@for_study(Role.VIEWER)
def judges(request: SignedIn, study: Study) -> HttpResponse:
    return _judges_page(request, study)


@for_study(Role.VIEWER)
def runs(request: SignedIn, study: Study) -> HttpResponse:
    return study_page(request, study, "runs", "judges", {"runs": overviews([study])[0].judges})


@for_study(Role.EDITOR, action_of=judges)
def start(request: SignedIn, study: Study) -> HttpResponse:
    judge = remote_judging.request_judge(study, JudgeForm(request.POST).choice(), by=request.user)
    return done(request, f"Started {judge.rater.name}. It goes on if you leave this page.", "judges", study.slug)


@for_study(Role.EDITOR, action_of=judges)
def estimate(request: SignedIn, study: Study) -> HttpResponse:
    found = remote_judging.request_estimate(study, JudgeForm(request.POST).choice())
    words = {"figures": list(estimate_words.figures(found)), "caveats": list(estimate_words.caveats(found))}
    return _judges_page(request, study, estimate=words)


@for_study(Role.EDITOR, action_of=judges)
def resume(request: SignedIn, study: Study) -> HttpResponse:
    judge = find_judge(study, request.POST.get("judge", ""))
    remote_judging.request_resume(judge, Limits(), by=request.user)
    return done(request, f"Resumed {judge.rater.name}.", "judges", study.slug)


@for_study(Role.EDITOR, action_of=judges)
def pause(request: SignedIn, study: Study) -> HttpResponse:
    judge = find_judge(study, request.POST.get("judge", ""))
    request_pause(judge, by=request.user)
    return done(request, f"{judge.rater.name} is {judge.state}.", "judges", study.slug)


@for_study(Role.VIEWER)
def judge(request: SignedIn, study: Study, judge_id: int) -> HttpResponse:
    found = judge_numbered(study, judge_id)
    outcomes = judge_outcomes(found)
    context = {
        "stored": found,
        "judge": judge_progress(found.pk),
        "outcomes": outcomes[:MOST_OUTCOMES],
        "more_outcomes": len(outcomes[MOST_OUTCOMES:]),
        "parts": changing(found, request.POST or None).parts(),
    }
    return study_page(request, study, "judge", "judges", context | ({} if found.model == PANEL else _sent(found)))


@for_study(Role.VIEWER)
def progress(request: SignedIn, study: Study, judge_id: int) -> HttpResponse:
    context = {"judge": judge_progress(judge_numbered(study, judge_id).pk)}
    return study_page(request, study, "judge_meter", "judges", context)


@for_study(Role.EDITOR, action_of=judge)
def go_on(request: SignedIn, study: Study, judge_id: int) -> HttpResponse:
    found, limits = judge_numbered(study, judge_id), LimitsForm(request.POST).limits()
    remote_judging.request_resume(found, limits, by=request.user)
    return done(request, f"{found.rater.name} is running.", "judge", study.slug, judge_id)


@for_study(Role.EDITOR, action_of=judge)
def cancel(request: SignedIn, study: Study, judge_id: int) -> HttpResponse:
    found = judge_numbered(study, judge_id)
    confirmed(request)
    request_cancel(found, by=request.user)
    return done(request, f"{found.rater.name} is {found.state}.", "judge", study.slug, judge_id)


def _judges_page(request: SignedIn, study: Study, **more: Any) -> HttpResponse:
    form = JudgeForm(request.POST) if "model" in request.POST else _filled_in(request, study)
    servers = {family: remote_judging.allowed_servers(family) for family in remote_judging.SERVER_LISTS}
    chosen = form["server"].value()
    context = {
        "runs": overviews([study])[0].judges,
        "seats": study.item_count * len(study.task.orders),
        "form": form,
        "parts": form.parts(),
        "servers": servers,
        # One that is not listed stays chosen, so that the items never go to the default server unasked.
        "other_server": "" if any(chosen in listed for listed in servers.values()) else chosen,
        "local_models": remote_judging.allowed_local_models(),
        "is_split": Split.objects.filter(study=study).exists(),
        "ticked": request.POST.getlist("member"),
    }
    return study_page(request, study, "judges", "judges", context | more)


def _filled_in(request: SignedIn, study: Study) -> JudgeForm:
    """`from` names a judge of which to make a new version, or, with `whole`, one to start again on all items."""
    source = judge_named(study, request.GET.get("from", ""))
    if source is None or source.model == PANEL:
        return JudgeForm()
    if "whole" in request.GET:
        return like(source, source.rater.name, tuning_only=False)
    return like(source, _next_name(study, source), tuning_only=source.tuning_only)


def _next_name(study: Study, judge: Judge) -> str:
    stem, _, version = judge.rater.name.rpartition(" v")
    stem = (stem if stem and version.isdecimal() else judge.rater.name)[:190]
    return next(name for number in count(2) if not judge_named(study, name := f"{stem} v{number}"))


def _sent(judge: Judge) -> dict[str, Any]:
    try:
        return {"sent": first_prompt(judge)}
    except UserError as error:  # as when this installation lacks the model's extra
        return {"not_shown": str(error)}
