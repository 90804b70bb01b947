"""Who may reach a view. Every console route but signing in and out is wrapped by one of these.

A view is one of three sorts:
- a page, which takes only GET;
- a form (`form=True`), which takes GET and POST, and shows its own errors;
- an action (`action_of=page`), which takes POST. If it raises UserError, that page is shown again with the
  message, and its template refills the inputs from `request.POST`.
"""

from collections.abc import Callable
from functools import wraps
from inspect import unwrap
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponseBase, HttpResponseNotAllowed

from annotation.errors import UserError
from annotation.models import Role
from annotation.services import permissions
from annotation.web.console.pages import SignedIn, console_problem, sign_in_page

View = Callable[..., HttpResponseBase]
Guard = Callable[[View], View]
# Takes its own arguments out of the route's, and gives what the view gets in their place.
Finder = Callable[[User, dict[str, Any]], tuple[Any, ...]]


def signed_in(*, form: bool = False, action_of: View | None = None) -> Guard:
    return _guard(lambda user, route: (), form, action_of)


def for_study(least: Role, *, form: bool = False, action_of: View | None = None) -> Guard:
    """The view gets the study in place of the route's `slug`."""
    return _guard(lambda user, route: (permissions.study_for(user, route.pop("slug"), least),), form, action_of)


def for_audit(least: Role, *, form: bool = False, action_of: View | None = None) -> Guard:
    """The view gets the audit in place of the route's `audit`."""
    return _guard(lambda user, route: (permissions.audit_for(user, route.pop("audit"), least),), form, action_of)


def for_draft(*, form: bool = False, action_of: View | None = None) -> Guard:
    """The view gets the draft in place of the route's `draft_id`. Only editors and owners have drafts."""
    return _guard(lambda user, route: (permissions.draft_for(user, route.pop("draft_id")),), form, action_of)


def for_team(least: Role, *, form: bool = False, action_of: View | None = None) -> Guard:
    """The view gets the team in place of the route's `team_id`."""
    return _guard(lambda user, route: (permissions.team_for(user, route.pop("team_id"), least),), form, action_of)


def _guard(find: Finder, form: bool, action_of: View | None) -> Guard:
    # An action's address also answers GET, with its page, as that is where a browser is left after an error.
    methods = ["GET", "HEAD", *(["POST"] if form or action_of else [])]

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(anyone: HttpRequest, **route: Any) -> HttpResponseBase:
            if not anyone.user.is_authenticated:
                return sign_in_page(anyone, onward=anyone.get_full_path(), status=403)
            request = cast(SignedIn, anyone)
            try:
                found = find(request.user, route)
                if request.method not in methods:
                    return HttpResponseNotAllowed(methods)
                if action_of:
                    return _act(view, unwrap(action_of), request, *found, **route)
                return view(request, *found, **route)
            except permissions.NotFound as error:
                return console_problem(request, "There is nothing at this address", str(error), status=404)
            except permissions.Forbidden as error:
                return console_problem(request, "Your role does not allow this", str(error), status=403)
            except UserError as error:
                return console_problem(request, "That could not be done", str(error), status=400)

        return guarded

    return decorate


def _act(action: View, page: View, request: SignedIn, *found: Any, **route: Any) -> HttpResponseBase:
    if request.method != "POST":
        return page(request, *found, **route)
    try:
        return action(request, *found, **route)
    except (permissions.NotFound, permissions.Forbidden):
        raise
    except UserError as error:
        messages.error(request, str(error))
    response = page(request, *found, **route)
    response.status_code = 400
    return response
