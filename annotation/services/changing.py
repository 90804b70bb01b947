"""What may change after launch: a study's state and team, more items, and more raters for each."""

from django.db import connection, transaction
from django.db.models import Value
from django.db.models.functions import Concat

from annotation.errors import UserError
from annotation.formats.items import BY_ITEM, Items, read_items
from annotation.formats.materials import columns_found_in
from annotation.formats.study_file import checked_settings
from annotation.formats.text import counted, listed
from annotation.formats.uploads import Upload
from annotation.models import Assignment, Item, Judge, Study, Team
from annotation.models.judge import PANEL
from annotation.models.study import GROUP_POOL_PREFIX, PEOPLE
from annotation.services.additions import fit_addition
from annotation.services.assigning import seat_surplus
from annotation.services.bulk import bulk_transaction, insert_at_once
from annotation.services.events import Actor, log
from annotation.services.judges import MORE_ITEMS
from annotation.services.launching import ITEM_COLUMNS, item_rows
from annotation.services.seating import COLUMNS, seat_rows

# A change is one transaction. On SQLite answers wait for it, and must get through well within their timeout.
MAX_NEW_SEATS_ON_SQLITE = 200_000
MORE_FOR_MEMBERS = "Items were added. It rates them once its judges have."
VERBS = {Study.State.OPEN: "resumed", Study.State.PAUSED: "paused", Study.State.CLOSED: "closed"}


def lock_study(study: Study) -> None:
    study.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
    study.redefine()


@transaction.atomic
def set_state(study: Study, state: Study.State, *, by: Actor) -> None:
    """People may still answer the item that they hold. Safe to repeat."""
    if Study.objects.filter(pk=study.pk).exclude(state=state).update(state=state):
        log(study, by, VERBS[state])
    study.state = state


@transaction.atomic
def move_to_team(study: Study, team: Team, *, by: Actor) -> None:
    if Study.objects.filter(pk=study.pk).exclude(team=team).update(team=team):
        log(study, by, "moved", f"to the team {team.name}")
    study.team = team


def raise_raters(study: Study, wanted: int, *, group: str | None = None, by: Actor) -> None:
    """Raise the raters for each item, or one group's, to `wanted`. Safe to repeat."""
    with bulk_transaction(Assignment):
        lock_study(study)
        pool, groups = GROUP_POOL_PREFIX + group if group else PEOPLE, [q.group for q in study.settings.quotas]
        if pool not in study.pools:
            raise UserError(f"Name one of the groups {listed(groups)}." if groups else "This study has no groups.")
        now = study.pools[pool]
        if wanted < now:
            raise UserError(f"It has {now} already, and seats cannot be taken away. Close the study to stop early.")
        if wanted == now:
            return
        _check_size(study.item_count * (wanted - now))
        quotas = [
            q | {"raters_per_item": wanted} if q["group"] == group else q for q in study.definition.get("quotas", [])
        ]
        changes = {"quotas": quotas, "raters_per_item": study.settings.raters_per_item + wanted - now}
        checked_settings(study.definition | changes)
        study.redefine(**changes)
        study.save(update_fields=["definition"])
        insert_at_once(Assignment, COLUMNS, seat_rows(study, pool, range(now, wanted)))
        seat_surplus(study.assignments.filter(pool=pool))
        log(study, by, "raised raters per item", f"from {now} to {wanted}" + (f" for {group}" if group else ""))


def add_items(study: Study, upload: Upload, *, by: Actor) -> Items:
    """All of them or none. They are rated after the present ones, and by a judge when it is next started."""
    before = study.item_count
    with upload.on_disk() as path:
        columns = columns_found_in(path, study.settings, hidden=study.metadata_fields)
        items = read_items(path, study.task, columns, after=before)
    _check_size(len(items.rows) * study.settings.raters_per_item)
    rows, shared = fit_addition(study, items.rows, upload.name)
    with bulk_transaction(Item, Assignment):
        lock_study(study)
        if study.item_count != before:
            raise UserError("Items were added a moment ago. Look at the list, and add these again if they are missing.")
        if shared:
            study.items.filter(cluster=Concat(Value(BY_ITEM), "key")).update(cluster=shared)
        insert_at_once(Item, ITEM_COLUMNS, item_rows(study, rows, after=before))
        study.additions, study.item_count = [*study.additions, before], before + len(items.rows)
        study.metadata_fields = list(dict.fromkeys([*study.metadata_fields, *items.metadata_fields]))
        study.save(update_fields=["additions", "item_count", "metadata_fields"])
        for pool, each in study.pools.items():
            insert_at_once(Assignment, COLUMNS, seat_rows(study, pool, range(each), after=before))
        # A judge costs money, so it does not take up the new items unasked.
        finished = Judge.objects.filter(rater__study=study, state=Judge.State.FINISHED, tuning_only=False)
        finished.filter(model=PANEL).update(state=Judge.State.PAUSED, note=MORE_FOR_MEMBERS)
        finished.update(state=Judge.State.PAUSED, note=MORE_ITEMS)
        log(study, by, "added items", f"{counted(len(items.rows), 'item')} from {upload.name}")
    return items


def _check_size(seats: int) -> None:
    if connection.vendor == "sqlite" and seats > MAX_NEW_SEATS_ON_SQLITE:
        raise UserError(f"On SQLite one change adds at most {MAX_NEW_SEATS_ON_SQLITE:,} seats, not {seats:,}.")
