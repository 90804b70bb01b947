"""How often a visitor may ask. Each web process counts for itself, in memory, so counting costs no query.

A campus, or everyone behind a proxy, may have one address. So an address is limited only in sign-ups and wrong
guesses, and a visitor meets a limit of their own long before they could use up their address's.
"""

import math
import os
import re
import secrets
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from annotation.errors import UserError
from annotation.formats.text import counted
from annotation.web.addresses import address_of, trusted_proxies
from annotation.web.allowances import Allowance, Places
from annotation.web.middleware import Handler, is_for_api
from annotation.web.problems import from_rater, keeping_the_form, problem

# How many at once, and then how many a minute.
REQUESTS = 4000, 6000
SIGN_UPS = 2000, 300
OWN_WRONG_PASSWORDS = 30, 5
WRONG_PASSWORDS = 600, 60
WRONG_SECRETS = 300, 60
DEAR_REQUESTS = 1000, 240
DEAR_UNDER_WAY = 4
DEAR_PATIENCE = 30  # seconds for which one more waits its turn, as a script may well fetch many files at once
# Routes that read a whole study or file, by their names in the console and in the API.
DEAR = {
    *("report", "report-data", "findings", "export", "items-file", "items-export", "clone"),
    *("audit-report", "audit-report-data", "audit-export", "audit-fine-tuning", "draft-preview"),
}
DEAR_TO_SEND = {
    *("upload", "add-items", "map-columns", "launch", "demographics", "estimate-judge", "new-audit"),
    *("drafts", "draft-launch", "studies", "items", "judge-estimate", "audits", "audit-estimate"),
}
MONITORS = "annotation.web.monitors"
REHEARSAL = re.compile(r"rehearsal-[0-9a-f]{32}")  # the slug of a throwaway copy, whose raters do not stop to read
COOKIE = "blindpanel_visitor"
TAB = "blindpanel.tab"  # its key in a request's META


def rate_scale() -> float | None:
    """What every limit is multiplied by. None when they are off."""
    given = os.environ.get("BLINDPANEL_RATE_LIMITS", "").strip() or "1"
    if given.lower() == "off":
        return None
    if not re.fullmatch(r"[0-9]{0,6}\.?[0-9]{1,6}", given) or not float(given):
        wanted = "“off”, or a number above 0 by which to multiply the limits, such as 10 or 0.5"
        raise UserError(f"BLINDPANEL_RATE_LIMITS must be {wanted}, not {given!r}.")
    return float(given)


def limited_rate(get_response: Handler) -> Handler:
    scale = rate_scale()
    return get_response if scale is None else _Limits(get_response, scale)


class _TooOften(Exception):
    def __init__(self, what: str, wait: float) -> None:
        self.what, self.seconds = what, math.ceil(wait)


@dataclass
class _Tab:
    """What a request has taken, with the test of its status under which each goes back."""

    taken: list[tuple[Allowance | Places, Hashable, Callable[[int], bool]]] = field(default_factory=list)

    def take(self, limit: Allowance | Places, caller: Hashable, what: str, *, back_if: Callable[[int], bool]) -> None:
        if wait := limit.take(caller):
            self.settle(None)
            raise _TooOften(what, wait)
        self.taken.append((limit, caller, back_if))

    def settle(self, status: int | None) -> None:
        """Without a status, the request was not served."""
        while self.taken:
            limit, caller, back_if = self.taken.pop()
            if status is None or back_if(status):
                limit.give_back(caller)


