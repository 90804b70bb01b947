"""Logging and counting requests, by route pattern. A path or a query may hold a sign-in secret or a platform id."""

import logging
import os
import random
import time

from django.http import HttpRequest, HttpResponse
from django.urls import is_valid_path

from annotation import logs
from annotation.web import request_counts
from annotation.web.middleware import Handler

METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"})
SLOW_SECONDS = 1.0
COMMONPLACE = (404, 429)  # scanners and floods, which would fill the disk. The metrics count them
logger = logging.getLogger(logs.REQUESTS)


def observed(get_response: Handler) -> Handler:
    if os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn"):  # and not a rehearsal, which uses the pages too
        logs.start_service()
    counting = bool(metrics_token())

    def middleware(request: HttpRequest) -> HttpResponse:
        identifier, started = f"{random.getrandbits(64):016x}", time.perf_counter()
        before = logs.request_id.set(identifier)
        try:
            response = get_response(request)
            seconds, status = time.perf_counter() - started, response.status_code
            # An outage's quick 503 and a form's refusal are sent before Django has looked for the route.
            match = request.resolver_match or is_valid_path(request.path_info)
            route = f"/{match.route}" if match else "none"
            method = request.method if request.method in METHODS else "other"
            if counting:
                request_counts.of_this_process().add(f"{method} {status} {route}", seconds)
            level, message = _weighed(status, seconds)
            if logger.isEnabledFor(level):
                fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
                logger.log(level, message, extra={"fields": fields})
                response["X-Request-ID"] = identifier
            return response
        finally:
            logs.request_id.reset(before)

    return middleware


def metrics_token() -> str:
    return os.environ.get("BLINDPANEL_METRICS_TOKEN", "").strip()


def _weighed(status: int, seconds: float) -> tuple[int, str]:
    if status >= 500:
        return logging.ERROR, "A request has failed."
    if status >= 400 and status not in COMMONPLACE:
        return logging.WARNING, "A request was refused."
    if seconds >= SLOW_SECONDS:
        return logging.WARNING, "A request was slow."
    return logging.INFO, "A request was answered."
