"""A new study's first steps: the upload, its columns and its settings."""

import re
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from annotation.errors import UserError
from annotation.formats.checks_template import checks_template
from annotation.formats.toml_file import InvalidSettings
from annotation.kinds import KINDS
from annotation.models import Draft, Role
from annotation.services import draft_steps, drafts
from annotation.services.permissions import Forbidden, teams_of
from annotation.web.console.guards import for_draft, signed_in
from annotation.web.console.pages import SignedIn, chosen_team, done, page, uploaded
from annotation.web.console.settings_form import SettingsForm
from annotation.web.console.wording import FIELD_NAMES, KIND_NAMES

UNSEEN_USES = {"name_a": "Masked name", "name_b": "Masked name", "id": "Id, hidden", "cluster": "Cluster, hidden"}


@signed_in()
def new_study(request: SignedIn) -> HttpResponse:
    teams = teams_of(request.user, Role.EDITOR)
    if not teams and not request.user.is_superuser:
        raise Forbidden("Making a study needs the editor role in a team. Ask an owner of the team for it.")
    return page(request, "upload", {"teams": teams, "kinds": KIND_NAMES})


@signed_in(action_of=new_study)
def upload(request: SignedIn) -> HttpResponse:
    team = chosen_team(request, "study")
    draft = draft_steps.start_draft(team, uploaded(request, "items"), request.POST.get("kind", ""))
    return redirect("draft-columns", draft.pk)


@for_draft()
def columns(request: SignedIn, draft: Draft) -> HttpResponse:
    name = draft_steps.kind_name(draft)
    kind, chosen = KINDS[name], _chosen_columns(request, draft)
    choices: list[dict[str, Any]] = [
        {
            "field": field,
            "label": FIELD_NAMES[field],
            "column": column,
            "shown": field in kind.fields,
            "needed": field in draft_steps.needed_fields(kind),
            "use": UNSEEN_USES.get(field) or f"Shown: {FIELD_NAMES[field]}",
        }
        for field, column in chosen.items()
    ]
    uses = {choice["column"]: choice for choice in reversed(choices)}
    table = [(column, example, uses.get(column)) for column, example in draft.examples]
    context = {"draft": draft, "kind": name, "kinds": KIND_NAMES, "choices": choices, "table": table}
    return page(request, "columns", {**context, "step": "columns"})


@for_draft(action_of=columns)
def map_columns(request: SignedIn, draft: Draft) -> HttpResponse:
    draft_steps.map_columns(draft, _chosen_columns(request, draft))
    return redirect("draft-settings", draft.pk)


@for_draft(action_of=columns)
def change_kind(request: SignedIn, draft: Draft) -> HttpResponse:
    draft_steps.change_kind(draft, request.POST.get("kind", ""))
    return done(request, "The kind is changed. Check its columns.", "draft-columns", draft.pk)


def _chosen_columns(request: SignedIn, draft: Draft) -> dict[str, str]:
    # A spreadsheet's heading may hold a line break, which a browser sends back as CR LF.
    as_sent = {re.sub(r"\r\n?|\n", "\r\n", name): name for name, _ in draft.examples}
    chosen = {field: request.POST.get(field, column) for field, column in draft_steps.current_columns(draft).items()}
    return {field: as_sent.get(column, column) for field, column in chosen.items()}


@for_draft(form=True)
def settings(request: SignedIn, draft: Draft) -> HttpResponse:
    posted, status, checks_fault = request.POST.dict() if request.method == "POST" else None, 200, ""
    form = SettingsForm(draft.definition, draft_steps.kind_name(draft), posted)
    if posted is not None:
        checks_fault = _take_checks(request, draft)
        if not form.adding:
            if _saved(draft, form) and not (checks_fault := checks_fault or _fault_in_checks(draft, form)):
                return redirect("draft", draft.pk)
            messages.error(request, "Something needs putting right. It is marked below, and what you typed is kept.")
            status = 400
    context = {"draft": draft, "parts": form.parts(), "checks_fault": checks_fault, "step": "settings"}
    return page(request, "settings", context, status=status)


def _take_checks(request: SignedIn, draft: Draft) -> str:
    """Stored whatever else is wrong, as a page cannot refill a file input. Gives any fault."""
    try:
        if "checks" in request.FILES:
            drafts.set_checks(draft, uploaded(request, "checks"))
        elif "no_checks" in request.POST:
            drafts.set_checks(draft, None)
    except UserError as error:
        return str(error)
    return ""


def _saved(draft: Draft, form: SettingsForm) -> bool:
    if not form.is_valid():
        return False
    try:
        draft_steps.replace_settings(draft, form.changes())
    except InvalidSettings as error:
        form.blame(error)
        return False
    return True


def _fault_in_checks(draft: Draft, form: SettingsForm) -> str:
    """Faults in the items are left to the preview, which leads back to the columns."""
    try:
        if draft.checks_name or form.cleaned_data["max_failed_checks"]:
            drafts.draft_materials(draft)
    except UserError as error:
        if str(error).startswith("'max_failed_checks'"):
            return str(error).replace("'max_failed_checks'", "The number of failed checks that end the study")
        return str(error) if draft.checks_name and str(error).startswith(draft.checks_name) else ""
    return ""


@for_draft()
def checks_to_start_from(request: SignedIn, draft: Draft) -> HttpResponse:
    name = draft_steps.kind_name(draft)
    answer = "no" if name == "progression" else "1"
    with suppress(InvalidSettings):
        answer = next(iter(drafts.draft_settings(draft).options), answer)
    text = checks_template(draft_steps.needed_fields(KINDS[name]), answer)
    headers = {"Content-Disposition": content_disposition_header(True, "checks.csv")}
    return HttpResponse(text, content_type="text/csv; charset=utf-8", headers=headers)