class _Limits:
    def __init__(self, get_response: Handler, scale: float) -> None:
        def allowance(at_once: int, a_minute: int) -> Allowance:
            return Allowance(at_once * scale, a_minute * scale)

        self.get_response, self.proxies = get_response, trusted_proxies()
        self.requests, self.wrong_secrets = allowance(*REQUESTS), allowance(*WRONG_SECRETS)
        self.sign_ups, self.first_sign_up = allowance(*SIGN_UPS), Allowance(1, 1 / 60)
        self.wrong_passwords, self.own_wrong_passwords = allowance(*WRONG_PASSWORDS), allowance(*OWN_WRONG_PASSWORDS)
        self.dear, self.dear_under_way = allowance(*DEAR_REQUESTS), Places(DEAR_UNDER_WAY * scale, DEAR_PATIENCE)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        tab = request.META[TAB] = _Tab()
        response = self.get_response(request)  # Django turns any exception into a response
        tab.settle(response.status_code)
        # A link or token is looked up first: it is too long to guess, and a right one must work during a flood.
        wrong_secret = response.status_code == 401 or (response.status_code == 403 and _route(request) == "sign-in")
        if wrong_secret and (wait := self.wrong_secrets.take(address_of(request, self.proxies))):
            return _refusal(request, _TooOften("wrong tokens or sign-in links from your network", wait))
        return response

    def process_view(self, request: HttpRequest, view: Any, _: Any, route: dict[str, Any]) -> HttpResponse | None:
        """Django calls this once the route is known and the form's size has been checked."""
        if view.__module__ == MONITORS or REHEARSAL.fullmatch(route.get("slug", "")):
            return None
        try:
            self._count(request, request.META[TAB])
        except _TooOften as refused:
            return _refusal(request, refused)
        return None

    def _count(self, request: HttpRequest, tab: _Tab) -> None:
        address, route, sends = address_of(request, self.proxies), _route(request), request.method == "POST"
        visitor = _visitor(request, address)
        if wait := self.requests.take(visitor):
            raise _TooOften("requests from you", wait)
        if route == "rate":
            # To consent again takes no further seat, so it costs the address nothing.
            if sends and request.POST.get("do") == "consent" and not self.first_sign_up.take(visitor):
                tab.taken.append((self.first_sign_up, visitor, _stayed))
                tab.take(self.sign_ups, address, "people joining from your network", back_if=_stayed)
        elif route == "password-sign-in" and sends:
            # Taken before the slow check, so that many at once cannot all slip through.
            tab.take(self.own_wrong_passwords, visitor, "wrong passwords from you", back_if=_went_on)
            tab.take(self.wrong_passwords, address, "wrong passwords from your network", back_if=_went_on)
        elif route in DEAR or (sends and route in DEAR_TO_SEND):
            what = "reports, downloads and uploads from you"
            tab.take(self.dear, visitor, what, back_if=lambda status: False)
            tab.take(self.dear_under_way, visitor, f"{what} at a time", back_if=lambda status: True)


def _route(request: HttpRequest) -> str | None:
    return request.resolver_match.url_name if request.resolver_match else None


def _visitor(request: HttpRequest, address: str) -> Hashable:
    """A token, or one browser at one address. A rater's link counts too, as it may hold their id."""
    if is_for_api(request) and (token := request.META.get("HTTP_AUTHORIZATION")):
        return str(token)
    link = request.META.get("QUERY_STRING") if from_rater(request) else ""
    return address, request.META.get("HTTP_COOKIE"), link


def _went_on(status: int) -> bool:
    return status == 302


def _stayed(status: int) -> bool:
    return status != 302


def _refusal(request: HttpRequest, refused: _TooOften) -> HttpResponse:
    cause = f"There have been too many {refused.what}."
    text = f"{cause} Try again in {counted(refused.seconds, 'second')}."
    if is_for_api(request):
        response: HttpResponse = JsonResponse({"detail": text, "problems": []}, status=429)
    elif from_rater(request):
        response = keeping_the_form(request, status=429, wait=refused.seconds, cause=cause)
    else:
        response = problem(request, "Please wait a moment", text, status=429, onward=request.get_full_path())
    if not request.COOKIES and not is_for_api(request):
        # Until it has a cookie, a newcomer's browser looks like any script at its address.
        path, secure = settings.SESSION_COOKIE_PATH, settings.SESSION_COOKIE_SECURE
        response.set_cookie(COOKIE, secrets.token_hex(8), path=path, secure=secure, httponly=True, samesite="Lax")
    response["Retry-After"] = str(refused.seconds)
    return response
