"""A draft as raters and judges will get it, and launching it."""

from typing import Any

from django.http import HttpResponse

from annotation.errors import UserError
from annotation.formats.materials import Materials
from annotation.formats.recruiting_settings import LEAST_HOURLY_CENTS
from annotation.formats.toml_file import InvalidSettings
from annotation.formats.workload import workload
from annotation.kinds.masking import PLACEHOLDER, common_words
from annotation.models import Draft, Role
from annotation.reports.giveaways import find_giveaways
from annotation.services import drafts
from annotation.services.permissions import study_for
from annotation.web.console.guards import for_draft
from annotation.web.console.pages import SignedIn, done, page, whole_number

MOST_LINKED = 8


@for_draft()
def preview(request: SignedIn, draft: Draft) -> HttpResponse:
    context: dict[str, Any] = {"draft": draft, "step": "preview"}
    try:
        materials = drafts.draft_materials(draft)
    except UserError as error:
        context |= {"fault": str(error), "in_settings": isinstance(error, InvalidSettings)}
        return page(request, "not_ready", context)
    # Raters' templates know the settings as `study`.
    context |= {"study": materials.settings, "task": materials.settings.task(), "items": materials.items}
    context |= _one_item(request, materials) | _blinding(materials) | _cost(materials) | _checks(materials)
    return page(request, "preview", context)


@for_draft(action_of=preview)
def launch(request: SignedIn, draft: Draft) -> HttpResponse:
    try:
        study = drafts.launch_draft(draft, by=request.user)
    except InvalidSettings:
        if Draft.objects.filter(pk=draft.pk).exists():
            raise
        # A second press lost the race. Being told to choose another slug would lead to a second study.
        study = study_for(request.user, draft.definition["slug"], Role.EDITOR)
    return done(request, "The study is open to anyone who has its link.", "study", study.slug)


@for_draft(action_of=preview)
def discard(request: SignedIn, draft: Draft) -> HttpResponse:
    draft.delete()
    return done(request, "The draft and its files are deleted.", "studies")


def _one_item(request: SignedIn, materials: Materials) -> dict[str, Any]:
    try:
        position, order = whole_number(request.GET, "item", "1"), request.GET.get("order")
        shown = drafts.preview(materials, position=position, order=order, step=whole_number(request.GET, "step", "1"))
    except UserError as error:
        return {"shown": drafts.preview(materials), "position": 1, "no_such_item": str(error)}
    return {"shown": shown, "position": position, "order": order}


def _blinding(materials: Materials) -> dict[str, Any]:
    items = materials.items
    positions = {row.key: position for position, row in enumerate(items.rows, 1)}
    return {
        "giveaways": [
            (found, [(key, positions.get(key)) for key in found.items[:MOST_LINKED]], len(found.items[MOST_LINKED:]))
            for found in find_giveaways(materials)
        ],
        "placeholder": PLACEHOLDER,
        "unnamed": len(items.rows) - items.named,
        "common_words": sorted(common_words(items.names)),
    }


def _cost(materials: Materials) -> dict[str, Any]:
    work, pay = workload(materials), materials.settings.pay
    context: dict[str, Any] = {"work": work, "by_group": list(work.by_group.items())}
    if pay and work.cents is not None:
        context |= {"cost": pay.written(work.cents), "each": pay.written(work.cents / work.people)}
        if pay.minutes:
            hourly, least = work.cents / work.people * 60 / pay.minutes, LEAST_HOURLY_CENTS[pay.currency]
            context |= {"hourly": pay.written(hourly), "underpaid": hourly < least, "least": pay.written(least)}
    return context


def _checks(materials: Materials) -> dict[str, Any]:
    task, checks = materials.settings.task(), []
    for check in materials.checks:
        order, earlier = task.orders[0], dict.fromkeys(range(1, len(check.answers)), task.labels[0])
        screen = task.screen(check.content, order=order, answers=earlier)
        texts = {task.decode(option.value, order=order): option.text for option in screen.options}
        checks.append((check, screen, [texts.get(label or "") for label in check.answers]))
    return {"checks": checks}
