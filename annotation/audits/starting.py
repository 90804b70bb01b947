"""Starting, resuming and pausing an audit. The database has all of its state."""

import re

from django.db import IntegrityError, transaction

from annotation.audits.history import record
from annotation.audits.plan import Plan, digest
from annotation.audits.recalling import AGAIN
from annotation.audits.sheets import packed, save_sheet
from annotation.audits.spending import Spending, set_spending
from annotation.errors import UserError
from annotation.formats.text import dollars, suggestion
from annotation.models import Audit, Caller, Team
from annotation.services.events import Actor
from annotation.services.judges import RETRIED
from annotation.services.leases import USERS_PATIENCE, take_lease


def start_audit(
    plan: Plan,
    *,
    name: str | None = None,
    spending: Spending = Spending(),
    team: Team | None = None,
    worker: str = "",
    by: Actor = None,
) -> Audit:
    """Or resume it, if this plan was started before under this name."""
    name = name_for(plan, name, team)
    if audit := audit_of(plan, name, team):
        return resume_audit(audit, spending=spending, worker=worker, by=by)
    sheets, callers = {sheet: packed(data) for sheet, data in plan.inputs.items()}, callers_for(plan)
    fixed = {"method": plan.method, "definition": plan.settings, "fingerprint": plan.fingerprint}
    try:
        with transaction.atomic():
            audit = Audit.objects.create(name=name, private=plan.private, team=team, **fixed)
            for sheet, data in sheets.items():
                save_sheet(audit, sheet, data)
            for caller in callers:
                caller.audit = audit
                caller.save()
            return resume_audit(audit, spending=spending, worker=worker, by=by)
    except IntegrityError:
        if audit := audit_of(plan, name, team):  # started twice at once
            return resume_audit(audit, spending=spending, worker=worker, by=by)
        raise


@transaction.atomic
def resume_audit(audit: Audit, *, spending: Spending = Spending(), worker: str = "", by: Actor = None) -> Audit:
    """It asks again where calls failed, unless it is at work. If nobody holds it, it is leased to `worker`."""
    audit = Audit.objects.select_for_update(no_key=True).get(pk=audit.pk)
    set_spending(audit, spending)
    if audit.state != Audit.State.RUNNING:
        audit.answers.filter(failure__in=RETRIED).update(failure=AGAIN)
        Audit.objects.filter(pk=audit.pk).update(state=Audit.State.RUNNING, note="", at_budget=False)
        record(audit, by, "resumed" if audit.history else "started")
    if spending.limits.budget is not None:
        record(audit, by, "lifted the budget" if audit.budget is None else f"set a budget of {dollars(audit.budget)}")
    take_lease(audit.pk, worker, Audit, patience=USERS_PATIENCE)
    audit.refresh_from_db()
    return audit


@transaction.atomic
def pause_audit(audit: Audit, *, by: Actor = None) -> None:
    """Its worker makes no further call, and stores the replies to those in flight."""
    running = Audit.objects.filter(pk=audit.pk, state=Audit.State.RUNNING)
    if running.update(state=Audit.State.PAUSED, note=""):
        record(audit, by, "paused")


def find_audit(name: str) -> Audit:
    names = list(Audit.objects.order_by("-pk").values_list("name", flat=True))
    if name not in names:
        hint = "`blindpanel audit list` shows those here." if names else "None has been started yet."
        raise UserError(f"There is no audit {name[:200]!r}.{suggestion(name, names)} {hint}")
    return Audit.objects.get(name=name)


def name_for(plan: Plan, name: str | None, team: Team | None) -> str:
    if name is None:
        return f"{plan.method}-{digest([plan.fingerprint, team and team.pk])[:8]}"
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise UserError("An audit's name must be 1 to 64 letters, digits, hyphens or underscores, such as 'my-audit'.")
    return name


def audit_of(plan: Plan, name: str, team: Team | None) -> Audit | None:
    """The one that this plan would resume."""
    audit = Audit.objects.filter(name=name).first()
    if audit and (audit.fingerprint, audit.team_id) != (plan.fingerprint, team and team.pk):
        raise UserError(
            f"The name {name!r} belongs to an audit with other inputs, models, settings or team. "
            "Give this one a name of its own with --name. Calls that the two share are not made again."
        )
    return audit


def callers_for(plan: Plan) -> list[Caller]:
    """Not yet stored."""
    endpoints = {(model.name, model.base_url): model.provider().endpoint for model in plan.models}
    return [Caller(model=name, base_url=url, endpoint=endpoint) for (name, url), endpoint in endpoints.items()]
