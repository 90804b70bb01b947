"""What every console page is given, and how an action answers."""

from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from annotation.errors import UserError
from annotation.formats.uploads import MAX_UPLOAD_BYTES, Upload, received
from annotation.models import Role, Study, Team
from annotation.services.permissions import role_in, team_for

PAGE_SIZE = 50


class SignedIn(HttpRequest):
    user: User


def page(request: HttpRequest, name: str, context: Mapping[str, Any], *, status: int = 200) -> HttpResponse:
    """Renders templates/console/NAME.html, which extends console/page.html."""
    shared = {"request": request, "messages": messages.get_messages(request), "max_upload": MAX_UPLOAD_BYTES}
    return render(request, f"console/{name}.html", {**shared, **context}, status=status)


def study_page(request: SignedIn, study: Study, name: str, tab: str, context: Mapping[str, Any]) -> HttpResponse:
    """For a template that extends console/study.html. `tab` is the name of the current tab's route."""
    role = role_in(request.user, study.team_id)
    rights = {"may_edit": bool(role and role.covers(Role.EDITOR)), "is_owner": role == Role.OWNER}
    return page(request, name, {"study": study, "tab": tab, **rights, **context})


def done(request: HttpRequest, message: str, route: str, *arguments: Any) -> HttpResponse:
    """Ends an action: on to that route, where the message is shown."""
    messages.success(request, message)
    return redirect(route, *arguments)


def paged(request: HttpRequest, rows: Any) -> Page[Any]:
    """For console/pager.html, which expects it as `rows`."""
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def whole_number(given: QueryDict, name: str, default: str = "") -> int:
    text = given.get(name, "").strip() or default
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise UserError(f"Give a whole number for “{name}”.")
    return int(text)


def chosen_team(request: SignedIn, thing: str) -> Team | None:
    """From console/team_choice.html."""
    if request.POST.get("team"):
        return team_for(request.user, whole_number(request.POST, "team"), Role.EDITOR)
    if not request.user.is_superuser:
        raise UserError(f"Choose the team whose {thing} this is.")
    return None


def uploaded(request: HttpRequest, name: str) -> Upload:
    if name not in request.FILES:
        raise UserError("Choose a file: CSV, XLSX, JSON, JSONL or Parquet.")
    return received(request.FILES[name])


def confirmed(request: HttpRequest) -> None:
    if "confirm" not in request.POST:
        raise UserError("Nothing was changed. Tick the box to confirm, then press the button again.")


def console_problem(request: HttpRequest, heading: str, text: str, *, status: int) -> HttpResponse:
    return page(request, "problem", {"heading": heading, "text": text}, status=status)


def sign_in_page(request: HttpRequest, *, onward: str = "", error: str = "", status: int = 200) -> HttpResponse:
    return page(request, "sign_in", {"onward": onward, "error": error}, status=status)
