"""While the database is down, locked or out of room, requests get a 503 that says so, and no answer is dropped."""

import logging
import threading

from django.http import HttpRequest, HttpResponse

from annotation.services.database import is_outage, start_afresh
from annotation.web.middleware import Handler
from annotation.web.problems import from_rater, unavailable

logger = logging.getLogger(__name__)


class _Outages:
    """Once the database has failed, one rater's request at a time tries it, and the rest are answered at once.

    Each would otherwise hold a thread for as long as the database may be waited for. A crowd would soon hold them
    all, and nobody would be sent even the page that says what is happening.
    """

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response
        self.failing = False
        self.trying = threading.Lock()

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not self.failing or not from_rater(request):
            return self.get_response(request)
        if not self.trying.acquire(blocking=False):
            return unavailable(request)
        try:
            response = self.get_response(request)
            self.failing = response.status_code == 503
            return response
        finally:
            self.trying.release()

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not is_outage(error):
            return None
        logger.warning("The database or the disk cannot be used, so a request was put off. %s", error)
        self.failing = self.failing or from_rater(request)
        start_afresh()
        return unavailable(request)


def keeping_answers(get_response: Handler) -> Handler:
    return _Outages(get_response)
