"""The Recruiting page: the Prolific token, the studies there, statuses and demographics."""

import re
from decimal import Decimal
from typing import Any

from django.contrib import messages
from django.http import HttpResponse

from annotation.errors import UserError
from annotation.formats.recruiting_settings import OUTCOMES
from annotation.formats.uploads import Upload, received
from annotation.models import Role, Study
from annotation.services import prolific_access, recruiting
from annotation.services.demographics import import_export
from annotation.services.endings import exit_of
from annotation.services.links import site_of
from annotation.services.reconciling import reconcile
from annotation.web.console.guards import for_study
from annotation.web.console.pages import SignedIn, done, study_page, whole_number

OUTCOME_NAMES = {
    "done": "Done",
    "no_consent": "No consent",
    "screened_out": "Screened out",
    "failed_comprehension": "Failed the comprehension check",
    "failed_checks": "Failed attention checks",
    "full": "Study full",
}


def connection(study: Study) -> dict[str, Any]:
    """What the Recruiting and Payments pages all need, to know which ways of working to offer."""
    on_prolific, has_token = prolific_access.on_prolific(study), prolific_access.has_token(study)
    remote = list(study.platform_studies.order_by("pk"))
    connected = on_prolific and has_token and any(one.external_id for one in remote)
    return {"on_prolific": on_prolific, "has_token": has_token, "remote": remote, "connected": connected}


def export_given(request: SignedIn) -> Upload | None:
    return received(request.FILES["export"]) if "export" in request.FILES else None


@for_study(Role.OWNER)
def recruiting_page(request: SignedIn, study: Study) -> HttpResponse:
    context, links = connection(study), recruiting.platform_links(study, site_of(request))
    taken = {one.group for one in context["remote"] if one.external_id}
    context |= {
        "links": links,
        "wanted": [
            (one.group, recruiting.places_needed(study, one.group)) for one in links if (one.group or "") not in taken
        ],
        "no_draft": recruiting.why_no_draft(study),
        "cautions": list(recruiting.cautions(study, site_of(request))) if context["on_prolific"] else [],
        "token_problem": study.team and prolific_access.token_problem(study.team),
        "exits": [(OUTCOME_NAMES[outcome], exit_of(study, outcome)) for outcome in OUTCOMES],
    }
    return study_page(request, study, "recruiting", "recruiting", context)


@for_study(Role.OWNER, action_of=recruiting_page)
def token(request: SignedIn, study: Study) -> HttpResponse:
    if study.team is None:
        raise UserError("This study has no team, so its token is the server's PROLIFIC_API_TOKEN.")
    if "remove" in request.POST:
        prolific_access.remove_token(study.team, by=request.user)
        return done(request, "The token is removed. Delete it on Prolific too.", "recruiting", study.slug)
    prolific_access.set_token(study.team, request.POST.get("token", ""), by=request.user)
    return done(request, "Prolific accepts the token. It serves all the team's studies.", "recruiting", study.slug)


@for_study(Role.OWNER, action_of=recruiting_page)
def create_drafts(request: SignedIn, study: Study) -> HttpResponse:
    places = whole_number(request.POST, "places") if request.POST.get("places", "").strip() else None
    screen_out = request.POST.get("screen_out", "").strip() or "0"
    if not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,2})?", screen_out):
        raise UserError("Write the pay for being screened out as an amount, such as 0.15.")
    cents = int(Decimal(screen_out) * 100)
    warnings = recruiting.create_drafts(
        study, site=site_of(request), places=places, screen_out_cents=cents, by=request.user
    )
    # The page shows the standing cautions anyway.
    fresh = [one for one in warnings if one not in recruiting.cautions(study, site_of(request))]
    return _back(request, study, "The draft is on Prolific. Check it there, then publish it there.", fresh)


@for_study(Role.OWNER, action_of=recruiting_page)
def attach(request: SignedIn, study: Study) -> HttpResponse:
    warnings = recruiting.attach(study, request.POST.get("external_id", ""), site=site_of(request), by=request.user)
    return _back(request, study, "The Prolific study is attached.", warnings)


@for_study(Role.OWNER, action_of=recruiting_page)
def forget(request: SignedIn, study: Study) -> HttpResponse:
    recruiting.forget(study, whole_number(request.POST, "id"), by=request.user)
    return done(request, "It is forgotten here. Nothing has changed on Prolific.", "recruiting", study.slug)


@for_study(Role.OWNER, action_of=recruiting_page)
def read_statuses(request: SignedIn, study: Study) -> HttpResponse:
    # Shown, not stored: it tells of people who never consented.
    return study_page(request, study, "reconciled", "recruiting", {"result": reconcile(study, by=request.user)})


@for_study(Role.OWNER, action_of=recruiting_page)
def demographics(request: SignedIn, study: Study) -> HttpResponse:
    if (export := export_given(request)) is None:
        raise UserError("Choose the export's file first.")
    imported = import_export(study, export, by=request.user)
    return study_page(request, study, "reconciled", "recruiting", {"result": imported.statuses, "imported": imported})


def _back(request: SignedIn, study: Study, message: str, warnings: list[str]) -> HttpResponse:
    response = done(request, message, "recruiting", study.slug)
    for warning in warnings:
        messages.warning(request, warning)
    return response
