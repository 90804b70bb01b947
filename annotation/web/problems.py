"""Pages for when a request cannot be served. Each says what to do next."""

import sys
from contextlib import suppress

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from django.http.multipartparser import MultiPartParserError
from django.shortcuts import render

from annotation.services.database import OUTAGE, RETRY_SECONDS, is_outage

OUR_FAULT = "There is a problem on our side."


def problem(request: HttpRequest, heading: str, text: str, *, status: int, onward: str = "") -> HttpResponse:
    return render(request, "problem.html", {"heading": heading, "text": text, "onward": onward}, status=status)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, "There is nothing at this address", "Check that you copied the whole link.", status=404)


def from_rater(request: HttpRequest) -> bool:
    return request.path_info.startswith("/s/")


def unavailable(request: HttpRequest) -> HttpResponse:
    """Made from the request alone, as nothing else can be read."""
    if from_rater(request):
        response = keeping_the_form(request, status=503, wait=RETRY_SECONDS)
    else:
        advice = "Wait a moment, then reload this page."
        if request.method == "POST":
            advice += " Look first, in another tab, whether your change was made."
        response = problem(request, "Blindpanel is not available just now", f"{OUTAGE} {advice}", status=503)
    response["Retry-After"] = RETRY_SECONDS
    return response


def keeping_the_form(request: HttpRequest, *, status: int, wait: int | None, cause: str = OUR_FAULT) -> HttpResponse:
    """The CSRF token is the one that came. A fresh one would vouch for a form that another site had sent."""
    fields = []
    with suppress(SuspiciousOperation, BadRequest, MultiPartParserError, OSError):  # no form of ours, or not all of one
        fields = [(name, value) for name, values in request.POST.lists() for value in values]
    context = {"fields": fields, "link": request.get_full_path(), "wait": wait, "cause": cause}
    return render(request, "outage.html", context, status=status)


def server_error(request: HttpRequest) -> HttpResponse:
    if is_outage(sys.exception()):  # met in a middleware, where no `process_exception` is asked
        return unavailable(request)
    if from_rater(request):
        return keeping_the_form(request, status=500, wait=None)
    text = "Wait a moment, then reload this page. If it happens again, the server's log says why."
    return problem(request, "Something went wrong on our side", text, status=500)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = "Nothing was recorded from it. These pages need cookies: allow them for this site, then continue."
    onward = request.get_full_path()
    return problem(request, "That form could not be accepted", text, status=403, onward=onward)
