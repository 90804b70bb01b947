"""Improving a judge: the tuning split, how variants do on it, and panels of judges."""

from django.core.paginator import Paginator
from django.http import HttpResponse

from annotation.models import Role, Study
from annotation.services.judge_choice import judge_numbered
from annotation.services.judge_panels import form_panel
from annotation.services.splitting import TUNING_SHARE, drawn_parts, rated_items, split_study
from annotation.services.tuning import disagreements, in_full, tuning_summary
from annotation.web.console.guards import for_study
from annotation.web.console.judging import judges
from annotation.web.console.pages import SignedIn, confirmed, done, study_page, whole_number

CASES_A_PAGE = 10


@for_study(Role.VIEWER)
def tuning(request: SignedIn, study: Study) -> HttpResponse:
    if drawn := drawn_parts(study):
        return study_page(request, study, "tuning", "judges", {"drawn": drawn, "variants": tuning_summary(study)})
    context = {"rated": rated_items(study).count(), "percent": round(TUNING_SHARE * 100)}
    return study_page(request, study, "tuning", "judges", context)


@for_study(Role.EDITOR, action_of=tuning)
def split(request: SignedIn, study: Study) -> HttpResponse:
    confirmed(request)
    seed = whole_number(request.POST, "seed") if request.POST.get("seed", "").strip() else None
    split_study(study, share=whole_number(request.POST, "percent") / 100, seed=seed, by=request.user)
    return done(request, "The items are split.", "tuning", study.slug)


@for_study(Role.VIEWER)
def variant(request: SignedIn, study: Study, judge_id: int) -> HttpResponse:
    judge = judge_numbered(study, judge_id)
    rows = Paginator(disagreements(study, judge), CASES_A_PAGE).get_page(request.GET.get("page"))
    context = {"judge": judge, "rows": rows, "cases": in_full(study, judge, list(rows))}
    return study_page(request, study, "tuning_variant", "judges", context)


@for_study(Role.EDITOR, action_of=judges)
def make_panel(request: SignedIn, study: Study) -> HttpResponse:
    name = request.POST.get("panel", "").strip()
    form_panel(study, request.POST.getlist("member"), name=name, by=request.user)
    return done(request, f"Made the panel {name}. It keeps up with its judges.", "judges", study.slug)
