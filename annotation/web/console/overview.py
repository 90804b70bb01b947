"""The list of studies, and a study's live page. What is polled holds counts alone."""

from typing import Any

from django.http import HttpResponse

from annotation.formats.recruiting_settings import LEAST_HOURLY_CENTS, OUTCOMES
from annotation.models import Role, Study
from annotation.reports.pages.html import document_body
from annotation.reports.pages.layout import agreement_document
from annotation.reports.phrases import interval, value_of
from annotation.services.links import rater_links, site_of
from annotation.services.pace import study_pace
from annotation.services.permissions import audits_of, drafts_of, studies_of, teams_of
from annotation.services.progress import overviews, study_progress
from annotation.web.console.guards import for_study, signed_in
from annotation.web.console.pages import SignedIn, page, paged, study_page
from annotation.web.console.wording import OUTCOME_NAMES


@signed_in()
def home(request: SignedIn) -> HttpResponse:
    may_create = request.user.is_superuser or teams_of(request.user, Role.EDITOR).exists()
    return page(request, "home", {**_listed(request), "drafts": drafts_of(request.user), "may_create": may_create})


@signed_in()
def home_progress(request: SignedIn) -> HttpResponse:
    return page(request, "studies", _listed(request))


def _listed(request: SignedIn) -> dict[str, Any]:
    rows = paged(request, studies_of(request.user))
    return {"rows": rows, "listed": list(zip(rows, overviews(list(rows)), strict=True))}


@for_study(Role.VIEWER)
def overview(request: SignedIn, study: Study) -> HttpResponse:
    exits = [(OUTCOME_NAMES[outcome], study.settings.exit_for(outcome)) for outcome in OUTCOMES]
    context = {
        "links": rater_links(study, site_of(request)),
        "completion": exits[0][1],
        "exits": [(name, way_out) for name, way_out in exits[1:] if way_out.code or way_out.url],
        "progress": study_progress(study),
        "audit_name": audits_of(request.user).filter(studies__study=study).values_list("name", flat=True).first(),
    }
    return study_page(request, study, "overview", "study", context | _findings(study))


@for_study(Role.VIEWER)
def progress(request: SignedIn, study: Study) -> HttpResponse:
    return page(request, "progress", {"progress": study_progress(study)})


@for_study(Role.VIEWER)
def findings(request: SignedIn, study: Study) -> HttpResponse:
    """Slower than the progress, so the page asks for it only when that has changed."""
    return page(request, "findings", {"study": study, **_findings(study)})


def _findings(study: Study) -> dict[str, Any]:
    # Imported late, so that a process that only serves raters never loads polars and SciPy.
    from annotation.services.reporting import study_report

    report, pace, pay = study_report(study, with_text=False), study_pace(study), study.settings.pay
    alpha = report["humans"]["alpha"]
    context = {"report": document_body(agreement_document(report)), "pace": pace}
    if alpha["value"] is not None:
        context |= {"alpha": value_of(alpha), "alpha_interval": "" if alpha["low"] is None else interval(alpha)}
    if pay and pace.hourly_cents is not None:
        context |= {"hourly": pay.written(pace.hourly_cents), "least": pay.written(LEAST_HOURLY_CENTS[pay.currency])}
    return context | {"no_alpha": alpha.get("reason")}
