"""The list of audits, and an audit's page. What is polled holds counts alone."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from django.http import HttpResponse, HttpResponseBase

from annotation.audits import attachments, exporting, reporting
from annotation.audits.methods import METHODS
from annotation.audits.progress import AuditProgress, failures_of, models_of, progress_of
from annotation.audits.request_studies import StudyRequest, judgments_in, preview_study, request_study, settings_in
from annotation.audits.request_words import reworded, without_commands
from annotation.audits.requesting import request_resume, why_not_resumable
from annotation.audits.starting import pause_audit
from annotation.errors import UserError
from annotation.models import Audit, Role
from annotation.reports.pages.html import document_body
from annotation.services.judges import RETRIED
from annotation.services.permissions import audits_of, role_in, studies_of, teams_of
from annotation.services.progress import overviews
from annotation.web.console.audit_files import ChosenFiles
from annotation.web.console.audit_forms import PeopleForm, ResumeForm
from annotation.web.console.audit_wording import WORDING
from annotation.web.console.guards import for_audit, signed_in
from annotation.web.console.pages import SignedIn, done, page, paged, whole_number

MOST_HISTORY = 100


@signed_in()
def audits(request: SignedIn) -> HttpResponse:
    may_start = request.user.is_superuser or teams_of(request.user, Role.EDITOR).exists()
    return page(request, "audits", _listed(request) | {"may_start": may_start})


@signed_in()
def audits_progress(request: SignedIn) -> HttpResponse:
    return page(request, "audit_list", _listed(request))


def _listed(request: SignedIn) -> dict[str, Any]:
    rows = paged(request, audits_of(request.user).defer("definition", "history").prefetch_related("callers"))
    return {"rows": rows, "listed": [_heading(one) for one in rows]}


def _heading(audit: Audit) -> dict[str, Any]:
    models = models_of(audit)
    return {"audit": audit, "method": METHODS[audit.method], "models": models, "progress": _progress(audit)}


def _progress(audit: Audit) -> AuditProgress:
    return replace(progress_of(audit), note=reworded(audit.note))


@for_audit(Role.VIEWER)
def audit(request: SignedIn, audit: Audit) -> HttpResponse:
    return _audit_page(request, audit)


def _audit_page(request: SignedIn, audit: Audit) -> HttpResponse:
    role = role_in(request.user, audit.team_id)
    may_edit, running = bool(role and role.covers(Role.EDITOR)), audit.state == Audit.State.RUNNING
    history = [entry | {"at": datetime.fromisoformat(entry["at"])} for entry in audit.history[::-1][:MOST_HISTORY]]
    context = {
        **_heading(audit),
        "studies": _studies(request, audit),
        "failures": failures_of(audit),
        "history": history,
        "wording": WORDING[audit.method],
        "reports": reporting.FORMATS,
        "exports": exporting.FORMATS,
    }
    if may_edit and (audit.state != Audit.State.FINISHED or _worth_retrying(audit)):
        context["limits"] = ResumeForm(audit, request.POST if "resume" in request.POST else None).parts()
        context["not_resumable"] = why_not_resumable(audit)
    if may_edit and not running:
        context["people"] = _people(request, audit)
    if not running or "so-far" in request.GET:
        context["report"] = document_body(reporting.audit_document(reporting.audit_report(audit)))
    return page(request, "audit", context)


def _worth_retrying(audit: Audit) -> bool:
    """A stage that was given up in an outage may have left no failed call."""
    given_up = any(stage["state"] == "failed" for stage in audit.stages)
    return given_up or audit.answers.filter(failure__in=RETRIED).exists()


@for_audit(Role.VIEWER)
def progress(request: SignedIn, audit: Audit) -> HttpResponse:
    """`state` is the audit's as its page shows it."""
    moved_on = request.GET.get("state", audit.state) != audit.state
    context = {"audit": audit, "progress": _progress(audit), "studies": _studies(request, audit)}
    return page(request, "audit_progress", context | {"moved_on": moved_on})


def _studies(request: SignedIn, audit: Audit) -> list[Any]:
    """One that has moved to another team is left out."""
    studies = list(studies_of(request.user).filter(of_audit__audit=audit).order_by("pk"))
    return list(zip(studies, overviews(studies), strict=True)) if studies else []


@for_audit(Role.EDITOR, action_of=audit)
def pause(request: SignedIn, audit: Audit) -> HttpResponse:
    pause_audit(audit, by=request.user)
    audit.refresh_from_db(fields=["state"])
    return done(request, f"{audit.name} is {audit.state}.", "audit", audit.name)


@for_audit(Role.EDITOR, action_of=audit)
def resume(request: SignedIn, audit: Audit) -> HttpResponse:
    request_resume(audit, ResumeForm(audit, request.POST).spending(), by=request.user)
    return done(request, f"{audit.name} is running.", "audit", audit.name)


@for_audit(Role.EDITOR, action_of=audit)
def count(request: SignedIn, audit: Audit) -> HttpResponse:
    return _audit_page(request, audit)


@for_audit(Role.EDITOR, action_of=audit)
def launch(request: SignedIn, audit: Audit) -> HttpResponse:
    """People are paid for each judgment, so it launches no more than its page told of."""
    asked = _asked(PeopleForm(audit, request.POST), ChosenFiles(request))
    found = preview_study(audit, asked)
    if not found.earlier and (wanted := judgments_in(found.materials)) > whole_number(request.POST, "judgments", "0"):
        raise UserError(f"Nothing was launched yet. These choices ask for {wanted:,} judgments: launch again to agree.")
    study = request_study(audit, asked, by=request.user).study
    if found.earlier:
        return done(request, f"{study.slug} was launched before with these choices.", "audit", audit.name)
    return done(request, "The study is open. Hand out its link to raters.", "study", study.slug)


def _asked(form: PeopleForm, files: ChosenFiles) -> StudyRequest:
    chosen = files.take("settings", "checks")
    return StudyRequest(
        form.choices(), settings_in(chosen["settings"]) if "settings" in chosen else {}, chosen.get("checks")
    )


def _people(request: SignedIn, audit: Audit) -> dict[str, Any]:
    from annotation.reports.giveaways import find_giveaways

    form, files = PeopleForm(audit, request.POST if "judgments" in request.POST else None), ChosenFiles(request)
    shown: dict[str, Any] = {"parts": form.parts(), "kept": files.kept, "posted": form.is_bound}
    try:
        found = preview_study(audit, _asked(form, files))
    except UserError as error:
        return shown | {"fault": str(error)}
    if found.earlier:  # no count is shown, so none is agreed to
        return shown | {"earlier": found.earlier}
    materials = found.materials
    return shown | {
        "items": len(materials.items.rows),
        "settings": materials.settings,
        "judgments": judgments_in(materials),
        "giveaways": [] if audit.private else [one.message for one in find_giveaways(materials)],  # they may quote
    }


@for_audit(Role.VIEWER)
def report(request: SignedIn, audit: Audit, extension: str) -> HttpResponseBase:
    return attachments.report_file(audit, extension).response()


@for_audit(Role.VIEWER)
def export(request: SignedIn, audit: Audit, extension: str) -> HttpResponseBase:
    with without_commands():
        return attachments.rows_file(audit, extension).response()


@for_audit(Role.VIEWER)
def fine_tuning(request: SignedIn, audit: Audit) -> HttpResponseBase:
    share = whole_number(request.GET, "test_percent", "20") / 100
    with without_commands():
        return attachments.fine_tuning_file(audit, request.GET.get("answers", "ideal"), share).response()
