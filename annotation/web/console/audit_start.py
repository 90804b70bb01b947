"""The page that estimates and starts an audit."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse

from annotation.audits.estimate_words import estimate_table
from annotation.audits.methods import METHODS
from annotation.audits.requesting import request_audit, request_estimate
from annotation.errors import UserError
from annotation.models import Role
from annotation.services import remote_judging
from annotation.services.permissions import Forbidden, NotFound, teams_of
from annotation.web.console.audit_files import ChosenFiles
from annotation.web.console.audit_start_forms import START_FORMS
from annotation.web.console.guards import signed_in
from annotation.web.console.pages import SignedIn, chosen_team, done, page


@signed_in(form=True)
def new_audit(request: SignedIn, method: str) -> HttpResponse:
    teams = teams_of(request.user, Role.EDITOR)
    if not teams and not request.user.is_superuser:
        raise Forbidden("Starting an audit needs the editor role in a team. Ask an owner of the team for it.")
    if method not in METHODS:
        raise NotFound(f"There is no such audit. Choose one of {', '.join(START_FORMS)}.")
    if method not in START_FORMS:
        raise NotFound("Only the operator can start this audit, from the command line. It then appears under Audits.")
    form = START_FORMS[method](request.POST if request.method == "POST" else None)
    # A chat log holds more than the audit takes from it, and an estimate may never be followed by a start.
    files = ChosenFiles(request, private=["file"] if "aggregate_only" in request.POST else [])
    context: dict[str, Any] = {}
    status = 200
    if form.is_bound:
        try:
            asked = form.request(files.take("file", "groups_file"), chosen_team(request, "audit"))
            if "start" in request.POST:
                audit, notes = request_audit(asked, by=request.user)
                started = f"{audit.name} is running. It goes on if you leave this page."
                return done(request, "\n".join([started, *notes]), "audit", audit.name)
            estimate, notes = request_estimate(asked)
            header, *rows = estimate_table(estimate)
            context["estimate"] = {"header": header, "rows": rows, "notes": notes}
            context["estimate"] |= {"calls": estimate.calls, "cost": rows[-1][-1]}
        except (NotFound, Forbidden):
            raise
        except UserError as error:
            messages.error(request, str(error))
            status = 400
    models = [*remote_judging.allowed_local_models(), *(f"{family}/" for family in remote_judging.SERVER_LISTS)]
    context |= {"form": form, "parts": form.parts(), "kept": files.kept, "teams": teams, "models": models}
    context |= {"method": method, "methods": {key: METHODS[key] for key in START_FORMS}}
    return page(request, f"audit_new_{method}", context, status=status)
