"""Teams and their members."""

from django.db.models import Count
from django.http import HttpResponse

from annotation.models import Role, Team
from annotation.services import accounts
from annotation.services.links import site_of
from annotation.services.permissions import Forbidden, role_in, teams_of
from annotation.web.console.guards import for_team, signed_in
from annotation.web.console.pages import SignedIn, done, page, paged


@signed_in()
def teams(request: SignedIn) -> HttpResponse:
    mine = Team.objects.filter(pk__in=teams_of(request.user)).annotate(size=Count("memberships")).order_by("name")
    rows, roles = paged(request, mine), dict(request.user.memberships.values_list("team", "role"))
    context = {"rows": rows, "listed": [(one, roles.get(one.pk)) for one in rows]}
    return page(request, "teams", {**context, "may_create": accounts.may_create_team(request.user)})


@signed_in(action_of=teams)
def create_team(request: SignedIn) -> HttpResponse:
    created = accounts.create_team(request.POST.get("name", ""), by=request.user)
    return done(request, "The team is created. Add its members below.", "team", created.pk)


@signed_in(action_of=teams)
def reset_link(request: SignedIn) -> HttpResponse:
    if not request.user.is_superuser:
        raise Forbidden("Only the operator can make a link to an account that exists. Ask them for one.")
    name = request.POST.get("username", "")
    return _hand_over(request, name, accounts.new_reset_secret(accounts.user_named(name)))


@for_team(Role.VIEWER)
def members(request: SignedIn, team: Team) -> HttpResponse:
    rows = paged(request, team.memberships.select_related("user").order_by("user__username"))
    is_owner = role_in(request.user, team.pk) == Role.OWNER
    return page(request, "team", {"team": team, "rows": rows, "is_owner": is_owner, "roles": Role.values})


@for_team(Role.OWNER, action_of=members)
def add_member(request: SignedIn, team: Team) -> HttpResponse:
    name, role = request.POST.get("username", ""), accounts.role_called(request.POST.get("role", ""))
    if "existing" not in request.POST:
        return _hand_over(request, name, accounts.invite(team, name, role), team)
    user = accounts.add_member(team, name, role)
    return done(request, f"{user.username} is added, and signs in as before.", "team", team.pk)


@for_team(Role.OWNER, action_of=members)
def change_role(request: SignedIn, team: Team) -> HttpResponse:
    role = accounts.role_called(request.POST.get("role", ""))
    accounts.change_role(team, request.POST.get("member", ""), role)
    return done(request, f"The role is now {role.value}.", "team", team.pk)


@for_team(Role.OWNER, action_of=members)
def remove_member(request: SignedIn, team: Team) -> HttpResponse:
    accounts.change_role(team, request.POST.get("member", ""), None)
    if role_in(request.user, team.pk) is None:
        return done(request, "You have left the team.", "teams")
    return done(request, "They are removed, and can no longer open this team's studies.", "team", team.pk)


def _hand_over(request: SignedIn, name: str, secret: str, team: Team | None = None) -> HttpResponse:
    context = {"name": accounts.plain_name(name), "link": f"{site_of(request)}/signin/{secret}/", "team": team}
    return page(request, "hand_over", context)
