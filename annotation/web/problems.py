"""Pages for when a request cannot be served. Each says what to do next."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.services.database import database_answers


def problem(request: HttpRequest, heading: str, text: str, *, status: int, onward: str = "") -> HttpResponse:
    return render(request, "problem.html", {"heading": heading, "text": text, "onward": onward}, status=status)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return problem(request, "There is nothing at this address", "Check that you copied the whole link.", status=404)


def server_error(request: HttpRequest) -> HttpResponse:
    text = "Your earlier answers are safe. Wait a moment, then reload this page; resending an answer does no harm."
    return problem(request, "Something went wrong on our side", text, status=500)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = "Nothing was recorded from it. These pages need cookies: allow them for this site, then continue."
    onward = request.get_full_path()
    return problem(request, "That form could not be accepted", text, status=403, onward=onward)


def health(request: HttpRequest) -> HttpResponse:
    ready = database_answers()
    text = "ok\n" if ready else "The database does not answer.\n"
    return HttpResponse(text, content_type="text/plain", status=200 if ready else 503)
