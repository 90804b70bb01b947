"""A researcher's own password and API tokens."""

from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse

from annotation.errors import UserError
from annotation.services import access, accounts
from annotation.services.links import site_of
from annotation.web.console.guards import signed_in
from annotation.web.console.pages import SignedIn, done, page, whole_number
from annotation.web.console.signing import BY_LINK_AT, came_by_link_just_now, checked_password


@signed_in()
def account(request: SignedIn) -> HttpResponse:
    return page(request, "account", {"by_link": came_by_link_just_now(request)})


@signed_in(action_of=account)
def set_password(request: SignedIn) -> HttpResponse:
    if not came_by_link_just_now(request) and not checked_password(request, request.user.username):
        raise UserError("Your current password is wrong. Try again, or ask the operator for a sign-in link.")
    accounts.set_password(request.user, request.POST.get("new_password", ""), request.POST.get("again", ""))
    update_session_auth_hash(request, request.user)
    request.session.pop(BY_LINK_AT, None)
    return done(request, "Your password is set, and every other browser is signed out.", "account")


@signed_in()
def tokens(request: SignedIn) -> HttpResponse:
    return _tokens_page(request)


@signed_in(action_of=tokens)
def create_token(request: SignedIn) -> HttpResponse:
    # Shown in this reply alone. A message would be stored with the session.
    return _tokens_page(request, access.new_api_token(request.user, request.POST.get("name", "")))


@signed_in(action_of=tokens)
def revoke_token(request: SignedIn) -> HttpResponse:
    access.revoke_api_token(request.user, whole_number(request.POST, "token"))
    return done(request, "The token is revoked.", "tokens")


def _tokens_page(request: SignedIn, fresh: str = "") -> HttpResponse:
    context = {"tokens": request.user.api_tokens.order_by("-pk"), "fresh": fresh, "site": site_of(request)}
    return page(request, "tokens", context)
