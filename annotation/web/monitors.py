"""The routes for load balancers and monitors."""

from django.db import Error
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from annotation.services.database import database_answers
from annotation.services.vital_signs import migrations
from annotation.web.observing import metrics_token


def health(request: HttpRequest) -> HttpResponse:
    ready = database_answers()
    text = "ok\n" if ready else "The database does not answer.\n"
    return HttpResponse(text, content_type="text/plain", status=200 if ready else 503)


@csrf_exempt
@require_safe
def readiness(request: HttpRequest) -> HttpResponse:
    """Whether raters can be served. They need neither Redis nor a worker, so those are not asked."""
    try:
        found = migrations()
        checks = {"database": "ok", "migrations": "newer" if found.unknown else "pending" if found.pending else "ok"}
    except Error:
        checks = {"database": "failing", "migrations": "unknown"}
    ready = set(checks.values()) == {"ok"}
    return JsonResponse({"ready": ready, **checks}, status=200 if ready else 503)


@csrf_exempt
def metrics(request: HttpRequest) -> HttpResponse:
    if not (token := metrics_token()):
        raise Http404
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(given.strip(), token):
        text = "Send the metrics token as “Authorization: Bearer TOKEN”.\n"
        return HttpResponse(text, "text/plain; charset=utf-8", 401, headers={"WWW-Authenticate": "Bearer"})
    from annotation.web.metrics import exposition  # most servers never need the library

    return HttpResponse(exposition(), "text/plain; version=0.0.4; charset=utf-8")


urlpatterns = [
    path("healthz", health, name="health"),
    path("readyz", readiness, name="readiness"),
    path("metrics", metrics, name="metrics"),
]
