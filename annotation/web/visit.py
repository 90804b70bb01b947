"""Who is at a study's link, and what their pages may be told."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from annotation.models import Rater, Study
from annotation.services.people import Visitor, find_person
from annotation.web.problems import problem

ID_PARAMETER = "PROLIFIC_PID"
PLATFORM_ID = re.compile(r"[A-Za-z0-9_.@+=:-]{1,128}")
NOBODY = {"prolific_pid", "null", "none", "undefined"}  # what a broken link builder leaves behind
COOKIE = "blindpanel_rater"
COOKIE_SECONDS = 365 * 24 * 3600
# The settings that raters' templates get. They never get the study, an item or an assignment.
SHOWN = {"title", "contact", "consent", "content_warning", "instructions", "items_per_rater"}


@dataclass(frozen=True)
class Visit:
    request: HttpRequest
    study: Study
    visitor: Visitor
    rater: Rater | None

    def url(self, name: str = "rate") -> str:
        """The query goes with every form, so two tabs under two ids stay two people."""
        query = self.request.GET.urlencode()
        return reverse(name, args=[self.study.slug]) + (f"?{query}" if query else "")

    def page(self, name: str, *, status: int = 200, **context: Any) -> HttpResponse:
        shown = {key: getattr(self.study.settings, key) for key in SHOWN}
        links = {"link": self.url(), "leave_link": self.url("leave")}
        return render(self.request, f"rater/{name}.html", {"study": shown, **links, **context}, status=status)


def visit_view(view: Callable[[Visit], HttpResponse]) -> Callable[..., HttpResponse]:
    @require_http_methods(["GET", "HEAD", "POST"])
    @wraps(view)
    def wrapper(request: HttpRequest, slug: str) -> HttpResponse:
        study = get_object_or_404(Study, slug=slug)
        ids = {value.strip() for key, values in request.GET.lists() if key.upper() == ID_PARAMETER for value in values}
        if len(ids) > 1 or any(not PLATFORM_ID.fullmatch(one) or one.lower() in NOBODY for one in ids):
            # Taken at face value, an unfilled placeholder would make everyone the same person.
            text = "Your participant id is missing from it. Open the study again from the platform that sent you."
            return problem(request, "This link is incomplete", text, status=400)
        secret = request.COOKIES.get(COOKIE) or secrets.token_hex(16)
        visitor = Visitor(platform_id=ids.pop()) if ids else Visitor(secret=secret)
        response = view(Visit(request, study, visitor, find_person(study, visitor)))
        if visitor.secret and not request.COOKIES.get(COOKIE):
            path, secure = settings.SESSION_COOKIE_PATH, settings.SESSION_COOKIE_SECURE
            response.set_cookie(COOKIE, secret, COOKIE_SECONDS, path=path, secure=secure, httponly=True, samesite="Lax")
        return response

    return wrapper
