"""Prolific's signature on a link lasts two minutes. It is checked once, and a cookie of our own then stands for it."""

from functools import cache
from hashlib import sha256

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone

from annotation.formats.recruiting_settings import GROUP_PARAMETER, SIGNATURE_PARAMETER
from annotation.models import Study
from annotation.prolific import client
from annotation.prolific.entry import Arrival, BadEntry, KeyRing, KeysUnavailable, verify
from annotation.services.links import site_of
from annotation.services.people import Visitor
from annotation.web.problems import problem

PASS_SECONDS = 60 * 24 * 3600


class EntryPass:
    """One cookie for each study, id and group's link, so that two people in one browser stay two."""

    def __init__(self, request: HttpRequest, study: Study, visitor: Visitor) -> None:
        self._request, self._study, self._visitor = request, study, visitor
        self._group_key = request.GET.get(GROUP_PARAMETER, "")
        self._salt = sha256(f"{study.pk}/{visitor.identity(study)}/{self._group_key}".encode()).hexdigest()
        self._name = f"blindpanel_entry_{self._salt[:16]}"
        self._path = reverse("rate", args=[study.slug])
        self._needed = not request.get_signed_cookie(self._name, None, self._salt, PASS_SECONDS)

    def refusal(self) -> HttpResponse | None:
        if not self._needed:
            return None
        request, visitor = self._request, self._visitor
        page = f"{site_of(request)}/s/{self._study.slug}/"
        parameter = self._study.settings.parameters.participant
        arrival = Arrival(page, parameter, visitor.platform_id, visitor.submission_id, self._group_key)
        try:
            verify(request.GET.get(SIGNATURE_PARAMETER, ""), arrival, _keys(client.address()), timezone.now())
        except (KeysUnavailable, client.ProlificError):
            text = "Prolific could not confirm your link just now. Nothing is lost. Wait a few seconds, then continue."
            return problem(request, "We could not check your link", text, status=503, onward=request.get_full_path())
        except BadEntry:
            text = (
                "This link has expired, or did not come from Prolific. Open the study again from Prolific, with "
                "cookies allowed for this site. Any answers you have given are safe."
            )
            return problem(request, "Open the study from Prolific", text, status=403)
        return None

    def hand_over(self, response: HttpResponse) -> None:
        """Only after `refusal` has found nothing wrong."""
        if self._needed:
            options = {
                "path": self._path,
                "secure": settings.SESSION_COOKIE_SECURE,
                "httponly": True,
                "samesite": "Lax",
            }
            response.set_signed_cookie(self._name, "entered", self._salt, max_age=PASS_SECONDS, **options)


def entry_pass(request: HttpRequest, study: Study, visitor: Visitor) -> EntryPass | None:
    """None if the study's links are not signed. Prolific signs nothing for a rehearsal's copy."""
    recruiting = study.settings.recruiting
    return EntryPass(request, study, visitor) if recruiting and recruiting.signed and not study.simulated else None


@cache
def _keys(address: str) -> KeyRing:
    return KeyRing()
