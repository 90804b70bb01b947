"""Who may do what. The console and the API find every study, audit, draft and team through here.

A viewer reads. An editor also makes and changes studies. An owner also manages the team, and alone
handles money and platform ids. The operator, who signs in by a link from the command line, owns all.
"""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from annotation.errors import UserError
from annotation.models import Audit, Draft, Membership, Role, Study, Team
from annotation.services.launching import open_studies


class NotFound(UserError):
    """Said also of another team's things, so that their existence is not given away."""


class Forbidden(UserError):
    """The user is in the team, with too low a role."""


def role_in(user: User, team_id: int | None) -> Role | None:
    if user.is_superuser:
        return Role.OWNER
    membership = None if team_id is None else Membership.objects.filter(user=user, team=team_id).first()
    return Role(membership.role) if membership else None


def teams_of(user: User, least: Role = Role.VIEWER) -> QuerySet[Team]:
    teams = Team.objects.order_by("name")
    roles = [role for role in Role if role.covers(least)]
    return teams if user.is_superuser else teams.filter(memberships__user=user, memberships__role__in=roles)


def studies_of(user: User) -> QuerySet[Study]:
    studies = open_studies().select_related("team")
    return studies if user.is_superuser else studies.filter(team__in=teams_of(user))


def audits_of(user: User) -> QuerySet[Audit]:
    audits = Audit.objects.select_related("team").order_by("-pk")
    return audits if user.is_superuser else audits.filter(team__in=teams_of(user))


def drafts_of(user: User) -> QuerySet[Draft]:
    drafts = Draft.objects.select_related("team").defer("items_data", "checks_data").order_by("-pk")
    return drafts if user.is_superuser else drafts.filter(team__in=teams_of(user, Role.EDITOR))


def study_for(user: User, slug: str, least: Role) -> Study:
    study = studies_of(user).filter(slug=slug).first()
    if study is None:
        raise NotFound("None of your teams has a study of that name. Ask its owner to add you.")
    require(user, study.team_id, least)
    return study


def audit_for(user: User, name: str, least: Role) -> Audit:
    audit = audits_of(user).filter(name=name).first()
    if audit is None:
        raise NotFound("None of your teams has an audit of that name. Ask its owner to add you.")
    require(user, audit.team_id, least)
    return audit


def draft_for(user: User, draft_id: int) -> Draft:
    draft = drafts_of(user).filter(pk=draft_id).first()
    if draft is None:
        raise NotFound("You have no such draft. It may have been launched or discarded.")
    return draft


def team_for(user: User, team_id: int, least: Role) -> Team:
    team = teams_of(user).filter(pk=team_id).first()
    if team is None:
        raise NotFound("You are in no such team.")
    require(user, team.pk, least)
    return team


def require(user: User, team_id: int | None, least: Role) -> None:
    role = role_in(user, team_id)
    if role is None or not role.covers(least):
        raise Forbidden(f"This needs the {least.value} role. Ask an owner of the team for it.")
