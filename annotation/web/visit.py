"""Who is at a study's link, and what their pages may be told."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import get_script_prefix, reverse
from django.views.decorators.http import require_http_methods

from annotation.formats.recruiting_settings import GROUP_PARAMETER, PRESETS, SIGNATURE_PARAMETER
from annotation.formats.study_settings import StudySettings
from annotation.models import Rater, Study
from annotation.prolific.submissions import in_usual_case
from annotation.services.admitting import pool_for
from annotation.services.people import Visitor, find_person, find_study
from annotation.services.prolific_access import on_prolific
from annotation.services.reconciling import note_submission
from annotation.web.form_token import form_token
from annotation.web.problems import problem
from annotation.web.signed_entry import entry_pass

PLATFORM_ID = re.compile(r"[A-Za-z0-9_.@+=:-]{1,128}")
# What a broken link builder leaves behind, without its case and punctuation.
NOBODY = {"", "null", "none", "nil", "nan", "undefined", "id", "pid", "workerid", "sessionid", "yourid"}
NOBODY |= {re.sub(r"[^a-z]", "", preset.participant.lower()) for preset in PRESETS.values()}
COOKIE = "blindpanel_rater"
COOKIE_SECONDS = 365 * 24 * 3600
# The settings that raters' templates get. They never get the study, an item or an assignment.
SHOWN = {"title", "contact", "consent", "content_warning", "instructions", "items_per_rater", "ask_reason"}


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    study: Study
    visitor: Visitor
    rater: Rater | None
    pool: str  # where they belong, or would on consenting

    def url(self, name: str = "rate") -> str:
        """The query goes with every form, so two tabs under two ids stay two people."""
        return _path(name, self.study.slug, get_script_prefix()) + self._query

    @cached_property
    def _query(self) -> str:
        kept = [(key, values) for key, values in self.request.GET.lists() if key != SIGNATURE_PARAMETER]
        return f"?{urlencode(kept, doseq=True)}" if kept else ""

    def page(self, name: str, *, status: int = 200, **context: Any) -> HttpResponse:
        context |= {"study": shown_settings(self.study.settings), "link": self.url(), "leave_link": self.url("leave")}
        context["csrf_token"] = form_token(self.request)
        return HttpResponse(render_to_string(f"rater/{name}.html", context), status=status)


@lru_cache(maxsize=256)
def _path(name: str, slug: str, _prefix: str) -> str:
    return reverse(name, args=[slug])


def shown_settings(study: StudySettings) -> dict[str, Any]:
    return {key: getattr(study, key) for key in SHOWN}


def visit_view(view: Callable[[Visit], HttpResponse]) -> Callable[..., HttpResponse]:
    @require_http_methods(["GET", "HEAD", "POST"])
    @wraps(view)
    def wrapper(request: HttpRequest, slug: str) -> HttpResponse:
        if (study := find_study(slug)) is None:
            raise Http404
        visitor = _visitor(request, study)
        if visitor is None:
            # Taken at face value, an unfilled placeholder would make everyone the same person.
            return _incomplete(request, "Your participant id is missing from it.")
        entry = entry_pass(request, study, visitor)
        if entry and (refusal := entry.refusal()):
            return refusal
        if rater := find_person(study, visitor):
            note_submission(rater, visitor.submission_id)
        pool = rater.pool if rater else pool_for(study, request.GET.get(GROUP_PARAMETER))
        if pool is None:
            return _incomplete(request, "Part of it is missing or mistyped.")
        response = view(Visit(request, study, visitor, rater, pool))
        if entry:
            entry.hand_over(response)
        if visitor.secret and not request.COOKIES.get(COOKIE):
            path, secure, secret = settings.SESSION_COOKIE_PATH, settings.SESSION_COOKIE_SECURE, visitor.secret
            response.set_cookie(COOKIE, secret, COOKIE_SECONDS, path=path, secure=secure, httponly=True, samesite="Lax")
        return response

    return wrapper


def _visitor(request: HttpRequest, study: Study) -> Visitor | None:
    names = study.settings.parameters
    if not _values(request, names.participant) and not study.settings.recruiting:
        return Visitor(secret=request.COOKIES.get(COOKIE) or secrets.token_hex(16))
    participant, submission = (_one_id(request, name) for name in (names.participant, names.submission))
    if on_prolific(study):
        participant = in_usual_case(participant)
    return Visitor(platform_id=participant, submission_id=submission) if participant else None


def _values(request: HttpRequest, name: str) -> set[str]:
    return {value.strip() for key, values in request.GET.lists() if key.lower() == name.lower() for value in values}


def _one_id(request: HttpRequest, name: str | None) -> str:
    """Empty unless the parameter holds exactly one real id."""
    if name is None or len(values := _values(request, name)) != 1:
        return ""
    value = values.pop()
    bare, own_name = (re.sub(r"[^a-z0-9]", "", text.lower()) for text in (value, name))
    return value if PLATFORM_ID.fullmatch(value) and bare not in NOBODY and bare != own_name else ""


def _incomplete(request: HttpRequest, why: str) -> HttpResponse:
    text = f"{why} Open the study again from the platform that sent you."
    return problem(request, "This link is incomplete", text, status=400)
